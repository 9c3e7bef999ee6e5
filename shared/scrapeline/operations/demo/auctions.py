"""The demo's workbook, laid out as published ones are: with a title, typed cells, a total and a note."""

import io
from datetime import date
from zipfile import ZipFile

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

_ROWS: list[list[str | float | date]] = [
    ["Tea auction results"],
    [],
    ["Lot", "Garden", "Sold on", "Weight (kg)", "Price per kg*"],
    [4101, "Halmari", date(2025, 3, 4), 1200, 6.4],
    [4102, "Castleton", date(2025, 3, 4), 85, 41.25],
    [4103, "Kenilworth", date(2025, 3, 11), 640, "withdrawn"],
    ["Total", "", "", 1925],
    [],
    ["* In pounds, before duty."],
]
_FORMATS = "http://schemas.openxmlformats.org"
_MAIN, _RELATIONS = f"{_FORMATS}/spreadsheetml/2006/main", f"{_FORMATS}/officeDocument/2006/relationships"
_KINDS = {"workbook": "sheet.main", "sheet": "worksheet", "styles": "styles"}


def auction_workbook() -> bytes:
    """Written by hand, since the demo needs no extra."""
    rows = "".join(f'<row r="{n}">{"".join(map(_cell, row))}</row>' for n, row in enumerate(_ROWS, 1))
    types = "".join(
        f'<Override PartName="/xl/{part}.xml" ContentType="{XLSX.removesuffix("sheet")}{kind}+xml"/>'
        for part, kind in _KINDS.items()
    )
    files = {
        "[Content_Types].xml": f'<Types xmlns="{_FORMATS}/package/2006/content-types"><Default Extension="rels" '
        f'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>{types}</Types>',
        "_rels/.rels": _relations(officeDocument="xl/workbook.xml"),
        "xl/_rels/workbook.xml.rels": _relations(worksheet="sheet.xml", styles="styles.xml"),
        "xl/workbook.xml": f'<workbook xmlns="{_MAIN}" xmlns:r="{_RELATIONS}"><sheets>'
        '<sheet name="2025" sheetId="1" r:id="worksheet"/></sheets></workbook>',
        "xl/styles.xml": f'<styleSheet xmlns="{_MAIN}"><fonts><font/></fonts><fills><fill/></fills><borders><border/>'
        '</borders><cellXfs><xf numFmtId="0"/><xf numFmtId="14" applyNumberFormat="1"/></cellXfs></styleSheet>',
        "xl/sheet.xml": f'<worksheet xmlns="{_MAIN}"><sheetData>{rows}</sheetData></worksheet>',
    }
    with ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return packed.getvalue()


def _cell(value: str | float | date) -> str:
    if isinstance(value, date):
        return f'<c s="1"><v>{(value - date(1899, 12, 30)).days}</v></c>'
    return (
        f'<c t="inlineStr"><is><t>{value}</t></is></c>'
        if isinstance(value, str)
        else f"<c><v>{value}</v></c>"
    )


def _relations(**targets: str) -> str:
    listed = "".join(
        f'<Relationship Id="{kind}" Type="{_RELATIONS}/{kind}" Target="{target}"/>'
        for kind, target in targets.items()
    )
    return f'<Relationships xmlns="{_FORMATS}/package/2006/relationships">{listed}</Relationships>'
