"""The manifest, which describes one revision of a dataset."""

from dataclasses import dataclass, field

from scrapeline.datasets.columns import Columns
from scrapeline.datasets.gate.findings import Finding
from scrapeline.datasets.gate.habits import Habits
from scrapeline.datasets.gate.profile import Summary
from scrapeline.datasets.refetch.history import Refetching


@dataclass
class Part:
    """The rows of one range of ids. Its name is that of up to three files: records, changes and notes."""

    name: str
    last: str
    """The last id of its range."""
    records: int = 0
    changes: int = 0
    has_notes: bool = False


@dataclass
class Notes:
    """What a merge records for later merges."""

    missed: dict[str, int] = field(default_factory=dict)
    """By record: how many runs in a row have not reached it."""
    stale: dict[str, str] = field(default_factory=dict)
    """The stored records that are not in the dataset, each with its `Record.order`."""


@dataclass(frozen=True)
class Baseline:
    """What the gate had learnt by the end of a run."""

    run: str
    history: list[Summary] = field(default_factory=list)
    habits: Habits = field(default_factory=dict)


@dataclass(kw_only=True)
class Manifest:
    revision: str
    run: str
    created_at: float
    base: str = ""
    """The revision that it was merged from, and that its changes are against."""
    partial: bool = False
    """Whether its run was."""
    last_full: Baseline | None = None
    """If so, the baseline of the last full run, which is set aside for the next one."""
    parts: list[Part] = field(default_factory=list)
    known: list[str] = field(default_factory=list)
    """The files of its `KnownIndex`, in order."""
    refetching: dict[str, Refetching] = field(default_factory=dict)
    """By adaptive page type. If there is any, each of those files has one of histories beside it."""
    changes: dict[str, int] = field(default_factory=dict)
    """How many are new, changed and removed."""
    links: dict[str, list[str]] = field(default_factory=dict)
    """For each page type, the page types that it has been seen to link to."""
    failed: list[str] = field(default_factory=list)
    """The page types of which some page failed in its run."""
    versions: dict[str, str] = field(default_factory=dict)
    """Each page type's parser version at the time."""
    definitions: dict[str, dict[str, str]] = field(default_factory=dict)
    """By parser version: see `Target.definition`."""
    columns: dict[str, Columns] = field(default_factory=dict)
    """By parser version: the types that its fields or its model declare."""
    history: list[Summary] = field(default_factory=list)
    """The totals of recent runs, which the gate judges the next one by."""
    habits: Habits = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)

    def part_with(self, record: str) -> Part | None:
        return next((part for part in self.parts if part.last >= record), None)

    @property
    def baseline(self) -> Baseline:
        return Baseline(self.run, self.history, self.habits)

    @property
    def full_baseline(self) -> Baseline | None:
        """None if there have been only partial runs."""
        return self.last_full if self.partial else self.baseline

    @property
    def size(self) -> int:
        return sum(part.records for part in self.parts)
