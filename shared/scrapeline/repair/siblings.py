"""Tells the new items of a list from the headers and adverts that stand among them."""

import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Sequence
from functools import cached_property

from scrapeline.extract.documents.markup import Element
from scrapeline.extract.documents.text import UNSEEN
from scrapeline.repair.outline import masked, outline_of

_MOST_ANCESTORS = 8
_MOST_DESCRIBED = 50
_CLASS_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_PASSING_STATES = frozenset(
    {"first", "last", "odd", "even", "alt", "active", "selected", "current"}
    | {"new", "added", "updated", "changed", "featured", "highlight", "highlighted", "popular", "sale"}
)
_NO_ITEMS = frozenset(
    {"ad", "ads", "adsbygoogle", "advert", "advertisement", "sponsor", "sponsored", "promo", "banner"}
    | {"head", "header", "heading", "subheading", "footer", "total", "divider", "separator"}
)


def left_out(taken: Sequence[Element]) -> frozenset[str]:
    """The texts that stood among a list's items, or beside the list, and that its selector did not take."""
    rows = _rows(taken)
    parents = {parent for row in rows if (parent := row.getparent()) is not None}
    around = {child for parent in parents for child in parent.iterchildren("*")}
    around |= {
        each for p in parents for back in (False, True) for each in p.itersiblings("*", preceding=back)
    }
    texts = {outline_of(each).text(each) for each in around - parents - {*rows}}
    # Their numbers may change, as a total's do, unless numbers are all that tells the items apart.
    wordings = {*map(masked, texts)} - {masked(outline_of(row).text(row)) for row in rows}
    return frozenset(texts | wordings)


def new_items(known: Sequence[Element], left: Collection[str]) -> set[Element]:
    """The siblings of the known items, or of the rows that hold them, that are built like them."""
    if not (rows := _rows(known)):
        return set()
    pattern, outline, tags = _Pattern(rows), outline_of(rows[0]), {str(each.tag) for each in known}
    parents = {parent for row in rows if (parent := row.getparent()) is not None}
    return {
        each
        for each in {child for parent in parents for child in parent.iterchildren("*")} - {*rows}
        if next(each.iter(*tags), None) is not None
        and pattern.fits(each)
        and (text := outline.text(each)) not in left
        and masked(text) not in left
    }


def is_within(element: Element, items: Collection[Element]) -> bool:
    return bool(items) and any(each in items for each in (element, *element.iterancestors()))


def stepped_over(items: Collection[Element], matches: Iterable[Element]) -> int:
    """How many of the items hold none of the matches."""
    if not items:
        return 0
    reached = {each for match in matches for each in (match, *match.iterancestors())}
    return sum(item not in reached for item in items)


def out_of_place(
    reworded: Collection[Element], same: Collection[Element], matches: Sequence[Element]
) -> set[Element]:
    """The matches that look like reworded items but stand among unrelated elements, as a menu entry does."""
    if not reworded:
        return set()
    sizes = Counter(each for match in matches for each in match.iterancestors())

    def list_of(match: Element) -> Element | None:
        return next((each for each in match.iterancestors() if sizes[each] > 1), None)

    sure, likely = {*map(list_of, same)}, Counter(map(list_of, reworded))
    members = Counter(map(list_of, matches))
    return {
        each for each in reworded if (held := list_of(each)) not in sure and likely[held] * 2 < members[held]
    }


def _rows(items: Sequence[Element]) -> list[Element]:
    """The items, or their nearest ancestors that are siblings. One item alone shows a list only by its class."""
    rows = list(dict.fromkeys(items))
    if len(rows) < 2:
        return [row for row in rows if row.get("class")]
    for _ in range(_MOST_ANCESTORS):
        parents = [parent for row in rows if (parent := row.getparent()) is not None]
        if len(set(parents)) < len(rows):
            return rows
        rows = parents
    return []


class _Pattern:
    """What the known rows of a list have in common."""

    def __init__(self, rows: Sequence[Element]) -> None:
        self._rows, self._outline = rows[:_MOST_DESCRIBED], outline_of(rows[0])
        self._tags = {row.tag for row in rows}
        self._classes = {_lasting_classes(row) for row in rows}
        builds = [_build(row) for row in self._rows]
        self._in_all, self._in_any = set.intersection(*builds), set.union(*builds)
        self._words = {word for row in self._rows for word in _words_in(row)}
        self._texts = [self._outline.text(row) for row in self._rows]

    def fits(self, row: Element) -> bool:
        return (
            row.tag in self._tags
            and self._is_built_alike(row)
            and self._is_named_alike(row)
            and not self._reads_as_a_heading(row)
        )

    def _is_built_alike(self, row: Element) -> bool:
        """Whether a row has the known rows' structure.

        It may lack a part or have an extra one, but not both.
        """
        if all(self._texts) and not self._outline.runs_in(row):
            return False
        build = _build(row)
        inside = [each.tag for each in row.iterdescendants("*")]
        if self._in_all == {"text"} and inside == ["a"] and all(self._classes):
            return True  # An item's text may be a link, and its class then says that it is an item.
        return len(self._in_all & build) * 2 >= len(self._in_all) or build <= self._in_any

    def _is_named_alike(self, row: Element) -> bool:
        classes, shared = _lasting_classes(row), frozenset.intersection(*self._classes)
        if (_words_in(row) - self._words) & _NO_ITEMS or (shared and not shared & classes):
            return False
        # Where an item is only a text, its class is all that can set it apart.
        return len(self._in_all) > 1 or len(self._classes) > 1 or classes <= shared

    def _reads_as_a_heading(self, row: Element) -> bool:
        text = self._outline.text(row)
        if text.endswith(":"):
            return not any(each.endswith(":") for each in self._texts)
        return (
            self._all_have_numbers
            and self._outline.runs_in(row) > 1
            and not re.search(r"\d", text)
            and next(row.itersiblings(str(row.tag), preceding=True), None) is None
            and next(row.iter("a", "img"), None) is None
            and (row.tag == "tr" or _build(row) >= self._in_all)
        )

    @cached_property
    def _all_have_numbers(self) -> bool:
        return all(re.search(r"\d", text) for text in self._texts)


def _class_words(name: str) -> set[str]:
    return {word.lower() for word in _CLASS_WORD.findall(name)}


def _words_in(row: Element) -> set[str]:
    return _class_words(" ".join(each.get("class", "") for each in row.iter("*")))


def _lasting_classes(element: Element) -> frozenset[str]:
    names = element.get("class", "").split()
    return frozenset(masked(name) for name in names if _PASSING_STATES.isdisjoint(_class_words(name)))


def _build(row: Element) -> set[Hashable]:
    """A row's structure: the kinds of element in it, and whether it has text of its own."""
    inside = (each for each in row.iterdescendants("*") if each.tag not in UNSEEN)
    build: set[Hashable] = {
        (each.tag, masked(each.get("class", "").partition(" ")[0]), each.get("colspan")) for each in inside
    }
    has_text = any((text or "").strip() for text in (row.text, *(child.tail for child in row)))
    return build | {"text"} if has_text else build
