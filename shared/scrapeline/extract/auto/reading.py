"""Reads a page once for all of its `auto` fields."""

from typing import Any
from weakref import WeakKeyDictionary

from scrapeline.extract.auto.clues import Reading, Verdict
from scrapeline.extract.documents.document import Document
from scrapeline.targets.fields import Source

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


def auto_matches(source: Source, document: Document) -> list[Any] | None:
    """What a source's `auto` finds, as `select` would give it. None for any other kind of source."""
    if not source.auto:
        return None
    value = verdict_on(document, source.auto).value
    return [] if value is None else [value]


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
