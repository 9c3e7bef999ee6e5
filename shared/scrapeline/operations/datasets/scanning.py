"""Finds one page of records by reading through a dataset's lines.

There is no index to build, or to keep in step with `forget`. A page in order of id reads the part that
holds it. A search or a sort reads through the parts, and keeps only the next few pages.
"""

import heapq
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from io import BytesIO
from itertools import chain, dropwhile, islice
from typing import NamedTuple

from scrapeline.operations.datasets.cursors import Position, expired
from scrapeline.operations.datasets.export import Export
from scrapeline.operations.datasets.matching import SortKey, matching, sort_key, value_in
from scrapeline.operations.datasets.parts import PartReader, id_of
from scrapeline.operations.workspace import Workspace

_SORTED_AHEAD, _MOST_WINDOWS = 2_000, 4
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


class PublishedLines:
    def __init__(self, reader: PartReader, revision: str) -> None:
        self._reader, self._revision = reader, revision
        self._parts = reader.revisions.manifest(revision).parts if revision else []
        self.size: int | None = sum(part.records for part in self._parts)
        self.version = (reader.revisions.location(revision), reader.state.forgotten, self.size)
        self.affordable = min([_SORTED_AHEAD, *(part.records for part in self._parts[:-1])])
        """How many records can be held at once. A part has a limited size, whatever that of its records."""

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


class LiveLines:
    size = None

    def __init__(self, workspace: Workspace, name: str) -> None:
        self._export = Export(workspace, name, live=True)

    def lines(self, after: str = "", skip: int = 0) -> Iterator[bytes]:
        return (row.line.encode() for row in islice(self._export.rows(after=after), skip, None))

    def line(self, id: str) -> bytes | None:
        return row.line.encode() if (row := self._export.row(id)) else None


class _Window(NamedTuple):
    """The pages that follow a place in a sorted list. A sort finds them at no cost, and they are wanted next."""

    start: Position
    lines: list[bytes]
    total: int
    is_the_end: bool

    def page(self, place: Position, count: int) -> list[bytes] | None:
        at = place.offset - self.start.offset
        if not 0 <= at <= len(self.lines) - (1 if self.is_the_end else count):
            return None
        # After a `forget`, offsets are out of step, and only the id tells the place.
        before = id_of(self.lines[at - 1]) if at else self.start.after
        return self.lines[at : at + count] if place.after in ("", before) else None


_windows: dict[object, _Window] = {}


def _wanted(lines: Iterable[bytes], query: RecordQuery) -> Iterator[bytes]:
    return matching(lines, page=query.page, search=query.search, where=query.where)


def page_by_id(
    source: PublishedLines | LiveLines, query: RecordQuery, place: Position, count: int
) -> tuple[list[bytes], int | None]:
    if not (query.page or query.search or query.where):
        return _trimmed(islice(source.lines(place.after, place.to_skip), count)), source.size
    matches = _wanted(source.lines(place.after), query)
    lines = _trimmed(islice(matches, place.to_skip, place.to_skip + count))
    if place.offset or query.live:
        return lines, place.total
    total = len(lines) + sum(1 for _ in islice(matches, COUNTED_UP_TO))
    return lines, total if total < len(lines) + COUNTED_UP_TO else None


def page_in_order(
    source: PublishedLines | LiveLines, query: RecordQuery, place: Position, count: int
) -> tuple[list[bytes], int | None]:
    if isinstance(source, LiveLines):
        return _sort(source, query, place, count)
    key = (source.version, repr(query))
    if not ((window := _windows.get(key)) and (found := window.page(place, count))):
        lines, total = _sort(source, query, place, ahead := count + source.affordable)
        window, found = _Window(place, lines, total, len(lines) < ahead), lines[:count]
        _windows[key] = window
        for oldest in list(_windows)[:-_MOST_WINDOWS]:
            _windows.pop(oldest, None)
    return found, window.total


def _sort(
    source: PublishedLines | LiveLines, query: RecordQuery, place: Position, count: int
) -> tuple[list[bytes], int]:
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
