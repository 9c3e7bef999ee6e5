"""Reads an .xls with xlrd, which unlike calamine tells of error cells and number formats."""

import io
from datetime import time, timedelta
from functools import partial
from typing import Any

from scrapeline.extract.cells import Stored, TypedCell, error_cell
from scrapeline.extract.libraries import needing_extra
from scrapeline.extract.superscripts import RAISED_DIGITS
from scrapeline.extract.tables.grid import check_size, merge
from scrapeline.extract.tables.workbooks.sheets import Sheet, number_format

_SUPERSCRIPT = 1


def xls_sheets(body: bytes) -> list[Sheet]:
    with needing_extra("a workbook"):
        import xlrd  # type: ignore[import-untyped]

    book = xlrd.open_workbook(
        file_contents=body,
        formatting_info=True,
        ragged_rows=True,
        logfile=io.StringIO(),
        ignore_workbook_corruption=True,  # It would refuse what PHP's writers make, and Excel opens.
    )
    return [Sheet(sheet.name, not sheet.visibility, partial(_rows, sheet)) for sheet in book.sheets()]


def _rows(sheet: Any, name: str) -> list[list[Stored]]:
    check_size(sum(map(sheet.row_len, range(sheet.nrows))), name)
    rows = [[_stored(cell, sheet.book) for cell in sheet.row(index)] for index in range(sheet.nrows)]
    for (down, across), runs in sheet.rich_text_runlist_map.items():
        rows[down][across] = _with_raised_digits(sheet.cell_value(down, across), runs, sheet.book)
    for (down, across), link in sheet.hyperlink_map.items():
        if (
            down < len(rows)
            and across < len(rows[down])
            and isinstance(text := rows[down][across], str)
            and text
        ):
            rows[down][across] = TypedCell(text, link=link.url_or_path if link.type == "url" else None)
    merge(rows, [(range(*area[:2]), range(*area[2:])) for area in sheet.merged_cells], name)
    return rows


def _stored(cell: Any, book: Any) -> Stored:
    import xlrd

    if cell.ctype == xlrd.XL_CELL_ERROR:
        return error_cell(xlrd.error_text_from_code.get(cell.value, "#N/A"))
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return bool(cell.value)
    if cell.ctype not in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
        return str(cell.value)
    written = book.format_map.get(book.xf_list[cell.xf_index].format_key) if book.xf_list else None
    code, number = (written and written.format_str) or "", float(cell.value)
    if cell.ctype == xlrd.XL_CELL_NUMBER or not 0 <= number < 2_957_000:  # That is the year 9999.
        return shown.apply(number) if (shown := number_format(code)) else number
    if code.lower().startswith(("[h", "[m]", "[mm]", "[s")):
        return timedelta(days=number)
    moment = xlrd.xldate_as_datetime(number, book.datemode)
    stored: Stored = moment.time() if number < 1 else moment.date() if moment.time() == time() else moment
    return stored


def _with_raised_digits(text: str, runs: list[tuple[int, int]], book: Any) -> str:
    for (start, font), (end, _) in zip(runs, [*runs[1:], (len(text), 0)], strict=True):
        if font < len(book.font_list) and book.font_list[font].escapement == _SUPERSCRIPT:
            text = text[:start] + text[start:end].translate(RAISED_DIGITS) + text[end:]
    return text
