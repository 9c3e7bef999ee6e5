"""Dead letters: listing, replaying and discarding them. All three go by jobs' rows, not by the queue."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from threading import Event
from typing import NamedTuple

from scrapeline.jobs import lifecycle
from scrapeline.jobs.ids import owned_by
from scrapeline.jobs.job import Job, gist_of
from scrapeline.jobs.states import Failure, State
from scrapeline.operations.actions import record_action
from scrapeline.operations.errors import Interrupted, NotFound
from scrapeline.operations.runs import RunHandle, ready_target, reopened
from scrapeline.operations.text import one_line
from scrapeline.operations.workspace import Workspace
from scrapeline.pipeline.batches import chunks
from scrapeline.pipeline.frontier import room_in
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.runs.run import Run
from scrapeline.stages.sweep import current_dead_letters, reconcile
from scrapeline.targets import Target

MOST_SURVEYED = 20_000
_AT_ONCE = 100


@dataclass(frozen=True)
class Selection:
    failures: Sequence[Failure] = ()
    ids: Sequence[str] = ()
    limit: int | None = None
    cause: str | None = None
    """As `cause_of` gives it."""
    died_by: float | None = None
    """Leaves out those that came after someone looked at the list."""

    def matches(self, job: Job) -> bool:
        return (
            (not self.failures or job.failure in self.failures)
            and (not self.ids or job.id in self.ids)
            and (self.cause is None or cause_of(job) == self.cause)
            and (self.died_by is None or job.transitions[-1].at <= self.died_by)
        )

    def __str__(self) -> str:
        return ", ".join((*self.failures, *self.ids)) or "all"


class Replay(NamedTuple):
    run: RunHandle | None
    """Of the latest run, if that is open."""
    jobs: int
    submissions: Sequence[RunHandle] = ()
    """Those that have been reopened for their own dead letters."""
    left: int = 0
    """The dead letters that stay, because their submissions were cancelled."""


class Survey(NamedTuple):
    causes: Counter[tuple[Failure | None, str]]
    """Of all the target's dead letters, or of the first `MOST_SURVEYED`."""
    jobs: list[Job]
    """Those of them that were selected."""


def select(workspace: Workspace, name: str, selection: Selection, *, since: float = 0.0) -> Iterator[Job]:
    """Oldest first, from those that died at `since` on."""
    latest = workspace.pipeline.states.get(workspace.known(name)).run
    dead = current_dead_letters(workspace.pipeline, name, latest, since)
    return islice(filter(selection.matches, dead), selection.limit)


def survey(workspace: Workspace, name: str, selection: Selection) -> Survey:
    found = Survey(Counter(), [])
    for job in select(workspace, name, Selection(limit=MOST_SURVEYED)):
        found.causes[job.failure, cause_of(job)] += 1
        if selection.matches(job):
            found.jobs.append(job)
    return found


def cause_of(job: Job) -> str:
    """A dead letter's detail, less what differs from one job to the next. Letters are grouped by it."""
    line = gist_of(job.detail).partition("\n")[0]
    return one_line(re.sub(r"https?://(?!\S+/robots\.txt)\S+|(?<=^Worker )\S+", "...", line), 160)


def replay(
    workspace: Workspace,
    name: str,
    selection: Selection,
    *,
    by: str,
    refetch: bool = False,
    stop: Event | None = None,
) -> Replay:
    """Revives dead letters in the latest run, or in their submissions. Stopping it leaves each revived or dead."""
    pipeline, target = workspace.pipeline, ready_target(workspace, name)
    began, revived, submitted = pipeline.clock.now(), 0, dict[str, list[Job]]()

    def of_runs() -> Iterator[Job]:
        for job in _named(workspace, name, selection):
            if job.is_submitted:
                submitted.setdefault(job.run, []).append(job)
            # A job that dies again while the list is still being read must not be picked up a second time.
            elif not _replayed_since(job, began):
                yield job

    def revive(batches: Iterable[list[Job]], submission: str = "") -> Run:
        nonlocal revived
        with reopened(workspace, name, submission=submission) as keep_open:
            if not revived:
                record_action(workspace, name, by, "dlq replay", str(selection))
            for jobs in batches:
                revived += _revive(pipeline, target, run := keep_open(), jobs, refetch)
                if stop and stop.is_set():
                    raise Interrupted(
                        f"The replay was stopped after {revived} jobs; the rest are still dead letters."
                    )
        return run

    batches = chunks(of_runs(), _AT_ONCE)
    if first := next(batches, None):
        run: Run | None = revive(chain([first], batches))
    else:
        # A replay that was interrupted has left its run open, so there may be work even without dead letters.
        latest = pipeline.states.get(name).run
        run = latest if latest and latest.is_open and not submitted else None
    handles, left = [], 0
    for id, jobs in submitted.items():
        if (submission := pipeline.runs.get(id)) and submission.can_reopen:
            handles.append(RunHandle(workspace, revive(chunks(jobs, _AT_ONCE), id), target))
        else:
            left += len(jobs)
    if first or handles:
        reconcile(pipeline, name, limit=None)
    return Replay(RunHandle(workspace, run, target) if run else None, revived, handles, left)


def discard(
    workspace: Workspace, name: str, selection: Selection, *, by: str, stop: Event | None = None
) -> int:
    """Discards dead letters. The jobs end `cancelled`, and keep their history and evidence."""
    pipeline, discarded = workspace.pipeline, 0
    for jobs in chunks(_named(workspace, name, selection), _AT_ONCE):
        if discarded and stop and stop.is_set():
            record_action(workspace, name, by, "dlq discard", f"{discarded:,}: {selection}")
            raise Interrupted(f"It was stopped after {discarded} jobs; the rest are still dead letters.")
        now = pipeline.clock.now()
        discarded += len(pipeline.commit([lifecycle.cancel(job, now, "discarded") for job in jobs]))
        if not all(job.is_submitted for job in jobs) and (run := pipeline.states.get(name).run):
            pipeline.runs.change(run.id, _without_ledger)
        for submission in {job.run for job in jobs if job.is_submitted}:
            pipeline.runs.change(submission, _without_ledger)
    if discarded:
        record_action(workspace, name, by, "dlq discard", f"{discarded:,}: {selection}")
    if discarded and name in pipeline.project.names():
        reconcile(pipeline, name, limit=None)
    return discarded


def _without_ledger(run: Run) -> Run | None:
    """Drops an ended run's ledger, so that its jobs are counted again. The publisher needs an open run's."""
    return None if run.is_open else run.but(ledger=None)


def _named(workspace: Workspace, name: str, selection: Selection) -> Iterator[Job]:
    """As `select`, but an id that names no dead letter is an error before anything changes."""
    if not selection.ids:
        return select(workspace, name, selection)
    jobs = list(select(workspace, name, replace(selection, limit=None)))
    if unknown := set(selection.ids) - {job.id for job in jobs}:
        raise NotFound(
            f"{min(unknown)} is not such a dead letter of {name}; `dlq list {name}` shows their ids."
        )
    return islice(jobs, selection.limit)


def _replayed_since(job: Job, moment: float) -> bool:
    return any(step.note == lifecycle.REPLAYED and step.at >= round(moment, 3) for step in job.transitions)


def _revive(pipeline: Pipeline, target: Target, run: Run, jobs: list[Job], refetch: bool) -> int:
    room, now = room_in(pipeline, target, run), pipeline.clock.now()
    changes = []
    for job in jobs:
        if lifecycle.can_reparse(job) and not refetch:
            changes.append(lifecycle.replay(job, now, State.FETCHED))
        else:
            changes.append(
                lifecycle.replay(job, now, State.QUEUED if room.take(job.priority) else State.PARKED)
            )
    revived = pipeline.commit([change for change in changes if change.before.run == run.id])

    # An older run does not reopen: its dead letter joins the latest run, and is then retired.
    older = [change for change in changes if change.before.run != run.id]
    copies = {
        copy.id: copy for copy in (job.but(id=owned_by(run.id, job.id), run=run.id) for _, job in older)
    }
    added = pipeline.backend.jobs.add(list(copies.values()), limit=target.limits.pages + len(copies))
    pipeline.wake(added.created)
    joined = {job.id for job in (*added.created, *added.existing)}
    pipeline.commit(
        [
            lifecycle.cancel(job, now, f"replayed in {run.id}")
            for job, _ in older
            if owned_by(run.id, job.id) in joined
        ]
    )
    return len(revived) + len(added.created)
