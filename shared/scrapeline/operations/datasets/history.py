"""A target's datasets over time: which one was current when, and what changed between two."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, time, tzinfo
from operator import attrgetter
from zoneinfo import ZoneInfo

from scrapeline.datasets.diff import read_date
from scrapeline.operations.errors import Unavailable, UsageError
from scrapeline.operations.workspace import Workspace
from scrapeline.runs.events import Event, EventKind
from scrapeline.runs.ids import stamp_of
from scrapeline.stages.deliver import events_of
from scrapeline.storage.revisions import Revisions
from scrapeline.targets import TargetError


class History:
    def __init__(self, workspace: Workspace, name: str) -> None:
        self._workspace, self._name = workspace, workspace.known(name)
        self.revisions = Revisions(workspace.pipeline.backend.blobs, name)
        self.events = [event for event in events_of(workspace.pipeline, name) if event.kind.is_of_a_dataset]
        self._moves = [event for event in self.events if event.is_current]

    @property
    def last_move(self) -> Event | None:
        """The event that made the current dataset current."""
        return self._moves[-1] if self._moves else None

    @property
    def current(self) -> str:
        return self.last_move.revision if self.last_move else ""

    def earlier(self) -> Iterator[Event]:
        """The datasets that a rollback can return to, newest first. Each is the event that first made it current."""
        firsts = {event.revision: event for event in reversed(self._moves) if event.revision}
        for event in sorted(firsts.values(), key=attrgetter("number"), reverse=True):
            if event.revision != self.current and self.revisions.exists(event.revision):
                yield event

    def as_of(self, when: str) -> str:
        """The revision for `when`: a revision, a run or a time.

        For the last two, a later repair replaces it.
        """
        if (revision := self._find(when)) is None:
            raise Unavailable(
                f"Nothing had been published by {when}. `datasets {self._name}` lists what was, and when."
            )
        return revision

    def _find(self, when: str) -> str | None:
        if when and any(event.revision == when for event in self.events):
            return self._kept(when)
        of_run = [e for e in self.events if e.run and when in (e.run, stamp_of(e.run)) and e.revision]
        if published := [event for event in of_run if event.is_current] or of_run:
            return self._kept(self._repaired(published[-1].revision))
        moment = self._moment(when, time_of_day=time.max)
        earlier = [event for event in self._moves if round(event.at, 3) <= moment]
        return self._kept(self._repaired(earlier[-1].revision)) if earlier else None

    def current_since(self, moment: float) -> list[str]:
        """The revisions that consumers have had since then, as last repaired. Expired ones are left out."""
        first = max((n for n, event in enumerate(self._moves) if round(event.at, 3) <= moment), default=0)
        latest = {self._repaired(event.revision): None for event in self._moves[first:] if event.revision}
        return [revision for revision in latest if self.revisions.exists(revision)]

    def start_of(self, when: str) -> float:
        """The time that `when` names.

        For a run or a revision, that is when it was first published or held.
        """
        events = (e for e in self.events if e.run and when in (e.revision, e.run, stamp_of(e.run)))
        first = next(events, None)
        return round(first.at, 3) if first else self._moment(when, time_of_day=time.min)

    def _moment(self, text: str, *, time_of_day: time) -> float:
        """Parses a date or a time. One with no zone is in the target's."""
        try:
            day = read_date(text)
            moment = datetime.combine(day, time_of_day) if day else datetime.fromisoformat(text)
        except ValueError:
            raise UsageError(
                f"{text!r} is no date (2030-01-31), no time (2030-01-31T08:00), "
                f"and no run or revision that `datasets {self._name}` lists."
            ) from None
        return (moment if moment.tzinfo else moment.replace(tzinfo=self._zone())).timestamp()

    def changes(self, start: str | None = None, end: str | None = None) -> Iterator[str]:
        """The changes between two datasets, as JSON lines. By default, those of the last publication."""
        return self.changes_between(*self.span(start, end))

    def span(self, start: str | None = None, end: str | None = None) -> tuple[str, str]:
        """The two revisions that `changes` compares. An empty one stands for no dataset."""
        last = self.as_of(end) if end else self.current
        if start:
            return self._find(start) or "", last
        if end:
            return self.revisions.manifest(last).base if last else "", last
        return self._moves[-1].before if self._moves else "", last

    def changes_between(self, first: str, last: str, *, after: str = "") -> Iterator[str]:
        """In order of their records' ids, from the first id beyond `after`."""
        if not (last and self.revisions.manifest(last).base == first):
            self._kept(first)
        return self.revisions.changes(first, last, after=after)

    def _repaired(self, revision: str) -> str:
        for event in self.events:
            if event.kind is EventKind.REPAIRED and event.before == revision != self.current:
                revision = event.revision
        return revision

    def _kept(self, revision: str) -> str:
        if revision and not self.revisions.exists(revision):
            raise Unavailable(
                f"Revision {revision} has expired, or was deleted. `retention.datasets` says how long one lasts."
            )
        return revision

    def _zone(self) -> tzinfo:
        with suppress(TargetError):
            return ZoneInfo(self._workspace.target(self._name).timezone)
        return UTC

    def location(self, event: Event) -> str | None:
        """Where an event's revision is stored. None once it has expired."""
        return self.revisions.location(event.revision) if self.revisions.exists(event.revision) else None
