"""Two ways to count a run: the tally is instant but only a hint; the ledger is read from every row."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import pairwise

from scrapeline.jobs.counts import Counts, count_move, outcome_of
from scrapeline.jobs.job import Change, Job
from scrapeline.jobs.states import LIVE, OPEN, PARSED, PARSER_FAILURES, Failure, State

PAGE_LIMIT = "over limits.pages"
DEPTH_LIMIT = "over limits.depth"
CUT_OFF = "in sitemaps that break off"
NOT_FOLLOWED = "found only by a reparse"
INCOMPLETE = (PAGE_LIMIT, DEPTH_LIMIT, CUT_OFF, NOT_FOLLOWED)
"""Reasons for dropping a link which mean that the run has not seen the whole site."""
OTHER_HOSTS = "other hosts"
DIRECT = "direct"
MOST_DROPPED_HOSTS = 100
_MOST_NOTES = 30
_MOST_STATS = 100
MOVES = "moves"
_STATES = frozenset(State)


@dataclass(frozen=True)
class Tally:
    states: dict[State, int] = field(default_factory=dict)
    moves: int = 0
    """Grows with every write, so an unchanged figure means that the run has stalled."""
    counts: Counts = field(default_factory=dict)

    @classmethod
    def of(cls, counters: Mapping[str, int]) -> "Tally":
        """Builds a tally from a back end's flat mapping of counter names to numbers."""
        counts = {name: number for name, number in counters.items() if number}
        states = {State(name): counts.pop(name) for name in list(counts) if name in _STATES}
        return cls(states, counts.pop(MOVES, 0), counts)

    def count(self, states: Iterable[State]) -> int:
        return sum(max(self.states.get(state, 0), 0) for state in states)

    @property
    def live(self) -> int:
        return self.count(LIVE)

    @property
    def open(self) -> int:
        return self.count(OPEN)

    @property
    def parked(self) -> int:
        return self.count([State.PARKED])

    @property
    def total(self) -> int:
        return self.count(State)


def tally_steps(changes: Iterable[Change]) -> dict[str, dict[str, int]]:
    """What accepted writes add to each run's tally."""
    steps: dict[str, dict[str, int]] = defaultdict(lambda: defaultdict(int))
    for before, after in changes:
        step = steps[after.run]
        step[before.state] -= 1
        step[after.state] += 1
        if after.transitions is not before.transitions:
            count_move(after, step)
    return steps


def fold_rarest(dropped: dict[str, int], most: int) -> dict[str, int]:
    """Keeps the `most` largest counts of dropped links, and sums the rest as `OTHER_HOSTS`.

    `INCOMPLETE` ranks first.
    """
    if len(dropped) <= most:
        return dropped
    ranked = sorted(dropped, key=lambda name: (name not in INCOMPLETE, -dropped[name]))
    kept = {name: dropped[name] for name in ranked[:most]}
    kept[OTHER_HOSTS] = kept.get(OTHER_HOSTS, 0) + sum(dropped[name] for name in ranked[most:])
    return kept


@dataclass
class Cause:
    """The jobs that ended in one state for one reason, with the first as an example."""

    state: State
    failure: Failure
    url: str
    detail: str
    jobs: int = 0


@dataclass
class Ledger:
    states: dict[State, int] = field(default_factory=dict)
    causes: dict[str, Cause] = field(default_factory=dict)
    records: int = 0
    invalid_records: int = 0
    known_links: int = 0
    dropped: dict[str, int] = field(default_factory=dict)
    outcomes: dict[str, dict[str, int]] = field(default_factory=dict)
    """How fetches ended, retried ones included, by proxy group."""
    parser_failures: dict[str, int] = field(default_factory=dict)
    """Pages that did not parse, or gave an invalid record, by page type and parser version."""
    merged_rows: dict[str, int] = field(default_factory=dict)
    """By page type."""
    failed_starts: int = 0
    failed_start: str = ""
    notes: list[str] = field(default_factory=list)
    stats: dict[str, int] = field(default_factory=dict)

    @property
    def total(self) -> int:
        return sum(self.states.values())

    @property
    def open(self) -> int:
        return sum(self.states.get(state, 0) for state in OPEN)

    @property
    def parsed(self) -> int:
        return sum(self.states.get(state, 0) for state in PARSED)

    @property
    def mismatches(self) -> int:
        return sum(cause.jobs for cause in self.causes.values() if cause.failure is Failure.PARSER_MISMATCH)

    def add_state(self, job: Job) -> None:
        self.states[job.state] = self.states.get(job.state, 0) + 1

    def add(self, job: Job) -> None:
        self.add_state(job)
        self.records += job.records
        self.invalid_records += job.invalid_records
        self.known_links += job.known_links
        if job.merged_rows:
            self.merged_rows[job.page] = self.merged_rows.get(job.page, 0) + job.merged_rows
        self._add_outcomes(job)
        for note in job.notes:
            if note not in self.notes and len(self.notes) < _MOST_NOTES:
                self.notes.append(note)
        for name, number in job.stats.items():
            if name in self.stats or len(self.stats) < _MOST_STATS:
                self.stats[name] = self.stats.get(name, 0) + number
        for name, links in job.dropped.items():
            self.dropped[name] = self.dropped.get(name, 0) + links
        if len(self.dropped) > 2 * MOST_DROPPED_HOSTS:
            self.dropped = fold_rarest(self.dropped, MOST_DROPPED_HOSTS)
        if job.state in OPEN or job.state in (State.DONE, State.CANCELLED):
            return
        if job.failure:
            example = Cause(job.state, job.failure, job.url[:300], job.gist)
            self.causes.setdefault(f"{job.state} {job.failure}", example).jobs += 1
        if job.failure in PARSER_FAILURES or job.failure is Failure.INVALID:
            version = f"{job.page}@{job.parser_version}"
            self.parser_failures[version] = self.parser_failures.get(version, 0) + 1
        if job.parent is None:
            self.failed_starts += 1
            self.failed_start = self.failed_start or f"{job.url[:300]} is {job.state}: {job.gist}"

    def _add_outcomes(self, job: Job) -> None:
        for before, after in pairwise(job.transitions):
            if outcome := outcome_of(before, after):
                counts = self.outcomes.setdefault(job.proxy_group or DIRECT, {})
                counts[outcome] = counts.get(outcome, 0) + 1
