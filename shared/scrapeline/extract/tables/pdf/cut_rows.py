"""Joins the two parts of a row that a page break cuts."""

from collections.abc import Sequence

from scrapeline.extract.cells import Merged, Stored
from scrapeline.extract.tables.headings import MOST_HEADING_ROWS, Wanted, heading_at
from scrapeline.extract.tables.pdf.wrapping import PrintedRow, figure_columns, had_no_room, rights_of, row_of

_FOOT = 0.8
"""A page whose table ends higher up than this had room for more."""


def with_heading_apart(rows: list[list[Stored]], wanted: Wanted) -> list[list[Stored]]:
    """A cut row may have no rule above it, and so share a box with the repeated heading."""
    first = rows[0]
    if isinstance(first, PrintedRow) and wanted.labels and not heading_at(rows, 0, wanted):
        for end in range(1, min(len(first.lines), MOST_HEADING_ROWS + 1)):
            if heading_at([heading := row_of(first.lines[:end], len(first))], 0, wanted):
                return [heading, row_of(first.lines[end:], len(first)), *rows[1:]]
    return rows


def rejoined(
    before: Sequence[Sequence[Stored]], first: Sequence[Stored], top: float, bottom: float
) -> PrintedRow | None:
    """The last row of the page before together with the next page's first, if they are one.

    They are if that page is full, only one of them has figures, and the text could have wrapped there.
    """
    last = before[-1]
    if not (isinstance(last, PrintedRow) and isinstance(first, PrintedRow) and last.lines and first.lines):
        return None
    if len(last) != len(first) or any(isinstance(cell, Merged) for cell in (*last, *first)):
        return None
    if last.lines[-1].middle < top + _FOOT * (bottom - top):
        return None
    lines = [line for row in before if isinstance(row, PrintedRow) for line in row.lines]
    # By column, the last line above the break and the first below it.
    above = {column: phrase for line in last.lines for column, phrase in line.cells.items()}
    below = {column: phrase for line in reversed(first.lines) for column, phrase in line.cells.items()}
    if figures := figure_columns(lines):
        is_a_part = figures.isdisjoint(above) != figures.isdisjoint(below)
    else:
        is_a_part = below.keys() < above.keys()
    shared, rights = above.keys() & below.keys(), rights_of(lines)
    if is_a_part and all(had_no_room(above[n], below[n], rights[n]) for n in shared):
        return row_of([*last.lines, *first.lines], len(last))
    return None
