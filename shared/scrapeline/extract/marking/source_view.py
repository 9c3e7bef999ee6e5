"""A capture's source as the parser read it, indented, for the values that stand where a reader does not look."""

from collections.abc import Iterator, Sequence
from json.encoder import encode_basestring
from typing import Any

from scrapeline.extract.documents.document import Document
from scrapeline.extract.documents.markup import Element
from scrapeline.extract.json_text import dumps
from scrapeline.extract.marking.json_spots import spots_in
from scrapeline.extract.marking.marks import (
    TAIL,
    TEXT,
    MarkWriter,
    ValueMark,
    classes_of,
    escaped,
    shortened,
    text_at,
)

MOST_LINES = 5_000
"""Of a longer source, only the beginning and the lines around the marks are shown."""
_FIRST_LINES, _AROUND = 500, 30
_LONGEST_TEXT = 2_000
_DEEPEST_INDENT = 24
_NO_END_TAG = frozenset(
    {"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source"}
)

Line = tuple[int, str]
"""Its depth, and its markup."""


def source_view(document: Document, marks: MarkWriter, *, is_json: bool) -> str:
    read = document.json_read()
    lines = list(_json_lines(read[0][1], marks, 0) if is_json else _tree_lines(document, marks))
    shown: Sequence[int] = range(len(lines))
    if len(lines) > MOST_LINES:
        # A page's own text is escaped, so only a label of ours has this in it.
        labelled = (number for number, (_, markup) in enumerate(lines) if '<span class="label' in markup)
        near = {number for at in labelled for number in range(at - _AROUND, at + _AROUND)}
        shown = [number for number in shown if number < _FIRST_LINES or number in near]
    pieces, expected = [], 0
    for number in (*shown, len(lines)):
        if number > expected:
            pieces.append(f'<div class="gap">{number - expected:,} lines left out</div>')
        if number < len(lines):
            depth, markup = lines[number]
            pieces.append(f'<div style="--depth:{min(depth, _DEEPEST_INDENT)}">{markup}</div>')
        expected = number + 1
    return "".join(pieces)


def _tree_lines(document: Document, marks: MarkWriter) -> Iterator[Line]:
    in_scripts: dict[Element | None, list[list[Any]]] = {}
    for script, values in document.json_read():
        if any(marks.at(*spot) for spot in spots_in([values])):
            in_scripts.setdefault(script, []).append(values)

    # With each element: its depth, the marks of those that it is in, and whether it has been begun.
    pending: list[tuple[Element, int, list[ValueMark], bool]] = [(document.root, 0, [], False)]
    while pending:
        element, depth, outer, is_begun = pending.pop()
        own, name = marks.at(element), _name_of(element, document)
        inner, is_short = [*outer, *own], not (len(element) or element in in_scripts)
        end = "" if name in _NO_END_TAG and not document.is_xml else _tag(f"&lt;/{name}&gt;")
        if is_begun:
            if not is_short:
                yield depth, _tinted(end, inner)
            if tail := _text(element, TAIL, marks):
                yield depth, _tinted(tail, outer)
            continue
        pending.append((element, depth, outer, True))
        if not isinstance(element.tag, str):
            line = _tag(f"&lt;!--{_text(element, TEXT, marks)}--&gt;")
        else:
            line = _start_tag(element, name, marks) + (_text(element, TEXT, marks) + end if is_short else "")
        yield depth, _tinted(marks.around(line, own), outer)
        if is_short:
            continue
        for values in in_scripts.get(element, ()):
            yield from _json_lines(values, marks, depth + 1)
        shows_text = element not in in_scripts or marks.at(element, TEXT)
        if shows_text and (text := _text(element, TEXT, marks)):
            yield depth + 1, _tinted(text, inner)
        pending += ((child, depth + 1, inner, False) for child in reversed(element))


def _name_of(element: Element, document: Document) -> str:
    prefix = document.xml.prefix_of(element) if document.xml else ""
    return escaped(f"{prefix}:" * bool(prefix) + str(element.tag))


def _start_tag(element: Element, name: str, marks: MarkWriter) -> str:
    attributes = "".join(
        _tag(f' {escaped(key.rpartition("}")[2])}="')
        + marks.text(text_at(element, key), marks.at(element, key), _LONGEST_TEXT)
        + _tag('"')
        for key in map(str, element.attrib)
        # An XML attribute with a prefix has a copy without it.
        if not key.startswith("{") or marks.at(element, key)
    )
    return _tag(f"&lt;{name}") + attributes + _tag("&gt;")


def _text(element: Element, slot: str, marks: MarkWriter) -> str:
    text = text_at(element, slot)
    return marks.text(text, marks.at(element, slot), _LONGEST_TEXT) if text.strip() else ""


def _tag(markup: str) -> str:
    return f'<span class="tag">{markup}</span>'


def _tinted(markup: str, marks: Sequence[ValueMark]) -> str:
    return f'<mark class="{classes_of(marks)}">{markup}</mark>' if marks else markup


def _json_lines(values: list[Any], marks: MarkWriter, depth: int) -> Iterator[Line]:
    pending: list[tuple[Any, Any, int, str]] = [(values, n, depth, "") for n in reversed(range(len(values)))]
    while pending:
        holder, key, depth, comma = pending.pop()
        if holder is None:  # A closing bracket.
            yield depth, key + comma
            continue
        value, own = holder[key], marks.at(holder, key)
        name = (
            _tag(f"{escaped(encode_basestring(shortened(key, _LONGEST_TEXT)))}: ")
            if isinstance(key, str)
            else ""
        )
        if not (value and isinstance(value, dict | list)):
            yield depth, name + marks.around(escaped(shortened(dumps(value), _LONGEST_TEXT)), own) + comma
            continue
        keys, (opening, closing) = (
            (list(value), "{}") if isinstance(value, dict) else (list(range(len(value))), "[]")
        )
        yield depth, name + marks.around(opening, own)
        pending.append((None, _tinted(closing, own), depth, comma))
        pending += ((value, inner, depth + 1, "" if inner == keys[-1] else ",") for inner in reversed(keys))
