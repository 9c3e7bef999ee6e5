"""What is remembered of each page of an adaptive type, and of the type as a whole."""

import struct
from dataclasses import dataclass, field
from typing import NamedTuple
from zlib import crc32

from scrapeline.datasets.refetch.rates import NO_EVIDENCE, RATES, Readings
from scrapeline.extract.results import Link
from scrapeline.jobs.ids import OWNER_LENGTH, owner_prefix
from scrapeline.jobs.job import Job
from scrapeline.targets import Target

EVIDENCE = struct.Struct(f"!{len(RATES)}e")
_NO_EVIDENCE = EVIDENCE.pack(*NO_EVIDENCE)
_ENTRY = struct.Struct(f"!{OWNER_LENGTH // 2}sdIIQIHHB???eH{EVIDENCE.size}s")
HISTORY_BYTES = _ENTRY.size
NO_HISTORY = bytes(HISTORY_BYTES)
MOST_RUNS = 2**16 - 1
_FADING = 0.97
LIKELY = 0.25
_HINTS_REMEMBERED = 3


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
    hint: int = 0
    """When it was read: see `hint_of`."""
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
    """The chance of a change that its rate does not explain: one of the whole site, or one that a hint points to."""
    rank: int = 0
    """What a request in the next run is worth: see `choice.rank_of`."""
    evidence: bytes = _NO_EVIDENCE

    @classmethod
    def first(cls, run: str, read_at: float, *, leads_on: bool) -> "PageHistory":
        return cls(owner_of(run), read_at, leads_on=leads_on)

    @classmethod
    def unpack(cls, packed: bytes) -> "PageHistory":
        return cls._make(_ENTRY.unpack(packed))

    def pack(self) -> bytes:
        return _ENTRY.pack(*self)

    @property
    def is_suspect(self) -> bool:
        return self.suspicion >= LIKELY

    @property
    def stands_for(self) -> int:
        """How many pages its next reading speaks for. One that is read because it is likely to change is alone."""
        was_changed = not self.was_unchanged and self.evidence != _NO_EVIDENCE
        return 1 if was_changed or self.is_suspect else self.age + 1

    def has_new_hint(self, link: Link | Job) -> bool:
        return bool(self.hint) and hint_of(link) not in (0, self.hint)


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
    quiet: Readings = field(default_factory=Readings)
    """Of the pages that were unchanged at their last reading."""
    quiet_lately: Readings = field(default_factory=Readings)
    """The same, with earlier runs, which fade."""
    hinted: Readings = field(default_factory=Readings)
    """Of the pages that had a new hint, with a few from earlier runs."""

    def for_next_run(self) -> "Refetching":
        # A site may give every page a new date once, and be right ever after. So old hints count for little.
        hints_kept = _HINTS_REMEMBERED / max(self.hinted.pages, _HINTS_REMEMBERED)
        return Refetching(quiet_lately=self.quiet_lately.times(_FADING), hinted=self.hinted.times(hints_kept))


def owner_of(run: str) -> bytes:
    return bytes.fromhex(owner_prefix(run))


def hint_of(link: Link | Job) -> int:
    """A checksum of a page's date in the sitemap and of the values carried to it. Zero if it has neither."""
    said = f"{float(link.lastmod) if link.lastmod else ''}{link.context}"
    return crc32(said.encode(errors="surrogatepass"))


def parser_code(target: Target, page: str, version: str) -> int:
    """Two checksums say something about the site only if this is the same for both."""
    # The definition covers the values that other pages carry to this one.
    return crc32(f"{version} {target.definition(page)['']}".encode()) or 1
