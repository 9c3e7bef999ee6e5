"""What a page declares for machines: schema.org items in any syntax, and meta tags such as Open Graph's."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from scrapeline.extract.auto.clues import Clue, CluePlace, Origin
from scrapeline.extract.documents.document import Document
from scrapeline.extract.documents.json_ld import StructuredData, as_list, plain
from scrapeline.extract.documents.json_ld_ranking import Node, Placed, types_of
from scrapeline.extract.documents.markup import Element
from scrapeline.extract.documents.microdata import RDFA, Microdata, PropertyText
from scrapeline.extract.documents.references import unescape
from scrapeline.extract.documents.text import collapse
from scrapeline.extract.results import Mismatch

_LISTS = frozenset({"collectionpage", "searchresultspage"})
_PLACEHOLDERS = frozenset({"", "-", "n/a", "na", "none", "null", "undefined", "unknown", "false"})


class DeclaredItem(NamedTuple):
    """A schema.org item. Its properties are found in any case, since shops write `Offers` and `SKU`."""

    node: Node
    path: str
    origin: Origin
    data: StructuredData

    @property
    def types(self) -> set[str]:
        return {kind.lower() for kind in types_of(self.node)}

    def items(self, name: str) -> list["DeclaredItem"]:
        return [
            self._replace(node=node, path=f"{self.path}.{key}")
            for holder, key in self._holders(name)
            for value in as_list(holder[key])
            for node in as_list(value)  # Templates put a list of offers inside a list.
            if isinstance(node, dict)
        ]

    def clues(self, *names: str, weight: float = 1) -> Iterator[Clue]:
        """The plain values of these properties."""
        for holder, key in (found for name in names for found in self._holders(name)):
            for value in map(plain, as_list(holder[key])):
                if is_filled(value):
                    place = CluePlace(self.origin, f"{self.path}.{key}", holder=holder, key=key)
                    if isinstance(value, PropertyText):
                        place = CluePlace(self.origin, place.detail, value.element, value.attribute)
                    yield Clue(collapse(value) if isinstance(value, str) else value, weight, place)

    def text(self, *names: str) -> str:
        return next((str(clue.value) for clue in self.clues(*names)), "")

    def images(self) -> Iterator[Clue]:
        yield from self.clues("image")
        yield from (clue for each in self.items("image") for clue in each.clues("contentUrl", "url"))

    def _holders(self, name: str) -> list[tuple[Node, str]]:
        for holder in (self.node, self.data.by_id.get(str(self.node.get("@id")), {})):
            if keys := [key for key in holder if key.rpartition(":")[2].lower() == name.lower()]:
                return [(holder, keys[0])]
        return []


class Declarations:
    def __init__(self, document: Document) -> None:
        self._data: dict[Origin, StructuredData] = {"JSON-LD": document.json_ld}
        with suppress(Mismatch):  # The other sources can do without.
            if "itemscope" in document.text:
                self._data["microdata"] = document.microdata
            if "typeof=" in document.text:
                self._data["RDFa"] = Microdata(document.root, document.url, document.resolve, RDFA)
        self._tags: dict[str, list[Element]] = {}
        for meta in document.root.iter("meta"):
            name = meta.get("property") or meta.get("name") or meta.get("http-equiv") or ""
            self._tags.setdefault(name.strip().lower(), []).append(meta)

    def items(self, types: frozenset[str]) -> Iterator[tuple[DeclaredItem, Placed]]:
        """The items of these types, which are in lower case. In each syntax, the page's own come first."""
        for origin, data in self._data.items():
            for placed in data.placed:
                if kind := next((kind for kind in types_of(placed.item) if kind.lower() in types), None):
                    yield DeclaredItem(placed.item, kind, origin, data), placed

    @property
    def is_a_list(self) -> bool:
        return any(placed.distance <= 0 for _, placed in self.items(_LISTS))

    def meta(self, *names: str, weight: float = 1) -> Iterator[Clue]:
        for name in names:
            for tag in self._tags.get(name, ()):
                if is_filled(content := collapse(unescape(tag.get("content", "")))):
                    yield Clue(content, weight, CluePlace("meta tag", name, tag, "content"))

    def meta_text(self, *names: str) -> str:
        return next((clue.value for clue in self.meta(*names)), "")

    def without_the_site(self, title: Clue) -> Clue:
        """A title less the site's name at its end."""
        site = re.escape(self.meta_text("og:site_name"))
        own = re.sub(rf" [|–—·•-] {site}\Z", "", str(title.value), flags=re.IGNORECASE)
        return title._replace(value=own)


def is_filled(value: Any) -> bool:
    """Whether it is a number or a text, and not what a template writes where it has none."""
    if isinstance(value, str):
        return value.strip().lower() not in _PLACEHOLDERS and not value.lstrip().startswith(("{{", "${"))
    return isinstance(value, int | float) and not isinstance(value, bool)


def web_addresses(clues: Iterable[Clue], document: Document) -> Iterator[Clue]:
    """The clues that are http(s) URLs, made absolute."""
    for clue in clues:
        url = document.resolve(clue.value) if isinstance(clue.value, str) else None
        if url and url.startswith(("http:", "https:")) and url != document.url:
            yield clue._replace(value=url)
