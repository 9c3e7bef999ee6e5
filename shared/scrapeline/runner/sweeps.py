"""The runs of one lane that a runner sweeps, and how it tells that it has no more to do for one."""

from dataclasses import dataclass, field
from itertools import islice
from weakref import WeakSet

from scrapeline.jobs.ids import target_in
from scrapeline.pipeline.deadline import Deadline
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.runner.queues import WorkQueues
from scrapeline.runner.watch import Watch
from scrapeline.runs.ids import is_submission, target_of
from scrapeline.runs.run import Run
from scrapeline.stages.deliver import relay
from scrapeline.stages.publish import deliver_and_tidy, has_chores, is_retention_due
from scrapeline.stages.sweep import close_if_over, sweep, sweep_submission

_OTHERS_IN_A_SWEEP = 32


@dataclass(eq=False)
class Followed:
    """A run that someone has asked the runner to work on."""

    id: str
    """Empty where there are only events to deliver."""
    watches: WeakSet[Watch] = field(default_factory=WeakSet)
    is_asked_again: bool = False
    """Since its sweep began. The run may have been reopened, so that sweep's verdict is not the last."""


@dataclass(eq=False)
class SweepGroup:
    """Runs that are swept by one thread at a time. A slow webhook in one group does not delay another."""

    runs: dict[str, Followed] = field(default_factory=dict)
    is_sweeping: bool = False
    swept_at: float = float("-inf")
    is_prompted: bool = False
    """The target's work in hand has run out, so a sweep may well have something to do."""
    is_urgent: bool = False
    """A submission's job has ended, and someone may be waiting for that."""

    def ask(self, id: str) -> Followed:
        followed = self.runs.setdefault(id, Followed(id))
        followed.is_asked_again = self.is_prompted = True
        self.is_urgent |= is_submission(id) or not id
        return followed

    def take_next(self) -> list[Followed]:
        """Those that were asked for, and a few others in turn: thousands of submissions may be open."""
        asked = [each for each in self.runs.values() if each.is_asked_again]
        is_round_due = not (self.is_urgent and asked)
        others = (each for each in self.runs.values() if not each.is_asked_again)
        taken = [*asked, *islice(others, _OTHERS_IN_A_SWEEP if is_round_due else 1)]
        for followed in taken:
            followed.is_asked_again = False
            self.runs[followed.id] = self.runs.pop(followed.id)
        self.is_prompted = self.is_urgent = False
        return taken


def sweep_run(pipeline: Pipeline, queues: WorkQueues, lane: str, id: str, deadline: Deadline) -> bool:
    """Returns whether the run has ended or paused. With no `id`, it does the target's chores."""
    name = target_in(lane)
    if not id:
        deliver_and_tidy(pipeline, name, deadline)
        return True
    run, is_empty = pipeline.runs.get(id), not queues.has_work(lane, delayed=True)
    if lane != name:
        swept = run and sweep_submission(pipeline, run, deadline, queues_are_empty=is_empty)
        return _is_over(pipeline, queues, lane, swept)
    if run:
        sweep(pipeline, name, deadline, queues_are_empty=is_empty)
        run = pipeline.runs.get(id)
    is_over = _is_over(pipeline, queues, lane, run)
    if is_over and (target := pipeline.target(name)):
        relay(pipeline, target)  # Not left to the chores, which may still be at a slow destination.
    return is_over


def leaves_chores(pipeline: Pipeline, id: str) -> bool:
    """Whether a run that is over has left an event to deliver, or found retention due."""
    if not id:
        return False
    state = pipeline.states.get(target_of(id))
    # Whoever waits for a submission should not also wait for a run's slow webhook, or for its load.
    if is_submission(id) and not ((run := pipeline.runs.get(id)) and run.is_announced):
        return is_retention_due(state, pipeline.clock.now())
    return has_chores(pipeline, state)


def sweep_cancelled_run(pipeline: Pipeline, id: str, deadline: Deadline) -> bool:
    """As `sweep_run`, but it reads no target's file, which may be broken or gone."""
    close_if_over(pipeline, id, deadline)
    run = pipeline.runs.get(id)
    return run is None or not run.is_open


def _is_over(pipeline: Pipeline, queues: WorkQueues, lane: str, run: Run | None) -> bool:
    if run is None or not run.is_open:
        return True
    # A paused target's queue is drained first, which parks its jobs and parses what was fetched.
    is_paused = run.is_active and pipeline.states.get(run.target).paused is not None
    return is_paused and not queues.has_work(lane, delayed=False)
