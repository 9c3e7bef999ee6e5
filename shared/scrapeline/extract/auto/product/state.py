"""The product in a page's scripts: an application's state, or what it tells its analytics."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

from scrapeline.extract.auto.clues import Clue, CluePlace
from scrapeline.extract.auto.declared import is_filled
from scrapeline.extract.auto.product.layout import likeness
from scrapeline.extract.documents.document import Document
from scrapeline.extract.documents.markup import Element
from scrapeline.extract.documents.references import unescape
from scrapeline.extract.documents.scripts import objects_in_code, parse_json

_NAME_KEYS = ("name", "title", "productName", "product_name", "item_name", "displayName", "content_name")
_PRICE_KEY = re.compile(r"rice\w{0,8}(?:\\u0022|\\?[\"'])?\s*:")
_OTHER_PRODUCTS = re.compile(
    "related|recommend|similar|sell$|sells|impressions|cart|recent|breadcrumb", re.IGNORECASE
)
_STREAMED = re.compile(r"\s*self\.__next_f\.push\((\[.*\])\)", re.DOTALL)
_MOST_CODE = 1_500_000
_MOST_OBJECTS = 8


class StateObject(NamedTuple):
    data: dict[str, Any]
    script: Element

    def clues(self, *names: str, weight: float = 1) -> Iterator[Clue]:
        for key in self._keys(names):
            if is_filled(value := self.data[key]) or isinstance(value, bool):
                place = CluePlace("script", f'"{key}"', self.script, holder=self.data, key=key)
                yield Clue(unescape(value).strip() if isinstance(value, str) else value, weight, place)

    def inner(self, *names: str) -> list["StateObject"]:
        values = (self.data[key] for key in self._keys(names))
        found = (each for value in values for each in (value if isinstance(value, list) else [value]))
        return [StateObject(each, self.script) for each in found if isinstance(each, dict)]

    def _keys(self, names: Sequence[str]) -> list[str]:
        """The keys of these names, in any case and with or without underscores."""
        keys = {key.replace("_", "").lower(): key for key in self.data}
        return [keys[name] for name in names if name in keys]


class ScriptState:
    def __init__(self, document: Document, names: Sequence[str]) -> None:
        self.scripts = [
            script
            for script in document.root.iter("script")
            if script.text and "ld+json" not in script.get("type", "")
        ]
        self._asked = {value for _, value in parse_qsl(urlsplit(document.url).query)}
        named = [found for found in self._objects() if _is_named(found.data, names)]
        self.products = named[:_MOST_OBJECTS]
        """The objects that have the product's name."""

    def variants(self, product: StateObject) -> list[StateObject]:
        """The variant that the URL asks for, or else all."""
        variants = product.inner("variants")
        return [each for each in variants if str(each.data.get("id")) in self._asked] or variants

    def _objects(self) -> Iterator[StateObject]:
        left = _MOST_CODE
        for script in self.scripts:
            code = script.text or ""
            if len(code) <= left and _PRICE_KEY.search(code):
                left -= len(code)
                yield from (StateObject(data, script) for data in _with_a_name(_values(script, code)))


def _values(script: Element, code: str) -> list[Any]:
    with suppress(ValueError, TypeError, LookupError):
        if script.get("id") == "__NUXT_DATA__":  # Nuxt writes each value as an index into one list.
            table = parse_json(code)
            return [{key: table[at] for key, at in each.items()} for each in table if isinstance(each, dict)]
        if streamed := _STREAMED.match(code):  # Next.js streams its state as strings.
            return list(objects_in_code(parse_json(streamed[1])[1]))
    return list(objects_in_code(code))


def _with_a_name(values: list[Any]) -> Iterator[dict[str, Any]]:
    pending = values[::-1]
    while pending:
        if isinstance(value := pending.pop(), list):
            pending += reversed(value)
        elif isinstance(value, dict):
            if not value.keys().isdisjoint(_NAME_KEYS):
                yield value
            pending += [
                inner
                for key, inner in value.items()
                if type(inner) in (dict, list) and not _OTHER_PRODUCTS.search(key)
            ]


def _is_named(data: dict[str, Any], names: Sequence[str]) -> bool:
    for own in (data[key] for key in _NAME_KEYS if isinstance(data.get(key), str)):
        if any(
            0.8 * len(name) <= len(own) <= 1.25 * len(name) and likeness(own, name) > 0.95 for name in names
        ):
            return True
    return False
