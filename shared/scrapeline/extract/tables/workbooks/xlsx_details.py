"""What calamine leaves out of an .xlsx, although it changes what a cell means.

That is errors, formulas with no result, number formats, raised footnote marks and links.
"""

import io
import posixpath
import re
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from zipfile import ZipFile

from lxml import etree

from scrapeline.extract.cells import Stored, TypedCell, cell_of, error_cell
from scrapeline.extract.documents.markup import Element
from scrapeline.extract.superscripts import RAISED_DIGITS
from scrapeline.extract.tables.grid import MOST_CELLS, put
from scrapeline.extract.tables.workbooks.sheets import NumberFormat, number_format

Place = tuple[int, int]

_BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%"}
_NO_RESULT = TypedCell("=", fault="is a formula whose result the workbook does not hold")
_SIGNS_OF_MORE = (b't="e"', b"t='e'", b"f>", b"<f ", b":f ", b"hyperlink ", b"superscript")
_WIDE_COLUMN = re.compile(rb""" r=["']([A-Z]{2,3})\d""")
_LAST_ROW = re.compile(rb"""row [^>]*?\br=["'](\d+)""")
_LINK_FORMULA = re.compile(r'HYPERLINK\("([^"]+)"\s*[,)]', re.IGNORECASE)
_CELL_NAME = re.compile(r"([A-Z]+)(\d+)")


@dataclass
class Details:
    extent: int = 0
    """At least the number of places from A1 to the last filled row and column."""
    cells: dict[Place, Stored] = field(default_factory=dict)
    formats: dict[Place, NumberFormat] = field(default_factory=dict)
    links: dict[Place, str] = field(default_factory=dict)

    def apply(self, rows: list[list[Stored]]) -> None:
        for (down, across), cell in self.cells.items():
            rows.extend([] for _ in range(down + 1 - len(rows)))
            put(rows[down], across, cell)
        for (down, across), shown in self.formats.items():
            if type(number := _at(rows, down, across)) in (int, float):
                rows[down][across] = shown.apply(number)  # type: ignore[arg-type]
        for (down, across), link in self.links.items():
            if own := cell_of(_at(rows, down, across)):
                typed = own if isinstance(own, TypedCell) else TypedCell(str(own))
                rows[down][across] = replace(typed, link=link)


def _at(rows: list[list[Stored]], down: int, across: int) -> Stored:
    return rows[down][across] if down < len(rows) and across < len(rows[down]) else ""


class XlsxParts:
    """The XML files of an .xlsx."""

    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self._names = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
        self._book = next((name for name in self._names if name.endswith("workbook.xml")), "")
        self._folder = posixpath.dirname(self._book)

    def details(self, title: str) -> Details:
        listed = next((sheet for sheet in self._all(self._book, "sheet") if sheet.get("name") == title), None)
        if listed is None:
            return Details()
        path = posixpath.join("/", self._folder, self._targets(self._book).get(_relation(listed), ""))
        path = posixpath.normpath(path).lstrip("/").lower()
        source = self._read(path)
        width = max(map(_column_index, map(bytes.decode, set(_WIDE_COLUMN.findall(source)))), default=25) + 1
        last_row = _LAST_ROW.search(source, source.rfind(b"row "))
        extent = width * int(last_row[1]) if last_row else MOST_CELLS + 1
        has_more = bool(self._raised) or any(sign in source for sign in _SIGNS_OF_MORE)
        is_plain = "0" not in self._formats and source.count(b"<c ") == source.count(b'<c r="') > 0
        if extent > MOST_CELLS or has_more or (self._formats and not is_plain):
            return self._look_through(source, self._targets(path), has_more=has_more)
        return Details(extent, formats=self._formats_in(source) if self._formats else {})

    def _formats_in(self, source: bytes) -> dict[Place, NumberFormat]:
        """For cells that begin with their name, as nearly all writers' do. It saves parsing the sheet twice."""
        styled = rf"""<c r="([A-Z]+)(\d+)"[^>]*? s=["']({"|".join(self._formats)})["']"""
        return {
            (int(row) - 1, _column_index(letters.decode())): self._formats[style.decode()]
            for letters, row, style in re.findall(styled.encode(), source)
        }

    def _look_through(self, source: bytes, targets: dict[str, str], *, has_more: bool) -> Details:
        details, down, height, width = Details(), -1, 0, 0
        formats = self._formats
        for _, row in etree.iterparse(
            io.BytesIO(source), tag=("{*}row", "{*}hyperlink"), resolve_entities=False
        ):
            if ref := _CELL_NAME.match(row.get("ref", "")):
                if link := targets.get(_relation(row)):
                    details.links[int(ref[2]) - 1, _column_index(ref[1])] = link
                continue
            down, across = int(row.get("r", down + 2)) - 1, -1
            for cell in row:
                name = cell.get("r")
                across = _column_index(name.rstrip("0123456789")) if name else across + 1
                if not len(cell):
                    continue
                height = down + 1
                if across >= width:
                    width = across + 1
                if shown := formats.get(cell.get("s", "0")):
                    details.formats[down, across] = shown
                if has_more:
                    self._note(cell, (down, across), details)
            row.clear()
        details.extent = height * width
        return details

    def _note(self, cell: Element, place: Place, details: Details) -> None:
        kind, first = cell.get("t"), cell[0]
        if kind == "e":
            details.cells[place] = error_cell(cell.findtext("{*}v") or "#N/A")
        elif kind == "s":
            if self._raised and (text := self._raised.get(first.text or "")):
                details.cells[place] = text
        elif kind == "inlineStr":
            if len(first) and len(first[0]) and (text := _with_raised_digits(first)):
                details.cells[place] = text
        elif str(first.tag).endswith("f"):
            if link := _LINK_FORMULA.match(first.text or ""):
                details.links[place] = link[1]
            if kind != "str" and not cell.findtext("{*}v"):
                details.cells[place] = _NO_RESULT

    @cached_property
    def _formats(self) -> dict[str, NumberFormat]:
        """By the number of a cell's style."""
        path = posixpath.join(self._folder, "styles.xml")
        codes = _BUILT_IN_FORMATS | {
            each.get("numFmtId", ""): each.get("formatCode", "")
            for each in self._all(path, "numFmts/{*}numFmt")
        }
        styles = enumerate(self._all(path, "cellXfs/{*}xf"))
        found = {str(n): number_format(codes.get(style.get("numFmtId", ""), "")) for n, style in styles}
        return {style: shown for style, shown in found.items() if shown}

    @cached_property
    def _raised(self) -> dict[str, str]:
        """The shared strings that have a raised part, by number."""
        path = posixpath.join(self._folder, "sharedstrings.xml")
        strings = self._all(path, "si") if b"superscript" in self._read(path) else []
        return {str(n): text for n, string in enumerate(strings) if (text := _with_raised_digits(string))}

    def _targets(self, path: str) -> dict[str, str]:
        folder, name = posixpath.split(path)
        relations = self._all(posixpath.join(folder, "_rels", f"{name}.rels"), "Relationship")
        return {each.get("Id", ""): each.get("Target", "") for each in relations}

    def _read(self, path: str) -> bytes:
        return self._archive.read(self._names[path]) if path in self._names else b""

    def _all(self, path: str, tag: str) -> list[Element]:
        source = self._read(path)
        root = (
            etree.fromstring(source, etree.XMLParser(resolve_entities=False, recover=True))
            if source
            else None
        )
        return [] if root is None else root.findall(f".//{{*}}{tag}")


def _relation(element: Element) -> str:
    return next((value for key, value in element.items() if key.endswith("}id")), "")


def _with_raised_digits(string: Element) -> str | None:
    """The text, if a part is raised. Read plainly, 120 with a footnote's 1 would be 1201."""
    runs = [
        (run.findtext("{*}t") or "", run.find("{*}rPr/{*}vertAlign[@val='superscript']") is not None)
        for run in string.iterfind("{*}r")
    ]
    if not any(is_raised for _, is_raised in runs):
        return None
    return "".join(text.translate(RAISED_DIGITS) if is_raised else text for text, is_raised in runs)


@cache
def _column_index(letters: str) -> int:
    return (
        sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1].upper()))
        - 1
    )
