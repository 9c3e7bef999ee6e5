"""A PDF's text as a tree, and which selectors could match in one."""

import re
from collections.abc import Iterable
from functools import lru_cache

from lxml import etree

from scrapeline.extract.documents.markup import Element
from scrapeline.extract.pdf import PdfPage, lines_of
from scrapeline.targets.fields import Selector
from scrapeline.targets.selectors import css_as_xpath

_NAMES = frozenset({"html", "body", "page", "line", "number"})
_OPERATORS = frozenset({"and", "or", "mod"})
_LITERAL = re.compile(r""""[^"]*"|'[^']*'""")
_NAME = re.compile(r"(?<![\w.:$-])(?:[\w-]+::)?+([^\W\d][\w.-]*+)(?!\s*[(:])")


def pdf_tree(pages: Iterable[PdfPage]) -> Element:
    root = etree.Element("html")
    body = etree.SubElement(root, "body")
    for page in pages:
        element = etree.SubElement(body, "page", number=str(page.number))
        for line in lines_of(page.words):
            written = etree.SubElement(element, "line")
            written.text, written.tail = line.text.replace("\n", " "), "\n"
    return root


def is_for_a_pdf(selector: Selector) -> bool:
    return names_only_a_pdfs_parts(css_as_xpath(selector.css) if selector.css else selector.xpath or "")


@lru_cache(maxsize=1024)
def names_only_a_pdfs_parts(xpath: str) -> bool:
    """A selector such as `h1` can match in no PDF, so none is opened for it."""
    branches = _LITERAL.sub("''", xpath).split("|") if xpath else ()
    return any(set(_NAME.findall(branch)) <= _NAMES | _OPERATORS for branch in branches)
