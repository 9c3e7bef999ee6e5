"""The one store of runs. It hides where a run is kept, which depends on its kind and its age.

A target's latest run is in the target's document, so only one can be open, and it ends in the write that
publishes it. Each open submission has a document of its own, so any number can be open beside that run.
Either moves to its target's history when nothing is left to do for it.
"""

import heapq
from collections.abc import Callable, Iterator

from scrapeline.ports import Clock, Documents, Jobs
from scrapeline.ports.documents import DocumentKind, Register
from scrapeline.runs.ids import is_submission, target_of
from scrapeline.runs.run import Run
from scrapeline.runs.target_state import TargetState
from scrapeline.storage.target_states import TargetStates

EARLIER_RUNS = DocumentKind("runs", Run, "by target")
OPEN_SUBMISSIONS = DocumentKind("open-submissions", Run, "together")
ENDED_SUBMISSIONS = DocumentKind("submissions", Run, "by target")

_SUBMISSIONS_CACHED = 1000

RunChange = Callable[[Run], Run | None]
"""Given the run as it is stored, returns the run to store, or None to leave it. On a conflict it runs again."""


class Runs:
    def __init__(self, documents: Documents, jobs: Jobs, states: TargetStates, clock: Clock) -> None:
        self._documents, self._jobs, self._states, self._clock = documents, jobs, states, clock
        self._submissions = OPEN_SUBMISSIONS.register(documents)
        self._recent: dict[str, tuple[Run, float]] = {}

    def get(self, id: str) -> Run | None:
        # In this order, since a run is copied to the history before it leaves its first place.
        if is_submission(id):
            found = self._submissions.read(id) or self._ended(id).read(id)
        elif (latest := self._states.get(target_of(id)).run) and latest.id == id:
            return latest
        else:
            found = EARLIER_RUNS.register(self._documents, target_of(id)).read(id)
        return found.value if found else None

    def active(self, id: str, state: TargetState, *, max_age: float = 0.0) -> Run | None:
        """The run, if its jobs may be worked on. `state` is its target's, which spares most runs a read."""
        run = self._submission(id, max_age) if is_submission(id) else state.run
        return run if run and run.id == id and run.is_active else None

    def history(self, target: str) -> list[Run]:
        """Oldest first, with the latest run and without submissions."""
        runs = EARLIER_RUNS.register(self._documents, target).all()
        if latest := self._states.get(target).run:
            runs[latest.id] = latest
        return [runs[id] for id in sorted(runs)]

    def newest_first(self, target: str, *, before: str = "~") -> Iterator[Run]:
        """As `history`, but backwards, and read only as far as it is used."""
        latest = [run for run in [self._states.get(target).run] if run and run.id < before]
        earlier = EARLIER_RUNS.register(self._documents, target).between("", before, backwards=True)
        # A skipped tick may be later than the latest run, and that may just have been copied to the history.
        others = (run for run in earlier if not (latest and run.id == latest[0].id))
        return heapq.merge(latest, others, key=lambda run: run.id, reverse=True)

    def open_submissions(self, target: str = "", *, after: str = "") -> Iterator[Run]:
        """In order of id, with those that have ended and are not yet archived. Of all targets, unless one is named."""
        prefix = f"{target}@" if target else ""
        return self._submissions.between(max(after, prefix), f"{prefix}~")

    def targets_with_submissions(self) -> Iterator[str]:
        """Those for which `open_submissions` has any. It takes a read for each, and one more."""
        after = ""
        while run := next(self.open_submissions(after=after), None):
            yield run.target
            after = f"{run.target}@~"

    def submissions(self, target: str, *, before: str = "~", oldest_first: bool = False) -> Iterator[Run]:
        """All that the target has, open or not. Newest first."""
        # Read first, since a submission is copied to the history before it leaves its first place.
        unarchived = {run.id: run for run in self.open_submissions(target) if run.id < before}
        ended = ENDED_SUBMISSIONS.register(self._documents, target).between(
            "", before, backwards=not oldest_first
        )
        return heapq.merge(
            unarchived.values() if oldest_first else reversed(unarchived.values()),
            (run for run in ended if run.id not in unarchived),
            key=lambda run: run.id,
            reverse=not oldest_first,
        )

    def open(self, target: str, choose: Callable[[TargetState], Run | None]) -> Run | None:
        """Makes the run that `choose` returns the target's latest, and moves the one before to the history."""

        def replace_latest(state: TargetState) -> Run | None:
            run, last = choose(state), state.run
            if run and not (last and last.id == run.id):
                if last:
                    EARLIER_RUNS.register(self._documents, target).put(last.id, self._with_counts(last))
                state.run, state.mismatches = run, {}
            return run

        return self._states.update(target, replace_latest)

    def add_skipped(self, run: Run) -> None:
        """A tick that fires twice may name a run that did open, and that one stays."""
        EARLIER_RUNS.register(self._documents, run.target).write(run.id, run, replaces=None)

    def add_submission(self, run: Run) -> None:
        self._submissions.write(run.id, run, replaces=None)

    def archive_submission(self, ended: Run) -> None:
        """Does nothing if it has been reopened since, or awaits a check for late jobs."""
        found, history = self._submissions.read(ended.id), self._ended(ended.id)
        if found is None or found.value.reopened != ended.reopened or found.value.late_job_check:
            return
        run, before = self._with_counts(found.value), None
        while not history.write(run.id, run, replaces=before):
            if (before := history.read(run.id)) and before.value.reopened >= run.reopened:
                break
        self._submissions.delete(run.id, only_if=found)

    def delete_submission(self, id: str) -> None:
        self._ended(id).delete(id)
        self._submissions.delete(id)

    def change(self, id: str, change: RunChange) -> Run | None:
        """Returns the changed run. None if `change` left it, or if it is a whole run that has moved to the history."""
        if not is_submission(id):
            return self.change_with_target(id, lambda run, _: change(run))
        while found := (unarchived := self._submissions.read(id)) or self._ended(id).read(id):
            if (changed := change(found.value)) is None or changed == found.value:
                return changed
            # One that reopens goes back to where the sweep finds it.
            if unarchived or changed.is_open:
                is_stored = self._submissions.write(id, changed, replaces=unarchived)
            else:
                is_stored = self._ended(id).write(id, changed, replaces=found)
            if is_stored:
                self._recent.pop(id, None)
                return changed
        return None

    def change_with_target(self, id: str, change: Callable[[Run, TargetState], Run | None]) -> Run | None:
        """As `change`, for a target's latest run. What `change` does to the state is stored by the same write."""

        def apply(state: TargetState) -> Run | None:
            changed = change(state.run, state) if state.run and state.run.id == id else None
            state.run = changed or state.run
            return changed

        return self._states.update(target_of(id), apply)

    def amend_history(self, target: str, change: Callable[[Run], Run]) -> None:
        """Changes every run that `history` gives."""
        if latest := self._states.get(target).run:
            self.change(latest.id, change)
        earlier = EARLIER_RUNS.register(self._documents, target)
        for id, run in earlier.all().items():
            if (changed := change(run)) != run:
                earlier.put(id, changed)

    def release(self, id: str, worker: str) -> None:
        """Ends the worker's lease, if it still has it."""
        self.change(id, lambda run: run.but(lease=None) if run.is_leased_by(worker) else None)

    def _ended(self, id: str) -> Register[Run]:
        return ENDED_SUBMISSIONS.register(self._documents, target_of(id))

    def _submission(self, id: str, max_age: float) -> Run | None:
        now = self._clock.now()
        if (recent := self._recent.get(id)) and 0 <= now - recent[1] < max_age:
            return recent[0]
        if (found := self._submissions.read(id)) is None:
            return None
        if len(self._recent) >= _SUBMISSIONS_CACHED:
            self._recent = {}
        self._recent[id] = found.value, now
        return found.value

    def _with_counts(self, run: Run) -> Run:
        """A tally expires with the run's jobs, and the history outlasts those."""
        return run.but(counts=dict(self._jobs.tally(run.id).counts))
