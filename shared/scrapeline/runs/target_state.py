"""A target's one document: its latest run, its pause, its dataset's pointer and its outbox.

They are together so that ending the run, moving the pointer and storing the event are one write.
"""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from scrapeline.runs.events import Event, EventKind
from scrapeline.runs.run import LateJobCheck, Run
from scrapeline.targets.spider import InheritedSettings


class Held(NamedTuple):
    """A revision that `publish --accept` would make current."""

    revision: str
    run: str
    was_rolled_back: bool = False


@dataclass
class TargetState:
    run: Run | None = None
    """The latest that is no submission. Change it through `Runs`."""
    paused: str | None = None
    """The reason, in words."""
    resumed_at: float = 0.0
    mismatches: dict[str, int] = field(default_factory=dict)
    """How many pages in a row did not match, by page type."""
    dataset: str = ""
    """The pointer: the revision that consumers get."""
    dataset_run: str = ""
    """The run by which its age is counted. That is a partial one only if no full run is behind it."""
    refreshed_at: float = 0.0
    """When the pointer last moved to a newer full run."""
    expected_since: float = 0.0
    """When its schedule was first seen, if that was before it had any data."""
    late_since: float | None = None
    """When the data was due that `serve` has reported as late."""
    held: Held | None = None
    outbox: list[Event] = field(default_factory=list)
    """An event is stored by the same write as the change that it reports, so a crash cannot lose it."""
    events: int = 0
    """The number of the latest event."""
    deliver_at: float | None = None
    """When the next delivery is due."""
    loads: dict[str, str] = field(default_factory=dict)
    """The page type of each `[[load]]` that has been seen, so that a new one need not wait for a publication."""
    tidied_at: float = 0.0
    """When retention was last applied."""
    last_looks: dict[str, LateJobCheck] = field(default_factory=dict)
    """The checks for late jobs that are due, by run. They are here since a later run may take a run's place first."""
    forgotten: int = 0
    """Grows with every tombstone, which tells workers to read them again."""
    has_submissions: bool = False
    """Whether one has ever been swept. A submitter may not write this document."""
    inherited: InheritedSettings | None = None
    """Its spider's settings, as the latest run found them."""

    def announce(self, event: Event) -> None:
        self.events += 1
        self.outbox.append(replace(event, number=self.events))

    def point_to(self, event: Event) -> None:
        """Makes the event's revision the current dataset."""
        self.announce(replace(event, before=self.dataset, is_current=True))
        if event.run > self.dataset_run and not event.partial:
            self.refreshed_at = event.at
        self.dataset, self.dataset_run, self.held = event.revision, event.full_run or event.run, None

    def pause(self, reason: str, now: float) -> None:
        if not self.paused:
            self.paused = reason
            self.announce(
                Event(kind=EventKind.PAUSED, at=now, run=self.run.id if self.run else "", reason=reason)
            )
