"""The destination that is a table of a database. Whatever the event, a load takes it to the current dataset."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from scrapeline.extras import require_sql
from scrapeline.pipeline.deadline import Deadline
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.ports.documents import DocumentKind, Register
from scrapeline.stages.deliver.destination import DELIVERIES, Channel, Delivery, Destination, Unfinished
from scrapeline.stages.deliver.long_loads import end_turn, take_turn
from scrapeline.storage.columns import dataset_columns
from scrapeline.storage.revisions import Revisions
from scrapeline.targets import Target
from scrapeline.targets.loads import Load
from scrapeline.targets.units import HOUR

if TYPE_CHECKING:
    from sqlalchemy import URL

    from scrapeline.loading import DatasetToLoad, LoadOrder, TableLoader

LOAD_REQUESTED = "load.requested"

_LONGEST_SWITCH = 6 * HOUR
_TIME_AFTER_DEADLINE = 45.0
"""Of the time that the publisher function has left at its deadline."""
_MANY_ROWS, _TIME_FOR_MANY_ROWS = 20_000, 180.0
_SHORT_LOAD = 15.0
_UNTIL_THE_NEXT_SWEEP = 10.0
"""Too long for this worker to wait it out."""


@dataclass(frozen=True)
class LoadRequest:
    """The options of a command, which wait here until a load has ended with them."""

    id: str
    from_scratch: bool
    take_over: bool


@dataclass
class LoadNote:
    """How the last load ended, so that `status` needs no connection. Loads go by the database's own record."""

    revision: str | None = None
    at: float | None = None
    rows: int = 0
    written: int = 0
    removed: int = 0
    request: LoadRequest | None = None
    is_failure_announced: bool = False


_NOTES = DocumentKind("loads", LoadNote, "by target")


def load_notes(pipeline: Pipeline, target: str) -> Register[LoadNote]:
    """By the name of each load."""
    return _NOTES.register(pipeline.backend.documents, target)


def database_url(pipeline: Pipeline, load: Load) -> "URL":
    require_sql()
    from scrapeline.loading import read_url

    # A deployed project's folder is a read-only copy.
    folder = pipeline.project.root if pipeline.backend.bus is None else None
    return read_url(pipeline.backend.secrets.get(load.database.secret), folder, load.ca_bundle)


def order_for(pipeline: Pipeline, target: Target, load: Load) -> "LoadOrder":
    from scrapeline.loading import LoadOrder

    schema, _, table = load.table.rpartition(".")
    return LoadOrder(
        schema=schema or None,
        table=table,
        page=load.page_in(target.pages),
        owner=Revisions(pipeline.backend.blobs, target.name).location("").rstrip("/"),
        command=f"load {target.name}{f' --table {load.table}' if len(target.load) > 1 else ''}",
    )


@dataclass(frozen=True)
class TableReceiver(Destination):
    channel = Channel.DATABASE
    lease_seconds = 300.0  # A longer load is safe too: two workers share its steps.
    is_ever_given_up = False

    load: Load

    @property
    def name(self) -> str:
        return self.load.name

    def wants(self, type: str, data: dict[str, Any]) -> bool:
        return type == "dataset.published" or (type == LOAD_REQUESTED and self.name in data["loads"])

    def send(self, pipeline: Pipeline, delivery: Delivery, deadline: Deadline) -> None:
        if not self._stands_for_all(pipeline, delivery):
            return
        url = database_url(pipeline, self.load)
        from scrapeline.loading import LoadError, TableLoader, open_database

        target, notes = self.target, load_notes(pipeline, self.target.name)
        order = order_for(pipeline, target, self.load)
        if request := notes.get(self.name).request:
            order = replace(
                order, request=request.id, from_scratch=request.from_scratch, take_over=request.take_over
            )
        revisions = Revisions(pipeline.backend.blobs, target.name)
        try:
            with open_database(url, deadline.stop) as database:
                loader = TableLoader(database, order, revisions, lambda: self._source(pipeline, revisions))
                _finish(loader, pipeline, target.name, deadline)
        except LoadError:
            if deadline.stop.is_set():
                raise Unfinished from None
            raise

        def note_end(note: LoadNote) -> None:
            done = loader.staging
            assert done
            # A load that has ended since this one was asked for, such as a retry, may have done all its work.
            was_overtaken = note.revision == loader.loaded and (note.at or 0.0) >= delivery.since
            if done.written or done.removed or not was_overtaken:
                note.written, note.removed = done.written, done.removed
            note.revision, note.at, note.rows = loader.loaded, pipeline.clock.now(), done.rows
            note.is_failure_announced = False
            if note.request == request:
                note.request = None

        notes.update(self.name, note_end)

    def _source(self, pipeline: Pipeline, revisions: Revisions) -> "DatasetToLoad":
        from scrapeline.loading import DatasetToLoad

        revision = pipeline.states.get(self.target.name).dataset
        manifest = revisions.manifest(revision) if revision else None
        columns = dataset_columns(pipeline.backend.documents, self.target, manifest)
        return DatasetToLoad(manifest, columns.get(self.load.page_in(self.target.pages), {}))

    def _stands_for_all(self, pipeline: Pipeline, delivery: Delivery) -> bool:
        """The latest delivery does the work of the others, so an outage leaves one. False if that is another."""
        register = DELIVERIES.register(pipeline.backend.documents, self.target.name)
        line = (self.channel, delivery.destination)
        same = {key: each for key, each in register.all().items() if (each.channel, each.destination) == line}
        if any(each.since > delivery.since and not each.attempts for each in same.values()):
            return False
        for key in (key for key in same if same[key].since < delivery.since):
            register.delete(key)
        return True


def _finish(loader: "TableLoader", pipeline: Pipeline, target: str, deadline: Deadline) -> None:
    began, has_turn = pipeline.clock.now(), False
    try:
        while loader.loaded is None:
            now, is_large = pipeline.clock.now(), loader.rows_to_switch > _MANY_ROWS
            if deadline.has_passed(now):
                raise Unfinished
            # The switch cannot be cut in two, so a large one waits for an invocation that has most of its time.
            if is_large and deadline.at - now < _TIME_FOR_MANY_ROWS:
                raise Unfinished(_UNTIL_THE_NEXT_SWEEP)
            seconds = min(deadline.at - now + _TIME_AFTER_DEADLINE, _LONGEST_SWITCH)
            is_long = is_large or now - began > _SHORT_LOAD
            if is_long and not (has_turn := has_turn or take_turn(pipeline, target, now + seconds)):
                raise Unfinished(_UNTIL_THE_NEXT_SWEEP)
            loader.step(seconds)
    finally:
        if has_turn:
            end_turn(pipeline, target)
