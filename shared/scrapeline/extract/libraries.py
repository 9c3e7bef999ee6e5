"""Words the mismatch of a document that is met where the `documents` extra is not installed."""

from collections.abc import Iterator
from contextlib import contextmanager

from scrapeline.extract.results import UnreadableFile


@contextmanager
def needing_extra(kind: str) -> Iterator[None]:
    """Put it around the import."""
    try:
        yield
    except ModuleNotFoundError:
        # These are slow to import, and seldom needed.
        from importlib.metadata import PackageNotFoundError

        from scrapeline.extras import install_command

        try:
            fix = f"Install it with: {install_command('documents')}"
        except PackageNotFoundError:  # In a deployed function, which is not made by pip.
            fix = "Add the line scrapeline[documents] to requirements.txt, which pip installs, and deploy again."
        raise UnreadableFile(f"it is {kind}, which needs an extra. {fix}") from None
