"""What the open runs are waiting for, by the store alone."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from itertools import islice

from scrapeline.jobs.job import Job
from scrapeline.jobs.states import AWAITING_FETCH, State
from scrapeline.monitoring.progress import progress_of
from scrapeline.monitoring.signals import vitals_of
from scrapeline.operations.faults.fault import FETCHER, PARSER, PUBLISHER, RENDER
from scrapeline.pipeline.frontier import standstill
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.runs.run import Run
from scrapeline.runs.states import RunState
from scrapeline.runs.target_state import TargetState
from scrapeline.targets import Target, TargetError

_JOBS_SEEN = 500


class OpenRun:
    def __init__(self, pipeline: Pipeline, target: Target, state: TargetState, run: Run) -> None:
        self._pipeline, self._state, self._now = pipeline, state, pipeline.clock.now()
        self.target, self.run = target, run
        self.began_at = max(run.opened_at, run.reopened_at)
        self.is_working = run.is_active and not standstill(target, state, run, self._now)
        self._tally = pipeline.backend.jobs.tally(run.id) if self.is_working else None

    def needs(self, part: str) -> bool:
        """Whether it has work that this part is doing, or should be."""
        if part == PUBLISHER:
            return self.run.state is RunState.PUBLISHING
        if self._tally is None or (part == RENDER and not self.target.renders):
            return False
        return self._tally.count([State.FETCHED] if part == PARSER else [*AWAITING_FETCH, State.FETCHING]) > 0

    def unserved_for(self, part: str) -> float:
        """How long its jobs have been due at this part, while none of the run's has moved."""
        allowed = self.target.limits.extra_parse_time if part == PARSER else 0.0
        return max(self._waited_for(part) - allowed, 0.0)

    def _waited_for(self, part: str) -> float:
        if self._tally is None or not self.needs(part):
            return 0.0
        if part == FETCHER and self._tally.count([State.FETCHING]):
            return 0.0
        due = [job.due for job in self._jobs if _part_awaited(job) == part]
        if len(self._jobs) < _JOBS_SEEN:
            moved_at = max((job.transitions[-1].at for job in self._jobs), default=self._now)
            return self._now - max(moved_at, self._state.resumed_at, min(due, default=self._now))
        # Of a large run these are a sample, which may have none of the few jobs that are on a queue.
        is_awaited = bool(due) or not self.target.renders
        vitals = vitals_of(self._pipeline, self.target, self._state, self._tally)
        return vitals.without_progress if is_awaited else 0.0

    def unswept_for(self) -> float:
        """How long the sweep's next note of its progress has been due."""
        marks = progress_of(self._pipeline, self.run).marks
        return self._now - (marks[-1].at + self._pipeline.intervals.stall_seconds if marks else self.began_at)

    @cached_property
    def _jobs(self) -> list[Job]:
        return list(islice(self._pipeline.backend.jobs.scan(self.run.id), _JOBS_SEEN))


def open_runs(pipeline: Pipeline, states: Mapping[str, TargetState]) -> list[OpenRun]:
    found = []
    for name, state in states.items():
        if state.run and state.run.is_open:
            with suppress(TargetError):  # `status` and `doctor` report a target that does not load.
                found.append(OpenRun(pipeline, pipeline.project.target(name), state, state.run))
    return found


def _part_awaited(job: Job) -> str | None:
    if job.state in AWAITING_FETCH:
        return RENDER if job.browser else FETCHER
    return PARSER if job.state is State.FETCHED else None
