"""Reads an .xlsx with calamine."""

import io
from functools import partial
from typing import TYPE_CHECKING
from zipfile import ZipFile

from scrapeline.extract.cells import Stored
from scrapeline.extract.libraries import needing_extra
from scrapeline.extract.tables.grid import check_size, merge
from scrapeline.extract.tables.workbooks.sheets import Sheet
from scrapeline.extract.tables.workbooks.xlsx_details import XlsxParts

if TYPE_CHECKING:
    from python_calamine import CalamineWorkbook


def xlsx_sheets(body: bytes, archive: ZipFile) -> list[Sheet]:
    with needing_extra("a workbook"):
        from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(body))
    except CalamineError:
        book = CalamineWorkbook.from_filelike(_repacked(archive))
    parts = XlsxParts(archive)
    return [
        Sheet(each.name, each.visible == SheetVisibleEnum.Visible, partial(_rows, book, parts, each.name))
        for each in book.sheets_metadata
        if each.typ == SheetTypeEnum.WorkSheet
    ]


def _repacked(archive: ZipFile) -> io.BytesIO:
    """Some .NET writers give a member two different times, which Excel accepts and calamine does not."""
    with ZipFile(body := io.BytesIO(), "w") as copy:
        for name in archive.namelist():
            copy.writestr(name, archive.read(name))
    body.seek(0)
    return body


def _rows(book: "CalamineWorkbook", parts: XlsxParts, title: str, name: str) -> list[list[Stored]]:
    details = parts.details(title)
    check_size(details.extent, name)  # calamine sets memory aside for every cell, filled or not.
    sheet = book.get_sheet_by_name(title)
    rows: list[list[Stored]] = sheet.to_python(skip_empty_area=False)  # type: ignore[assignment]
    details.apply(rows)
    areas = [
        (range(top, bottom + 1), range(left, right + 1))
        for (top, left), (bottom, right) in sheet.merged_cell_ranges or ()
    ]
    merge(rows, areas, name)
    return rows
