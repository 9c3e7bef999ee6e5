"""Why a load has not finished."""

from scrapeline.errors import OperationalError


class LoadError(OperationalError):
    """The message names the cause and the fix, and never holds the database's password."""
