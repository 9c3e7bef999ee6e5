"""Workbooks and PDFs, written for tests and benchmarks."""

import io
import zipfile
import zlib
from dataclasses import dataclass
from datetime import date, datetime
from html import escape

import xlsxwriter
import xlwt


@dataclass
class Styled:
    """A cell with a number format, or one that is merged over further rows and columns."""

    value: object
    code: str = ""
    down: int = 0
    across: int = 0


def _cells(rows):
    for down, row in enumerate(rows):
        for across, cell in enumerate(row):
            if cell is not None:
                cell = cell if isinstance(cell, Styled) else Styled(cell)
                code = cell.code or ("dd/mm/yyyy hh:mm" if isinstance(cell.value, date) else "General")
                yield down, across, cell, code


def _is_error(value):
    return value in ("#DIV/0!", "#N/A")


def xlsx(hidden=(), options=None, **sheets):
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True, **(options or {})}) as book:
        styles = {}
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            sheet.hide() if name in hidden else sheet.activate()
            for down, across, cell, code in _cells(rows):
                style = styles.get(code) or styles.setdefault(code, book.add_format({"num_format": code}))
                if cell.down or cell.across:
                    sheet.merge_range(down, across, down + cell.down, across + cell.across, "", style)
                if _is_error(cell.value):
                    sheet.write_formula(down, across, "=1/0", style, cell.value)
                else:
                    sheet.write(down, across, cell.value, style)
    return file.getvalue()


def xls(hidden=(), **sheets):
    book, styles = xlwt.Workbook(), {}
    for name, rows in sheets.items():
        sheet = book.add_sheet(name, cell_overwrite_ok=True)
        sheet.visibility = int(name in hidden)
        for down, across, cell, code in _cells(rows):
            style = styles.get(code) or styles.setdefault(code, xlwt.easyxf(num_format_str=code))
            if _is_error(cell.value):
                sheet.row(down).set_cell_error(across, cell.value.replace("#N/A", "#N/A!"))
            elif cell.down or cell.across:
                sheet.write_merge(down, down + cell.down, across, across + cell.across, cell.value, style)
            else:
                sheet.write(down, across, cell.value, style)
    book.save(file := io.BytesIO())
    return file.getvalue()


def _ods_cell(cell):
    if cell is None:
        return "<table:table-cell/>"
    cell = cell if isinstance(cell, Styled) else Styled(cell)
    value, shown = cell.value, str(cell.value)
    if isinstance(value, bool):
        typed = f'office:value-type="boolean" office:boolean-value="{shown.lower()}"'
    elif isinstance(value, date):
        typed = f'office:value-type="date" office:date-value="{value.isoformat()}"'
    elif isinstance(value, str):
        typed = 'office:value-type="string"' + ' table:formula="of:=1/0"' * _is_error(value)
    else:
        typed = f'office:value-type="{"percentage" if "%" in cell.code else "float"}" office:value="{value}"'
        shown = shown.zfill(len(cell.code))
    if cell.down or cell.across:
        typed += (
            f' table:number-rows-spanned="{cell.down + 1}" table:number-columns-spanned="{cell.across + 1}"'
        )
    return f"<table:table-cell {typed}><text:p>{escape(shown)}</text:p></table:table-cell>"


def ods(hidden=(), more="", **sheets):
    padding = '<table:table-cell table:number-columns-repeated="16000"/>'
    tables = "".join(
        f'<table:table table:name="{name}" table:style-name="{"hidden" if name in hidden else "shown"}">'
        + "".join(
            f"<table:table-row>{''.join(map(_ods_cell, row))}{padding}</table:table-row>" for row in rows
        )
        + f'{more}<table:table-row table:number-rows-repeated="1000000">{padding}</table:table-row></table:table>'
        for name, rows in sheets.items()
    )
    names = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text", "style")
    )
    content = (
        f'<office:document-content {names}><office:automatic-styles><style:style style:name="hidden">'
        '<style:table-properties table:display="false"/></style:style></office:automatic-styles>'
        f"<office:body><office:spreadsheet>{tables}</office:spreadsheet></office:body></office:document-content>"
    )
    return zipped({"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "content.xml": content})


def excel_xml(hidden=(), **sheets):
    codes, text = {}, ""
    for name, rows in sheets.items():
        written = [""] * len(rows)
        for down, across, cell, code in _cells(rows):
            value = cell.value
            kind = "Error" if _is_error(value) else "String" if isinstance(value, str) else "Number"
            if isinstance(value, date):
                kind, value = "DateTime", datetime.fromisoformat(value.isoformat()).isoformat()
            elif isinstance(value, bool):
                kind, value = "Boolean", int(value)
            written[down] += (
                f'<Cell ss:Index="{across + 1}" ss:MergeDown="{cell.down}" ss:MergeAcross="{cell.across}" '
                f'ss:StyleID="s{codes.setdefault(code, len(codes))}"><Data ss:Type="{kind}">{value}</Data></Cell>'
            )
        options = "<WorksheetOptions><Visible>SheetHidden</Visible></WorksheetOptions>" * (name in hidden)
        table = "".join(f"<Row>{row}</Row>" for row in written)
        text += f'<Worksheet ss:Name="{name}"><Table>{table}</Table>{options}</Worksheet>'
    styles = "".join(
        f'<Style ss:ID="s{n}"><NumberFormat ss:Format="{code}"/></Style>' for code, n in codes.items()
    )
    space = "urn:schemas-microsoft-com:office:spreadsheet"
    opening = f'<?xml version="1.0"?><Workbook xmlns="{space}" xmlns:ss="{space}">'
    return f"{opening}<Styles>{styles}</Styles>{text}</Workbook>".encode()


def zipped(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def text_at(x, y, text, size=10):
    """`y` is the baseline, from the top of the page."""
    escaped = str(text).replace("(", r"\(").replace(")", r"\)")
    return f"BT /F {size} Tf {x} {842 - y} Td ({escaped}) Tj ET\n"


def drawn_table(rows, *, rules="grid", top=100, left=40, width=160, padding=10, size=10):
    """`rules` is "grid", "across", "down" or "none". A cell's "\\n" wraps it."""
    drawing, y, leading = "", top, size * 1.2
    right = left + width * len(rows[0])
    for index, row in enumerate(rows):
        height = leading * max(str(cell).count("\n") + 1 for cell in row) + padding
        for column, cell in enumerate(row):
            x = left + width * column
            if rules == "grid":
                drawing += f"{x} {842 - y - height} {width} {height} re S\n"
            if rules == "down":
                drawing += f"{x} {842 - y} m {x} {842 - y - height} l S\n"
            for number, line in enumerate(str(cell).split("\n")):
                drawing += text_at(x + 4, y + padding / 2 + size * 0.9 + leading * number, line, size)
        y += height
        if rules == "across" or (rules == "down" and index in (0, len(rows) - 1)):
            drawing += f"{left} {842 - y} {right - left} 0.5 re f\n"
    return drawing


PICTURE = "q 500 0 0 700 40 40 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q\n"


def pdf(*pages, rotate=0, trailer=""):
    """Each page is given as its drawing."""
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
    ]
    for drawing in pages:
        packed = zlib.compress(drawing.encode("cp1252")).decode("latin-1")
        objects += (
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 842 842]/Rotate {rotate}/Resources<</Font<</F 3 0 R>>>>"
            f"/Contents {len(objects) + 2} 0 R>>",
            f"<</Filter/FlateDecode/Length {len(packed)}>>\nstream\n{packed}\nendstream",
        )
    text, places = "%PDF-1.4\n", ""
    for number, content in enumerate(objects, 1):
        places += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{content}\nendobj\n"
    size = len(objects) + 1
    return (
        f"{text}xref\n0 {size}\n0000000000 65535 f \n{places}trailer\n<</Size {size}/Root 1 0 R{trailer}>>\n"
        f"startxref\n{len(text)}\n%%EOF\n"
    ).encode("latin-1")
