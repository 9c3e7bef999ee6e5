"""A table's cells, in one form for every format, and a row as fields see it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from lxml import etree

_SPACE_IN_A_FIGURE = re.compile(r"(?<=\d)\s+(?=\d)")


@dataclass(slots=True)
class TypedCell:
    """A workbook's cell that is more than text. No locale or date format is needed to read it."""

    text: str
    """For a text field, a `regex`, a `map` and a heading."""
    value: Decimal | date | datetime | bool | None = None
    link: str | None = None
    fault: str | None = None
    """Why it has no value that can be trusted. It continues a sentence that begins with `text`."""


@dataclass(eq=False, slots=True)
class Merged:
    """A cell that covers several places. A grid has the same object at each."""

    cell: Any


Cell = str | TypedCell | etree._Element
Stored = Cell | Merged | float | date | time | timedelta
"""A grid holds plain values as their library gives them, since most are never asked for. A blank is ""."""


def cell_of(stored: Stored) -> Cell:
    if isinstance(stored, str):
        return stored
    if type(stored) is float:
        return number_cell(stored)
    match stored:
        case bool():
            return TypedCell("TRUE" if stored else "FALSE", stored)
        case int() | float():
            return number_cell(stored)
        case date():
            return TypedCell(str(stored), stored)
        case time():
            return str(stored)
        case timedelta():
            minutes, seconds = divmod(round(abs(stored.total_seconds())), 60)
            return f"{'-' * (stored.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        case Merged():
            return cell_of(stored.cell)
    return stored


@lru_cache(maxsize=4096)  # Most columns repeat their numbers.
def number_cell(number: float, *, mask: str = "", percent: bool = False) -> TypedCell:
    """A spreadsheet's number. Its format may be a `mask` of zeros, or show it as a percentage."""
    # A spreadsheet shows 15 digits. What a float has beyond them is noise, as in 0.30000000000000004.
    is_exact = abs(number) < 2**53 and number == int(number)
    value = Decimal(int(number)) if is_exact else Decimal(f"{number:.15g}")
    if is_exact and not (mask or percent):
        return TypedCell(str(value), value)
    if not value.is_finite():
        return error_cell(str(number))
    text = f"{value.scaleb(2) if percent else value:f}" if value else "0"
    return TypedCell((_masked(text, mask) if mask else text) + "%" * percent, Decimal(text))


def _masked(text: str, mask: str) -> str:
    if not text.isdigit() or len(text) > mask.count("0"):
        return text
    digits = iter(text.zfill(mask.count("0")))
    return "".join(next(digits) if place == "0" else place for place in mask)


def error_cell(text: str) -> TypedCell:
    return TypedCell(
        text, fault=f'is a formula\'s error; to take it as no value, set map = {{ "{text}" = "" }}'
    )


def link_in_cell(cell: etree._Element) -> str | None:
    return next(map(str, cell.xpath(".//@href | .//@src")), None)


def with_lines_apart(text: str, cell: etree._Element) -> str:
    """The cell's text, with a line break between figures that only its markup parts, as in `120<br>450`."""
    has_lines = next(cell.iter("br", "p", "div", "li"), None) is not None
    if not has_lines or any(_SPACE_IN_A_FIGURE.search(str(piece)) for piece in cell.itertext()):
        return text
    return _SPACE_IN_A_FIGURE.sub("\n", text)


class TableRow(NamedTuple):
    cells: Sequence[Stored]
    columns: Mapping[str | int, int]
    """The index in `cells` of each heading and number that was asked for, and that this table has."""
    table: str
    """Such as `sheet "2030"` or `page 3`. Empty in a CSV."""
    number: int
    """In that table, from 1."""

    def cell(self, column: str | int) -> Cell | None:
        """None if the table has no such column."""
        if (index := self.columns.get(column)) is None:
            return None
        return cell_of(self.cells[index]) if index < len(self.cells) else ""

    @property
    def place(self) -> str:
        return f"{self.table}, row {self.number}".removeprefix(", ")
