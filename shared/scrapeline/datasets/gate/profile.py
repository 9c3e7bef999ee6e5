"""What a run's records look like, field by field. It is built a record at a time, and can be saved midway."""

import json
import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple
from zlib import crc32

from scrapeline.datasets.gate.values import GROUP, by_path
from scrapeline.extract.json_text import encodable

_RUNS_KEPT = 10
_RECORDS_KEPT = 100
_WHOLE_SHARE = 0.8

_MOST_CANDIDATES = 6
_MOST_BUCKETS = 24
_FINEST_BUCKET = 1 / 64
_MOST_DECADES = 30

# Together these keep a stored profile under about 100 KB. What does not fit is not profiled.
_MOST_PAGE_TYPES = 40
_MOST_FIELDS = 150
_MOST_TOP_FIELDS_OF_A_PAGE = 80
_MOST_NESTED_FIELDS_OF_A_PAGE = 40
_LONGEST_PATH = 80
_MOST_URL_BYTES = 12_000

_EXAMPLES = 3
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


class Level(NamedTuple):
    """The quartiles of a field's absolute values, leaving out zeros."""

    numbers: int
    low: float
    median: float
    high: float


class FieldSummary(NamedTuple):
    filled: int = 0
    commonest: int = 0
    """How many records have the commonest value."""
    level: Level | None = None


@dataclass(frozen=True)
class PageSummary:
    records: int
    fields: dict[str, FieldSummary] = field(default_factory=dict)


@dataclass(frozen=True)
class Summary:
    size: int
    """Records in the dataset."""
    records: int
    """How many of those came from the run itself."""
    pages: dict[str, PageSummary] = field(default_factory=dict)

    @property
    def is_whole(self) -> bool:
        """Whether the run read about the whole dataset. If not, its records are only a sample."""
        return self.records >= _WHOLE_SHARE * self.size


def remember(history: Sequence[Summary], latest: Summary) -> list[Summary]:
    """Adds a run to the history, which keeps ten, oldest first.

    Small runs are dropped before old ones if too few records would be left to learn from.
    """
    kept = [*history, latest]
    while len(kept) > _RUNS_KEPT:
        if sum(run.records for run in kept[1:]) >= _RECORDS_KEPT:
            del kept[0]
        else:
            kept.remove(min(kept[:-1], key=lambda run: run.records))
    return kept


@dataclass
class Commonest:
    """Counts the commonest value (Misra-Gries). It keeps only checksums, so it stores no scraped data."""

    candidates: dict[int, int] = field(default_factory=dict)

    def add(self, value: str) -> None:
        checksum, candidates = crc32(value.encode()), self.candidates
        if checksum in candidates:
            candidates[checksum] += 1
        elif len(candidates) < _MOST_CANDIDATES:
            candidates[checksum] = 1
        else:
            self.candidates = {kept: count - 1 for kept, count in candidates.items() if count > 1}

    @property
    def count(self) -> int:
        """Exact for up to six distinct values. Otherwise short by at most a sixth of the other values."""
        return max(self.candidates.values(), default=0)


@dataclass
class Magnitudes:
    """A histogram of numbers' sizes on a logarithmic scale, whose buckets widen as it fills."""

    buckets: dict[int, int] = field(default_factory=dict)
    width: float = _FINEST_BUCKET
    """In powers of ten."""

    def add(self, number: float) -> None:
        if not abs(number) > 0:  # Zero is the same in any unit, so it says nothing of the level.
            return
        decades = max(-_MOST_DECADES, min(math.log10(abs(number)), _MOST_DECADES))
        bucket = math.floor(decades / self.width)
        self.buckets[bucket] = self.buckets.get(bucket, 0) + 1
        while len(self.buckets) > _MOST_BUCKETS:
            self._widen()

    def _widen(self) -> None:
        merged: Counter[int] = Counter()
        for bucket, count in self.buckets.items():
            merged[bucket // 2] += count
        self.buckets, self.width = dict(merged), self.width * 2

    @property
    def count(self) -> int:
        return sum(self.buckets.values())

    def quantile(self, share: float) -> float:
        """The size that this share of the numbers is under, to two digits. Zero if there are none."""
        remaining = share * self.count
        for bucket, count in sorted(self.buckets.items()):
            if remaining <= count:
                return float(f"{10 ** ((bucket + remaining / count) * self.width):.2g}")
            remaining -= count
        return 0.0


@dataclass
class FieldProfile:
    filled: int = 0
    """How many records have a value. Null, blank text, and a list or group of only those do not count."""
    commonest: Commonest = field(default_factory=Commonest)
    magnitudes: Magnitudes = field(default_factory=Magnitudes)
    is_date: bool = False
    filled_at: list[int] = field(default_factory=list)
    """Examples, as positions in `Profile.urls`."""
    empty_at: list[int] = field(default_factory=list)

    def add(self, values: list[Any]) -> None:
        """Adds one record's values at this path. They count once, so no long list outweighs the rest."""
        first = values[0]
        if not self.filled:
            self.is_date = isinstance(first, str) and bool(_ISO_DATE.match(first))
        self.filled += 1
        if first is GROUP:
            return
        self.commonest.add(repr(values))
        if type(first) in (int, Decimal, float):
            self.magnitudes.add(float(Decimal(first)))  # A huge int would overflow; a Decimal gives infinity.

    def summary(self) -> FieldSummary:
        sizes = self.magnitudes
        level = Level(sizes.count, *map(sizes.quantile, (0.25, 0.5, 0.75))) if sizes.count else None
        return FieldSummary(self.filled, self.commonest.count, level)


@dataclass
class PageProfile:
    records: int = 0
    fields: dict[str, FieldProfile] = field(default_factory=dict)
    """By path, such as `offers.price`."""
    nested: int = 0
    examples: list[int] = field(default_factory=list)


@dataclass
class Profile:
    pages: dict[str, PageProfile] = field(default_factory=dict)
    records: int = 0
    fields: int = 0
    urls: list[str] = field(default_factory=list)
    """The example URLs, kept once each, since most fields have the same ones."""
    url_bytes: int = 0

    def add(self, page: str, values: dict[str, Any], url: str) -> None:
        """`values` is a record's JSON as `json_text.loads` gives it."""
        self.records += 1
        if page not in self.pages:
            if len(self.pages) >= _MOST_PAGE_TYPES:
                return
            self.pages[page] = PageProfile()
        kind = self.pages[page]
        found = by_path(values)

        for path in found:
            if path not in kind.fields and self.has_room(page, path):
                # The records before this one lacked it.
                kind.fields[path] = FieldProfile(empty_at=list(kind.examples))
                kind.nested += "." in path
                self.fields += 1
        for path, profile in kind.fields.items():
            if present := found.get(path):
                profile.add(present)
            examples = profile.filled_at if present else profile.empty_at
            if len(examples) < _EXAMPLES:
                self._note(examples, url)
        if len(kind.examples) < _EXAMPLES:
            self._note(kind.examples, url)
        kind.records += 1

    def has_room(self, page: str, path: str) -> bool:
        """Whether the profile can take another path. If so, a path that it lacks was in no record."""
        kind = self.pages[page]
        # Two allowances, so that an object keyed by ids cannot crowd out the fields that come after it.
        if "." in path:
            fits = kind.nested < _MOST_NESTED_FIELDS_OF_A_PAGE
        else:
            fits = len(kind.fields) - kind.nested < _MOST_TOP_FIELDS_OF_A_PAGE
        return (
            fits and self.fields < _MOST_FIELDS and path.isprintable() and _stored_size(path) <= _LONGEST_PATH
        )

    def summary(self, size: int) -> Summary:
        """`size` is the number of records in the dataset that the run publishes."""
        pages = {
            name: PageSummary(kind.records, {path: each.summary() for path, each in kind.fields.items()})
            for name, kind in self.pages.items()
        }
        return Summary(size, self.records, pages)

    def _note(self, examples: list[int], url: str) -> None:
        url = encodable(url)
        if url not in self.urls:
            if self.url_bytes + len(url) > _MOST_URL_BYTES:
                return
            self.urls.append(url)
            self.url_bytes += _stored_size(url)
        if (position := self.urls.index(url)) not in examples:
            examples.append(position)


def _stored_size(text: str) -> int:
    return len(json.dumps(text, ensure_ascii=False).encode())
