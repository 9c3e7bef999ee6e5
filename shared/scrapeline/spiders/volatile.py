"""Finds what a callback has made up on the spot: the time of day, or a random UUID.

A second parse of the page makes up another. So neither may be part of a record's or a job's id, or that parse
would double them.
"""

import re
import time
import uuid
from contextlib import suppress
from datetime import UTC, datetime

_CANDIDATE = re.compile(
    r"(?P<uuid>\b[0-9a-f]{8}-?[0-9a-f]{4}-?4[0-9a-f]{3}-?[89ab][0-9a-f]{3}-?[0-9a-f]{12}\b)"
    r"|(?P<date>\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:?\d\d)?)"
    r"|(?<![\d.])(?P<epoch>[12]\d{9})(\d{3}){0,3}(\.\d+)?(?!\d)"
)
_CLOCK_SKEW = 60.0
_random_uuid, _drawn = uuid.uuid4, set[str]()


def note_uuids() -> None:
    """Call it before the project is imported. Only so can a fresh UUID be told from a constant one."""

    def uuid4() -> uuid.UUID:
        _drawn.add((drawn := _random_uuid()).hex)
        return drawn

    uuid.uuid4 = uuid4


class VolatileValues:
    def __init__(self, since: float, body: bytes = b"", request: str = "") -> None:
        """A value that the page or its request holds is not made up, and nor is a time before `since`."""
        self._since, self._body, self._request = since - _CLOCK_SKEW, body, request
        _drawn.clear()

    def masked(self, text: str, *, uuids: bool = False) -> str:
        """`uuids` also masks those that this page has not drawn, which may be constants, such as an API's key."""
        return _CANDIDATE.sub(lambda found: "~" if self._is_made_up(found, uuids) else found[0], text)

    def _is_made_up(self, found: re.Match[str], uuids: bool) -> bool:
        if found[0].replace("-", "") in _drawn:
            return True
        until = time.time() + _CLOCK_SKEW
        if not (uuids if found["uuid"] else any(self._since <= at <= until for at in _moments(found))):
            return False
        return found[0] not in self._request and found[0].encode() not in self._body


def _moments(found: re.Match[str]) -> list[float]:
    if found["epoch"]:
        return [float(found["epoch"])]
    with suppress(ValueError, OverflowError, OSError):
        moment = datetime.fromisoformat(found["date"])
        return [moment.timestamp(), moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()]
    return []
