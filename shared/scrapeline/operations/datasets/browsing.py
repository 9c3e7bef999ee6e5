"""A dataset a page at a time: searched, filtered and sorted. Likewise the changes between two.

There is no index to build, or to keep in step with `forget`. A page in order of id reads the part that
holds it. A search or a sort reads through the parts, and keeps only the page that is wanted.
"""

import heapq
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from io import BytesIO
from itertools import chain, dropwhile, islice
from typing import Any, NamedTuple

from scrapeline.datasets.changes import CHANGED, NEW, REMOVED, id_of_change, kind_of_change
from scrapeline.datasets.rows import Row
from scrapeline.extract import json_text
from scrapeline.operations.datasets.cursors import Cursors, Position, check_limit, expired
from scrapeline.operations.datasets.export import Export
from scrapeline.operations.datasets.history import History
from scrapeline.operations.datasets.matching import SortKey, matching, sort_key, value_in
from scrapeline.operations.datasets.parts import PartReader, id_of
from scrapeline.operations.errors import UsageError
from scrapeline.operations.text import json_line
from scrapeline.operations.workspace import Workspace
from scrapeline.stages.publish import files_folder, relocated

COUNTED_UP_TO = 5_000
"""A search stops counting its matches here, so that a common word is as quick as a rare one."""


@dataclass(frozen=True)
class RecordQuery:
    page: str | None = None
    as_of: str | None = None
    live: bool = False
    search: str = ""
    """Text that some value holds, in any case."""
    where: Mapping[str, str] = field(default_factory=dict)
    """By field: what its value is, or one of its items."""
    sort: str | None = None
    """A field. Records that lack it come last, and equal ones stay in order of id."""
    descending: bool = False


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
    source = _Live(workspace, name) if query.live else _Published(reader, place.revision)
    lines, total = (_sorted if query.sort else _by_id)(source, query, place, limit + 1)
    if query.page and not (lines or cursor):
        Export(
            workspace, name, page=query.page, live=query.live, as_of=query.as_of
        )  # Refuses an unknown one.
    folder = files_folder(workspace.pipeline.backend.blobs, name)
    rows = [relocated(Row.from_line(line.decode()), folder) for line in lines]
    return _slice([(row.id, row.line) for row in rows], total, place, cursors, limit)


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


class _Published:
    def __init__(self, reader: PartReader, revision: str) -> None:
        self._reader, self._revision = reader, revision
        self._parts = reader.revisions.manifest(revision).parts if revision else []
        self.size: int | None = sum(part.records for part in self._parts)

    def lines(self, after: str = "", skip: int = 0) -> Iterator[bytes]:
        parts = [part for part in self._parts if part.last > after]
        while parts and parts[0].records <= skip:
            skip -= parts.pop(0).records
        lines = chain.from_iterable(map(BytesIO, self._reader.contents(self._revision, parts)))
        return islice(dropwhile(lambda line: id_of(line) <= after, lines), skip, None)

    def line(self, id: str) -> bytes | None:
        part = next((part for part in self._parts if part.last >= id), None)
        line = self._reader.line_with(self._revision, part, id)
        return line.encode() if line else None


class _Live:
    size = None

    def __init__(self, workspace: Workspace, name: str) -> None:
        self._export = Export(workspace, name, live=True)

    def lines(self, after: str = "", skip: int = 0) -> Iterator[bytes]:
        return (row.line.encode() for row in islice(self._export.rows(after=after), skip, None))

    def line(self, id: str) -> bytes | None:
        return row.line.encode() if (row := self._export.row(id)) else None


def _wanted(lines: Iterable[bytes], query: RecordQuery) -> Iterator[bytes]:
    return matching(lines, page=query.page, search=query.search, where=query.where)


def _by_id(
    source: _Published | _Live, query: RecordQuery, place: Position, count: int
) -> tuple[list[bytes], int | None]:
    if not (query.page or query.search or query.where):
        return _trimmed(islice(source.lines(place.after, place.to_skip), count)), source.size
    matches = _wanted(source.lines(place.after), query)
    lines = _trimmed(islice(matches, place.to_skip, place.to_skip + count))
    if place.offset or query.live:
        return lines, place.total
    total = len(lines) + sum(1 for _ in islice(matches, COUNTED_UP_TO))
    return lines, total if total < len(lines) + COUNTED_UP_TO else None


def _sorted(
    source: _Published | _Live, query: RecordQuery, place: Position, count: int
) -> tuple[list[bytes], int | None]:
    name, is_descending, total = query.sort or "", query.descending, 0
    # A missing value comes last, whichever way the rest go.
    missing: SortKey = (-1, "") if is_descending else (99, "")

    def key_of(line: bytes) -> SortKey:
        return sort_key(value_in(line, name)) or missing

    last = source.line(place.after) if place.after else None
    if place.after and not last:
        raise expired("the record that it stands at has gone")
    start = key_of(last) if last else None

    def beyond_the_place() -> Iterator[tuple[SortKey, bytes]]:
        nonlocal total
        for line in _wanted(source.lines(), query):
            total += 1
            key = key_of(line)
            if start is None or (
                id_of(line) > place.after if key == start else (key < start) == is_descending
            ):
                yield key, line

    # Both keep equal ones in the order that they come in, which is that of their ids.
    first = heapq.nlargest if is_descending else heapq.nsmallest
    found = first(place.to_skip + count, beyond_the_place(), key=lambda pair: pair[0])
    return _trimmed(line for _, line in found[place.to_skip :]), total


def _trimmed(lines: Iterable[bytes]) -> list[bytes]:
    return [line.removesuffix(b"\n") for line in lines]
