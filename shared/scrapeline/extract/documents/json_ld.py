"""A page's JSON-LD, searched so that one path fits all the ways of writing the same data."""

import re
from collections.abc import Iterator
from typing import Any

from jmespath.parser import ParsedResult
from jmespath.visitor import TreeInterpreter

from scrapeline.extract.documents.json_ld_ranking import Node, first_of_each_type, own_items_first
from scrapeline.extract.documents.markup import Element
from scrapeline.extract.documents.references import unescape
from scrapeline.extract.documents.scripts import json_in_script

# Templates leave the quotes in a text unescaped, a value empty, or a line without its comma.
_SLIP = re.compile(
    r"""(?: "(?P<text>(?:[^"\\]|\\.|"(?![ \t]*[,:}\]\r\n]))*+)"? | (?P<end>[}\]\d]) )
        (?P<no_comma>[ \t\r]*+\n\s*+(?="))?
      | :(?=\s*+[,}])""",
    re.DOTALL | re.VERBOSE,
)
_BARE_QUOTE = re.compile(r'(\\.)|"', re.DOTALL)
_CURRENT = {"type": "identity", "children": []}


class StructuredData:
    """Items in the shape of JSON-LD, whichever syntax the page wrote them in."""

    def __init__(self, values: list[Any], url: str) -> None:
        self.placed = own_items_first(values, url)
        self.by_type = first_of_each_type(self.placed)
        """For each schema.org type, the page's own item, or else the nearest related one."""
        self.by_id: dict[str, Node] = {}
        for item, *_ in self.placed:
            if isinstance(name := item.get("@id"), str):
                self.by_id[name] = item | self.by_id.get(name, {})
        self._interpreter = _Interpreter(self.by_id)

    def search(self, path: ParsedResult, value: Any) -> Any:
        return self._interpreter.visit(path.parsed, value)


class JsonLd(StructuredData):
    def __init__(self, root: Element, url: str = "") -> None:
        self.blocks = dict(_blocks(root))
        """What each script holds."""
        super().__init__([value for values in self.blocks.values() for value in values], url)


def _blocks(root: Element) -> Iterator[tuple[Element, list[Any]]]:
    for script in root.iter("script"):
        if "ld+json" in script.get("type", "").lower():
            text = script.text or ""
            yield script, list(json_in_script(text)) or list(json_in_script(_SLIP.sub(_mend, text)))


def _mend(slip: re.Match[str]) -> str:
    if slip[0] == ":":
        return ":null"
    value = slip["end"] or '"' + _BARE_QUOTE.sub(lambda found: found[1] or '\\"', slip["text"]) + '"'
    return value + ("," if slip["no_comma"] else "")


def as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


class _Interpreter(TreeInterpreter):
    """JMESPath by JSON-LD's rules: a value equals a list of one, and an `@id` stands for its item."""

    def __init__(self, by_id: dict[str, Node]) -> None:
        super().__init__()
        self._by_id = by_id

    def visit_field(self, node: Any, value: Any) -> Any:
        if isinstance(value, list):
            return [found for item in value for found in as_list(self.visit_field(node, item))] or None
        if not isinstance(value, dict):
            return None
        found = value.get(node["value"])
        if found is None and isinstance(name := value.get("@id"), str):
            found = self._by_id.get(name, {}).get(node["value"])
        return [plain(item) for item in found] if isinstance(found, list) else plain(found)

    def visit_index(self, node: Any, value: Any) -> Any:
        return super().visit_index(node, as_list(value))

    def visit_flatten(self, node: Any, value: Any) -> Any:
        return super().visit_flatten(*self._over_a_list(node, value))

    def visit_projection(self, node: Any, value: Any) -> Any:
        return super().visit_projection(*self._over_a_list(node, value))

    def visit_filter_projection(self, node: Any, value: Any) -> Any:
        return super().visit_filter_projection(*self._over_a_list(node, value))

    def _over_a_list(self, node: Any, value: Any) -> tuple[Any, list[Any]]:
        """Evaluates a projection's left side, and gives the same projection over that as a list."""
        left, *rest = node["children"]
        return node | {"children": [_CURRENT, *rest]}, as_list(self.visit(left, value))


def plain(value: Any) -> Any:
    if isinstance(value, dict):
        value = value.get("@value", value)
    # Templates escape text for HTML, though a script's content is never unescaped. Microdata's text is of a
    # subclass, and the HTML parser has unescaped it.
    return unescape(value) if type(value) is str else value
