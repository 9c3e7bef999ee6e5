"""How far each of a target's tables is, as the store has it. No database is asked."""

from contextlib import suppress
from typing import Literal, NamedTuple

from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.stages.deliver.deliveries import enqueue, undelivered, wake
from scrapeline.stages.deliver.destination import Channel
from scrapeline.stages.deliver.loads import LoadNote, load_notes
from scrapeline.storage.submission_keys import digest
from scrapeline.targets import Target, TargetError
from scrapeline.targets.loads import Load

TableState = Literal["current", "loading", "failed", "behind", "unloaded"]


class LoadStanding(NamedTuple):
    load: Load
    page: str
    state: TableState
    """A table is `behind` if no load has been asked for yet, and `unloaded` while there is no dataset."""
    note: LoadNote
    error: str = ""
    waits_since: float | None = None

    @property
    def trouble(self) -> str:
        """For one that is not current."""
        table = f'The table "{self.load.table}" of {self.load.database.secret}'
        return f"{table} was not loaded. {self.error}" if self.error else f"{table} is behind the dataset."


def load_standings(pipeline: Pipeline, target: Target) -> list[LoadStanding]:
    if not target.load:
        return []
    # In the order in which a load moves through them, so that one which ends meanwhile is not missed.
    state = pipeline.states.get(target.name)
    deliveries = [d for d in undelivered(pipeline, target.name).values() if d.channel is Channel.DATABASE]
    notes, standings = load_notes(pipeline, target.name).all(), []
    for load in target.load:
        page, note = load.page_in(target.pages), notes.get(load.name, LoadNote())
        if waiting := [each for each in deliveries if each.destination == load.name]:
            latest, since = max(waiting, key=lambda each: each.since), min(each.since for each in waiting)
            found: TableState = "failed" if latest.error else "loading"
            standings.append(LoadStanding(load, page, found, note, latest.error, since))
        elif note.revision is None and not state.dataset:
            standings.append(LoadStanding(load, page, "unloaded", note))
        elif note.revision == state.dataset:
            standings.append(LoadStanding(load, page, "current", note))
        else:
            is_announced = any(event.is_current for event in state.outbox)
            standings.append(LoadStanding(load, page, "loading" if is_announced else "behind", note))
    return standings


def failures_of_loads(pipeline: Pipeline, name: str) -> list[str]:
    with suppress(TargetError):
        if target := pipeline.target(name):
            return [each.trouble for each in load_standings(pipeline, target) if each.state == "failed"]
    return []


def announce_failed_loads(pipeline: Pipeline, target: Target) -> bool:
    """Once for each outage. The event leaves the error out, since that may quote a record."""
    is_wanted, now = False, pipeline.clock.now()
    for each in load_standings(pipeline, target):
        if each.state == "failed" and not each.note.is_failure_announced:
            load, id = each.load, f"evt_{digest(target.name, each.load.name, str(each.note.at))[:24]}"
            data = {
                "id": id,
                "target": target.name,
                "owner": target.about.owner,
                "database": load.database.secret,
                "table": load.table,
            }
            if enqueue(pipeline, target, f"load {id}", "load.failed", now, data):
                wake(pipeline, target.name)
                is_wanted = True
            notes = load_notes(pipeline, target.name)
            notes.update(load.name, lambda note: setattr(note, "is_failure_announced", True))
    return is_wanted
