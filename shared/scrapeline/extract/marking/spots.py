"""The places that a selector read a value from. Where that cannot be told for sure, there are none."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from itertools import accumulate, islice
from typing import Any

from lxml import etree

from scrapeline.extract.auto import CluePlace, verdict_on
from scrapeline.extract.documents.markup import Element
from scrapeline.extract.documents.microdata import PropertyText
from scrapeline.extract.documents.selection import PagePart, select, select_values
from scrapeline.extract.documents.text import collapse
from scrapeline.extract.marking.json_spots import JsonFinder
from scrapeline.extract.marking.marks import TAIL, TEXT, JsonSpot, Spot, TreeSpot, text_at
from scrapeline.extract.records import element_reader
from scrapeline.extract.results import InvalidValue, Mismatch
from scrapeline.extract.values import Converter
from scrapeline.targets import Field, Target
from scrapeline.targets.fields import Source
from scrapeline.targets.selectors import XPATH_NAMESPACES, compile_regex, compile_xpath

MOST_SPOTS = 200
_OF_ONE_NODE = re.compile(
    r"""\s*(?:normalize-space|string|number|substring(?:-before|-after)?|translate|re:replace)
        \((.*?)(?:,\s*(?:'[^']*'|"[^"]*"|\d+)\s*)*\)\s*""",
    re.VERBOSE | re.DOTALL,
)


def spots_of(target: Target, spec: Field, source: Source, part: PagePart) -> Iterator[Spot]:
    """For a source that is known to give the field its value. It takes the steps of the field's reader."""
    if source.auto:
        yield from (
            spot for place in verdict_on(part.document, source.auto).places for spot in _spots_at(place)
        )
        return
    matches, finder = select(source, part), JsonFinder(source, part)
    nodes = _nodes(source.xpath, part, matches) if source.xpath else matches
    # Of a computed string, a regex's match says nothing about the place in the node.
    can_narrow = source.regex and not _OF_ONE_NODE.fullmatch(source.xpath or "")
    for index, count in islice(_used(target, spec, source, part, matches), MOST_SPOTS):
        if isinstance(match := matches[index], PropertyText):
            yield TreeSpot(match.element, match.attribute)
        elif not (source.css or source.xpath or isinstance(match, Element)):
            yield from finder.spots_of(matches, index)
        elif spot := _spot_of(nodes[index], spec, source):
            yield from _narrowed(spot, source, count) if can_narrow else (spot,)


def _spots_at(place: CluePlace) -> Iterator[Spot]:
    if place.element is None:
        yield from [JsonSpot(place.holder, place.key)] if place.holder else []
    elif place.element.tag != "script":
        yield TreeSpot(place.element, place.attribute)
    elif place.holder:  # A script's objects are not kept, so the pair is looked for in its text.
        value = re.escape(str(place.holder[place.key]))
        pair = rf"""{re.escape(place.key)}[\\"']*\s*:\s*[\\"']*({value})"""
        if found := re.search(pair, place.element.text or ""):
            yield TreeSpot(place.element, TEXT, found.span(1))


def _used(
    target: Target, spec: Field, source: Source, part: PagePart, matches: list[Any]
) -> Iterator[tuple[int, int]]:
    """The index of each match that gave a value, even an invalid one, and how many it gave."""
    read, converter = element_reader(spec, source, part.document), Converter(spec, target)

    def gives_a_value(raw: Any) -> bool:
        with suppress(InvalidValue):
            return converter.convert(raw, part.document) is not None
        return True

    for index, match in enumerate(matches):
        found = list(islice(select_values(source, part, read, among=[match]), MOST_SPOTS if spec.many else 1))
        if any(map(gives_a_value, found)):
            yield index, len(found)
        if found and not spec.many:
            return


def _nodes(xpath: str, part: PagePart, matches: list[Any]) -> list[Any]:
    """The matches again, with strings that know their element. For a function of one node, that node."""
    if all(isinstance(match, Element) for match in matches):
        return matches
    document, path = part.document, xpath
    context = document.root if part.element is None else part.element
    with suppress(ValueError, etree.XPathError, Mismatch):
        while call := _OF_ONE_NODE.fullmatch(path):
            path = call[1].strip() or "."
        readings = document.xml.readings(path) if document.xml else [compile_xpath(path).path]
        for reading in readings:
            nodes = etree.XPath(reading, namespaces=XPATH_NAMESPACES)(context)
            if not (nodes and isinstance(nodes, list)):
                continue
            if path != xpath:
                return nodes[:1]
            if (kept := [node for node in nodes if not isinstance(node, str) or node.strip()]) == matches:
                return kept
    return [None] * len(matches)


def _spot_of(node: Any, spec: Field, source: Source) -> TreeSpot | None:
    if isinstance(node, Element):
        names = [source.attr] if source.attr else ["href", "src"] if spec.type in ("url", "file") else []
        return TreeSpot(node, next(filter(None, (_attribute_named(name, node) for name in names)), ""))
    if (element := node.getparent() if hasattr(node, "getparent") else None) is None:
        return None
    return TreeSpot(element, node.attrname if node.is_attribute else TAIL if node.is_tail else TEXT)


def _attribute_named(name: str, element: Element) -> str | None:
    """As the element spells it, which may be in another case, or with a namespace in place of the prefix."""
    spellings = [str(key) for key in element.attrib]
    prefix, _, local = name.rpartition(":")
    wanted = (name, name.lower(), f"{{{element.nsmap.get(prefix)}}}{local}")
    alike = (key for key in spellings if key.lower() == name.lower())
    return next((key for key in wanted if key in spellings), next(alike, None))


def _narrowed(spot: TreeSpot, source: Source, count: int) -> list[TreeSpot]:
    """Only what the regex cut out, if that lies in one stretch of text. In a script, the rest is noise."""
    element, slot, _ = spot
    if not slot and len(element):
        return [spot]
    text = text_at(element, slot or TEXT)
    # The regex saw the text with its whitespace collapsed, so each word has moved.
    words = [word.span() for word in re.finditer(r"\S+", text)]
    starts = list(accumulate((end - start + 1 for start, end in words), initial=0))

    def in_the_text(position: int) -> int:
        word = bisect_right(starts, position) - 1
        return words[word][0] + position - starts[word]

    spots = []
    for cut in islice(compile_regex(source.regex or "").finditer(collapse(text)), count):
        start, end = cut.span(next((n for n, group in enumerate(cut.groups(), 1) if group is not None), 0))
        if start < end:
            spots.append(TreeSpot(element, slot or TEXT, (in_the_text(start), in_the_text(end - 1) + 1)))
    return spots or [spot]
