"""Shows a capture with the source of each of a record's values marked. Only the sandbox's process may call this."""

from scrapeline.extract.marking.record import mark

__all__ = ["mark"]
