"""A page's microdata, by the HTML standard, in the shape of JSON-LD. RDFa Lite is the same with other names."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple, Self

from lxml import etree

from scrapeline.extract.documents.json_ld import StructuredData
from scrapeline.extract.documents.json_ld_ranking import Node
from scrapeline.extract.documents.markup import Element
from scrapeline.extract.documents.text import readable_text
from scrapeline.extract.results import Mismatch

MOST_STEPS = 500_000
"""With `itemref`, a few elements can stand for billions of properties."""
_STEPS_FOR_AN_ITEM, _DEEPEST_ITEM = 10, 30
_URL_ATTRIBUTES = (
    dict.fromkeys(("audio", "embed", "iframe", "img", "source", "track", "video"), "src")
    | dict.fromkeys(("a", "area", "link"), "href")
    | {"object": "data"}
)
_VALUE_ATTRIBUTES = {"meta": "content", "data": "value", "meter": "value", "time": "datetime"}


class Syntax(NamedTuple):
    """The attributes that open an item, and that give its types, its id and a property's names."""

    scope: str
    types: str
    id: str
    names: str


MICRODATA = Syntax("itemscope", "itemtype", "itemid", "itemprop")
RDFA = Syntax("typeof", "typeof", "resource", "property")


class PropertyText(str):
    """A property's value, which remembers where it stands."""

    __slots__ = ("attribute", "element")
    element: Element
    attribute: str
    """Empty for the element's text."""

    def __new__(cls, text: str, element: Element, attribute: str = "") -> Self:
        value = super().__new__(cls, text)
        value.element, value.attribute = element, attribute
        return value


PropertyText.__name__ = "str"  # JMESPath knows a string by its class's name.


class Microdata(StructuredData):
    def __init__(
        self, root: Element, url: str, resolve: Callable[[str], str | None], syntax: Syntax = MICRODATA
    ) -> None:
        super().__init__(_ItemReader(root, resolve, syntax).items(), url)


class _ItemReader:
    def __init__(self, root: Element, resolve: Callable[[str], str | None], syntax: Syntax) -> None:
        self._root, self._resolve, self._syntax = root, resolve, syntax
        self._read: set[Element] = set()
        self._steps = 0

    def items(self) -> list[Node]:
        path = f"descendant-or-self::*/@{self._syntax.scope}/parent::*[not(ancestor::template)]"
        scopes: list[Element] = etree.XPath(path)(self._root)
        items = [self._item(scope, ()) for scope in scopes if not scope.get(self._syntax.names, "").strip()]
        # Templates also name an item as a property where nothing holds it, such as `mainEntity` on the body.
        return items + [self._item(scope, ()) for scope in scopes if scope not in self._read]

    def _item(self, scope: Element, holders: tuple[Element, ...]) -> Node:
        self._read.add(scope)
        self._steps += _STEPS_FOR_AN_ITEM
        values: dict[str, list[Node | str]] = {}
        if types := scope.get(self._syntax.types, "").split():
            values["@type"] = [kind.rstrip("/") for kind in types]
        if name := scope.get(self._syntax.id):
            values["@id"] = [self._resolve(name) or name]
        holders = (*holders, scope)
        for element in self._properties(scope):
            if element.get(self._syntax.scope) is None:
                value: Node | str = self._text(element)
            elif element in holders or len(holders) > _DEEPEST_ITEM:
                continue
            else:
                value = self._item(element, holders)
            for index, name in enumerate(
                dict.fromkeys(map(_short, element.get(self._syntax.names, "").split()))
            ):
                # Each name gets an item of its own, so that the limit counts all that a search would walk.
                own = self._item(element, holders) if index and isinstance(value, dict) else value
                values.setdefault(name, []).append(own)
        return {name: found[0] if len(found) == 1 else found for name, found in values.items()}

    def _properties(self, scope: Element) -> list[Element]:
        referred = [self._by_id[name] for name in scope.get("itemref", "").split() if name in self._by_id]
        found = list(self._crawl(scope, [*referred, *scope.iterchildren("*", reversed=True)]))
        return sorted(found, key=self._order.__getitem__) if referred else found

    def _crawl(self, scope: Element, pending: list[Element]) -> Iterator[Element]:
        seen = {scope}
        while pending:
            self._steps += 1
            if self._steps > MOST_STEPS:
                raise Mismatch("the page's microdata is too large to read; select with css instead")
            if (element := pending.pop()) in seen or element.tag == "template":
                continue
            seen.add(element)
            if element.get(self._syntax.names, "").strip():
                yield element
            if len(element) and element.get(self._syntax.scope) is None:
                pending += element.iterchildren("*", reversed=True)

    def _text(self, element: Element) -> PropertyText:
        tag = str(element.tag)
        # The standard has `content` only on <meta>. schema.org's examples, and so shops, have it on anything.
        attribute = "content" if "content" in element.attrib else _VALUE_ATTRIBUTES.get(tag)
        if attribute and (tag != "time" or attribute in element.attrib):
            return PropertyText(element.get(attribute, ""), element, attribute)
        if attribute := _URL_ATTRIBUTES.get(tag):
            written = element.get(attribute)
            return PropertyText((written is not None and self._resolve(written)) or "", element, attribute)
        return PropertyText(readable_text(element), element)

    @cached_property
    def _by_id(self) -> dict[str | None, Element]:
        return {element.get("id"): element for element in reversed(self._order)}

    @cached_property
    def _order(self) -> dict[Element, int]:
        return {element: index for index, element in enumerate(self._root.iter("*"))}


def _short(name: str) -> str:
    """A property's name without its vocabulary, as a type's is."""
    return name.rpartition("/")[2].rpartition("#")[2].rpartition(":")[2]
