"""The base of every error that scrapeline raises, and the two kinds that a user is meant to see."""


class ScrapelineError(Exception):
    """Catch this to catch any error of scrapeline's own."""

    def __reduce__(self) -> tuple[object, ...]:
        # A task queue pickles errors, and the default would pass the message to an `__init__` that takes other things.
        return _restored, (type(self), self.args), self.__dict__


class InputError(ScrapelineError):
    """What was asked for is wrong: an argument, a target's file or a setting. The message names the fix."""


class OperationalError(ScrapelineError):
    """The request is sound, but cannot be carried out now. The message names the cause and the fix."""


def _restored(kind: type[ScrapelineError], args: tuple[object, ...]) -> ScrapelineError:
    error = kind.__new__(kind)
    error.args = args
    return error
