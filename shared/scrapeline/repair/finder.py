"""Looks for one field's known values on a page, and tries locators on it."""

import re
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from scrapeline.extract.documents.markup import Element
from scrapeline.extract.documents.selection import PagePart, select
from scrapeline.extract.records import RecordReader
from scrapeline.extract.results import Mismatch
from scrapeline.repair.data_paths import Sieve
from scrapeline.repair.locators import Locator
from scrapeline.repair.matching import quick_matches
from scrapeline.repair.names import NameCost
from scrapeline.repair.places import LINKS, Place, PlaceIndex, comparable, identity_of
from scrapeline.repair.rewording import Wordings
from scrapeline.targets import Field, Target

T = TypeVar("T")
Values = tuple[Hashable, ...]
"""What a field holds for one record: no value, one, or several. None stands for an invalid one."""

_LONGEST_AFFIX = 40


class Finder(PlaceIndex):
    def __init__(self, field: Field, target: Target, sieve: Sieve | None = None) -> None:
        super().__init__(field, target, sieve)
        self._target, self.current = target, Locator.of(field)
        self._wordings: dict[Hashable, Wordings] = {}
        self._enclosures: dict[Hashable, dict[Element, float]] = {}
        self._readers: dict[Locator, RecordReader] = {}
        self._fields: dict[Locator, Field] = {}
        self._readings: dict[Hashable, Values] = {}
        self._places: dict[Hashable, Place] = {}
        self._last_asked: tuple[Locator, PagePart, tuple[Any, ...]] | None = None

    def values(self, held: Any) -> Values:
        """A record's field as comparable values.

        The default counts as no value, since it is not on the page.
        """
        items = held if isinstance(held, list) else [] if held is None else [held]
        values = tuple(map(comparable, items))
        return () if values == (comparable(self._converter.default),) != (None,) else values

    def read(self, locator: Locator, part: PagePart) -> Values:
        """What a locator gives, by the parser's own code, so that a proposal behaves the same in a run."""
        return self._once(self._readings, locator, part, lambda: self._read(locator, part))

    def place_of(self, locator: Locator, value: Hashable, part: PagePart) -> Place:
        """Where `locator` found this value, which is the first that it gives."""
        if not (locator.css or locator.xpath):
            return Place(how=locator)
        return self._once(self._places, locator, part, lambda: self._place_of(locator, value, part))

    def matches(self, locator: Locator, part: PagePart) -> tuple[Any, ...]:
        if self._last_asked is None or self._last_asked[0] is not locator or self._last_asked[1] is not part:
            self._last_asked = locator, part, self._matches(locator, part)
        return self._last_asked[2]

    def elements(self, locator: Locator, part: PagePart) -> list[Element]:
        matches = self.matches(locator, part)
        return [*matches] if locator.css else [match for match in matches if isinstance(match, Element)]

    def rewordings(self, value: Hashable, part: PagePart) -> dict[str, float]:
        """The texts in this part that may be the value in other words, by closeness."""
        if (key := identity_of(part)) not in self._wordings:
            self._wordings[key] = Wordings(self.index(part) if self.is_text else ())
        return self._wordings[key].of(value)

    def holding_loosely(self, value: Hashable, part: PagePart) -> list[Place]:
        """The places that hold the value or a rewording of it, the closest first."""
        return [
            place for each in (value, *self.rewordings(value, part)) for place in self.holding(each, part)
        ]

    def closeness_in(self, value: Hashable, inner: PagePart, part: PagePart) -> float:
        """How nearly `inner`, which is within `part`, holds the value."""
        if inner.element is not None and inner.data is None and inner is not part:
            return self._enclosing(value, part).get(inner.element, 0.0)
        if self.holding(value, inner):
            return 1.0
        wordings = self.rewordings(value, part).items()
        return next((near for text, near in wordings if self.holding(text, inner)), 0.0)

    def which_hold(
        self, values: Sequence[Hashable], inners: Sequence[PagePart], part: PagePart
    ) -> list[list[int]]:
        """For each value, the indexes of the `inners` that hold it, word for word or not."""
        if inners and inners[0].data is None:
            numbers = {inner.element: n for n, inner in enumerate(inners)}
            return [[numbers[each] for each in self._enclosing(v, part) if each in numbers] for v in values]
        return [[n for n, inner in enumerate(inners) if self.closeness_in(v, inner, part)] for v in values]

    def among_words(self, value: Hashable, part: PagePart) -> Iterator[Place]:
        """Where a text has gained a prefix or a suffix, as in "by Ann Lee"."""
        if self.field.type != "text" or not isinstance(value, str):
            return
        for text, places in self.index(part).items():
            if isinstance(text, str) and 0 < len(text) - len(value) <= _LONGEST_AFFIX and value in text:
                before, _, after = text.partition(value)
                if (before + after).isprintable() and not (before[-1:].isalnum() or after[:1].isalnum()):
                    regex = f"^{_as_pattern(before)}(.+?){_as_pattern(after)}$"
                    how = (replace(p.how, regex=regex, cost=p.how.cost + NameCost.LABEL) for p in places)
                    yield from (
                        p._replace(how=h) for p, h in zip(places, how, strict=True) if not p.how.regex
                    )

    def _enclosing(self, value: Hashable, part: PagePart) -> dict[Element, float]:
        """The elements that contain the value, with its closeness. This saves indexing each of them."""
        if (key := (value, identity_of(part))) not in self._enclosures:
            enclosing = self._enclosures[key] = {}
            for each, near in ((value, 1.0), *self.rewordings(value, part).items()):
                for place in self.holding(each, part):
                    element = place.element
                    while element is not None and element not in enclosing:
                        enclosing[element] = near
                        element = element.getparent()
        return self._enclosures[key]

    def _once(self, results: dict[Hashable, T], locator: Locator, part: PagePart, work: Callable[[], T]) -> T:
        """Caches a result by the elements matched, since hundreds of locators match the same few."""
        if not (locator.css or locator.xpath):
            return work()
        key = (identity_of(part), self.matches(locator, part), locator.attr, locator.regex)
        if key not in results:
            results[key] = work()
        return results[key]

    def _matches(self, locator: Locator, part: PagePart) -> tuple[Any, ...]:
        if (matches := quick_matches(locator, part)) is not None:
            return matches
        if locator not in self._fields:
            self._fields[locator] = locator.into(self.field)
        try:
            return tuple(select(self._fields[locator], part))
        except Mismatch:
            return ()

    def _read(self, locator: Locator, part: PagePart) -> Values:
        if locator not in self._readers:
            self._readers[locator] = RecordReader({"": locator.into(self.field)}, self._target)
        matched = (locator.css, self.matches(locator, part)) if locator.css else None
        try:
            reading = self._readers[locator].read(part._replace(matched=matched))
        except Mismatch:
            return ()
        held = reading.values[""]
        return (None,) if held is None and not reading.absent else self.values(held)

    def _place_of(self, locator: Locator, value: Hashable, part: PagePart) -> Place:
        elements = self.elements(locator, part)
        holders = [place for place in self.holding(value, part) if place.element is not None]
        if not elements:  # The XPath ends in an attribute or in text.
            return next((p for p in holders if p.run or p.how.attr), holders[0] if holders else Place())
        holding = {place.element for place in holders}
        attr = None if locator.attr in ("href", "src") and self.field.type in LINKS else locator.attr
        return Place(next((each for each in elements if each in holding), elements[0]), Locator(attr=attr))


def finders_for(fields: Mapping[str, Field], target: Target) -> dict[str, Finder]:
    """A finder for each field that takes its value from the page."""
    return {
        name: Finder(field, target)
        for name, field in fields.items()
        if field.path and not (field.fields or field.carried or field.response or field.auto)
    }


def _as_pattern(affix: str) -> str:
    return re.sub(r"\d+", r"\\d+", re.escape(affix).replace("\\ ", " "))
