"""Splits a page into the parts that `each` names: a selector's matches, or a table's rows."""

from collections.abc import Iterator, Mapping

from scrapeline.extract.documents.document import Document
from scrapeline.extract.documents.pdf_tree import is_for_a_pdf
from scrapeline.extract.documents.selection import PagePart, select_parts
from scrapeline.targets import PageType
from scrapeline.targets.fields import Each, Field, Parts, Selector, Source


def split(
    each: Parts, fields: Mapping[str, Field], document: Document, *others: Source, may_be_absent: bool = False
) -> list[PagePart]:
    """`fields` and `others` are what will be read from each part. Their columns say where a table's heading is."""
    if not each.rows:
        return select_parts(each, PagePart(document))
    # Imported here, so that a target without tables does not wait for their readers.
    from scrapeline.extract.tables import read_rows, wanted_by

    may_be_absent |= isinstance(each, Each) and each.allow_empty
    found = read_rows(document, each, wanted_by(fields, *others), may_be_absent=may_be_absent)
    return [PagePart(document, element, row=row) for row, element in found.rows]


def check_reads_a_pdf(page: PageType, document: Document) -> None:
    """Refuses a PDF, unopened, to a page type that is written for HTML. A crawl of all links meets many."""
    if not document.is_pdf or (page.each and page.each.rows):
        return
    selectors: dict[str, list[Selector]] = {
        name: [*_markup_selectors(field)] for name, field in page.fields.items()
    }
    needed = [own for name, own in selectors.items() if page.fields[name].required or name in page.key]
    needed.append([selector for own in selectors.values() for selector in own])
    if page.each and page.each.reads_markup:
        needed = [[page.each]]
    if any(own and not any(map(is_for_a_pdf, own)) for own in needed):
        document.refuse_binary()


def _markup_selectors(field: Field) -> Iterator[Selector]:
    yield from (source for source in (field, *field.fallback) if source.reads_markup)
    for member in () if field.path else field.fields.values():
        yield from _markup_selectors(member)
