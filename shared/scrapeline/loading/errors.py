"""Why a load has not finished. A message names the cause and the fix, and never holds the database's password."""

from scrapeline.errors import InputError, OperationalError


class LoadError(OperationalError):
    """The database has failed, or cannot take the dataset."""


class BadUrl(InputError):
    """The secret is wrong in a way that shows without a connection."""
