"""Does for one run whatever no message will. Any number of workers may sweep at once."""

from scrapeline.monitoring.progress import note_progress
from scrapeline.pipeline.deadline import Deadline
from scrapeline.pipeline.invoking import Invoke
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.pipeline.triage import reopen_for_revived_jobs
from scrapeline.runs.run import Run
from scrapeline.runs.states import RunState
from scrapeline.runs.target_state import TargetState
from scrapeline.stages.deliver import announce_end
from scrapeline.stages.publish import has_work, publish
from scrapeline.stages.schedule import seed
from scrapeline.stages.sweep.admission import Admission
from scrapeline.stages.sweep.closing import cancel, cancel_if_abandoned, close_if_over, passed_limit
from scrapeline.stages.sweep.late_jobs import cancel_late_jobs, cancel_late_jobs_of_submission


def sweep(
    pipeline: Pipeline,
    name: str,
    deadline: Deadline,
    invoke: Invoke | None = None,
    *,
    queues_are_empty: bool = False,
) -> None:
    """Sweeps a target's latest run.

    With `invoke`, seeding and publishing are handed to their own functions. Without it, they are done here.
    `queues_are_empty` is for a caller that knows it for sure: then any live job has lost its message.
    """
    state = pipeline.states.get(name)
    if state.run is None or deadline.has_passed(pipeline.clock.now()):
        return
    if not state.run.is_open:
        sweep_closed(pipeline, name, state, deadline, invoke)
        return
    _sweep_open(pipeline, state, state.run, deadline, queues_are_empty)
    if state.run.state is RunState.SEEDING and not state.paused:
        _go_on_seeding(pipeline, state.run, deadline, invoke)
    _go_on_publishing(pipeline, name, pipeline.states.get(name), deadline, invoke)
    cancel_late_jobs(pipeline, name, state, deadline)


def sweep_submission(
    pipeline: Pipeline, run: Run, deadline: Deadline, *, queues_are_empty: bool = False
) -> Run:
    """Returns the submission as the sweep has left it. The caller sees to the delivery of its event."""
    if deadline.has_passed(pipeline.clock.now()):
        return run
    if run.is_open:
        if not (state := pipeline.states.get(run.target)).has_submissions:
            pipeline.states.update(run.target, lambda state: setattr(state, "has_submissions", True))
        _sweep_open(pipeline, state, run, deadline, queues_are_empty)
        run = pipeline.runs.get(run.id) or run
    elif _has_revived_jobs(pipeline, run):
        run = reopen_for_revived_jobs(pipeline, run.id) or run
    if not run.is_open:
        run = announce_end(pipeline, run)
        cancel_late_jobs_of_submission(pipeline, run, deadline)
        pipeline.runs.archive_submission(run)
    return run


def _sweep_open(
    pipeline: Pipeline, state: TargetState, run: Run, deadline: Deadline, queues_are_empty: bool
) -> None:
    has_lost_jobs = False
    if (target := pipeline.target(run.target)) is None:
        cancel(pipeline, run, "its target was removed")
    else:
        tally = pipeline.backend.jobs.tally(run.id)
        if not run.is_submission:
            note_progress(pipeline, target, state, run, tally)
        if run.is_active and (limit := passed_limit(pipeline, target, run, tally)):
            cancel(pipeline, run, f"it passed {limit}")
        elif run.is_submission and run.state is RunState.SEEDING:
            cancel_if_abandoned(pipeline, run)
        elif run.is_active and not state.paused:
            has_lost_jobs = queues_are_empty and tally.live > 0
            Admission(pipeline, target, state, run, tally).run(deadline)
    close_if_over(pipeline, run.id, deadline, has_lost_jobs=has_lost_jobs)


def sweep_closed(
    pipeline: Pipeline, name: str, state: TargetState, deadline: Deadline, invoke: Invoke | None
) -> None:
    if state.run and _has_revived_jobs(pipeline, state.run):
        reopen_for_revived_jobs(pipeline, state.run.id)
    _go_on_publishing(pipeline, name, state, deadline, invoke)
    cancel_late_jobs(pipeline, name, state, deadline)


def needs_sweep_while_closed(pipeline: Pipeline, state: TargetState) -> bool:
    """Whether a target with no open run has jobs that `sweep_closed` should see to."""
    if state.run is None or state.run.is_open:
        return False
    is_check_due = any(check.at <= pipeline.clock.now() for check in state.last_looks.values())
    return is_check_due or _has_revived_jobs(pipeline, state.run)


def _has_revived_jobs(pipeline: Pipeline, run: Run) -> bool:
    return bool(run.reopened and run.can_reopen and pipeline.backend.jobs.tally(run.id).open)


def _go_on_seeding(pipeline: Pipeline, run: Run, deadline: Deadline, invoke: Invoke | None) -> None:
    if (target := pipeline.target(run.target)) is None:
        return
    if invoke is None:
        seed(pipeline, target, run, deadline)
        close_if_over(pipeline, run.id, deadline)
    elif not pipeline.is_leased(run):
        invoke("scheduler", run.target)


def _go_on_publishing(
    pipeline: Pipeline, name: str, state: TargetState, deadline: Deadline, invoke: Invoke | None
) -> None:
    if invoke is None:
        publish(pipeline, name, deadline)
    elif pipeline.target(name) and has_work(pipeline, state):
        invoke("publisher", name)
