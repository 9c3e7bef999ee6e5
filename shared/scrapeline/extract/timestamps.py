"""A moment as captures, datasets and events write it."""

from datetime import UTC, datetime
from functools import lru_cache


def iso(moment: float) -> str:
    """In UTC, to the millisecond."""
    second, milliseconds = divmod(round(round(moment, 3) * 1000), 1000)
    return f"{_second(second)}.{milliseconds:03}Z"


@lru_cache(maxsize=4096)  # Many pages are fetched in one second.
def _second(moment: int) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat().removesuffix("+00:00")
