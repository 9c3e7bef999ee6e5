"""What is remembered of each page of an adaptive type, and of the type as a whole."""

import struct
from dataclasses import dataclass, field
from typing import NamedTuple
from zlib import crc32

from scrapeline.datasets.refetch.rates import NO_EVIDENCE, RATES, Surprise
from scrapeline.jobs.ids import OWNER_LENGTH, owner_prefix
from scrapeline.targets import Target

EVIDENCE = struct.Struct(f"!{len(RATES)}e")
_ENTRY = struct.Struct(f"!{OWNER_LENGTH // 2}sdIIQHHB???eH{EVIDENCE.size}s")
HISTORY_BYTES = _ENTRY.size
NO_HISTORY = bytes(HISTORY_BYTES)
MOST_RUNS = 2**16 - 1


class PageHistory(NamedTuple):
    owner: bytes
    """How the id begins of the last job that had the page's capture."""
    read_at: float
    checksum: int = 0
    """Of its records and links."""
    parser: int = 0
    """See `parser_code`. Zero if there is no checksum."""
    sole_record: int = 0
    """As its job's."""
    age: int = 0
    """Runs since it was read."""
    wait: int = 0
    """Runs since it was requested, whatever came of that."""
    failures: int = 0
    """How many requests in a row have not ended `done`."""
    is_linked: bool = True
    leads_on: bool = False
    """Whether it links to other pages."""
    was_unchanged: bool = False
    """At its last reading."""
    suspicion: float = 0.0
    rank: int = 0
    """What a request in the next run is worth: see `choice.rank_of`."""
    evidence: bytes = EVIDENCE.pack(*NO_EVIDENCE)

    @classmethod
    def first(cls, run: str, read_at: float, *, leads_on: bool) -> "PageHistory":
        return cls(owner_of(run), read_at, leads_on=leads_on)

    @classmethod
    def unpack(cls, packed: bytes) -> "PageHistory":
        return cls._make(_ENTRY.unpack(packed))

    def pack(self) -> bytes:
        return _ENTRY.pack(*self)


@dataclass
class Refetching:
    """What one run did with the pages of one adaptive type, and how that leaves them."""

    pages: int = 0
    """Those that are known and linked."""
    oldest: int = 0
    """The most runs that one of them has gone unread. Those that keep failing are not waited for."""
    stale: float = 0.0
    """How many of them are expected to have changed since they were read."""
    beliefs: list[float] = field(default_factory=lambda: [0.0] * len(RATES))
    """How many are expected to have each rate."""
    saved: int = 0
    """The pages that the run met, and did not request."""
    parsed_again: int = 0
    """Those of the saved whose stored capture it parsed, for their links."""
    surprise: Surprise = field(default_factory=Surprise)


def owner_of(run: str) -> bytes:
    return bytes.fromhex(owner_prefix(run))


def parser_code(target: Target, page: str, version: str) -> int:
    """Two checksums say something about the site only if this is the same for both."""
    # The definition covers the values that other pages carry to this one.
    return crc32(f"{version} {target.definition(page)['']}".encode()) or 1
