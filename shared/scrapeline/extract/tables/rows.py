"""Makes rows of a file's grids: those under a heading, less its repeats, empty rows and notes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from scrapeline.extract.cells import Merged, Stored, TableRow, TypedCell
from scrapeline.extract.documents.markup import Element
from scrapeline.extract.json_text import dumps
from scrapeline.extract.results import Mismatch
from scrapeline.extract.tables.grid import Grid, filled, is_blank, text_of
from scrapeline.extract.tables.headings import (
    MOST_HEADING_ROWS,
    Heading,
    Wanted,
    find_heading,
    heading_at,
    key_of,
)
from scrapeline.extract.tables.layout import TableLayout, layout_of
from scrapeline.extract.tables.missing import Closest
from scrapeline.targets.fields import Parts
from scrapeline.targets.selectors import compile_regex

NOTE = re.compile(r"[*†‡#©¹²³⁴-⁹]|[(\[]?\w[)\]] |[^\W\d]+(?: [^\W\d]+| \d[\d.]*)? ?[:：](?: |$)")
"""How a footnote or a line such as "Source: ..." or "Table 2: ..." begins."""
_WORD = re.compile(r"[^\W\d]{3}")
_DIGIT = re.compile(r"\d")
_NO_FIGURE = re.compile(r"(?:unknown|none|not|nil|pending|various|tb[acd]|to be|withheld)\b", re.IGNORECASE)
_FIGURE = re.compile(r"[\W\d]*\d\W*")


@dataclass
class FoundRows:
    rows: list[tuple[TableRow, Element | None]] = field(default_factory=list)
    passed_over: list[str] = field(default_factory=list)
    """What was left out although it is no heading, for `try` to tell."""


def find_rows(grids: Iterable[Grid], wanted: Wanted, parts: Parts) -> FoundRows:
    """Raises `NoHeading` if no grid has the headings."""
    found, closest = FoundRows(), Closest(wanted)
    table: _Table | None = None
    is_open = False
    for grid in grids:
        heading = find_heading(grid.rows, wanted) if wanted.labels and grid.is_a_table else None
        if table and is_open and grid.continues and not heading and table.goes_on_in(grid):
            table.read(grid, 0)
        elif heading or (not wanted.labels and any(map(_has_content, grid.rows))):
            if table and not heading:
                raise Mismatch(
                    f"Columns are asked for only by number, and {table.name} and {grid.name} could both be meant. "
                    "Name one column by its heading, or choose the table with sheet or css."
                )
            table, is_open = _Table(grid, heading, wanted, parts, found), True
        else:
            is_open = False
            if lack := closest.consider(grid):
                found.passed_over.append(lack)
            elif grid.continues and table:
                found.passed_over.append(f"{grid.name} is passed over, since it seems to be another table.")
    if table is None:
        raise closest.error()
    return found


def _has_content(cells: Sequence[Stored]) -> bool:
    return not all(map(is_blank, cells))


class _Table:
    """The rows under one heading, which may go on through several grids."""

    def __init__(
        self, grid: Grid, heading: Heading | None, wanted: Wanted, parts: Parts, found: FoundRows
    ) -> None:
        self.name, self._wanted, self._found = grid.name, wanted, found
        self._skip, self._until = (text and compile_regex(text) for text in (parts.skip, parts.until))
        self._layout: TableLayout = layout_of(grid, heading, wanted)
        self._titles = {_keys(cells) for cells in grid.rows[: self._layout.start]}
        self._has_ended = self._has_lone_cells = False
        self._last: Sequence[Stored] = ()
        self.read(grid, self._layout.start)

    def goes_on_in(self, grid: Grid) -> bool:
        """It does not if the grid opens with words where the last row had figures, as another heading would."""
        first = next((cells for cells in grid.rows if len([*filled(cells)]) > 1), ())
        if _keys(first) in self._titles or any(_FIGURE.fullmatch(text_of(cell)) for cell in first):
            return True
        pairs = [(text_of(above), text_of(below)) for above, below in zip(self._last, first, strict=False)]
        under_figures = [below for above, below in pairs if above and not re.search(r"[^\W\d]{2}", above)]
        return not (under_figures and all(re.search(r"[^\W\d]{4}", text) for text in under_figures))

    def read(self, grid: Grid, start: int) -> None:
        lone: list[int] = []
        """Rows of one cell. They are records if more follow, and may be notes if none does."""
        for index, first in self._body(grid, start):
            cells = grid.rows[index]
            if first is None:
                self._end(grid, lone)
            elif self._layout.width < 2 or len([*zip(range(2), filled(cells), strict=False)]) > 1:
                self._has_lone_cells |= bool(lone)
                for each in (*lone, index):
                    self._add(grid, each)
                lone.clear()
                self._last = cells
            elif isinstance(first, Merged) and sum(cell is first for cell in cells) > 1:
                self._pass_over(grid, index, "a caption")
            else:
                lone.append(index)
        self._end(grid, lone)

    def _body(self, grid: Grid, index: int) -> Iterator[tuple[int, Stored | None]]:
        """The index and first filled cell of each row that may be a record. A heading is given as None."""
        while index < len(grid.rows):
            cells, step = grid.rows[index], 1
            if (first := next(filled(cells), None)) is not None:
                text = text_of(first)
                if self._layout.may_be_heading(text) and (step := self._heading_rows(grid, index)):
                    yield index, None
                elif self._opens_another_table(grid, index):
                    self._titles.add(_keys(grid.rows[index - 1]))  # Its title, if it has one, is no record.
                    self._pass_over(grid, index, "the heading of another table")
                    self._has_ended = True
                elif self._until and self._until.match(text):
                    self._has_ended = True
                elif self._has_ended or (self._skip and self._skip.match(text)):
                    pass
                elif index in grid.not_data:
                    self._pass_over(grid, index, "a heading or a total")
                else:
                    yield index, first
            index += step or 1

    def _opens_another_table(self, grid: Grid, index: int) -> bool:
        """It stands apart, and begins as the heading does, or names the columns that held figures."""
        heading, above = self._layout.heading, grid.rows[index - 1]
        if not (heading and index) or above is self._last or len(keys := _keys(grid.rows[index])) < 2:
            return False
        if not (over := [*filled(above)]) and any(keys[:1] == _keys(row)[:1] for row in heading.rows):
            return True
        pairs = zip(self._last, grid.rows[index], strict=False)
        names = [text_of(cell) for last, cell in pairs if _FIGURE.fullmatch(text_of(last))]
        if len(over) > 1 or not all(_WORD.search(name) and not _NO_FIGURE.match(name) for name in names):
            return False
        # One word in place of a figure is no proof, without a title above it.
        has_title = bool(over and NOTE.match(text_of(over[0])))
        return len(set(names)) == len(names) > (0 if has_title else 1) and not any(map(_DIGIT.search, keys))

    def _heading_rows(self, grid: Grid, index: int) -> int:
        """How many rows from here on are a heading again. Its columns may then be in another order."""
        for last in range(index, min(index + MOST_HEADING_ROWS, len(grid.rows))):
            if heading := heading_at(grid.rows[index : last + 1], last - index, self._wanted):
                if len(heading.rows) <= last - index:
                    break  # It begins further down.
                self._layout = layout_of(grid, heading._replace(end=last + 1), self._wanted)
                self._has_ended = False
                return self._layout.start - index
        return int(_keys(grid.rows[index]) in self._titles)

    def _end(self, grid: Grid, lone: list[int]) -> None:
        is_note = False
        for index in lone:
            cells = grid.rows[index]
            stands_apart = index > 0 and not _has_content(grid.rows[index - 1]) and not self._has_lone_cells
            is_note |= bool((stands_apart and self._last) or NOTE.match(text_of(next(filled(cells)))))
            if is_note or _keys(cells) in self._titles:
                self._pass_over(grid, index, "a note")
            else:
                self._add(grid, index)
        lone.clear()

    def _pass_over(self, grid: Grid, index: int, kind: str) -> None:
        place, text = TableRow((), {}, grid.name, index + 1).place, text_of(next(filled(grid.rows[index])))
        self._found.passed_over.append(f"{place}, {dumps(text[:60])}, is passed over as {kind}.")

    def _add(self, grid: Grid, index: int) -> None:
        cells, layout = grid.rows[index], self._layout
        row = TableRow(cells, layout.columns_of(cells), grid.name, index + 1)
        if grid.may_shift and _has_content(cells[layout.width :]):
            fault = (
                f"may be another column's: {row.place} has {len(cells)} cells, and the heading {layout.width}. "
                "A value may hold the separator without quotes"
            )
            row = row._replace(cells=[TypedCell(text_of(cell) or "(blank)", fault=fault) for cell in cells])
        element = grid.elements[index] if grid.elements else None
        if not row.columns or _has_content([row.cells[n] for n in row.columns.values() if n < len(cells)]):
            self._found.rows.append((row, element))


def _keys(cells: Sequence[Stored]) -> tuple[str, ...]:
    return tuple(key_of(text_of(cell)) for cell in filled(cells))
