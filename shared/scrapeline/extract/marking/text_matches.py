"""The places that have a value's text, for when its source is not known. They are hints, and are shown as such."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property
from itertools import islice
from typing import Any

from scrapeline.extract.documents.document import Document
from scrapeline.extract.json_text import dumps
from scrapeline.extract.marking.json_spots import spots_in
from scrapeline.extract.marking.marks import TAIL, TEXT, Spot, TreeSpot, text_at

_MOST_MATCHES = 5
_MOST_ITEMS = 20
_LONGEST = 300
"""Of a longer text, only the beginning is sought."""


class TextFinder:
    def __init__(self, document: Document, *, is_json: bool) -> None:
        self._document, self._is_json = document, is_json

    def spots_of(self, value: Any) -> Iterator[Spot]:
        for item in value[:_MOST_ITEMS] if isinstance(value, list) else [value]:
            if isinstance(item, str | int | Decimal) and not isinstance(item, bool):
                text = item if isinstance(item, str) else dumps(item)
                found = self._in_json(text) if self._is_json else self._in_tree(text)
                yield from islice(found, _MOST_MATCHES) if text.strip() else ()

    def _in_json(self, text: str) -> Iterator[Spot]:
        spots = spots_in(values for _, values in self._document.json_read())
        for spot in spots:
            if not isinstance(value := spot.holder[spot.key], dict | list) and str(value).strip() == text:
                yield spot

    def _in_tree(self, text: str) -> Iterator[Spot]:
        words = text[:_LONGEST].split() or [text]
        ending = r"(?!\w|[.,]\d)" if len(text) <= _LONGEST else ""
        pattern = re.compile(r"(?<!\w)(?<!\d[.,])" + r"\s+".join(map(re.escape, words)) + ending)
        for spot, written in self._texts:
            if spot.slot in ("href", "src") and "://" in text and self._document.resolve(written) == text:
                yield spot
            elif words[0] in written and (found := pattern.search(written)):
                yield spot._replace(span=found.span())

    @cached_property
    def _texts(self) -> list[tuple[TreeSpot, str]]:
        """What shows comes first, and attributes and scripts after it."""
        elements = list(self._document.root.iter("*"))
        unseen = ("script", "style", "title")
        spots = [
            TreeSpot(e, slot)
            for e in elements
            for slot in (TEXT, TAIL)
            if slot == TAIL or e.tag not in unseen
        ]
        spots += (TreeSpot(element, str(name)) for element in elements for name in element.attrib)
        spots += (TreeSpot(element, TEXT) for element in elements if element.tag in unseen)
        return [(spot, text) for spot in spots if (text := text_at(spot.element, spot.slot)).strip()]
