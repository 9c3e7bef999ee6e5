"""Empties a target's outbox: each event is logged, and becomes a delivery for each destination that wants it."""

from dataclasses import asdict

from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.ports.documents import DocumentKind
from scrapeline.runs.events import Event, EventKind
from scrapeline.runs.target_state import TargetState
from scrapeline.stages.deliver.deliveries import enqueue
from scrapeline.storage.revisions import Revisions
from scrapeline.targets import Target

EVENT_LOG = DocumentKind("events", Event, "by target")
_TYPES = {
    EventKind.HELD: "dataset.held",
    EventKind.PAUSED: "target.paused",
    EventKind.ATTENTION: "run.attention",
    EventKind.LATE: "data.late",
    EventKind.RECOVERED: "data.recovered",
}


def relay(pipeline: Pipeline, target: Target) -> None:
    """Every step can be repeated, and an event leaves the outbox last."""
    if not (events := pipeline.states.get(target.name).outbox):
        return
    log = EVENT_LOG.register(pipeline.backend.documents, target.name)
    for event in events:
        log.write(f"{event.number:010}", event, replaces=None)
    if any(event.is_current for event in events):
        show_pointer(pipeline, target.name)
    for event in events:
        _enqueue(pipeline, target, event)

    def clear(state: TargetState) -> None:
        state.outbox = [event for event in state.outbox if event.number > events[-1].number]
        state.deliver_at = pipeline.clock.now()

    pipeline.states.update(target.name, clear)


def _enqueue(pipeline: Pipeline, target: Target, event: Event) -> None:
    if not (type := "dataset.published" if event.is_current else _TYPES.get(event.kind)):
        return
    data = {
        "id": event.id,
        "number": event.number,
        "target": target.name,
        "owner": target.about.owner,
        "action": event.kind,
        "run": event.run or None,
        "by": event.by or None,
        "reason": event.reason or None,
    }
    if event.revision:
        data |= {
            "revision": event.revision,
            "previous": event.before or None,
            "partial": event.partial,
            "records": event.records,
            "changes": event.changes,
            "location": Revisions(pipeline.backend.blobs, target.name).location(event.revision),
        }
    if event.attention:
        data |= asdict(event.attention)
    enqueue(pipeline, target, f"{event.number:010}", type, event.at, data)


def show_pointer(pipeline: Pipeline, target: str) -> None:
    """Rewrites symlink.txt, from which other programs learn the current dataset's files."""
    shown = None
    # Looking again after the write keeps a slow worker from leaving an older dataset on show.
    while (current := pipeline.states.get(target).dataset) != shown:
        Revisions(pipeline.backend.blobs, target).show_current(shown := current)


def events_of(pipeline: Pipeline, target: str) -> list[Event]:
    """Oldest first."""
    waiting = pipeline.states.get(target).outbox
    logged = EVENT_LOG.register(pipeline.backend.documents, target).all().values()
    by_number = {event.number: event for event in (*waiting, *logged)}
    return [by_number[number] for number in sorted(by_number)]
