"""A place in a list of records or changes, as the text that a caller hands back for the next page."""

import base64
import hashlib
from typing import Annotated

import msgspec

from scrapeline.operations.errors import UsageError
from scrapeline.storage.revisions import Revisions

_Revision = Annotated[str, msgspec.Meta(pattern=r"\A(\w[\w.-]{0,99})?\Z")]
_Count = Annotated[int, msgspec.Meta(ge=0, le=10**12)]
_CHECK_BYTES = 6


class UnusableCursor(UsageError):
    """The list can still be read from its start."""


class Position(msgspec.Struct, frozen=True, array_like=True):
    revision: _Revision
    compared_with: _Revision = ""
    after: Annotated[str, msgspec.Meta(pattern=r"\A([0-9a-f]{32})?\Z")] = ""
    """The id of the item before this place. Without one, the place is found by counting."""
    offset: _Count = 0
    """How many items come before it."""
    total: _Count | None = None

    def next(self, last: str, shown: int, total: int | None) -> "Position":
        return Position(self.revision, self.compared_with, last, self.offset + shown, total)

    def previous(self, limit: int, total: int | None) -> "Position":
        return Position(self.revision, self.compared_with, "", max(self.offset - limit, 0), total)

    @property
    def to_skip(self) -> int:
        return 0 if self.after else self.offset


class Cursors:
    """The cursors of one question about one target. Those of any other are refused."""

    def __init__(self, revisions: Revisions, question: object) -> None:
        self._revisions = revisions
        self._question = f"{revisions.folder} {question!r}".encode(errors="surrogatepass")

    def write(self, place: Position) -> str:
        packed = msgspec.msgpack.encode(place)
        return base64.urlsafe_b64encode(self._check(packed) + packed).decode().rstrip("=")

    def read(self, cursor: str) -> Position:
        try:
            raw = base64.urlsafe_b64decode(cursor + "==")
            place = msgspec.msgpack.decode(raw[_CHECK_BYTES:], type=Position)
        except (ValueError, msgspec.DecodeError):
            place = None
        if place is None or self.write(place) != cursor:
            raise UnusableCursor(
                "That cursor is not of this list. Give it as it came, with the same target, filters and order, "
                "or start again without it."
            )
        if place.revision and not self._revisions.exists(place.revision):
            raise expired(f"revision {place.revision} is no longer kept")
        return place

    def _check(self, packed: bytes) -> bytes:
        return hashlib.blake2b(self._question + packed, digest_size=_CHECK_BYTES).digest()


def expired(cause: str) -> UnusableCursor:
    return UnusableCursor(f"That cursor has expired, since {cause}. Start again without it.")


def check_limit(limit: int) -> None:
    if limit < 1:
        raise UsageError(f"A page cannot hold {limit} items. Give a limit of 1 or more.")
