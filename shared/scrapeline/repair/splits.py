"""Finds the locators that might split a page into records, and measures how well each does."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from scrapeline.extract.documents.markup import Element
from scrapeline.extract.documents.selection import PagePart, select_parts
from scrapeline.extract.results import Mismatch
from scrapeline.repair.data_paths import data_in
from scrapeline.repair.finder import Finder
from scrapeline.repair.findings import FEWEST_AGREEING, Case
from scrapeline.repair.locators import Locator
from scrapeline.repair.matching import quick_matches
from scrapeline.repair.outline import outline_of
from scrapeline.repair.selectors import locators_to
from scrapeline.repair.siblings import is_within
from scrapeline.targets.fields import Selector

ENOUGH_OF_THE_LIKELY = 0.7
_NEARLY_ALL = 0.9
_MOST_HOLDERS = 3
_MOST_ANCESTORS = 8


class Split(NamedTuple):
    locator: Locator
    cases: list[Case]
    """One for each known record that has a part to itself."""
    values: float
    """How many of those records' values their parts hold. A reworded one counts less."""
    missed: int
    """Known records that the pages still have word for word, and that have no part."""
    stepped_over: int
    """New records that have no part."""
    repeats: int
    """Parts that show a known record again, as a page does for narrow and wide screens."""
    unrelated: int
    """Parts that are neither a known record nor built like one."""
    parts: int


def parts_by(selector: Selector, part: PagePart) -> list[PagePart]:
    if (matches := quick_matches(Locator(css=selector.css, xpath=selector.xpath), part)) is not None:
        return [PagePart(part.document, match, part.data, part.data_from) for match in matches]
    try:
        return select_parts(selector, part)
    except Mismatch:
        return []


def locators_to_holders(
    finder: Finder, value: Any, part: PagePart, *, loosely: bool = False
) -> Iterator[Locator]:
    """Locators for the elements or JSON objects that enclose a value, and so might be its record."""
    places = finder.holding_loosely(value, part) if loosely else finder.holding(value, part)
    holders = [*dict.fromkeys(place.element for place in places if place.element is not None)]
    for holder in holders[:_MOST_HOLDERS]:
        for element in (holder, *holder.iterancestors())[:_MOST_ANCESTORS]:
            if element is part.element or element.tag == "body":
                break
            yield from locators_to(element, part.element)
    if any(place.element is None for place in places):
        yield from (
            locator
            for locator, item in data_in(part, lists=True)
            if finder.closeness_in(value, part._replace(data=item), part)
        )


def finds_enough(split: Split, present: int, share: float) -> bool:
    """Whether a split finds enough of the known records.

    One that only seems present, reworded, may have left.
    """
    found = len(split.cases)
    is_doubled = split.repeats >= max(found * _NEARLY_ALL, FEWEST_AGREEING)
    return found >= max((found + split.missed) * share, present * ENOUGH_OF_THE_LIKELY) and not is_doubled


def count_repeats(parts: Sequence[PagePart], paired: Collection[int]) -> int:
    """Counts the parts that repeat a paired part's text and links, in another list."""

    def content(element: Element) -> tuple[str, ...]:
        links = (each.get("href") or each.get("src") or "" for each in element.iter("a", "img"))
        return outline_of(element).text(element), *links

    if len(parts) < len(paired) * (1 + _NEARLY_ALL) or len(elements := elements_of(parts)) < len(parts):
        return 0
    lists = {content(elements[n]): elements[n].getparent() for n in paired}
    others = (each for n, each in enumerate(elements) if n not in paired)
    return sum(lists.get(content(each), each.getparent()) is not each.getparent() for each in others)


def elements_of(parts: Sequence[PagePart]) -> list[Element]:
    return [part.element for part in parts if part.element is not None and part.data is None]


def count_unrelated(parts: Sequence[PagePart], builds: set[object], new: set[Element]) -> int:
    elements = set(elements_of(parts))
    return sum(
        bool(
            builds
            and structure_of(part) not in builds
            and not (part.element is not None and is_within(part.element, new))
        )
        or (part.element is not None and not elements.isdisjoint(part.element.iterancestors()))
        for part in parts
    )


def structure_of(part: PagePart) -> object:
    """A part's structure, which is the same for a new record as for a known one."""
    if part.element is None:
        return type(part.data)
    parent = part.element.getparent()
    return (
        part.element.tag,
        *part.element.get("class", "").split()[:1],
        None if parent is None else parent.tag,
    )
