"""Orders JSON-LD items by their distance from the page's subject, so that a related product is not taken for it.

An item's distance is that of the item which holds it or refers to it, plus a step for the property between them.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple
from urllib.parse import unquote

from scrapeline.extract.urls import resolve

Node = dict[str, Any]

_MAIN, _PART, _REVIEW, _NESTED, _RELATED = -2, 0, 2, 10, 100
_THIS_PAGE, _ANOTHER_PAGE = -1, 1
_PARTS = "address aggregateRating breadcrumb geo image location logo offers priceSpecification video"
# These are often a stub of one that is described at the top, so they never rank above it.
_PARTIES = ("author", "brand", "creator", "manufacturer", "organizer", "publisher", "seller")
_RELATIONS = """citation hasOfferCatalog isAccessoryOrSparePartFor isBasedOn isConsumableFor isRelatedTo
    isSimilarTo itemListElement mentions predecessorOf relatedLink successorOf"""
# A reference by any other property, such as `itemReviewed`, may well point back at the page's subject.
_STEPS = (
    dict.fromkeys([*_PARTS.split(), *_PARTIES], _PART)
    | dict.fromkeys(_RELATIONS.split(), _RELATED)
    | {"mainEntity": _MAIN, "review": _REVIEW, "hasVariant": _NESTED, "item": _PART}
)
_BEFORE_THE_NAME = re.compile(r"\A.*[/:#]")
_NO_PART_OF_AN_ADDRESS = re.compile(r"\Ahttps?://(?:www\.)?|/?(?:#.*|\Z)")


class Placed(NamedTuple):
    item: Any
    distance: int = 0
    property: str = ""
    """The property that holds the item, or "" at the top of a script or of its `@graph`."""
    in_breadcrumbs: bool = False
    related_holders: frozenset[str] = frozenset()
    """The types of the related items that it is inside."""

    def is_related(self) -> bool:
        """Whether it is listed or mentioned by another item, and is not what the page is about."""
        return self.distance > _RELATED / 2


def own_items_first(blocks: list[Any], url: str) -> list[Placed]:
    """Lists every object at any depth, nearest first. Ties stay in the page's order."""
    tops = (each.item for each in _placed(blocks, url, {}, set()) if not each.property)
    described = {kind for item in tops if is_about(item, url) for kind in types_of(item)}
    placed = list(_placed(blocks, url, {}, described))
    # In a graph, one round finds the related items, and a second their offers and the like.
    for _ in range(2):
        if referred := _distances_by_reference(placed):
            placed = list(_placed(blocks, url, referred, described))
    return sorted(placed, key=lambda each: each.distance)


def first_of_each_type(placed: list[Placed]) -> dict[str, Node]:
    """The nearest item of each type.

    A related product's offer is left out, even if the page's own has none.
    """
    own = {kind for each in placed if each.distance < _NESTED for kind in types_of(each.item)}
    by_type: dict[str, Node] = {}
    for each in placed:
        if own.isdisjoint(each.related_holders):
            for kind in types_of(each.item):
                by_type.setdefault(kind, each.item)
    return by_type


def types_of(item: Node) -> list[str]:
    written = item.get("@type")
    kinds = written if isinstance(written, list) else [written]
    return [_BEFORE_THE_NAME.sub("", str(kind)) for kind in kinds if kind is not None]


def _distances_by_reference(placed: list[Placed]) -> dict[str, int]:
    distances: dict[str, int] = {}
    for item, distance, held_by, in_breadcrumbs, _ in placed:
        if held_by in _STEPS and not in_breadcrumbs and isinstance(name := item.get("@id"), str):
            distances[name] = min(distance, distances.get(name, distance))
    # A list may include the page's own item, which is then the one that is described outside it.
    return {name: distance - (distance > 0) for name, distance in distances.items()}


def _placed(
    blocks: list[Any], url: str, referred: Mapping[str, int], described: set[str]
) -> Iterator[Placed]:
    """Yields each object with its distance.

    `described` is the types of top items that have the page's URL.
    """
    pending = [Placed(blocks)]
    while pending:
        value, distance, held_by, in_breadcrumbs, holders = pending.pop()
        if isinstance(value, list):
            pending += (Placed(item, distance, held_by, in_breadcrumbs, holders) for item in reversed(value))
        elif isinstance(value, dict):
            kinds, is_about_the_page = types_of(value), is_about(value, url)
            if not held_by and isinstance(name := value.get("@id"), str):
                distance = referred.get(name, distance)
            # Among top items, having the page's URL beats only having another URL: a widget may add a stub
            # with the URL beside the real item, which has none.
            if is_about_the_page:
                distance = distance + _THIS_PAGE if held_by else min(distance, 0)
            elif not held_by and value.get("url") and described.intersection(kinds):
                distance += _ANOTHER_PAGE
            yield Placed(value, distance, held_by, in_breadcrumbs, holders)
            in_breadcrumbs = in_breadcrumbs or "BreadcrumbList" in kinds
            if distance > _RELATED / 2 and not is_about_the_page:
                holders = holders.union(kinds)
            for key, inner in reversed(value.items()):
                if key == "@graph":
                    pending.append(Placed(inner, distance, held_by, in_breadcrumbs, holders))
                elif key != "@context" and isinstance(inner, dict | list):
                    step = _BEFORE_THE_NAME.sub("", key)
                    further = (max(distance, 0) if step in _PARTIES else distance) + _STEPS.get(step, _NESTED)
                    pending.append(Placed(inner, further, step, in_breadcrumbs, holders))


def is_about(item: Node, url: str) -> bool:
    page = item.get("mainEntityOfPage")
    named = (item.get("url"), page.get("@id") if isinstance(page, dict) else page)
    return any(isinstance(each, str) and _address(each, url) == _address(url, url) for each in named if each)


def _address(written: str, url: str) -> str:
    absolute = (resolve(written, url, "utf-8") or "") if written.startswith("/") else written
    return _NO_PART_OF_AN_ADDRESS.sub("", unquote(absolute))
