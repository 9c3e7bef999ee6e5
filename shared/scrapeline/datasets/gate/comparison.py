"""Pairs each sampled record's new values with its old ones, field by field."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from scrapeline.datasets.gate.sample import PageSample, Sampled
from scrapeline.datasets.gate.values import MOST_PATHS, Value

_MOST_VALUES_OF_A_FLAG = 4
_MOST_VALUES_OF_A_LABEL = 25
_DISTINCT_SHARE = 0.8
_FEW_LEFT_OUT = 0.2


@dataclass(frozen=True)
class RecordPair:
    before: Sampled
    after: Sampled
    weight: float
    """How many of the run's records this pair represents."""

    @cached_property
    def paths_with(self) -> dict[Value, list[str]]:
        """Maps each old or new value to the paths that have it, among the old record's fields."""
        paths = defaultdict(list)
        for path, old in self.before.values.items():
            for value in {old, self.after.values.get(path, old)}:
                paths[value].append(path)
        return paths


class ValueChange(NamedTuple):
    old: Value
    new: Value
    pair: RecordPair


@dataclass(frozen=True)
class FieldComparison:
    """The old and new values of one field of one page type."""

    path: str
    compared: list[ValueChange]
    """The old and new value of each record that has both, equal or not."""
    earlier: list[Value]
    """A sample of the field's values in the previous dataset."""
    also_earlier: set[int]
    """The checksums of new values that some old record outside the sample had."""
    newcomers: list[Sampled]
    """The sampled records that have this field and no old version."""
    newcomer_weight: float
    is_mostly_reread: bool
    """Whether the run read again, under the same ids, nearly all of the page type's earlier records."""

    @cached_property
    def changes(self) -> list[ValueChange]:
        return [change for change in self.compared if change.old != change.new]

    @cached_property
    def counts(self) -> Counter[int]:
        """How often each old value occurs, by checksum."""
        return Counter(value.checksum for value in self.earlier)

    def was_seen(self, value: Value) -> bool:
        return value.checksum in self.counts or value.checksum in self.also_earlier

    @cached_property
    def is_label(self) -> bool:
        """Whether the field had a few values that many records share, as a category does."""
        return len(self.counts) <= min(_MOST_VALUES_OF_A_LABEL, len(self.earlier) / 2)

    @cached_property
    def is_flag(self) -> bool:
        """Whether the field had so few values that it is probably a state, such as in stock or sold out."""
        return self.is_label and len(self.counts) <= _MOST_VALUES_OF_A_FLAG

    @cached_property
    def is_distinct(self) -> bool:
        """Whether nearly every record had a value of its own, as with names."""
        return len(self.counts) >= _DISTINCT_SHARE * len(self.earlier)

    def mostly(self, holds: Callable[[Value], object]) -> bool:
        return sum(bool(holds(value)) for value in self.earlier) > len(self.earlier) / 2


def weight_of(changes: Iterable[ValueChange]) -> float:
    return sum(change.pair.weight for change in changes)


def comparisons(page: PageSample, is_edited: Callable[[str, str], bool]) -> Iterator[FieldComparison]:
    """Yields a comparison for each field of a page type.

    `is_edited` says whether a top-level field has been redefined since a parser version. Values from an
    earlier definition are left out, since the edit was meant to change them.
    """

    def comparable(records: Iterable[Sampled]) -> list[Sampled]:
        return [
            record._replace(
                values={
                    path: value
                    for path, value in record.values.items()
                    if not is_edited(path.partition(".")[0], record.parser_version)
                }
            )
            for record in records
        ]

    reread, removed = comparable(page.reread.records), comparable(page.removed.records)
    pairs = [
        RecordPair(old, new, page.reread.weight * old.runs)
        for old, new in zip(reread, page.rereadings, strict=True)
    ]
    rekeyed = _rekeyed(removed, page.added.records)
    if rekeyed:
        # Both had to be in the sample for a pair to be found.
        most = min(page.removed.count, page.added.count) / len(rekeyed)
        weight = min(page.removed.weight * page.added.weight, most)
        pairs += (RecordPair(old, new, weight * old.runs) for old, new in rekeyed)
    paired = {after.id for _, after in rekeyed}
    earlier = [*reread, *removed, *comparable(page.unread.records)]
    for path, _ in Counter(path for record in earlier for path in record.values).most_common(MOST_PATHS):
        yield FieldComparison(
            path,
            compared=[
                ValueChange(pair.before.values[path], pair.after.values[path], pair)
                for pair in pairs
                if path in pair.before.values and path in pair.after.values
            ],
            earlier=[record.values[path] for record in earlier if path in record.values],
            also_earlier=page.found.get(path, set()),
            newcomers=[new for new in page.added.records if path in new.values and new.id not in paired],
            newcomer_weight=page.added.weight,
            is_mostly_reread=page.removed.count + page.unread.count < _FEW_LEFT_OUT * page.reread.count,
        )


def _rekeyed(removed: Sequence[Sampled], added: Sequence[Sampled]) -> list[tuple[Sampled, Sampled]]:
    """Matches removed records with added ones that are the same item under a new id.

    Any change gives a record with no key a new id. A match shares a text that no other record has, and most
    of its values or half of its text, in any fields.
    """
    owners, rekeyed = _sole_owners(added), {}
    for checksum, old in _sole_owners(removed).items():
        if (new := owners.get(checksum)) and new.id not in rekeyed and _are_alike(old, new):
            rekeyed[new.id] = (old, new)
    return list(rekeyed.values())


def _are_alike(old: Sampled, new: Sampled) -> bool:
    values, others = old.values.values(), set(new.values.values())
    kept = [value for value in values if value in others]
    length = sum(value.length for value in values)
    return 2 * len(kept) > len(values) or 2 * sum(value.length for value in kept) >= length


def _texts(record: Sampled) -> set[int]:
    return {value.checksum for value in record.values.values() if value.number is None}


def _sole_owners(records: Sequence[Sampled]) -> dict[int, Sampled]:
    """Maps the checksum of each text that only one record has to that record."""
    counts = Counter(checksum for record in records for checksum in _texts(record))
    return {checksum: record for record in records for checksum in _texts(record) if counts[checksum] == 1}
