"""Where on a page a field's values are, read as the field would read them."""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache
from math import inf
from typing import Any, NamedTuple

from scrapeline.datasets.diff import read_instant
from scrapeline.extract import json_text
from scrapeline.extract.documents.markup import Element
from scrapeline.extract.documents.selection import PagePart
from scrapeline.extract.documents.text import UNSEEN, collapse
from scrapeline.extract.records import element_reader
from scrapeline.extract.results import InvalidValue
from scrapeline.extract.values import Converter
from scrapeline.repair.data_paths import Sieve, data_in, has_markup
from scrapeline.repair.locators import Locator
from scrapeline.repair.names import PLAIN, NameCost
from scrapeline.repair.outline import outline_of
from scrapeline.repair.selectors import locators_to, locators_to_text
from scrapeline.targets import Field, Target
from scrapeline.targets.selectors import compile_regex

NUMBERS = ("int", "decimal", "price")
LINKS = ("url", "file")
_LONGEST_TYPED_TEXT = 100
_MOST_RUNS_OF_AN_INDEXED_TEXT = 20
"""Reading every element of a page takes its size times its depth, so longer ones are looked up singly."""
_MOST_RUNS_OF_A_TYPED_VALUE = 6
_MOST_RUNS_OF_A_BARE_VALUE = 2
_ADDRESS = re.compile(r"\S+|.*/.*", re.DOTALL)
_AMOUNT = re.compile(r"\d|^\W*\w{2,9}\W*$")  # One word may be "free".
# Finding that a text is no date can take seconds, so only one with a year and a day is tried.
_YEAR_AND_DAY = re.compile(
    r"\d{8}|\d[/.-]\d\d?[/.-]\d\d|^(?=.*(?<!\d)[12]\d{3}(?!\d)).*(?<!\d)\d\d?(?!\d|[.,]\d{3}\b)", re.DOTALL
)


class Place(NamedTuple):
    element: Element | None = None
    how: Locator = Locator()
    """The `attr` and `regex` that read the element. For a place in JSON, the whole locator."""
    run: int = 0
    """If the value is one run of the element's own text, that run's number, from 1."""


def comparable(value: Any) -> Hashable:
    """One spelling for a value that was just read, and for the same one in a dataset."""
    if isinstance(value, dict):  # A download.
        return str(value.get("url"))
    if value is None or isinstance(value, int | Decimal):
        return value
    text = value if isinstance(value, str) else json_text.dumps(value).strip('"')
    return read_instant(text) or text


class PlaceIndex:
    """Finds and caches the places of one field's possible values on each page."""

    def __init__(self, field: Field, target: Target, sieve: Sieve | None = None) -> None:
        """With a `sieve`, only the texts that pass it are indexed."""
        self._sieve = sieve
        self.field, self._converter = field, Converter(field, target)
        self.is_text = field.type == "text"
        self._is_plain = self.is_text and not field.visible
        self._most_runs: float = _MOST_RUNS_OF_A_TYPED_VALUE
        if self.is_text or field.regex:
            self._most_runs = _MOST_RUNS_OF_AN_INDEXED_TEXT if self._is_plain and not field.regex else inf
        # A repair keeps `visible`, which is invalid with an attribute or JSON, so only text will do.
        self._needs_text = field.visible and bool(field.css or field.xpath) and not field.attr
        self._converted: dict[str, Hashable] = {}
        self._indexes: dict[Hashable, tuple[PagePart, dict[Hashable, list[Place]]]] = {}

    def index(self, part: PagePart) -> dict[Hashable, list[Place]]:
        """Every value of the field's type in this part of the page, and where."""
        key = identity_of(part)
        if key not in self._indexes:
            index: dict[Hashable, list[Place]] = {}
            for place, raw in self._raw_values(part):
                if self._needs_text and (place.element is None or place.how.attr):
                    continue
                for regex, text in self._through_regex(raw):
                    if (value := self._convert(text, part)) is not None:
                        how = replace(place.how, regex=regex) if regex else place.how
                        index.setdefault(value, []).append(place._replace(how=how))
            if self.field.regex:
                index = {value: _innermost(places) for value, places in index.items()}
            self._indexes[key] = part, index  # Keep the part alive, so that its id is not reused.
        return self._indexes[key][1]

    def holding(self, value: Hashable, part: PagePart) -> list[Place]:
        places = self.index(part).get(value, [])
        if not (
            self._is_plain
            and isinstance(value, str)
            and len(value) > _MOST_RUNS_OF_AN_INDEXED_TEXT
            and has_markup(part)
        ):
            return places
        root = part.document.root if part.element is None else part.element
        outline = outline_of(root)
        return places + [
            Place(each)
            for each in outline.reading_as(value)
            if outline.runs_in(each) > self._most_runs and root in (each, *each.iterancestors())
        ]

    def _raw_values(self, part: PagePart) -> Iterator[tuple[Place, Any]]:
        yield from ((Place(how=locator), value) for locator, value in data_in(part, sieve=self._sieve))
        if not has_markup(part):
            return
        root = part.document.root if part.element is None else part.element
        outline, kind = outline_of(root), self.field.type
        is_free = kind == "text" or self.field.regex
        sieve = self._sieve
        text_of = outline.text if self._is_plain else element_reader(self.field, self.field, part.document)
        elements = (each for each, text in _all_texts(root) if sieve(text)) if sieve else root.iter("*")
        for element in elements:
            if element.tag in UNSEEN:
                continue
            for name, value in element.items():
                if sieve and not sieve(value):
                    continue
                if kind in LINKS and name == ("href" if "href" in element.attrib else "src"):
                    yield Place(element), value
                elif self._may_hold_a_value(name):
                    cost = 0.0 if name in ("content", "datetime", self.field.attr) else NameCost.STEP
                    yield Place(element, Locator(attr=name, cost=cost)), value
            runs = outline.runs_in(element)
            if (
                not runs
                or (kind in LINKS and len(element))
                or runs > self._most_runs
                or (sieve and not sieve(outline.letters(element)))
            ):
                if is_free and runs > self._most_runs:
                    yield from _own_runs(element)
                continue
            # A whole card may read as a price, but only until its title has a number.
            is_loose = not is_free and runs > _MOST_RUNS_OF_A_BARE_VALUE
            how = Locator(cost=NameCost.GENERATED * is_loose)
            yield Place(element, how), text_of(element)
            if runs > 1:
                yield from _own_runs(element)

    def _may_hold_a_value(self, attribute: str) -> bool:
        is_markup = attribute in ("class", "style", "id", "width", "height") or attribute.startswith("on")
        return attribute == self.field.attr or (bool(PLAIN.fullmatch(attribute)) and not is_markup)

    def _through_regex(self, raw: Any) -> Iterator[tuple[str | None, Any]]:
        """What the field's regex finds, and also the raw value, since the new page may give the value alone."""
        if regex := self.field.regex:
            for found in compile_regex(regex).finditer(collapse(str(raw))):
                yield regex, next((group for group in found.groups() if group is not None), found[0])
        yield None, raw

    def _convert(self, raw: Any, part: PagePart) -> Hashable:
        kind = self.field.type
        if isinstance(raw, str):
            if kind not in ("text", *LINKS) and len(raw) > _LONGEST_TYPED_TEXT:
                return None
            if kind in LINKS and not (self.field.regex or _ADDRESS.fullmatch(raw)):
                return None
            if kind in NUMBERS and not (self.field.map or _AMOUNT.search(raw)):
                return None
            if kind in ("date", "datetime") and not (self.field.format or _YEAR_AND_DAY.search(raw)):
                return None
            if raw in self._converted:
                return self._converted[raw]
        try:
            value = comparable(self._converter.convert(raw, part.document))
        except InvalidValue:
            value = None
        if isinstance(raw, str) and kind not in LINKS:  # A link depends on its page.
            self._converted[raw] = value
        return value


@lru_cache(maxsize=8)
def _all_texts(root: Element) -> list[tuple[Element, str]]:
    """Each element, with all that might be read from it as one text."""
    outline = outline_of(root)

    def text(element: Element) -> str:
        is_short = outline.runs_in(element) <= _MOST_RUNS_OF_AN_INDEXED_TEXT
        own = [outline.letters(element)] if is_short else [run for _, run in _own_runs(element)]
        return "\n".join((*own, *element.values()))

    return [(element, text(element)) for element in root.iter("*")]


def _own_runs(element: Element) -> Iterator[tuple[Place, str]]:
    own = (text for text in (element.text, *(child.tail for child in element)) if text and text.strip())
    return ((Place(element, run=n), text) for n, text in enumerate(own, start=1))


def identity_of(part: PagePart) -> Hashable:
    return part.document, part.element, id(part.data)


def _innermost(places: list[Place]) -> list[Place]:
    """Keeps the innermost places, since a regex also finds its value in every ancestor of the element."""
    inner = (place.element for place in places if place.element is not None and place.how.regex)
    around = {ancestor for element in inner for ancestor in element.iterancestors()}
    return [p for p in places if p.how.attr or p.run or not (p.how.regex and p.element in around)]


def locators_from(places: Sequence[Place], part: PagePart) -> Iterator[Locator]:
    for element, how, run in places:
        if element is None:
            yield how
            continue
        for locator in (
            locators_to_text(element, run, part.element) if run else locators_to(element, part.element)
        ):
            yield replace(locator, attr=how.attr, regex=how.regex, cost=locator.cost + how.cost)
