"""Reads a page's tables, with each cell in the places that `rowspan` and `colspan` give it."""

import re
from collections.abc import Iterable, Iterator

from lxml import etree

from scrapeline.extract.cells import Merged, Stored
from scrapeline.extract.documents.markup import Element
from scrapeline.extract.tables.grid import Grid, check_size, put

_SPAN = re.compile(r"\s*\+?(\d{1,9})")
_MOST_COLUMNS = 1000
_GROUPS = ("thead", "tbody", "tfoot", "table")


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


def _cells_of(row: Element) -> Iterator[Element]:
    """Also those in a wrapper, such as a `<form>`."""
    for child in row.iterchildren(etree.Element):
        if child.tag in ("td", "th"):
            yield child
        elif child.tag not in ("template", "tr", *_GROUPS):
            yield from _cells_of(child)


def _rows_of(parent: Element) -> Iterator[Element]:
    """Where the `<tr>` is left out, the cells' parent stands for it, as it does in a browser."""
    if parent.tag != "tr" and next(parent.iterchildren("td", "th"), None) is not None:
        yield parent
    for child in parent.iterchildren(etree.Element):
        if child.tag == "tr":
            yield child
        if child.tag not in ("table", "template", "td", "th"):  # libxml2 may nest a row in an unclosed one.
            yield from _rows_of(child)


def _grid(table: Element, name: str) -> Grid:
    elements = [*_rows_of(table)]
    rows: list[list[Stored]] = []
    hanging: dict[int, tuple[Merged, int]] = {}
    """By column, a cell from above and the index of the row that it ends before."""
    not_data, size, group = set(), 0, None
    has_data_cells = table.find(".//td") is not None
    for index, element in enumerate(elements):
        if (parent := _group_of(element)) is not group:
            group, hanging = parent, {}
        hanging = {column: held for column, held in hanging.items() if held[1] > index}
        row: list[Stored] = []
        for column, (cell, _) in hanging.items():
            put(row, column, cell)
        column, cells = 0, [*_cells_of(element)]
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
        # Some tables have all of their rows in <thead>.
        if (
            parent.tag == "tfoot"
            or is_all_headings
            or (parent.tag == "thead" and parent is not _group_of(elements[-1]))
        ):
            not_data.add(index)
        size += len(row)
        rows.append(row)
    return Grid(name, rows, elements, not_data)


def _group_of(row: Element) -> Element:
    return row if row.tag in _GROUPS else next(row.iterancestors(*_GROUPS))


def _span(cell: Element, attribute: str) -> int:
    written = cell.get(attribute)
    return int(found[1]) if written and (found := _SPAN.match(written)) else 1
