"""Reads an .ods. calamine tells of neither its merged cells nor its errors, so its XML is read here."""

from collections.abc import Iterator
from datetime import date, datetime
from functools import partial
from zipfile import ZipFile

from lxml import etree

from scrapeline.extract.cells import Stored, TypedCell, error_cell, number_cell
from scrapeline.extract.documents.markup import Element
from scrapeline.extract.superscripts import RAISED_DIGITS
from scrapeline.extract.tables.grid import check_size, merge
from scrapeline.extract.tables.workbooks.sheets import Sheet

_OFFICE, _TABLE, _TEXT, _STYLE = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "table", "text", "style")
)
_CALC = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}"
_LINK = "{http://www.w3.org/1999/xlink}href"
_SPACES = (f"{_TEXT}s", f"{_TEXT}tab", f"{_TEXT}line-break")


def ods_sheets(archive: ZipFile) -> list[Sheet]:
    hidden, raised = set[str | None](), set[str | None]()
    sheets, sheet = [], _SheetRows()
    tags = (f"{_STYLE}style", f"{_TABLE}table-row", f"{_TABLE}table")
    for _, element in etree.iterparse(archive.open("content.xml"), tag=tags, resolve_entities=False):
        if element.tag == f"{_TABLE}table-row":
            sheet.add(element, raised)
        elif element.tag == f"{_TABLE}table":
            is_visible = element.get(f"{_TABLE}style-name", "") not in hidden
            sheets.append(
                Sheet(element.get(f"{_TABLE}name", ""), is_visible, partial(_SheetRows.merged, sheet))
            )
            sheet = _SheetRows(sheet.size)
        elif any(part.get(f"{_TABLE}display") == "false" for part in element):
            hidden.add(element.get(f"{_STYLE}name"))
        elif any(part.get(f"{_STYLE}text-position", "0").lstrip()[:1] in "s123456789" for part in element):
            is_lowered = any(part.get(f"{_STYLE}text-position", "").startswith("sub") for part in element)
            raised.update(() if is_lowered else [element.get(f"{_STYLE}name")])
        element.clear()
    return sheets


class _SheetRows:
    """A row or a cell may stand for a million like it, so blanks are only counted until something follows."""

    def __init__(self, size: int = 0) -> None:
        self.size = size
        self._rows: list[list[Stored]] = []
        self._areas: list[tuple[range, range]] = []
        self._down = 0

    def add(self, element: Element, raised: set[str | None]) -> None:
        row: list[Stored] = []
        across, times = 0, int(element.get(f"{_TABLE}number-rows-repeated", 1))
        for cell in element.iterchildren(etree.Element):
            repeats = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
            if (stored := _stored(cell, raised)) != "":
                check_size(across + repeats, "the workbook")
                row += [""] * (across - len(row)) + [stored] * repeats
                if (wide := cell.get(f"{_TABLE}number-columns-spanned")) or cell.get(
                    f"{_TABLE}number-rows-spanned"
                ):
                    tall = int(cell.get(f"{_TABLE}number-rows-spanned", 1))
                    self._areas.append(
                        (range(self._down, self._down + tall), range(across, across + int(wide or 1)))
                    )
            across += repeats
        if row:
            self.size += len(row) * times + self._down - len(self._rows)
            check_size(self.size, "the workbook")
            self._rows += [[] for _ in range(self._down - len(self._rows))] + [[*row] for _ in range(times)]
        self._down += times

    def merged(self, name: str) -> list[list[Stored]]:
        merge(self._rows, self._areas, name)
        return self._rows


def _stored(cell: Element, raised: set[str | None]) -> Stored:
    text = "\n".join(["".join(_pieces(part, raised)) for part in cell if part.tag == f"{_TEXT}p"])
    if cell.get(f"{_CALC}value-type") == "error" or (text[:1] == "#" and cell.get(f"{_TABLE}formula")):
        return error_cell(text)
    match cell.get(f"{_OFFICE}value-type"):
        case "float" | "currency":
            number = float(cell.get(f"{_OFFICE}value", text))
            is_padded = (
                text[:1].isdigit() and text.replace("-", "").isdigit() and (text[0] == "0" or "-" in text)
            )
            return (
                number_cell(number, mask="".join(c if c == "-" else "0" for c in text))
                if is_padded
                else number
            )
        case "percentage":
            return number_cell(float(cell.get(f"{_OFFICE}value", "nan")), percent=True)
        case "date":
            day = cell.get(f"{_OFFICE}date-value", "")
            return datetime.fromisoformat(day) if "T" in day else date.fromisoformat(day)
        case "boolean":
            return cell.get(f"{_OFFICE}boolean-value") == "true"
    text = text or cell.get(f"{_OFFICE}string-value", "")
    link = next(cell.iter(f"{_TEXT}a"), None) if text and len(cell) and len(cell[-1]) else None
    return text if link is None else TypedCell(text, link=link.get(_LINK))


def _pieces(element: Element, raised: set[str | None]) -> Iterator[str]:
    text = " " if element.tag in _SPACES else element.text or ""
    yield text.translate(RAISED_DIGITS) if raised and element.get(f"{_TEXT}style-name") in raised else text
    for child in element:
        yield from _pieces(child, raised)
        yield child.tail or ""
