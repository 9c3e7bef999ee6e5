"""Reads a page once for all of its `auto` fields."""

from weakref import WeakKeyDictionary

from scrapeline.extract.auto.clues import Reading, Verdict
from scrapeline.extract.documents.document import Document

_readings: WeakKeyDictionary[Document, dict[str, Reading]] = WeakKeyDictionary()


def read(document: Document, kind: str) -> Reading:
    """`kind` is "product" or "article"."""
    readings = _readings.setdefault(document, {})
    if kind not in readings:
        readings[kind] = _read(document, kind)
    return readings[kind]


def verdict_on(document: Document, path: str) -> Verdict:
    """`path` is such as "product.price"."""
    kind, _, field = path.partition(".")
    reading = read(document, kind)
    return reading.verdicts.get(field) or Verdict(why_none=f"finds no {kind}: {reading.mismatch}")


def _read(document: Document, kind: str) -> Reading:
    document.refuse_binary()
    if document.is_xml or document.text[:100].lstrip().startswith(("{", "[")):
        return Reading({}, "it is not HTML")
    # Imported here, since their word lists take a while to compile.
    if kind == "product":
        from scrapeline.extract.auto.product import read_product

        return read_product(document)
    from scrapeline.extract.auto.article import read_article

    return read_article(document)
