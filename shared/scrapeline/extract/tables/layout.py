"""Where a table's records begin, and which cell of a row each column that is asked for means."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from scrapeline.extract.cells import Merged, Stored
from scrapeline.extract.json_text import dumps
from scrapeline.extract.results import Mismatch
from scrapeline.extract.tables.grid import Grid, filled, is_blank, text_of
from scrapeline.extract.tables.headings import MOST_ROWS_ABOVE, Column, Heading, Wanted, key_of

_DIGIT = re.compile(r"\d")


@dataclass
class TableLayout:
    start: int
    """The index of the first row under the heading."""
    width: int
    columns: Mapping[Column, int]
    heading: Heading | None = None
    """With the row under it, which may tell two like columns apart."""
    spans: Mapping[str, Sequence[int]] = field(default_factory=dict)
    """The headings that are merged over several columns."""
    _heading_keys: set[str] = field(default_factory=set)

    def may_be_heading(self, text: str) -> bool:
        """A quick test of a row, by its first filled cell."""
        return key_of(text) in self._heading_keys

    def columns_of(self, cells: Sequence[Stored]) -> Mapping[Column, int]:
        """Under a merged heading a row may use any of the columns, but only one."""
        columns = self.columns
        for name, span in self.spans.items():
            used = [index for index in span if index < len(cells) and not is_blank(cells[index])]
            if self.heading and len([*filled(cells[index] for index in used)]) > 1:
                raise _ambiguous(name, span, self.heading)
            columns = {**columns, name: (used or span)[0]}
        return columns


def layout_of(grid: Grid, heading: Heading | None, wanted: Wanted) -> TableLayout:
    layout = _named(grid, heading) if heading else _numbered(grid, wanted)
    width = max(layout.width, *map(len, grid.rows[:MOST_ROWS_ABOVE]))
    for choice in wanted.choices:
        if all(isinstance(column, int) and column > width for column in choice):
            raise Mismatch(
                f"column {choice[0]} is asked for, and {grid.name or 'the table'} has {width}. "
                f'If that is a heading, write it in quotes: column = "{choice[0]}".'
            )
    layout.columns = {**layout.columns, **{number: number - 1 for number in wanted.numbers}}
    if wanted.and_the_rest:
        layout.columns = _with_the_rest(layout)
    above = grid.rows[max(0, layout.start - MOST_ROWS_ABOVE) : layout.start]
    layout._heading_keys = {key_of(text_of(cell)) for row in above for cell in filled(row)}
    return layout


def _with_the_rest(layout: TableLayout) -> dict[Column, int]:
    names = [layout.heading.full_name(index) if layout.heading else "" for index in range(layout.width)]
    times, taken = Counter([*names, *layout.columns]), set(layout.columns.values())
    rest = ((name if name and times[name] == 1 else index + 1, index) for index, name in enumerate(names))
    return {**layout.columns, **{column: index for column, index in rest if index not in taken}}


def _named(grid: Grid, heading: Heading) -> TableLayout:
    start = heading.end
    merged = {id(cell) for cell in heading.rows[-1] if isinstance(cell, Merged)}
    # A heading that is merged downwards makes the rows beside it part of the heading.
    while start < len(grid.rows) and any(id(cell) in merged for cell in grid.rows[start]):
        start += 1
    spans = {name: places for name, places in heading.places.items() if len(places) > 1}
    for name, places in spans.items():
        if not any(_is_one_cell(row, places) for row in heading.rows) or _is_split_below(heading, name):
            top = max(0, heading.end - max(2, len(heading.rows)))
            raise _ambiguous(name, places, heading._replace(rows=grid.rows[top : heading.end]))
    return TableLayout(
        start,
        max(map(len, heading.rows)),
        {name: places[0] for name, places in heading.places.items()},
        heading._replace(rows=[*heading.rows, *grid.rows[heading.end : start]]),
        spans,
    )


def _is_one_cell(row: Sequence[Stored], places: Sequence[int]) -> bool:
    return places[-1] < len(row) and isinstance(row[places[0]], Merged) and row[places[0]] is row[places[-1]]


def _is_split_below(heading: Heading, name: str) -> bool:
    last = heading.rows[-1]
    return len([*filled(last[index] for index in heading.places[name] if index < len(last))]) > 1


def _ambiguous(name: str, places: Sequence[int], heading: Heading) -> Mismatch:
    names = [heading.full_name(index) for index in places]
    by_name = f"{dumps(names[-1])}, or " if len(set(names)) == len(names) else ""
    return Mismatch(
        f"The heading {dumps(name)} stands over columns {', '.join(str(index + 1) for index in places[:10])}. "
        f"Say which is meant, as in column = {by_name}{places[-1] + 1}."
    )


def _numbered(grid: Grid, wanted: Wanted) -> TableLayout:
    """With no heading to look for, one is known only by its words in all columns of numbers and dates."""
    rows = grid.rows[:MOST_ROWS_ABOVE]
    ((width, _),) = Counter(len(row) for row in rows if not all(map(is_blank, row))).most_common(1) or [
        (0, 0)
    ]
    figures = [column - 1 for column in wanted.figures if isinstance(column, int)]
    for index, row in enumerate(rows if figures else ()):
        texts = [text_of(row[place]) if place < len(row) else "" for place in figures]
        if width > 1 and len([*filled(row)]) < 2 and not any(_DIGIT.fullmatch(text[-1:]) for text in texts):
            continue  # A title.
        if all(texts) and not any(map(_DIGIT.search, texts)):
            return TableLayout(index + 1, max(width, len(row)), {})
        if any(texts):
            break
    return TableLayout(0, width, {})
