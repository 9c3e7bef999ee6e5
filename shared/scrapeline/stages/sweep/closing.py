"""Decides when a run ends: when its jobs have, when it passes a limit, or when it is cancelled."""

from scrapeline.jobs.ledger import Tally
from scrapeline.jobs.states import State
from scrapeline.monitoring.costs import cost_of
from scrapeline.pipeline.deadline import Deadline
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.runs import lifecycle
from scrapeline.runs.run import Run, StallCheck
from scrapeline.runs.states import MOVES, RunState
from scrapeline.stages.schedule import ABANDONED
from scrapeline.stages.sweep.audit import audit
from scrapeline.stages.sweep.dead_letters import retire_superseded
from scrapeline.targets import Target

_LONGEST_BETWEEN_AUDITS = 6 * 3600.0


def cancel(pipeline: Pipeline, run: Run, reason: str) -> None:
    """Stops its requests at once. `close_if_over` then cancels its jobs."""

    def begin(current: Run) -> Run | None:
        return (
            lifecycle.begin_cancelling(current, reason)
            if RunState.CANCELLING in MOVES[current.state]
            else None
        )

    pipeline.runs.change(run.id, begin)


def cancel_if_abandoned(pipeline: Pipeline, submission: Run) -> None:
    """Nobody else has a submission's URLs, so no worker can go on seeding it once its submitter is gone."""

    def begin(current: Run) -> Run | None:
        if current.state is not RunState.SEEDING or pipeline.is_leased(current):
            return None
        return lifecycle.begin_cancelling(current, ABANDONED)

    pipeline.runs.change(submission.id, begin)


def close_if_over(pipeline: Pipeline, id: str, deadline: Deadline, *, has_lost_jobs: bool = False) -> None:
    """An audit reads every job, so it is made only when the tally suggests that the run has ended or stalled."""
    run = pipeline.runs.get(id)
    if run is None or run.state not in (RunState.CRAWLING, RunState.CANCELLING) or pipeline.is_leased(run):
        return
    tally = pipeline.backend.jobs.tally(run.id)
    hinted = run.state is RunState.CANCELLING or run.audit is not None or not tally.open or has_lost_jobs
    if not (hinted or _has_stalled(pipeline, run, tally)):
        return
    closed = audit(
        pipeline, run, deadline, stall_seconds=0.0 if has_lost_jobs else pipeline.intervals.stall_seconds
    )
    if closed and run.state is RunState.CRAWLING and not run.is_submission:
        retire_superseded(pipeline, run, deadline)


def passed_limit(pipeline: Pipeline, target: Target, run: Run, tally: Tally) -> str | None:
    limits, age = target.limits, pipeline.clock.now() - max(run.opened_at, run.reopened_at)
    if limits.deadline and age > limits.deadline:
        return "limits.deadline"
    # A run that has made its last request is paid for, and cancelling it would only waste that.
    will_request = run.state is RunState.SEEDING or tally.open > tally.count([State.FETCHED])
    if (
        limits.cost
        and will_request
        and cost_of(target, tally.counts, pipeline.project.prices).dollars > limits.cost
    ):
        return "limits.cost"
    return None


def _has_stalled(pipeline: Pipeline, run: Run, tally: Tally) -> bool:
    now, last = pipeline.clock.now(), run.watch
    if (
        now < last.at
        or pipeline.states.get(run.target, max_age=pipeline.intervals.pause_check_seconds).paused
    ):
        return False
    has_stalled = tally.moves == last.moves
    # With only parked jobs a run may rightly wait for hours, so it is checked less and less often.
    fruitless = last.fruitless + 1 if has_stalled and not tally.live else 0
    wait = min(pipeline.intervals.stall_seconds * 2 ** min(fruitless, 16), _LONGEST_BETWEEN_AUDITS)
    pipeline.runs.change(
        run.id, lambda current: current.but(watch=StallCheck(now + wait, tally.moves, fruitless))
    )
    return has_stalled
