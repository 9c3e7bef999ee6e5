"""Chooses a table's reader by what the body is, since its name and Content-Type are often wrong."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from scrapeline.extract.documents.document import Document
from scrapeline.extract.documents.markup import Element
from scrapeline.extract.documents.selection import PagePart, describe, select
from scrapeline.extract.results import Mismatch
from scrapeline.extract.tables.archives import packed_table
from scrapeline.extract.tables.delimited import delimited_grid
from scrapeline.extract.tables.grid import Grid
from scrapeline.extract.tables.headings import Wanted
from scrapeline.extract.tables.html import html_grids
from scrapeline.extract.tables.missing import NoHeading
from scrapeline.extract.tables.pdf import pdf_grids
from scrapeline.extract.tables.rows import FoundRows, find_rows
from scrapeline.extract.tables.workbooks import workbook_grids
from scrapeline.targets.fields import Field, Parts, Source, column_readers

# A page may open with a server's warning. A CSV may hold markup too, but not at the start of a line.
_MARKUP = re.compile(
    r"\A[\s\0]*<[a-z!?]|^\s*<(?:!doctype|html|body)[\s>]|\A[^\n\"]*\s*<table[\s>]", re.I | re.M
)
_JSON = re.compile(r'\s*(?:\{\s*"|\[\s*[\[{])')
_LOOKED_AT = 4096


def wanted_by(fields: Mapping[str, Field], *others: Source) -> Wanted:
    readers = [*column_readers(fields)]
    sources = [*((field, *field.fallback) for field in readers), *((source,) for source in others)]
    choices = (tuple(source.column for source in each if source.column) for each in sources)
    figures = (field.column for field in readers if field.column and field.is_number_or_date)
    return Wanted(tuple(dict.fromkeys(filter(None, choices))), frozenset(figures))


def read_rows(document: Document, parts: Parts, wanted: Wanted, *, may_be_absent: bool = False) -> FoundRows:
    """With `may_be_absent`, an empty body or a page with no trace of the table has no rows, and is no mismatch."""
    try:
        return find_rows(_grids(document, parts, wanted), wanted, parts)
    except NoHeading as error:
        if may_be_absent and not error.has_some and (is_page(document) or not error.found):
            return FoundRows()
        raise


def is_page(document: Document) -> bool:
    return not document.binary and bool(_MARKUP.search(document.text[:_LOOKED_AT]))


def _grids(document: Document, parts: Parts, wanted: Wanted) -> Iterable[Grid]:
    if (unpacked := packed_table(document.body)) is not None:
        document = Document(replace(document.capture, headers=(), body=unpacked), html=document.html)
    if document.is_pdf:
        return pdf_grids(document.pdf_pages(with_rules=True), wanted)
    if (sheets := workbook_grids(document, parts.sheet)) is not None:
        return sheets
    document.refuse_binary()
    if is_page(document):
        return html_grids(_tables(document, parts))
    if _JSON.match(document.text):
        raise Mismatch('rows reads tables, and this body is JSON. Split it with each = { json = "PATH" }.')
    return [delimited_grid(document.text, wanted)]


def _tables(document: Document, parts: Parts) -> list[Element]:
    matches = select(parts, PagePart(document)) if parts.path else [document.root]
    tables: dict[Element, None] = {}
    for match in (match for match in matches if isinstance(match, Element)):
        within = [match] if match.tag == "table" else [*match.iter("table")]
        tables |= dict.fromkeys(table for table in within if table not in document.inert)
    if parts.path and not tables:
        raise NoHeading(f"each: {describe(parts)} matches no <table>, nor anything that holds one.")
    return [*tables]
