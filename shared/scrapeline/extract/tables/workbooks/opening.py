"""Tells which kind of workbook a body is, chooses its sheets, and words what keeps one from being read."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from zipfile import ZipFile

from scrapeline.extract.documents.document import Document
from scrapeline.extract.json_text import dumps
from scrapeline.extract.results import Mismatch, UnreadableFile
from scrapeline.extract.tables.grid import Grid
from scrapeline.extract.tables.headings import key_of
from scrapeline.extract.tables.workbooks.excel_xml import EXCEL_XML, excel_xml_sheets
from scrapeline.extract.tables.workbooks.ods import ods_sheets
from scrapeline.extract.tables.workbooks.sheets import Sheet
from scrapeline.extract.tables.workbooks.xls import xls_sheets
from scrapeline.extract.tables.workbooks.xlsx import xlsx_sheets

MOST_UNPACKED = 300 * 10**6
_ZIP, _OFFICE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_EXCEL_4_OR_OLDER = (b"\x09\x00\x04\x00", b"\x09\x02\x06\x00", b"\x09\x04\x06\x00")
_ENCRYPTED_PACKAGE = "EncryptedPackage".encode("utf-16-le")


def workbook_grids(document: Document, sheet: str | int | None) -> Iterator[Grid] | None:
    """None if the body is no workbook."""
    with _reading():
        sheets = _sheets(document)
    return None if sheets is None else _grids(_chosen(sheets, sheet))


def _grids(sheets: Sequence[Sheet]) -> Iterator[Grid]:
    for sheet in sheets:
        name = f"sheet {dumps(sheet.name)}"
        with _reading():
            rows = sheet.read(name)
        yield Grid(name, rows)


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (Mismatch, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # Each library has errors of its own, and Rust's panic is no Exception.
        if "encrypted" in str(error).lower() or "password" in str(error).lower():
            raise _encrypted() from None
        raise UnreadableFile(
            f"it is a workbook that is damaged or cut off ({str(error)[:200] or type(error).__name__})."
        ) from None


def _encrypted() -> UnreadableFile:
    return UnreadableFile("it is a workbook that is encrypted, and needs a password.")


def _sheets(document: Document) -> list[Sheet] | None:
    body = document.body
    if body.startswith(_ZIP):
        return _zipped_sheets(body)
    if body.startswith(_OFFICE) and _ENCRYPTED_PACKAGE in body:
        raise _encrypted()
    if body.startswith((_OFFICE, *_EXCEL_4_OR_OLDER)):
        return xls_sheets(body)
    if not document.binary and EXCEL_XML in document.text[:4096] and document.xml:
        return excel_xml_sheets(document.text)
    return None


def _zipped_sheets(body: bytes) -> list[Sheet]:
    archive = ZipFile(io.BytesIO(body))
    if (size := sum(member.file_size for member in archive.infolist())) > MOST_UNPACKED:
        raise UnreadableFile(
            f"it unpacks to {size // 10**6:,} MB, and the limit is {MOST_UNPACKED // 10**6} MB."
        )
    names = archive.namelist()
    if any(member.flag_bits & 1 for member in archive.infolist()):
        raise _encrypted()
    if "content.xml" in names:
        if "META-INF/manifest.xml" in names and b"encryption-data" in archive.read("META-INF/manifest.xml"):
            raise _encrypted()
        return ods_sheets(archive)
    if "encrypted-package" in names:
        raise _encrypted()
    if any(name.lower().endswith("workbook.bin") for name in names):
        raise UnreadableFile(
            "it is an .xlsb, whose errors and percentages would be read wrongly. Use the site's .xlsx or CSV."
        )
    if any("workbook" in name.lower() and name.endswith(".xml") for name in names):
        return xlsx_sheets(body, archive)
    raise UnreadableFile(
        f"it is a zip file, but no workbook. It holds {', '.join(name[:60] for name in names[:5])}. "
        "Unpack it in a Python parser."
    )


def _chosen(sheets: Sequence[Sheet], wanted: str | int | None) -> Sequence[Sheet]:
    if wanted is None:
        return [sheet for sheet in sheets if sheet.is_visible]
    if isinstance(wanted, int):
        chosen = [sheet for sheet in sheets if sheet.is_visible][wanted - 1 : wanted]
    else:
        alike = [sheet for sheet in sheets if key_of(sheet.name) == key_of(wanted)]
        chosen = [sheet for sheet in alike if sheet.name == wanted] or alike[:1]
    if not chosen:
        names = ", ".join(dumps(sheet.name) for sheet in sheets[:40])
        advice = " A name goes in quotes." if any(sheet.name == str(wanted) for sheet in sheets) else ""
        raise Mismatch(f"The workbook has no sheet {dumps(wanted)}, only {names}.{advice}")
    return chosen
