"""A dataset a page at a time: searched, filtered and sorted. Likewise the changes between two."""

from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple

from scrapeline.datasets.changes import CHANGED, NEW, REMOVED, id_of_change, kind_of_change
from scrapeline.datasets.rows import Row
from scrapeline.extract import json_text
from scrapeline.operations.datasets.cursors import Cursors, Position, check_limit, expired
from scrapeline.operations.datasets.export import Export
from scrapeline.operations.datasets.history import History
from scrapeline.operations.datasets.matching import value_in
from scrapeline.operations.datasets.parts import PartReader
from scrapeline.operations.datasets.scanning import (
    LiveLines,
    PublishedLines,
    RecordQuery,
    page_by_id,
    page_in_order,
)
from scrapeline.operations.errors import UsageError
from scrapeline.operations.text import json_line
from scrapeline.operations.workspace import Workspace
from scrapeline.stages.publish import files_folder, relocated


@dataclass(frozen=True)
class ChangeQuery:
    start: str | None = None
    end: str | None = None
    """As `changes` takes them. By default, the changes of the last publication."""
    kind: str | None = None
    """Only those that are new, changed or removed."""


class Slice(NamedTuple):
    """One page of a list."""

    lines: list[str]
    """JSON, as `export` and `changes --json` write it."""
    next: str | None
    previous: str | None
    revision: str
    """Empty for live records, or if nothing has been published."""
    total: int | None
    """None if counting would take longer than finding the page."""
    offset: int
    """How many items come before it."""
    compared_with: str = ""
    """For changes, the revision that they start from."""

    @property
    def records(self) -> list[dict[str, Any]]:
        """The lines, parsed. Numbers with a fraction are Decimals."""
        return [json_text.loads(line) for line in self.lines]


def browse(
    workspace: Workspace, name: str, query: RecordQuery, *, cursor: str | None = None, limit: int = 100
) -> Slice:
    """A cursor goes with the query that gave it, and stays on that query's dataset."""
    check_limit(limit)
    if query.live and query.as_of:
        raise UsageError("Live records are of no earlier dataset. Ask for `live` or for `as_of`, not both.")
    if query.descending and not query.sort:
        raise UsageError("`descending` needs a field to sort by. Give `sort` too.")
    reader = PartReader(workspace, workspace.known(name))
    cursors = Cursors(reader.revisions, replace(query, where=dict(sorted(query.where.items()))))
    if cursor:
        place = cursors.read(cursor)
    elif query.as_of:
        place = Position(History(workspace, name).as_of(query.as_of))
    else:
        place = Position("" if query.live else reader.state.dataset)
    source = LiveLines(workspace, name) if query.live else PublishedLines(reader, place.revision)
    lines, total = (page_in_order if query.sort else page_by_id)(source, query, place, limit + 1)
    if not cursor:
        _refuse_unknown_names(workspace, name, query, lines)
    folder = files_folder(workspace.pipeline.backend.blobs, name)
    rows = [relocated(Row.from_line(line.decode()), folder) for line in lines]
    return _slice([(row.id, row.line) for row in rows], total, place, cursors, limit)


def _refuse_unknown_names(workspace: Workspace, name: str, query: RecordQuery, found: list[bytes]) -> None:
    """A misspelt page type or field would otherwise give no records, or give them unsorted."""
    fields = [*query.where, *([query.sort] if query.sort else [])]
    unseen = [field for field in fields if all(value_in(line, field) is None for line in found)]
    if unseen or (query.page and not found):
        Export(workspace, name, page=query.page, live=query.live, as_of=query.as_of).check_fields(unseen)


def browse_changes(
    workspace: Workspace, name: str, query: ChangeQuery, *, cursor: str | None = None, limit: int = 100
) -> Slice:
    check_limit(limit)
    if query.kind not in (None, NEW, CHANGED, REMOVED):
        raise UsageError(f"A change is {NEW}, {CHANGED} or {REMOVED}, not {query.kind!r}.")
    history = History(workspace, name)
    cursors = Cursors(history.revisions, query)
    if cursor:
        place = cursors.read(cursor)
    else:
        first, last = history.span(query.start, query.end)
        place = Position(last, first)
    manifest = history.revisions.manifest(place.revision) if place.revision else None
    total = None
    if manifest and manifest.base == place.compared_with:
        total = manifest.changes.get(query.kind, 0) if query.kind else sum(manifest.changes.values())
    elif cursor and place.compared_with and not history.revisions.exists(place.compared_with):
        raise expired(f"revision {place.compared_with} is no longer kept")
    lines = history.changes_between(place.compared_with, place.revision, after=place.after)
    wanted = (line for line in lines if query.kind in (None, kind_of_change(line)))
    found = islice(wanted, place.to_skip, place.to_skip + limit + 1)
    return _slice([(id_of_change(line), line) for line in found], total, place, cursors, limit)


def _slice(
    found: list[tuple[str, str]], total: int | None, place: Position, cursors: Cursors, limit: int
) -> Slice:
    """`found` has ids and lines, and one more than the limit unless the list ends here."""
    shown, has_more = found[:limit], len(found) > limit
    if total is None and not has_more:
        total = place.offset + len(shown)
    return Slice(
        lines=[json_line(line) for _, line in shown],
        next=cursors.write(place.next(shown[-1][0], limit, total)) if has_more else None,
        previous=cursors.write(place.previous(limit, total)) if place.offset else None,
        revision=place.revision,
        total=total,
        offset=place.offset,
        compared_with=place.compared_with,
    )
