"""Reads a page's tables, with each cell in the places that `rowspan` and `colspan` give it."""

import re
from collections.abc import Iterable, Iterator

from lxml import etree

from scrapeline.extract.cells import Merged, Stored
from scrapeline.extract.documents.markup import Element
from scrapeline.extract.tables.grid import Grid, check_size, put

_SPAN = re.compile(r"\s*\+?(\d{1,9})")
_MOST_COLUMNS = 1000


def html_grids(tables: Iterable[Element]) -> Iterator[Grid]:
    before: Grid | None = None
    for number, table in enumerate(tables, 1):
        grid = _grid(table, f"table {number}")
        # For a heading that stays put while the rows scroll, the two are written as tables of their own.
        grid.continues = bool(
            before and before.rows and grid.rows and _is_only_a_heading(before)
            and len(before.rows[-1]) == max(map(len, grid.rows))
        )  # fmt: skip
        yield (before := grid)


def _is_only_a_heading(grid: Grid) -> bool:
    return len(grid.rows) == 1 or all(row.find("td") is None for row in grid.elements)


def _own(parent: Element, tags: tuple[str, ...]) -> Iterator[Element]:
    """Descendants with these tags, through wrappers such as `<form>`, but not in a table within."""
    for child in parent.iterchildren(etree.Element):
        if child.tag in tags:
            yield child
        elif child.tag not in ("table", "template", "tr"):
            yield from _own(child, tags)


def _rows_of(parent: Element) -> Iterator[Element]:
    for row in _own(parent, ("tr",)):
        yield row
        if len(row) and row[-1].tag not in ("td", "th"):  # libxml2 may nest a row in an unclosed one.
            yield from _rows_of(row)


def _grid(table: Element, name: str) -> Grid:
    elements = [*_rows_of(table)]
    rows: list[list[Stored]] = []
    hanging: dict[int, tuple[Merged, int]] = {}
    """By column, a cell from above and the index of the row that it ends before."""
    not_data, size, group = set(), 0, None
    has_data_cells = table.find(".//td") is not None
    for index, element in enumerate(elements):
        if (parent := next(element.iterancestors("thead", "tbody", "tfoot", "table"))) is not group:
            group, hanging = parent, {}
        hanging = {column: held for column, held in hanging.items() if held[1] > index}
        row: list[Stored] = []
        for column, (cell, _) in hanging.items():
            put(row, column, cell)
        column, cells = 0, [*_own(element, ("td", "th"))]
        for own in cells:
            while column in hanging:
                column += 1
            across, down = (
                min(_span(own, "colspan") or 1, _MOST_COLUMNS),
                _span(own, "rowspan") or len(elements),
            )
            merged = Merged(own) if across > 1 or down > 1 else None
            for place in range(column, column + across):
                put(row, place, merged or own)
                if merged and down > 1:
                    hanging[place] = merged, index + down
            column += across
            check_size(size + column, name)
        is_all_headings = len(cells) > 1 and has_data_cells and all(own.tag == "th" for own in cells)
        # A row stays in an unclosed <thead>, so there only its cells tell.
        if (
            parent.tag == "tfoot"
            or is_all_headings
            or (parent.tag == "thead" and parent.getnext() is not None)
        ):
            not_data.add(index)
        size += len(row)
        rows.append(row)
    return Grid(name, rows, elements, not_data)


def _span(cell: Element, attribute: str) -> int:
    written = cell.get(attribute)
    return int(found[1]) if written and (found := _SPAN.match(written)) else 1
