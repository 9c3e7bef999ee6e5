"""What has happened lately, in order: from CloudWatch Logs on AWS, and from the store on one machine."""

import heapq
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from scrapeline.jobs.ids import ID_LENGTH, is_id
from scrapeline.jobs.job import Job
from scrapeline.monitoring.log_lines import INFO, WARNING, LogLine, level_of
from scrapeline.operations.errors import NotFound, UsageError
from scrapeline.operations.workspace import Workspace
from scrapeline.runs.events import EventKind
from scrapeline.runs.run import Run
from scrapeline.stages.deliver import events_of
from scrapeline.targets import TargetError
from scrapeline.targets.units import HOUR, parse_duration

if TYPE_CHECKING:
    from scrapeline.operations.workspace import Deployment

FOLLOW_EVERY = 3.0
_LONGEST_LAG = 60.0
"""A line may arrive this long after its time, so each look goes back over the one before."""
_TROUBLE = (EventKind.HELD, EventKind.PAUSED, EventKind.ATTENTION, EventKind.LATE)
_TIME = attrgetter("at")


def logs(
    workspace: Workspace,
    target: str | None = None,
    *,
    job: str | None = None,
    since: str | None = None,
    follow_until: threading.Event | None = None,
) -> Iterator[LogLine]:
    """The lines since then, oldest first. With `follow_until`, it goes on with new ones until that is set.

    `since` is a duration or a time. Without it, the lines are of the last hour, or of the job's whole life.
    A target's lines include the errors that name no target, since those may be why it has no others.
    """
    pipeline, name = workspace.pipeline, workspace.known(target) if target is not None else None
    row = _job(workspace, job, name) if job is not None else None
    if since is not None:
        start = _moment(since, pipeline.clock.now())
    else:
        start = row.transitions[0].at - _LONGEST_LAG if row else pipeline.clock.now() - HOUR
    deployment = workspace.deployment
    reader = _Deployed(deployment, name, job) if deployment else _Stored(workspace, name, job)
    seen: dict[str, float] = {}
    while True:
        next_start = max(start, pipeline.clock.now() - _LONGEST_LAG)
        for line in reader.read(start):
            if line.id not in seen:
                yield line
            if line.at >= next_start - 1:  # CloudWatch rounds the start down.
                seen[line.id] = line.at
        if follow_until is None or follow_until.wait(FOLLOW_EVERY):
            return
        start, seen = next_start, {id: at for id, at in seen.items() if at >= next_start - 1}


def _job(workspace: Workspace, id: str, name: str | None) -> Job | None:
    """None if its row has expired, which its lines on AWS may not have."""
    where = "`jobs TARGET` lists jobs' ids."
    if not is_id(id):
        raise UsageError(f"--job: {id!r} is not an id, which has {ID_LENGTH} hexadecimal digits. {where}")
    job = workspace.pipeline.backend.jobs.get([id]).get(id)
    if job is None and not workspace.deployment:
        raise NotFound(f"No job has the id {id}. {where}")
    if job and name and job.target != name:
        raise UsageError(f"Job {id} is of {job.target}, and not of {name}. Leave out the target.")
    return job


def _moment(text: str, now: float) -> float:
    try:
        return now - parse_duration(text)
    except ValueError:
        try:
            return datetime.fromisoformat(text).timestamp()
        except (ValueError, OverflowError):
            raise UsageError(
                f"--since: {text!r} is not a duration, such as 30min or 2d, "
                "and not a time, such as 2030-01-31T09:00Z."
            ) from None


class _Deployed:
    def __init__(self, deployment: "Deployment", name: str | None, job: str | None) -> None:
        self._logs, self._name, self._job = deployment.logs, name, job
        self._renders = False
        with suppress(TargetError):  # A target that has been removed still has its lines.
            self._renders = name is not None and deployment.project.target(name).renders

    def read(self, since: float) -> Iterable[LogLine]:
        return heapq.merge(*(self._of(source, since) for source in self._logs.sources), key=_TIME)

    def _of(self, source: str, since: float) -> Iterator[LogLine]:
        if self._job:
            lines = self._logs.read(source, since, all_of=[self._job])
            return (line for line in lines if line.fields.get("job_id") == self._job)
        if self._renders and source == "render":
            # A container that crashes prints a plain traceback, which no level marks as an error.
            return (line for line in self._logs.read(source, since) if line.target in (self._name, None))
        if self._name:
            lines = self._logs.failures(source, since, or_naming=[self._name])
            return (line for line in lines if line.target in (self._name, None))
        return self._logs.read(source, since)


class _Stored:
    """One machine keeps no log, so the lines are made from its jobs, runs and events."""

    def __init__(self, workspace: Workspace, name: str | None, job: str | None) -> None:
        self._workspace, self._name, self._job = workspace, name, job
        self._moves_read: dict[str, int] = {}

    def read(self, since: float) -> Iterable[LogLine]:
        return sorted((line for line in self._lines(since) if line.at >= since), key=_TIME)

    def _lines(self, since: float) -> Iterator[LogLine]:
        pipeline = self._workspace.pipeline
        if self._job:
            for job in pipeline.backend.jobs.get([self._job]).values():
                yield from _of_job(job, since)
            return
        for name in [self._name] if self._name else self._workspace.names():
            for run in pipeline.runs.history(name):
                if run.is_open or (run.ended_at or run.opened_at) >= since:
                    yield from self._of_run(run, since)
            for event in events_of(pipeline, name):
                level = WARNING if event.kind in _TROUBLE else INFO
                fields = _given(target=name, run=event.run, revision=event.revision, reason=event.reason)
                yield LogLine(event.at, event.id, "event", level, event.kind, fields | _given(by=event.by))

    def _of_run(self, run: Run, since: float) -> Iterator[LogLine]:
        jobs, fields = self._workspace.pipeline.backend.jobs, _given(target=run.target, run=run.id)
        yield LogLine(run.opened_at, run.id, "run", INFO, "run_opened", fields)
        if (moves := jobs.tally(run.id).moves) != self._moves_read.get(run.id):
            self._moves_read[run.id] = moves
            for job in jobs.scan(run.id):
                yield from _of_job(job, since)
        if run.ended_at and not run.is_open:
            ending = fields | _given(reason=run.reason)
            yield LogLine(run.ended_at, f"{run.id} {run.ended_at}", "run", INFO, f"run_{run.state}", ending)


def _of_job(job: Job, since: float) -> Iterator[LogLine]:
    for move in job.transitions:
        if move.at >= since and (level := level_of(move)):
            fields = _given(target=job.target, run=job.run, job_id=job.id, trace_id=job.trace_id, url=job.url)
            if level == WARNING:
                # The row keeps the detail only of its latest failure.
                is_latest = move is next(m for m in reversed(job.transitions) if level_of(m) == WARNING)
                fields |= _given(failure=move.note, detail=job.gist if is_latest else "", page=job.page)
            yield LogLine(
                move.at, f"{job.id} {move.state} {move.at}", "job", level, f"job_{move.state}", fields
            )


def _given(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}
