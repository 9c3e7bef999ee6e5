"""A run: one crawl of a target, from its start URLs to its ledger. `lifecycle` moves it from state to state."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

from scrapeline.jobs.ledger import Ledger
from scrapeline.runs.ids import is_submission
from scrapeline.runs.states import ACTIVE, OPEN, RunState


class Lease(NamedTuple):
    worker: str
    until: float


class SeedCursor(NamedTuple):
    """How far seeding has come: which of the target's `start` entries, and how many of its rows."""

    entry: int = 0
    row: int = 0
    revision: str = ""
    """Of the dataset that the entry reads, if it reads one."""


@dataclass
class Audit:
    """A pass over a run's jobs, saved when it outlasts an invocation."""

    ledger: Ledger = field(default_factory=Ledger)
    cursor: str = ""
    moves: int = 0
    """The tally's count of moves when the pass began."""
    settled_count: int | None = None
    """The number of jobs that the pass before found, if all of them had ended."""


@dataclass(frozen=True)
class StallCheck:
    """When the sweep next checks whether the run has stalled. It has if the tally still shows `moves`."""

    at: float = 0.0
    moves: int = -1
    fruitless: int = 0
    """How many checks in a row found only parked jobs."""


class LateJobCheck(NamedTuple):
    """A pass that is due over a closed run, for jobs that a stalled worker has added since."""

    at: float
    was_cancelled: bool
    cursor: str = ""


@dataclass(frozen=True)
class Publication:
    revision: str
    is_held: bool = False
    records: int = 0
    changes: dict[str, int] = field(default_factory=dict)
    collisions: int = 0
    """Records that gave way to another of the run with the same key."""
    emptied: str = ""
    """A job whose page had links in the dataset before, and now gave nothing."""
    warning: str = ""
    """Says that another `--arg` cost it records."""


@dataclass(frozen=True, kw_only=True)
class Run:
    id: str
    target: str
    scheduled_at: float
    opened_at: float
    state: RunState
    reason: str = ""
    """Why it was cancelled or skipped."""
    ended_at: float | None = None
    first_ended_at: float | None = None
    """Its duration is counted to this, so that a replay days later does not add days."""
    expected_jobs: int = 0
    """The size of the run before, by which `fetch.spread` paces this one."""
    args: dict[str, str] = field(default_factory=dict)
    trial: int | None = None
    """The page limit of a run that is never published."""
    partial: bool = False
    """It reads a part of the site, so it says nothing about the records that it does not reach."""
    previous: str = ""
    """The run whose captures a conditional request builds on."""
    base: str = ""
    """The dataset that was current when it opened. That one's pages count as known."""
    edition: int = 0
    """How often all of it has been parsed anew."""

    by: str = ""
    """Who asked for it."""
    page: str = ""
    """The page type of a submission's URLs."""
    follow: bool = False
    """Whether a submission follows its pages' links."""
    urls: int = 0
    """How many different URLs were submitted."""
    hosts: int = 0
    """How many hosts those are on."""
    forgotten_urls: int = 0
    """How many of the URLs are not requested, since `forget` has erased their records."""
    key: str = ""
    """The name under which a submission's idempotency key is stored."""
    is_announced: bool = False
    """The event of a submission's end has been stored."""

    lease: Lease | None = None
    """Taken while seeding, replaying or publishing. The first two add open jobs, so a leased run does not close."""
    cursor: SeedCursor = field(default_factory=SeedCursor)
    starts_cut: bool = False
    """There were more start URLs than `limits.pages`."""
    unusable_starts: int = 0
    known_starts: int = 0
    reopened_at: float = 0.0
    """`limits.deadline` counts from this, once a replay has reopened the run."""
    reopened: int = 0
    """Grows with every replay, and so voids an audit or a publication that began before it."""

    waiting_since: float | None = None
    """Set while other targets take up all of the environment's active slots."""
    turn_since: float = 0.0
    """When it last got an active slot."""

    watch: StallCheck = field(default_factory=StallCheck)
    audit: Audit | None = None
    ledger: Ledger | None = None
    late_job_check: LateJobCheck | None = None
    """Only a submission keeps it here. See `TargetState.last_looks`."""
    draft: str = ""
    """The key of its publication so far. Each step names the one before, which shuts out a stalled publisher."""
    publication: Publication | None = None
    is_reported: bool = False
    """Whether an event has said that it needs attention."""
    counts: dict[str, int] = field(default_factory=dict)
    """A copy of its tally's counts, made when it moves to the history."""

    def but(self, **fields: Any) -> Self:
        assert "state" not in fields, "Only `lifecycle` changes the state."
        return replace(self, **fields)

    @property
    def is_active(self) -> bool:
        return self.state in ACTIVE

    @property
    def is_open(self) -> bool:
        return self.state in OPEN

    @property
    def can_reopen(self) -> bool:
        return self.state not in (RunState.CANCELLING, RunState.CANCELLED)

    @property
    def is_submission(self) -> bool:
        """A small run of given URLs. Many can be open at once, and none touches the dataset."""
        return is_submission(self.id)

    @property
    def kind(self) -> str:
        """What a sentence that begins with its id calls it."""
        return "Submission" if self.is_submission else "Run"

    @property
    def records_owner(self) -> str:
        """What its records' ids begin with, and so which other records they can replace."""
        return self.id if self.is_submission else self.target

    def is_leased_by(self, worker: str) -> bool:
        return self.lease is not None and self.lease.worker == worker
