"""Opens a target's next run, for a tick of its schedule or on demand."""

from collections.abc import Mapping

from scrapeline.pipeline.deadline import Deadline
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.runs import lifecycle
from scrapeline.runs.ids import run_id
from scrapeline.runs.run import Run
from scrapeline.runs.states import RunState
from scrapeline.runs.target_state import TargetState
from scrapeline.stages.schedule.active_slots import grant_active_slots
from scrapeline.stages.schedule.seeding import seed
from scrapeline.targets import Target


def tick(pipeline: Pipeline, name: str, scheduled_at: float | None, deadline: Deadline) -> Run | None:
    """Opens and seeds a scheduled run. Without a time, it only seeds the run that a command has opened."""
    if (target := pipeline.target(name)) is None:
        return None
    run = pipeline.states.get(name).run if scheduled_at is None else open_run(pipeline, target, scheduled_at)
    if run and run.is_active:
        grant_active_slots(pipeline)
        seed(pipeline, target, run, deadline)
    return run


def open_run(
    pipeline: Pipeline,
    target: Target,
    scheduled_at: float | None = None,
    *,
    args: Mapping[str, str] | None = None,
    trial: int | None = None,
    partial: bool = False,
) -> Run | None:
    """Opens a run. On demand it returns the open one instead. A tick that cannot open one is stored as skipped.

    None means that there is nothing to do: the tick was skipped, or the target is paused.
    """
    now = pipeline.clock.now()
    latest = pipeline.states.get(target.name).run
    # Ids must rise even if this machine's clock is behind the one that opened the last run.
    moment = scheduled_at or max(now, latest.scheduled_at + 0.002 if latest else 0.0)
    new = Run(
        id=run_id(target.name, moment),
        target=target.name,
        scheduled_at=round(moment, 3),
        opened_at=now,
        state=RunState.SEEDING,
        args=dict(args or {}),
        trial=trial,
        partial=partial,
        waiting_since=None if pipeline.most_active_targets is None else now,
    )

    skipped_because = ""

    def choose(state: TargetState) -> Run | None:
        nonlocal skipped_because
        last = state.run
        if last and (last.id == new.id or (last.is_open and scheduled_at is None)):
            return last
        skipped_because = _obstacle(state, new)
        return None if skipped_because else _following(last, new.but(base=state.dataset))

    run = pipeline.runs.open(target.name, choose)
    if run is None and scheduled_at is not None:
        pipeline.runs.add_skipped(lifecycle.skip(new, now, skipped_because))
    return run


def _obstacle(state: TargetState, new: Run) -> str:
    if (last := state.run) and (last.is_open or last.id > new.id):
        return f"run {last.id} was open" if last.is_open else f"run {last.id} had begun"
    return "the target was paused" if state.paused else ""


def _following(last: Run | None, new: Run) -> Run:
    """A new run builds on the last one that crawled the whole site."""
    if last is None:
        return new
    is_whole = last.state is RunState.FINISHED and not (last.trial or last.partial)
    return new.but(
        previous=last.id if is_whole else last.previous or last.id,
        expected_jobs=last.ledger.total if last.ledger and is_whole else last.expected_jobs,
    )
