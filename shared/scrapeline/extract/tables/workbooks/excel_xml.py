"""Reads the XML of Excel 2003, which many sites' export buttons still send as an .xls."""

from datetime import datetime, time
from functools import partial

from scrapeline.extract.cells import Stored, TypedCell, error_cell
from scrapeline.extract.documents.markup import Element
from scrapeline.extract.documents.xml_parsing import parse_xml
from scrapeline.extract.results import UnreadableFile
from scrapeline.extract.tables.grid import check_size, merge, put
from scrapeline.extract.tables.workbooks.sheets import Sheet, number_format

EXCEL_XML = "urn:schemas-microsoft-com:office:spreadsheet"
_SS = f"{{{EXCEL_XML}}}"


def excel_xml_sheets(text: str) -> list[Sheet]:
    root = parse_xml(text)
    if root is None or "Workbook>" not in text[-4096:]:
        raise UnreadableFile("it is a workbook that is cut off.")
    formats = {
        style.get(f"{_SS}ID"): written.get(f"{_SS}Format", "").replace("Percent", "0%")
        for style in root.iter(f"{_SS}Style")
        for written in style.iter(f"{_SS}NumberFormat")
    }
    return [
        Sheet(
            sheet.get(f"{_SS}Name", ""), sheet.find(".//{*}Visible") is None, partial(_rows, sheet, formats)
        )
        for sheet in root.iter(f"{_SS}Worksheet")
    ]


def _rows(sheet: Element, formats: dict[str | None, str], name: str) -> list[list[Stored]]:
    rows: list[list[Stored]] = []
    areas, size = [], 0
    for element in sheet.iter(f"{_SS}Row"):
        down, across = max(int(element.get(f"{_SS}Index", 0)) - 1, len(rows)), 0
        check_size(size + down, name)
        rows += [[] for _ in range(down + 1 - len(rows))]
        for cell in element.iterchildren(f"{_SS}Cell"):
            across = int(cell.get(f"{_SS}Index", across + 1)) - 1
            check_size(size + across, name)
            put(rows[down], across, _stored(cell, formats.get(cell.get(f"{_SS}StyleID"), "")))
            wide, tall = (int(cell.get(f"{_SS}{key}", 0)) + 1 for key in ("MergeAcross", "MergeDown"))
            if wide > 1 or tall > 1:
                areas.append((range(down, down + tall), range(across, across + wide)))
            across += wide
        size += len(rows[down])
    merge(rows, areas, name)
    return rows


def _stored(cell: Element, code: str) -> Stored:
    if (data := cell.find(f"{_SS}Data")) is None or not (text := "".join(data.itertext())):
        return ""
    try:
        match data.get(f"{_SS}Type"):
            case "Number":
                return shown.apply(float(text)) if (shown := number_format(code)) else float(text)
            case "DateTime":
                moment = datetime.fromisoformat(text)
                return moment.date() if moment.time() == time() else moment
            case "Boolean":
                return text == "1"
            case "Error":
                return error_cell(text)
    except ValueError:
        pass  # These files are mostly made from templates, which give every cell of a column one type.
    return TypedCell(text, link=link) if (link := cell.get(f"{_SS}HRef")) else text
