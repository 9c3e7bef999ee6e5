"""An index of the pages behind a dataset, sorted and packed at 45 bytes each, so a million fit in memory."""

import struct
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple
from zlib import crc32

from scrapeline.datasets.refetch.history import HISTORY_BYTES, NO_HISTORY
from scrapeline.jobs.ids import ID_LENGTH, OWNER_LENGTH, request_of

REQUEST_BYTES = (ID_LENGTH - OWNER_LENGTH) // 2
_ENTRY = struct.Struct(f"!{REQUEST_BYTES}s{REQUEST_BYTES}sII?BBdd")
ENTRY_BYTES = _ENTRY.size
_INVERTED = bytes(reversed(range(256)))


class KnownPage(NamedTuple):
    request: bytes
    parent: bytes
    page: int
    """See `page_code`."""
    records: int
    had_links: bool
    broken: int
    """How many runs in a row have found it gone, forbidden or empty."""
    missed: int
    """How many runs in a row have not reached it."""
    fetched_at: float
    """Zero if its job did not end `done`, so that the dataset may lack its records."""
    lastmod: float
    """Zero if no sitemap gave one."""
    history: bytes = b""
    """A packed `PageHistory`, if its type is adaptive. Those lie in files of their own, in the same order."""

    def pack(self) -> bytes:
        return _ENTRY.pack(*self[:-1])


def page_code(page: str) -> int:
    return crc32(page.encode())


def packed_request(job: str) -> bytes:
    return bytes.fromhex(request_of(job))


def hinted(request: bytes) -> bytes:
    """What a run lists beside a spared page if its hint has changed. Requests are hashes, so none looks like it."""
    return request.translate(_INVERTED)


class KnownIndex:
    def __init__(self, packed: bytes = b"", histories: bytes = b"") -> None:
        self._packed, self._histories, self._offsets = packed, histories, range(0, len(packed), _ENTRY.size)

    def __len__(self) -> int:
        return len(self._offsets)

    def __getitem__(self, position: int) -> KnownPage:
        history = self._histories[position * HISTORY_BYTES : (position + 1) * HISTORY_BYTES]
        entry = _ENTRY.unpack_from(self._packed, self._offsets[position])
        return KnownPage._make((*entry, b"" if history == NO_HISTORY else history))

    def __iter__(self) -> Iterator[KnownPage]:
        return self.after(b"")

    def position(self, request: bytes) -> int | None:
        at = self._first_from(request)
        return at if self._packed.startswith(request, at * _ENTRY.size) and request else None

    def get(self, request: bytes) -> KnownPage | None:
        return None if (at := self.position(request)) is None else self[at]

    def done(self, job: str) -> KnownPage | None:
        """The entry for a job's request, if that page was done. `job` may be of any run."""
        page = self.get(packed_request(job))
        return page if page and page.fetched_at else None

    def after(self, request: bytes) -> Iterator[KnownPage]:
        start = self._first_from(request) + (self.position(request) is not None)
        return map(self.__getitem__, range(start, len(self)))

    def _first_from(self, request: bytes) -> int:
        return bisect_left(self._offsets, request, key=lambda at: self._packed[at : at + REQUEST_BYTES])
