"""Builds a tree from HTML with libxml2, however broken, without losing any of its content."""

import html
import re
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, cast

from lxml import etree

Element = etree._Element

_HEAD_TAGS = frozenset({"base", "link", "meta", "noscript", "script", "style", "template", "title"})
_RAW_TEXT_TAGS = frozenset({"iframe", "noembed", "noframes", "plaintext", "script", "style", "xmp"})

# libxml2 stops building at a depth of 2,048. Twice this stays under it.
_SAFE_DEPTH = 900
_of_thread = threading.local()


def parse_html(text: str | bytes) -> Element:
    """Bytes are valid UTF-8."""
    source = (text.encode() if isinstance(text, str) else text).replace(b"\0", b"")
    parser = html_parser()
    root: Element | None = parse_with(source, parser)
    if any(error.type_name == "ERR_RESOURCE_LIMIT" for error in parser.error_log):
        root = parse_with(flattened(source), html_parser())
    if root is None:
        root = etree.fromstring(b"<html></html>", html_parser())
    _gather_into_body(root)
    return root


def flattened(source: bytes) -> bytes:
    """The page with each long chain of unclosed elements written as siblings."""
    flattener = etree.HTMLParser(target=cast("Any", _Flattener()), encoding="utf-8", huge_tree=True)
    return cast("bytes", parse_with(source, flattener))


def parse_with(source: bytes, parser: Any) -> Any:
    try:
        return etree.fromstring(source, parser)
    finally:
        # libxml2 reports lack of memory as a fault in the page, which would then be parsed differently.
        if any(error.type_name == "ERR_NO_MEMORY" for error in parser.error_log):
            raise MemoryError


def html_parser() -> etree.HTMLParser:
    """The calling thread's own, since a parser has one log of errors."""
    if not hasattr(_of_thread, "parser"):
        _of_thread.parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, collect_ids=False)
    return cast("etree.HTMLParser", _of_thread.parser)


def _gather_into_body(root: Element) -> None:
    """Moves stray content into the body, as a browser does. libxml2 leaves it in the head or after the root."""
    body = next(root.iterchildren("body"), None)
    if body is None:
        body = etree.SubElement(root, "body")
    early = [
        child
        for head in root.iterchildren("head")
        for child in head.iterchildren("*")
        if child.tag not in _HEAD_TAGS
    ]
    if early:
        early[-1].tail, body.text = _storable((early[-1].tail or "") + (body.text or "")), None
        body[:0] = early

    _append_text(body, body.tail)
    body.tail = None
    if late := [*body.itersiblings("*"), *root.itersiblings("*")]:
        body.extend(late)
        etree.strip_tags(body, "html", "body")


def _append_text(parent: Element, text: str | None) -> None:
    if not text or text.isspace():
        return
    if len(parent):
        parent[-1].tail = _storable((parent[-1].tail or "") + text)
    else:
        parent.text = _storable((parent.text or "") + text)


def _storable(text: str) -> str:
    """Replaces control characters, which lxml parses but refuses in an assignment."""
    return re.sub("[\x00-\x08\x0b-\x1f\ufffe\uffff]", " ", text)


@dataclass
class _OpenElement:
    tag: str
    start: int
    """Where its start tag is in the output."""
    height: int = 0
    closed: bool = False


class _Flattener:
    """A parser target that writes the page again, with a long chain of unclosed elements as siblings.

    Only an element that is both deep and tall is moved, so the content around each keeps its shape.
    """

    def __init__(self) -> None:
        self._output: list[str] = []
        self._open: list[_OpenElement] = []

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._open.append(_OpenElement(tag, len(self._output)))
        written = "".join(f' {name}="{html.escape(value)}"' for name, value in attributes.items())
        self._output.append(f"<{tag}{written}>")

    def data(self, text: str) -> None:
        is_raw = self._open and self._open[-1].tag in _RAW_TEXT_TAGS
        self._output.append(text if is_raw else html.escape(text))

    def end(self, tag: str) -> None:
        element = self._open.pop()
        if not element.closed:
            self._output.append(f"</{tag}>")
        if not self._open:
            return
        parent = self._open[-1]
        parent.height = max(parent.height, element.height + 1)
        if min(len(self._open), element.height) > _SAFE_DEPTH and not parent.closed:
            self._output[element.start] = f"</{parent.tag}>{self._output[element.start]}"
            parent.closed = True

    def close(self) -> bytes:
        return "".join(self._output).encode()


def inert_elements(root: Element) -> frozenset[Element]:
    """The elements inside a `<template>`, which a browser neither shows nor selects, except in a shadow root."""
    inert: set[Element] = set()
    for template in root.iter("template"):
        if template not in inert and "shadowrootmode" not in template.attrib:
            inert.update(template.iterdescendants("*"))
    return frozenset(inert)
