"""What has happened to a target that its consumers may need to know."""

from dataclasses import dataclass, field
from enum import StrEnum

from scrapeline.jobs.ids import new_token


class EventKind(StrEnum):
    PUBLISHED = "published"
    ACCEPTED = "accepted"
    ROLLED_BACK = "rolled_back"
    REPAIRED = "repaired"
    HELD = "held"
    PAUSED = "paused"
    ATTENTION = "needs_attention"
    LATE = "late"
    RECOVERED = "recovered"

    @property
    def is_of_a_dataset(self) -> bool:
        return self not in (EventKind.PAUSED, EventKind.ATTENTION, EventKind.LATE, EventKind.RECOVERED)


@dataclass(kw_only=True)
class Attention:
    """How a run ended that someone should look at."""

    ending: str
    jobs: int
    records: int
    dead_letters: int
    quarantined: int
    reasons: list[str]
    commands: list[str]
    """What to type next, after `scrapeline`."""
    published_records: int | None = None
    """The size of the dataset, if the run published one. It includes the records that were carried over."""


@dataclass(kw_only=True)
class Event:
    kind: EventKind
    at: float
    id: str = field(default_factory=lambda: f"evt_{new_token()}{new_token()}")
    number: int = 0
    """Counts a target's events. Deliveries may overtake each other, and this gives their order."""
    run: str = ""
    revision: str = ""
    before: str = ""
    """The revision that was current, or that this one repairs."""
    is_current: bool = False
    """Whether it moved the pointer."""
    partial: bool = False
    """Whether the revision's run was partial."""
    full_run: str = ""
    """If so, the last full run behind the revision."""
    records: int = 0
    changes: dict[str, int] = field(default_factory=dict)
    by: str = ""
    reason: str = ""
    attention: Attention | None = None
