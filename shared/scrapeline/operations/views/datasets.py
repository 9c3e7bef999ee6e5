"""Records, their changes, and what has happened to a target's dataset."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal

from typing_extensions import TypedDict

from scrapeline.extract.timestamps import iso
from scrapeline.runs.events import Event, EventKind

if TYPE_CHECKING:
    from scrapeline.operations.datasets import History
    from scrapeline.operations.forget import Forgotten
    from scrapeline.operations.messages import TestedChannel
    from scrapeline.stages.deliver import Delivery, LoadStanding

RecordView = dict[str, Any]
"""A record's fields, and its evidence as `_meta`."""


class FieldChangeView(TypedDict):
    old: Any
    new: Any
    cause: Literal["site", "parser"]


class ChangeView(TypedDict):
    """A line of the change feed."""

    change: Literal["new", "changed", "removed"]
    cause: Literal["site", "parser"]
    id: str
    fields: dict[str, FieldChangeView]
    record: RecordView


class EventView(TypedDict):
    """A revision was published, held, accepted, repaired or rolled back to."""

    id: str
    number: int
    action: EventKind
    at: str
    run: str | None
    revision: str | None
    previous: str | None
    partial: bool
    records: int
    changes: dict[str, int]
    by: str | None
    reason: str | None


class DatasetView(EventView):
    """An event in the history of a dataset. `location` is null once its revision has expired."""

    current: bool
    location: str | None


class DeliveryView(TypedDict):
    """An event that has not reached its receiver. `next_attempt` is null once it has been given up."""

    id: str
    type: str
    channel: str
    destination: str
    attempts: int
    error: str
    next_attempt: str | None


class ChannelView(TypedDict):
    """A channel, by the name of its secret, and whether a test message reached it."""

    secret: str
    sent: bool
    error: str | None


class LoadView(TypedDict):
    """A table that the target loads. The revision, the time and the counts are of the last load that ended."""

    database: str
    table: str
    page: str
    state: Literal["current", "loading", "failed", "behind", "unloaded"]
    error: str | None
    revision: str | None
    loaded_at: str | None
    rows: int
    written: int
    removed: int


class ErasureView(TypedDict):
    """The places from which a record was erased, or would be."""

    id: str
    target: str
    erased: bool
    revisions: int
    captures: int
    files: int
    jobs: int
    own_urls: list[str]
    shared_urls: list[str]
    lookalikes: list[str]


def event_view(event: Event) -> EventView:
    return {
        "id": event.id,
        "number": event.number,
        "action": event.kind,
        "at": iso(event.at),
        "run": event.run or None,
        "revision": event.revision or None,
        "previous": event.before or None,
        "partial": event.partial,
        "records": event.records,
        "changes": event.changes,
        "by": event.by or None,
        "reason": event.reason or None,
    }


def dataset_views(history: "History") -> Iterator[DatasetView]:
    """Oldest first."""
    return (dataset_view(history, event) for event in history.events)


def dataset_view(history: "History", event: Event) -> DatasetView:
    return {**event_view(event), "current": event is history.last_move, "location": history.location(event)}


def channel_view(channel: "TestedChannel") -> ChannelView:
    return {"secret": channel.secret, "sent": channel.error is None, "error": channel.error}


def delivery_view(delivery: "Delivery") -> DeliveryView:
    return {
        "id": delivery.id,
        "type": delivery.type,
        "channel": delivery.channel,
        "destination": delivery.destination,
        "attempts": delivery.attempts,
        "error": delivery.error,
        "next_attempt": iso(delivery.due) if delivery.due else None,
    }


def load_view(standing: "LoadStanding") -> LoadView:
    load, note = standing.load, standing.note
    return {
        "database": load.database.secret,
        "table": load.table,
        "page": standing.page,
        "state": standing.state,
        "error": standing.error or None,
        "revision": note.revision or None,
        "loaded_at": iso(note.at) if note.at else None,
        "rows": note.rows,
        "written": note.written,
        "removed": note.removed,
    }


def erasure_view(forgotten: "Forgotten", *, erased: bool) -> ErasureView:
    found = forgotten.footprint
    return {
        "id": found.record,
        "target": forgotten.target,
        "erased": erased,
        "revisions": len(found.revisions),
        "captures": len(found.captures),
        "files": len(found.files),
        "jobs": len(found.jobs),
        "own_urls": sorted(found.own_urls),
        "shared_urls": sorted(found.shared_urls),
        "lookalikes": forgotten.lookalikes,
    }
