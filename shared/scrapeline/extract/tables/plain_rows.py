"""A table's rows as plain values, for Python parsers."""

from typing import Any, Literal

from scrapeline.extract.cells import TableRow, TypedCell
from scrapeline.extract.documents.markup import Element
from scrapeline.extract.documents.text import readable_text
from scrapeline.extract.json_text import dumps
from scrapeline.extract.results import Mismatch
from scrapeline.extract.tables.grid import text_of
from scrapeline.extract.tables.headings import Column


def plain_row(row: TableRow, on_invalid: Literal["raise", "null"]) -> dict[Column, Any]:
    values: dict[Column, Any] = {}
    for column in row.columns:
        cell = row.cell(column)
        if isinstance(cell, TypedCell) and cell.fault:
            if on_invalid == "raise":
                why = cell.fault.partition(";")[0]
                raise Mismatch(f'{row.place}: {dumps(cell.text)} {why}. For None, give on_invalid="null".')
            values[column] = None
        elif isinstance(cell, TypedCell) and cell.value is not None and not _is_a_code(cell):
            values[column] = cell.value
        elif isinstance(cell, Element):
            values[column] = readable_text(cell, visible=True, raise_digits=True) or None
        else:
            values[column] = text_of(cell or "") or None
    return values


def _is_a_code(cell: TypedCell) -> bool:
    """A number that its format pads with zeros."""
    return cell.text[:1] == "0" and cell.text[1:2].isdigit()
