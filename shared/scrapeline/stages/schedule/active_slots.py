"""A run needs one of a few active slots, so that sleeping fetchers do not use up an account's concurrency.

A submission needs none. But unless submissions have fetchers of their own, the runs have a slot less while they work.
"""

from collections.abc import Collection
from itertools import islice

from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.runs.run import Run

LONGEST_ACTIVE = 3600.0
_SUBMISSIONS_SEEN = 5


def grant_active_slots(pipeline: Pipeline) -> list[Run]:
    """Gives the free active slots to the runs that have waited longest, and returns those runs."""
    if pipeline.most_active_targets is None:
        return []
    running, waiting = _contenders(pipeline)
    slots = _slots(pipeline, len(running) + len(waiting)) if waiting else 0
    granted = (
        pipeline.runs.change(run.id, lambda current: _activate(current, pipeline.clock.now()))
        for run in waiting[: max(slots - len(running), 0)]
    )
    return [run for run in granted if run]


def free_active_slots(pipeline: Pipeline, swept: Collection[str]) -> bool:
    """While others wait, a run that is idle, or has had an hour, goes to the back of the line.

    Only the `swept` targets can be told to be idle: until its jobs are admitted, any run looks it.
    """
    if pipeline.most_active_targets is None:
        return False
    running, waiting = _contenders(pipeline)
    now, slots = pipeline.clock.now(), _slots(pipeline, len(running) + len(waiting))
    wanted = len(running) + len(waiting) - slots
    if wanted <= 0:
        return False
    running.sort(key=lambda run: run.turn_since)
    yielding = [
        run
        for run in running
        if now - run.turn_since > LONGEST_ACTIVE or (run.target in swept and _is_idle(pipeline, run))
    ] or running[: max(len(running) - slots, 0)]
    for run in yielding[:wanted]:
        pipeline.runs.change(run.id, lambda current: current.but(waiting_since=now))
    return bool(yielding)


def free_idle_slot(pipeline: Pipeline, name: str) -> None:
    """As `free_active_slots`, for one target that has just been swept. It seldom has to read the others' states."""
    most = pipeline.most_active_targets
    if most is None or len(pipeline.project.names()) <= most:
        return
    if (run := pipeline.states.get(name).run) and _is_idle(pipeline, run):
        running, waiting = _contenders(pipeline)
        if len(running) + len(waiting) > most and any(other.id == run.id for other in running):
            pipeline.runs.change(run.id, lambda current: current.but(waiting_since=pipeline.clock.now()))


def _slots(pipeline: Pipeline, wanted: int) -> int:
    most = pipeline.most_active_targets or 0
    if not (pipeline.submissions_borrow and wanted >= most > 1):
        return most
    for name in pipeline.runs.targets_with_submissions():
        active = (run for run in pipeline.runs.open_submissions(name) if run.is_active)
        if any(pipeline.backend.jobs.tally(run.id).live for run in islice(active, _SUBMISSIONS_SEEN)):
            return most - 1
    return most


def _is_idle(pipeline: Pipeline, run: Run) -> bool:
    tally = pipeline.backend.jobs.tally(run.id)
    return tally.parked > 0 and not tally.live


def _activate(run: Run, now: float) -> Run | None:
    return None if run.waiting_since is None else run.but(waiting_since=None, turn_since=now)


def _contenders(pipeline: Pipeline) -> tuple[list[Run], list[Run]]:
    states = pipeline.states.all().values()
    runs = [state.run for state in states if state.run and state.run.is_active and not state.paused]
    waiting = sorted(
        (run for run in runs if run.waiting_since is not None), key=lambda run: run.waiting_since or 0
    )
    return [run for run in runs if run.waiting_since is None], waiting
