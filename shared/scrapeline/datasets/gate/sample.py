"""A bounded sample of what a run did to the dataset, gathered while the two are merged.

Records come in order of id, and ids are hashes, so the first few hundred are a fair sample.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from scrapeline.datasets.gate.values import Value, by_path, value_of, values_of
from scrapeline.datasets.rows import Row
from scrapeline.extract import json_text

FEWEST_CHANGES = 5
"""Fewer changes than this say nothing about a field."""

# A third of the records then shows as 33% give or take 3, well clear of the default limit of 20%.
_MOST_RECORDS = 300
_MOST_CHARACTERS = 6_000_000
_CHARACTERS_AROUND_A_VALUE = 30
_SHARE_WORTH_SEEKING = 0.1


class Sampled(NamedTuple):
    id: str
    url: str
    parser_version: str
    values: dict[str, Value]
    runs: int = 1
    """Since its page was read. A page that is read in one run of ten stands for ten, if the run is to stand for all."""


@dataclass
class Group:
    count: int = 0
    records: list[Sampled] = field(default_factory=list)
    """The sample: the first of the `count` records."""

    @property
    def weight(self) -> float:
        """How many records each sampled one stands for."""
        return self.count / len(self.records) if self.records else 0.0


@dataclass
class PageSample:
    reread: Group = field(default_factory=Group)
    """The old versions of the records that the run read again."""
    rereadings: list[Sampled] = field(default_factory=list)
    """Their new versions, in the same order."""
    unread: Group = field(default_factory=Group)
    """The records that stay in the dataset without having been read."""
    removed: Group = field(default_factory=Group)
    added: Group = field(default_factory=Group)
    sought: dict[str, set[int]] = field(default_factory=dict)
    """By path: the checksums of the texts that sampled records have changed to."""
    found: dict[str, set[int]] = field(default_factory=dict)
    """The `sought` checksums that some old record outside the sample had."""

    def group_of(self, old: Row | None, new: Row | None) -> Group:
        if old and new:
            return self.unread if new is old else self.reread
        return self.removed if old else self.added

    def seek(self, old: Sampled, new: Sampled) -> None:
        for path, value in new.values.items():
            if value.number is None and old.values.get(path, value) != value:
                self.sought.setdefault(path, set()).add(value.checksum)

    def look_in(self, old: Row) -> None:
        """Searches an old record for `sought` values. A value that moved is seldom from a sampled record."""
        fewest = max(_SHARE_WORTH_SEEKING * len(self.rereadings), FEWEST_CHANGES)
        paths = [path for path, checksums in self.sought.items() if len(checksums) >= fewest]
        values = by_path(json_text.loads(old.values)) if paths else {}
        for path in paths:
            if values.get(path) and (checksum := value_of(values[path]).checksum) in self.sought[path]:
                self.found.setdefault(path, set()).add(checksum)


@dataclass
class Sample:
    pages: dict[str, PageSample] = field(default_factory=dict)
    characters: int = 0

    def add(self, old: Row | None, new: Row | None, stands_for: Callable[[Row], int] = lambda _: 1) -> None:
        """Adds a record's old and new versions. If it was not read, both are the same object."""
        if (row := old or new) is None:
            return
        if row.page not in self.pages:
            self.pages[row.page] = PageSample()
        page = self.pages[row.page]
        group = page.group_of(old, new)
        group.count += 1
        if len(group.records) >= _MOST_RECORDS or self.characters >= _MOST_CHARACTERS:
            if old:
                page.look_in(old)
            return
        group.records.append(first := self._sampled(row, stands_for(old) if old else 1))
        if new and group is page.reread:
            page.rereadings.append(second := self._sampled(new))
            page.seek(first, second)

    def _sampled(self, row: Row, runs: int = 1) -> Sampled:
        values, url = values_of(row.values), row.meta["url"]
        self.characters += len(url) + sum(
            len(path) + len(value.text) + _CHARACTERS_AROUND_A_VALUE for path, value in values.items()
        )
        return Sampled(row.id, url, row.meta["parser_version"], values, runs)
