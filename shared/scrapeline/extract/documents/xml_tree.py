"""An XML document's tree. Names lose their prefixes, which are kept beside it for the selectors that need them."""

import re
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from typing import Any
from weakref import WeakValueDictionary

from lxml import etree

from scrapeline.extract.documents.markup import Element
from scrapeline.extract.urls import resolve
from scrapeline.targets.selectors import XPATH_NAMESPACES
from scrapeline.targets.xpath_names import by_written_name, rewrite_names

_NAME = re.compile(r"[^\W\d][\w.-]*")
_XML_BASE = "{http://www.w3.org/XML/1998/namespace}base"


class XmlTree:
    def __init__(self, root: Element, url: str, encoding: str) -> None:
        self.root, self._url, self._encoding = root, url, encoding
        self.has_bases = False
        """Whether any element has `xml:base`."""
        self._prefixes: dict[Element, str] = {}
        """An element with no prefix has "" if it is in another namespace than the root, and is otherwise absent."""
        self._namespace = _namespace(str(root.tag))
        self._elements: set[str] = set()
        self._attributes: set[str] = set()
        self._readings: dict[str, list[str]] = {}
        for element in root.iter("*"):
            self._drop_prefixes(element)
        _trees[id(root)] = self
        _register_functions()

    def _drop_prefixes(self, element: Element) -> None:
        tag = str(element.tag)
        if (name := _local_name(tag)) != tag and _NAME.fullmatch(name):
            # A prefix that was never declared is still part of the tag.
            if prefix := element.prefix if tag.startswith("{") else tag.rpartition(":")[0]:
                self._prefixes[element] = prefix
            elif _namespace(tag) != self._namespace:
                self._prefixes[element] = ""
            element.tag = name
        self._elements.add(name)
        for key, value in element.items():
            self.has_bases |= key == _XML_BASE
            if (name := _local_name(key)) != key and _NAME.fullmatch(name) and element.get(name) is None:
                element.set(name, value)
            self._attributes.add(name)

    def prefix_of(self, element: Element) -> str:
        return self._prefixes.get(element, "")

    def base_of(self, element: Element) -> str:
        """The URL that a link in the element is relative to."""
        base = self._url
        for holder in reversed([element, *element.iterancestors()]):
            if written := holder.get(_XML_BASE):
                base = resolve(written, base, self._encoding) or base
        return base

    def results(self, xpath: str, element: Element) -> Iterator[Any]:
        """The result of each of the XPath's `readings`.

        With `xml:base`, strings keep a link to their element.
        """
        return (_compiled(reading, self.has_bases)(element) for reading in self.readings(xpath))

    def readings(self, xpath: str) -> list[str]:
        """The XPaths to try in order: one in which a bare name prefers unprefixed elements, then any."""
        if xpath not in self._readings:
            spelt = rewrite_names(xpath, self._as_spelt)
            readings = (_rewritten(spelt, names) for names in (self._outranked_names, frozenset[object]()))
            self._readings[xpath] = list(dict.fromkeys(readings))
        return self._readings[xpath]

    def _as_spelt(self, prefix: str, name: str, is_attribute: bool) -> str:
        """A name that the document lacks stands for one that differs only in case, as it would in HTML."""
        names = self._attributes if is_attribute else self._elements
        if name not in names:
            name = min((each for each in names if each.lower() == name.lower()), default=name)
        return f"{prefix}:{name}" if prefix else name

    @cached_property
    def _outranked_names(self) -> frozenset[object]:
        return frozenset(element.tag for element in self._outranked)

    @cached_property
    def _outranked(self) -> set[Element]:
        """The prefixed elements that give way to a nearby unprefixed one of the same name.

        So an item's `media:title` gives way to that item's `title`, but not to the channel's. The order of
        preference is: no prefix, no prefix but another namespace, the root's own prefix, and any other.
        """
        ranks = {self._prefixes.get(self.root): 2, None: 0, "": 1}

        def rank(element: Element) -> int:
            return ranks.get(self._prefixes.get(element), 3)

        best: dict[tuple[Element, object], int] = {}
        outranked = set()
        for element in self._prefixes:
            own = rank(element)
            around = next((above for above in element.iterancestors() if rank(above) < own), self.root)
            if (key := (around, element.tag)) not in best:
                best[key] = min(map(rank, around.iter(str(element.tag))))
            if best[key] < own:
                outranked.add(element)
        return outranked


def _namespace(name: str) -> str:
    return name.rpartition("}")[0]


def _local_name(name: str) -> str:
    return name.rpartition("}")[2].rpartition(":")[2]


@lru_cache(maxsize=1000)
def _rewritten(xpath: str, outranked_names: frozenset[object]) -> str:
    def name_test(prefix: str, name: str, is_attribute: bool) -> str:
        if is_attribute:
            return by_written_name(prefix, name)
        if prefix:
            return f"{name}[written-prefix() = '{prefix}']"
        return f"{name}[not(is-outranked())]" if name in outranked_names else name

    return rewrite_names(xpath, name_test)


@lru_cache(maxsize=1000)
def _compiled(xpath: str, smart_strings: bool) -> etree.XPath:
    return etree.XPath(xpath, namespaces=XPATH_NAMESPACES, smart_strings=smart_strings)


_trees: WeakValueDictionary[int, XmlTree] = WeakValueDictionary()
"""The live trees by the id of their roots, since an XPath function is given only an element."""


@cache
def _register_functions() -> None:
    """Registers our XPath functions for the whole process, because parsel takes them in no other way."""

    def tree_of(context: Any) -> XmlTree:
        return _trees[id(context.context_node.getroottree().getroot())]

    functions = etree.FunctionNamespace(None)
    functions["written-prefix"] = lambda context: tree_of(context).prefix_of(context.context_node)
    functions["is-outranked"] = lambda context: context.context_node in tree_of(context)._outranked
