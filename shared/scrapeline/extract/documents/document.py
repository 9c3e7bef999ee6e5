"""A capture, seen as text, as a tree or as JSON. Each view is built only if a selector asks for it."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import Any

from scrapeline.extract.captures import Capture, binary_kind, decode, markup_language
from scrapeline.extract.documents.browser_tree import parse_as_browser
from scrapeline.extract.documents.json_ld import JsonLd
from scrapeline.extract.documents.markup import Element, inert_elements, parse_html
from scrapeline.extract.documents.microdata import Microdata
from scrapeline.extract.documents.pdf_tree import pdf_tree
from scrapeline.extract.documents.scripts import json_in_script, parse_json
from scrapeline.extract.documents.xml_parsing import parse_xml
from scrapeline.extract.documents.xml_tree import XmlTree
from scrapeline.extract.pdf import PdfPage, read_pages
from scrapeline.extract.results import BinaryBody, Mismatch
from scrapeline.extract.urls import resolve
from scrapeline.targets.pages import HtmlTree

_SITE_AND_FOLDER = re.compile(r"(https?://[^/?#]+/)(?:[^?#]*/)?")
_LEAVES_THE_PAGE = re.compile(r"[\w.][^:]{0,300}+|(/[^:]{0,300}+|https?://\w.{0,300})", re.ASCII)
"""The group is for a link that leaves its folder too."""
_LONGEST_SHARED_BASE = 500
_resolve_again = lru_cache(maxsize=10_000)(resolve)


class Document:
    scanned_pages: tuple[int, ...] = ()
    """Of a PDF that has been read, the numbers of the pages that hold only a picture."""

    def __init__(
        self, capture: Capture, context: str = "", *, html: HtmlTree = "libxml2", locale: str | None = None
    ) -> None:
        self.url, self.context, self.html = capture.url, context, html
        self.locale = locale
        """The target's, which `auto` reads prices by."""
        self.capture, self.fetched_at = capture, capture.fetched_at
        self._content_type = capture.header("Content-Type") or ""
        self.body = capture.body
        self.binary = binary_kind(capture.body)
        """What the body is, such as "a PDF", if it is not text."""
        self.is_pdf = self.binary == "a PDF"
        self._scripts: dict[tuple[Element, str | None], list[Any]] = {}

    @cached_property
    def _decoded(self) -> tuple[str, str]:
        return decode(self.body, self._content_type)

    @property
    def text(self) -> str:
        return self._decoded[0]

    @property
    def encoding(self) -> str:
        return self._decoded[1]

    def refuse_binary(self) -> None:
        if self.binary:
            raise BinaryBody(self.binary)

    @cached_property
    def xml(self) -> XmlTree | None:
        """The XML tree of a feed or an API response, or None. XHTML is read as HTML, which forgives more."""
        language = "html" if self.binary else markup_language(self.text, self._content_type)
        root = None if language == "html" else parse_xml(self.text, recover=language == "xml")
        return None if root is None else XmlTree(root, self.url, self.encoding)

    @property
    def is_xml(self) -> bool:
        return self.xml is not None

    @cached_property
    def root(self) -> Element:
        """The root of the page's tree, which is empty for a binary body."""
        if self.xml:
            return self.xml.root
        text = "" if self.binary else self.text
        if self.html == "browser":
            return parse_as_browser(text, xhtml="xml" in self._content_type.lower())
        is_utf8 = text and self.encoding == "utf-8" and "\ufffd" not in text
        return parse_html(self.body.removeprefix(BOM_UTF8) if is_utf8 else text)

    def pdf_pages(self, *, with_rules: bool = False) -> Iterator[PdfPage]:
        for page in read_pages(self.body, with_rules=with_rules):
            if page.is_a_picture and page.number not in self.scanned_pages:
                self.scanned_pages += (page.number,)
            yield page

    @cached_property
    def pdf_root(self) -> Element:
        """A PDF's text as a tree. It is apart from `root`, so that looking for links or blocks opens no PDF."""
        return pdf_tree(self.pdf_pages())

    @cached_property
    def inert(self) -> frozenset[Element]:
        return frozenset() if self.is_xml else inert_elements(self.root)

    @cached_property
    def json(self) -> Any:
        try:
            return parse_json(self.text)
        except ValueError as error:
            if self.binary:
                raise Mismatch(f"JSON is expected, and this body is {self.binary}") from None
            raise Mismatch(
                f"JSON is expected, and this body is not ({error}); it begins {self.text[:60]!r}"
            ) from None

    @cached_property
    def carried(self) -> Any:
        return parse_json(self.context or "{}")

    @cached_property
    def json_ld(self) -> JsonLd:
        return JsonLd(self.root, self.url)

    @cached_property
    def microdata(self) -> Microdata:
        return Microdata(self.root, self.url, self.resolve)

    def json_in(self, script: Element, after: str | None) -> list[Any]:
        if (script, after) not in self._scripts:
            self._scripts[script, after] = list(json_in_script(script.text or "", after))
        return self._scripts[script, after]

    def json_read(self) -> list[tuple[Element | None, list[Any]]]:
        """The very values that selectors have been given so far: each script's, and under None the body's."""
        built = vars(self)
        return [
            *([(None, [self.json])] if "json" in built else ()),
            *(self.json_ld.blocks.items() if "json_ld" in built else ()),
            *((script, values) for (script, _), values in self._scripts.items()),
        ]

    def resolve(self, href: str) -> str | None:
        if base := self.shared_base(href):
            return _resolve_again(href, base, self.encoding)
        return resolve(href, self._base, self.encoding)

    def shared_base(self, href: str) -> str | None:
        """The page's site or folder, if the link means the same from there. Pages repeat their navigation."""
        if (bases := self._shared_bases) and (link := _LEAVES_THE_PAGE.fullmatch(href)):
            return bases[link.lastindex or 0]
        return None

    def rebased(self, href: str, element: Element) -> str:
        """Makes a link from an XML element absolute, if an `xml:base` may apply to it."""
        if not (self.xml and self.xml.has_bases and href.strip()):
            return href
        return resolve(href, self.xml.base_of(element), self.encoding) or href

    @cached_property
    def _shared_bases(self) -> tuple[str, str] | None:
        found = _SITE_AND_FOLDER.match(self._base)
        return (found[0], found[1]) if found and found.end() <= _LONGEST_SHARED_BASE else None

    @cached_property
    def _base(self) -> str:
        if self.text[:100].lstrip().startswith(("{", "[")):
            return self.url  # JSON has no <base>, so it need not be parsed as HTML.
        if self.xml:
            return self.xml.base_of(self.root)
        hrefs = (base.get("href") for base in self.root.iter("base") if base not in self.inert)
        href = next((href for href in hrefs if href is not None), "")
        base = href and resolve(href, self.url, self.encoding)
        return base if base and not base.startswith(("data:", "javascript:")) else self.url
