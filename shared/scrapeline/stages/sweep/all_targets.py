"""The sweep of a whole environment, which also hands out active slots and reads the dead-letter queues."""

from concurrent.futures import ThreadPoolExecutor

from scrapeline.pipeline.deadline import Deadline
from scrapeline.pipeline.invoking import Invoke
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.runs.run import Run
from scrapeline.runs.states import RunState
from scrapeline.runs.target_state import TargetState
from scrapeline.stages.schedule import free_active_slots, free_idle_slot, grant_active_slots
from scrapeline.stages.sweep.dead_letters import reconcile
from scrapeline.stages.sweep.submissions import next_in_turn, sweep_submissions
from scrapeline.stages.sweep.sweeper import sweep, sweep_closed

RUNS_IN_ONE_SWEEP = 3
"""Admitting jobs takes processor time, so each further run is swept by an invocation of its own."""
_TARGETS_AT_ONCE = 8
_DEAD_LETTERS_PER_SWEEP = 100


def sweep_all(pipeline: Pipeline, deadline: Deadline, invoke: Invoke | None = None) -> None:
    """Sweeps every target and submission. One's error does not stop the others, and is raised at the end."""
    grant_active_slots(pipeline)
    everyone = pipeline.states.all()
    states = {name: state for name, state in everyone.items() if state.run and state.run.is_open}
    # No target is always last, and so always the one that the deadline leaves out.
    names = pipeline.random.sample(sorted(states), len(states))
    working = [name for name in names if pipeline.target(name) and not states[name].paused]
    busy = [name for name in working if (run := states[name].run) and run.waiting_since is None]
    helped = busy[RUNS_IN_ONE_SWEEP:] if invoke else []
    submissions = _submissions_to_sweep(pipeline, everyone)
    # A dead-letter queue can gain a message only while its target has work.
    with_work = dict.fromkeys([*working, *filter(pipeline.target, submissions)])
    with ThreadPoolExecutor(_TARGETS_AT_ONCE) as pool:
        tasks = [pool.submit(invoke, "retry", name) for name in helped if invoke]
        tasks += (
            pool.submit(sweep, pipeline, name, deadline, invoke) for name in names if name not in helped
        )
        tasks += (
            pool.submit(sweep_closed, pipeline, name, everyone[name], deadline, invoke)
            for name in everyone.keys() - states
        )
        tasks += (
            pool.submit(sweep_submissions, pipeline, name, runs, deadline, invoke)
            for name, runs in submissions.items()
        )
        for queue in (None, *with_work) if with_work else ():
            if queue not in helped:
                tasks.append(pool.submit(_reconcile_in_time, pipeline, queue, deadline))
    if names and free_active_slots(pipeline, swept=states.keys() - helped):
        _grant_and_sweep(pipeline, invoke)
    for task in tasks:
        task.result()


def sweep_one(pipeline: Pipeline, name: str, deadline: Deadline, invoke: Invoke | None = None) -> None:
    """One target's share of `sweep_all`, for an invocation that was started for that target."""
    try:
        if (run := pipeline.states.get(name).run) and run.waiting_since is not None:
            grant_active_slots(pipeline)
        sweep(pipeline, name, deadline, invoke)
        if (run := pipeline.states.get(name).run) and run.is_active:
            # The next minute's sweep grants this slot. Two idle runs would otherwise hand it to and fro.
            free_idle_slot(pipeline, name)
        else:
            _grant_and_sweep(pipeline, invoke)
    finally:
        _reconcile_in_time(pipeline, name, deadline)


def _submissions_to_sweep(pipeline: Pipeline, states: dict[str, TargetState]) -> dict[str, list[Run]]:
    found = {}
    for name in pipeline.runs.targets_with_submissions():
        # Those of a paused target that are crawling only wait, unless the target has been removed.
        only_wait = name in states and states[name].paused and pipeline.target(name)
        runs = next_in_turn(pipeline, name)
        found[name] = [run for run in runs if not (only_wait and run.state is RunState.CRAWLING)]
    return {name: runs for name, runs in found.items() if runs}


def _grant_and_sweep(pipeline: Pipeline, invoke: Invoke | None) -> None:
    """A run that gets a slot has only parked jobs, which its sweep must admit."""
    for run in grant_active_slots(pipeline):
        if invoke:
            invoke("retry", run.target)


def _reconcile_in_time(pipeline: Pipeline, target: str | None, deadline: Deadline) -> None:
    if not deadline.has_passed(pipeline.clock.now()):
        reconcile(pipeline, target, limit=_DEAD_LETTERS_PER_SWEEP)
