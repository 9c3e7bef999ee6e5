"""Loads that no publication calls for: on demand, after `forget`, and for a `[[load]]` that has just been added."""

from collections.abc import Sequence
from contextlib import suppress

from scrapeline.jobs.ids import new_token
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.runs.target_state import TargetState
from scrapeline.stages.deliver.deliveries import enqueue, wake
from scrapeline.stages.deliver.loads import LOAD_REQUESTED, LoadNote, LoadRequest, load_notes
from scrapeline.targets import Target, TargetError
from scrapeline.targets.loads import Load


def request_loads(
    pipeline: Pipeline,
    target: Target,
    loads: Sequence[Load],
    *,
    from_scratch: bool = False,
    take_over: bool = False,
) -> None:
    id, now = f"load_{new_token()}{new_token()}", pipeline.clock.now()

    def ask(note: LoadNote) -> None:
        waiting = note.request or LoadRequest(id, False, False)
        note.request = LoadRequest(id, from_scratch or waiting.from_scratch, take_over or waiting.take_over)

    for load in loads if from_scratch or take_over else ():
        load_notes(pipeline, target.name).update(load.name, ask)
    place = f"{pipeline.states.get(target.name).events:010} {id}"
    enqueue(pipeline, target, place, LOAD_REQUESTED, now, {"id": id, "loads": [load.name for load in loads]})
    wake(pipeline, target.name)


def has_new_loads(pipeline: Pipeline, state: TargetState) -> bool:
    with suppress(TargetError):
        target = state.dataset and state.run and pipeline.target(state.run.target)
        return bool(target and state.loads != _pages_by_load(target))
    return False


def request_new_loads(pipeline: Pipeline, target: Target) -> None:
    """Call it before the outbox is emptied, since a publication that waits there serves every load."""
    state, pages = pipeline.states.get(target.name), _pages_by_load(target)
    if state.loads == pages:
        return
    new = [load for load in target.load if state.loads.get(load.name) != pages[load.name]]
    if new and state.dataset and not any(event.is_current for event in state.outbox):
        request_loads(pipeline, target, new)
    pipeline.states.update(target.name, lambda state: setattr(state, "loads", pages))


def _pages_by_load(target: Target) -> dict[str, str]:
    return {load.name: load.page_in(target.pages) for load in target.load}
