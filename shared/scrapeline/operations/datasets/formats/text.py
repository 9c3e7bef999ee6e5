"""Records as JSON Lines and as CSV, a line at a time."""

import csv
from collections.abc import Iterator
from types import SimpleNamespace

from scrapeline.extract import json_text
from scrapeline.operations.datasets.formats.selection import flattened
from scrapeline.operations.datasets.formats.table import RecordTable
from scrapeline.operations.text import json_line

# Spreadsheets also take the full-width forms as the start of a formula.
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def json_lines(table: RecordTable) -> Iterator[str]:
    if names := table.fields:
        lines = (json_text.dumps(dict(zip(names, values, strict=True))) for _, values in table.records(names))
    else:
        lines = (row.line for row in table.rows())
    return (json_line(line) + "\n" for line in lines)


def csv_lines(table: RecordTable, *, raw: bool) -> Iterator[str]:
    """The first is the header."""
    names, cell = flattened(table.names()), _cell if raw else _defused_cell
    writer = csv.writer(SimpleNamespace(write=str))  # `writerow` returns what `write` does.
    yield writer.writerow(map(cell, names))
    for _, values in table.records(names):
        yield writer.writerow(map(cell, values))


def _cell(value: object) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json_text.dumps(value)


def _defused_cell(value: object) -> str:
    if isinstance(value, str) and (
        value.lstrip().startswith(_FORMULA_STARTS) or value.startswith(("\t", "\r"))
    ):
        return "'" + value
    return _cell(value)
