"""One record: as a dataset has it, and how it has changed from dataset to dataset."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from scrapeline.datasets.changes import change_of
from scrapeline.datasets.manifest import Manifest
from scrapeline.datasets.rows import Row
from scrapeline.extract import json_text
from scrapeline.jobs.ids import is_id
from scrapeline.operations.datasets.export import Export
from scrapeline.operations.datasets.history import History
from scrapeline.operations.datasets.parts import PartReader
from scrapeline.operations.errors import NotFound
from scrapeline.operations.workspace import Workspace
from scrapeline.pipeline.tombstones import TOMBSTONES
from scrapeline.runs.events import Event
from scrapeline.stages.publish import files_folder, relocated
from scrapeline.storage.revisions import CHANGES, DamagedRevision

_AT_ONCE = 4


class FoundRecord(NamedTuple):
    row: Row
    revision: str
    """Empty for a live one."""


class RecordChange(NamedTuple):
    event: Event
    """The publication or rollback that brought it to consumers."""
    change: dict[str, Any]
    """As `changes --json` has it."""


class RecordHistory(NamedTuple):
    changes: list[RecordChange]
    """Newest first."""
    older: int | None
    """What to give as `before`, if there are earlier datasets."""
    has_gaps: bool
    """Whether some datasets have expired, so that their changes are not known."""


def find_record(
    workspace: Workspace, name: str, id: str, *, as_of: str | None = None, live: bool = False
) -> FoundRecord:
    reader, backend = PartReader(workspace, workspace.known(name)), workspace.pipeline.backend
    revision = "" if live else History(workspace, name).as_of(as_of) if as_of else reader.state.dataset
    row = None
    if is_id(id) and live:
        row = Export(workspace, name, live=True).row(id)
    elif is_id(id) and revision:
        row = _row_in(reader, reader.revisions.manifest(revision), id)
    if row:
        return FoundRecord(relocated(row, files_folder(backend.blobs, name)), revision)
    if is_id(id) and TOMBSTONES.register(backend.documents, name).get(id).at:
        raise NotFound(f"Record {id} of {name} was erased by `forget`.")
    raise NotFound(f"This dataset of {name} has no record {id[:40]}. An earlier or a later one may have it.")


def record_history(
    workspace: Workspace, name: str, id: str, *, before: int | None = None, datasets: int = 30
) -> RecordHistory:
    """Looks at that many datasets, and of each reads only the changes of the part that has the record."""
    reader = PartReader(workspace, name)
    moves = [event for event in reversed(History(workspace, name).events) if event.is_current]
    moves = [event for event in moves if before is None or event.number < before]

    def change_by(event: Event) -> str | None:
        """Empty if the record stayed as it was, and None if that cannot be told."""
        try:
            new = reader.revisions.manifest(event.revision) if event.revision else None
            if new and new.base == event.before:
                return reader.line_with(new.revision, new.part_with(id), id, CHANGES) or ""
            old = reader.revisions.manifest(event.before) if event.before else None
            rows = [_row_in(reader, side, id) if side else None for side in (old, new)]
        except DamagedRevision:
            return None
        change = change_of(rows[0], rows[1], old, judged_by) if (judged_by := new or old) else None
        return change.line if change else ""

    with ThreadPoolExecutor(_AT_ONCE) as pool:
        lines = list(pool.map(change_by, moves[:datasets]))
    return RecordHistory(
        [
            RecordChange(event, json_text.loads(line))
            for event, line in zip(moves, lines, strict=False)
            if line
        ],
        moves[datasets - 1].number if len(moves) > datasets and lines[-1] is not None else None,
        None in lines,
    )


def _row_in(reader: PartReader, manifest: Manifest, id: str) -> Row | None:
    line = reader.line_with(manifest.revision, manifest.part_with(id), id)
    return Row.from_line(line) if line else None
