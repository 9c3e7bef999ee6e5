"""Records as an Excel workbook with typed cells. A number or a time that a cell would alter is written as text."""

import re
from collections import Counter
from contextlib import suppress
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.worksheet import Worksheet

from scrapeline.datasets.columns import TEXT, ColumnType, Misfit, fitted
from scrapeline.operations.datasets.formats.table import RecordTable, flat_types
from scrapeline.operations.errors import UsageError

MOST_ROWS, MOST_COLUMNS = 1_048_576, 16_384
_LONGEST_TEXT = 32_767
_MOST_DIGITS = 15
_LARGEST_EXPONENT = 307
_LARGEST_RATIO = 10**9
# Excel takes 1900 for a leap year, so programs disagree about the days before this one.
_FIRST_DAY = date(1900, 3, 1)
_TIME_FORMATS = {
    "date": "yyyy-mm-dd",
    "datetime": 'yyyy-mm-dd hh:mm:ss "UTC"',
    "naive_datetime": "yyyy-mm-dd hh:mm:ss",
}
_COLUMN_WIDTH = 24
_TO_ESCAPE = re.compile(
    "[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4}[_\x00-\x08\x0b-\x1f\ufffe\uffff])"
)


class _Sheet(Worksheet):  # type: ignore[misc]
    @staticmethod
    def _escape_control_characters(content: object) -> str:
        """XlsxWriter's own misses an escape that overlaps another, as in `_x0041_x0042_`."""
        return _TO_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", str(content))


class _Double(float):
    def __format__(self, _: str) -> str:
        """XlsxWriter asks for 16 digits, and a double may need 17."""
        return repr(float(self)).upper().removesuffix(".0")


def write_workbook(table: RecordTable, file: Path) -> tuple[int, Counter[str]]:
    """Returns the number of records, and by column how many numbers and times became text.

    It keeps its scratch files beside `file`.
    """
    columns = flat_types(table.types())
    if len(columns) > MOST_COLUMNS:
        raise _refusal(f"There are {len(columns):,} columns, and a sheet holds {MOST_COLUMNS:,}", "--fields")
    options = {"constant_memory": True, "tmpdir": file.parent, "remove_timezone": True, "use_zip64": True}
    count = 0
    with Workbook(file, options) as workbook:
        cells = _Cells(workbook, list(columns))
        for count, (row, values) in enumerate(table.records(list(columns)), 1):
            if count >= MOST_ROWS:
                raise _refusal(f"A sheet holds {MOST_ROWS - 1:,} records, and there are more", "--page")
            for at, (column, value) in enumerate(zip(columns.values(), values, strict=True)):
                if value is not None:
                    cells.write(count, at, column, value, row.id)
    return count, cells.as_text


class _Cells:
    def __init__(self, workbook: Workbook, names: list[str]) -> None:
        self._sheet, self._names = workbook.add_worksheet("Records", _Sheet), names
        # With this format, text also stays text when someone edits its cell.
        self._text = workbook.add_format({"num_format": "@"})
        self._whole = workbook.add_format({"num_format": "0"})
        self._times = {
            kind: workbook.add_format({"num_format": code}) for kind, code in _TIME_FORMATS.items()
        }
        self.as_text = Counter[str]()
        self._sheet.freeze_panes(1, 0)
        self._sheet.set_column(0, len(names) - 1, _COLUMN_WIDTH)
        heading = workbook.add_format({"num_format": "@", "bold": True})
        for at, name in enumerate(names):
            self._write_text(0, at, name, heading, "The name of a field")

    def write(self, row: int, at: int, column: ColumnType, value: Any, record: str) -> None:
        if isinstance(value, bool) and column != TEXT:
            self._sheet.write_boolean(row, at, value)
            return
        if isinstance(value, int | Decimal) and column != TEXT:
            if _is_exact_number(value, column):
                self._sheet.write_number(
                    row, at, _Double(value), self._whole if isinstance(value, int) else None
                )
                return
            self.as_text[self._names[at]] += 1
        elif column.kind in self._times:
            with suppress(Misfit):
                if _is_exact_time(moment := fitted(column, value, "")):
                    self._sheet.write_datetime(row, at, moment, self._times[column.kind])
                    return
            self.as_text[self._names[at]] += 1
        self._write_text(row, at, value, self._text, f"In record {record}, {self._names[at]}")

    def _write_text(self, row: int, at: int, value: Any, style: object, place: str) -> None:
        text = fitted(TEXT, value, "")
        # Excel counts in UTF-16, where an emoji is two.
        if len(text) > _LONGEST_TEXT // 2 and (length := len(text.encode("utf-16-le")) // 2) > _LONGEST_TEXT:
            raise _refusal(
                f"{place} has {length:,} characters, and a cell holds {_LONGEST_TEXT:,}", "--fields"
            )
        self._sheet.write_string(row, at, text, style)


def _is_exact_number(value: int | Decimal, column: ColumnType) -> bool:
    """A cell holds any double, and shows 15 digits. The rest matter in an id or an amount, and not in a ratio."""
    number = Decimal(value)
    if abs(number.adjusted()) > _LARGEST_EXPONENT:
        return False
    if not any(number.as_tuple().digits[_MOST_DIGITS:]):
        return True
    return (column.kind == "float" or abs(number) < _LARGEST_RATIO) and Decimal(repr(float(number))) == number


def _is_exact_time(moment: date) -> bool:
    if isinstance(moment, datetime):
        return moment.date() >= _FIRST_DAY and moment.microsecond % 1000 == 0
    return moment >= _FIRST_DAY


def _refusal(cause: str, flag: str) -> UsageError:
    return UsageError(f"Nothing was exported. {cause}. Export less with {flag}, or use CSV or Parquet.")
