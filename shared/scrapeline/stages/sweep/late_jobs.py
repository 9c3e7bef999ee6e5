"""Cancels the jobs that a stalled worker has added to a run after it closed.

Such a job is cancelled when its message arrives, but the worker may die before it sends one. So a run's
jobs are checked once more, an hour after it has closed.
"""

from scrapeline.jobs import lifecycle
from scrapeline.jobs.states import OPEN
from scrapeline.pipeline.batches import chunks
from scrapeline.pipeline.deadline import Deadline
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.runs.ids import is_submission
from scrapeline.runs.run import LateJobCheck, Run
from scrapeline.runs.states import RunState
from scrapeline.runs.target_state import TargetState
from scrapeline.stages.deliver import call_for_attention
from scrapeline.storage.runs import RunChange

CHECK_AFTER = 3600.0
"""Well past the longest life of a Lambda invocation."""
_ROWS_AT_ONCE = 500


def close_and_plan_check(pipeline: Pipeline, run: Run, close: RunChange) -> Run | None:
    """Both are one write, so no run can close without its check."""

    def check_for(closed: Run) -> LateJobCheck:
        return LateJobCheck(pipeline.clock.now() + CHECK_AFTER, closed.state is RunState.CANCELLED)

    def close_latest(current: Run, state: TargetState) -> Run | None:
        if closed := close(current):
            state.last_looks[run.id] = check_for(closed)
        return closed and call_for_attention(closed, state)

    def close_submission(current: Run) -> Run | None:
        # Every sweep reads a submission that awaits its check, so only the few that need one get it.
        if (closed := close(current)) and (closed.state is RunState.CANCELLED or closed.reopened):
            return closed.but(late_job_check=check_for(closed))
        return closed

    if run.is_submission:
        return pipeline.runs.change(run.id, close_submission)
    return pipeline.runs.change_with_target(run.id, close_latest)


def cancel_late_jobs(pipeline: Pipeline, name: str, state: TargetState, deadline: Deadline) -> None:
    """Makes the checks that are due for a target's runs."""
    for run, check in state.last_looks.items():
        if _is_due(pipeline, check, deadline):
            _save(pipeline, name, run, check, _check(pipeline, run, check, deadline))


def cancel_late_jobs_of_submission(pipeline: Pipeline, run: Run, deadline: Deadline) -> None:
    if (check := run.late_job_check) and _is_due(pipeline, check, deadline):
        rest = _check(pipeline, run.id, check, deadline)
        pipeline.runs.change(
            run.id,
            lambda current: current.but(late_job_check=rest) if current.late_job_check == check else None,
        )


def _is_due(pipeline: Pipeline, check: LateJobCheck, deadline: Deadline) -> bool:
    return check.at <= pipeline.clock.now() and not deadline.has_passed(pipeline.clock.now())


def _check(pipeline: Pipeline, id: str, check: LateJobCheck, deadline: Deadline) -> LateJobCheck | None:
    """Returns what is left of the check if the deadline passes first."""
    jobs = pipeline.backend.jobs
    # A run that finished already has the jobs that a stalled worker would add, unless a deploy came between.
    # That is too rare to pay a third pass for, so there the tally must hint at it.
    if not (check.was_cancelled or check.cursor or jobs.tally(id).open):
        return None
    for rows in chunks(jobs.scan(id, after=check.cursor), _ROWS_AT_ONCE):
        if late_jobs := [job for job in rows if job.state in OPEN]:
            # Read after the jobs: a replay reopens the run before it revives them.
            latest = pipeline.runs.get(id) if is_submission(id) else pipeline.states.get(rows[0].target).run
            now = pipeline.clock.now()
            if latest and latest.id == id and latest.reopened and latest.can_reopen:
                return None
            pipeline.commit([lifecycle.cancel(job, now, "its run has ended") for job in late_jobs])
        if deadline.has_passed(pipeline.clock.now()):
            return check._replace(cursor=rows[-1].id)
    return None


def _save(pipeline: Pipeline, name: str, run: str, check: LateJobCheck, rest: LateJobCheck | None) -> None:
    def save(state: TargetState) -> None:
        if state.last_looks.get(run) == check:
            del state.last_looks[run]
            if rest:
                state.last_looks[run] = rest

    pipeline.states.update(name, save)
