"""Reads a record's fields from one part of a page, and notes what is wrong with them."""

import re
from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import Any

from scrapeline.extract.auto import auto_matches
from scrapeline.extract.cells import TypedCell, link_in_cell, with_lines_apart
from scrapeline.extract.documents.document import Document
from scrapeline.extract.documents.markup import Element
from scrapeline.extract.documents.selection import (
    PagePart,
    describe,
    select_lazily,
    select_parts,
    select_values,
)
from scrapeline.extract.documents.text import collapse, readable_text, value_text
from scrapeline.extract.json_text import dumps, encodable
from scrapeline.extract.results import InvalidValue
from scrapeline.extract.superscripts import RAISED_DIGITS
from scrapeline.extract.values import Converter
from scrapeline.targets import Field, Target
from scrapeline.targets.fields import Source
from scrapeline.targets.selectors import compile_regex

_LONGEST_QUOTE = 80
_ONLY_HIDDEN = "is only in hidden text; select the hidden element to read it, or set visible = true"
_TOUCHING = re.compile(r"\d[⁰¹²³⁴-⁹]")
_AFTER_A_MARK = re.compile(r"\d[.,][⁰¹²³⁴-⁹]")


@dataclass
class RawRecord:
    values: dict[str, Any] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    absent: set[str] = field(default_factory=set)
    """The fields for which the page had nothing, as opposed to something invalid."""


class RecordReader:
    def __init__(self, fields: Mapping[str, Field], target: Target) -> None:
        self._fields = fields
        self._readers = {
            name: _GroupReader(spec, target) if spec.fields else _ValueReader(spec, target)
            for name, spec in fields.items()
        }

    def read(self, part: PagePart, prefix: str = "") -> RawRecord:
        record = RawRecord()
        for name, spec in self._fields.items():
            values = self._readers[name].read(part, prefix + name, record.problems)
            record.values[name] = values if spec.many else next(iter(values), None)
            if not values:
                record.absent.add(name)
                if spec.required:
                    searched = f"; {describe(spec)} finds no value" if spec.path else ""
                    record.problems.append(f"{prefix}{name}: is required{searched}")
        return record


class _ValueReader:
    def __init__(self, spec: Field, target: Target) -> None:
        self._spec = spec
        self._converter = Converter(spec, target)
        self._plain_column = None if spec.regex or spec.attr else spec.column

    def read(self, part: PagePart, name: str, problems: list[str]) -> list[Any]:
        """The values of the first source that has any, with None for an invalid one."""
        # A workbook has millions of cells, and nearly all are valid as they stand.
        cell = part.row.cell(self._plain_column) if part.row and self._plain_column else None
        if isinstance(cell, (str, TypedCell)):
            try:
                if (value := self._converter.convert(cell, part.document)) is not None:
                    return [value]
            except InvalidValue:
                pass  # It is noted below.
        for source in (self._spec, *self._spec.fallback):
            read = element_reader(self._spec, source, part.document)
            are_links, among = self._spec.type in ("url", "file"), auto_matches(source, part.document)
            is_one_of_a_page = among is None and part.element is None and not self._spec.many
            matches = select_lazily(source, part) if is_one_of_a_page else among
            found = select_values(source, part, read, are_links=are_links, among=matches)
            wanted = found if self._spec.many else islice(found, 1)
            if values := list(self._convert(wanted, part, name, problems)):
                return values
        if (hidden := self._only_hidden(part)) is not None:
            if self._spec.on_invalid == "quarantine":
                problems.append(f"{name}: {quote(hidden)} {_ONLY_HIDDEN}")
            return [None]
        return [] if self._converter.default is None else [self._converter.default]

    def _only_hidden(self, part: PagePart) -> Any:
        """What a `regex` finds only in hidden text. That may be the value or a sort key, so it is refused."""
        if self._spec.is_number_or_date and not self._spec.visible:
            for source in (self._spec, *self._spec.fallback):
                if source.regex and not source.visible:
                    shown = select_values(source, part, element_reader(self._spec, source, part.document))
                    if not any(shown) and (found := next(select_values(source, part, readable_text), None)):
                        return found
        return None

    def _convert(self, found: Iterator[Any], part: PagePart, name: str, problems: list[str]) -> Iterator[Any]:
        for raw in found:
            try:
                if (value := self._converter.convert(raw, part.document)) is not None:
                    yield value
            except InvalidValue as reason:
                if self._spec.on_invalid == "quarantine":
                    problems.append(f"{name}: {quote(raw)} {reason}")
                yield None


class _GroupReader:
    def __init__(self, spec: Field, target: Target) -> None:
        self._spec = spec
        self._record = RecordReader(members(spec), target)

    def read(self, part: PagePart, name: str, problems: list[str]) -> list[Any]:
        parts = select_parts(self._spec, part) if self._spec.path else [part]
        if self._spec.many:
            records = [self._record.read(each, f"{name}[{index}].") for index, each in enumerate(parts)]
        else:
            records = [self._record.read(first, f"{name}.") for first in parts[:1]]
        problems.extend(problem for record in records for problem in record.problems)
        return [record.values for record in records]


def members(group: Field) -> Mapping[str, Field]:
    """A group's fields, with the group's `visible`."""
    if not group.visible:
        return group.fields
    return {name: spec.model_copy(update={"visible": True}) for name, spec in group.fields.items()}


def element_reader(spec: Field, source: Source, document: Document) -> Callable[[Element], str]:
    """How a field gets its text from an element that `source`, its own selector or a fallback, matches."""
    return partial(_read_element, spec, source, document)


def _read_element(spec: Field, source: Source, document: Document, element: Element) -> str:
    if spec.type in ("url", "file") and (link := element.get("href", element.get("src"))) is not None:
        return link
    if spec.type in ("url", "file") and source.column and (link := link_in_cell(element)):
        return link
    read = partial(_element_text, spec, source, document)
    if len(element) and spec.is_number_or_date and element.find(".//sup") is not None:
        raised = read(_with_nested_digits_raised(element), raise_digits=True)
        # Only where they would run into a number. A regex expects the plain digits of "85 m2" and "12.99".
        if _TOUCHING.search(raised) or (not source.regex and _AFTER_A_MARK.search(raised)):
            return raised
    text = read(element, raise_digits=spec.type == "price")
    return (
        with_lines_apart(text, element)
        if source.column and spec.is_number_or_date and not source.regex
        else text
    )


def _with_nested_digits_raised(element: Element) -> Element:
    """Turns digits nested in a `<sup>` into superscripts. A footnote's mark is often a link inside one."""
    if not any(map(len, element.iterdescendants("sup"))):
        return element
    copy = deepcopy(element)
    for sup in copy.xpath(".//sup[not(ancestor::sup)]"):
        for inner in sup.iterdescendants():
            inner.tail = (inner.tail or "").translate(RAISED_DIGITS)
            if isinstance(inner.tag, str):
                inner.text = (inner.text or "").translate(RAISED_DIGITS)
    return copy


def _element_text(
    spec: Field, source: Source, document: Document, element: Element, *, raise_digits: bool
) -> str:
    if document.is_xml:  # In XML, `hidden` and `<title>` do not hide anything.
        return readable_text(element, raise_digits=raise_digits)
    visible = spec.visible or source.visible
    if spec.is_number_or_date and not visible:
        regex = compile_regex(source.regex) if source.regex else None
        return value_text(element, raise_digits=raise_digits, regex=regex)
    return readable_text(element, raise_digits=raise_digits, visible=visible)


def quote(raw: Any) -> str:
    if isinstance(raw, TypedCell):
        raw = raw.text
    if isinstance(raw, dict | list):
        return "an object" if isinstance(raw, dict) else "a list"
    text = encodable(collapse(raw)) if isinstance(raw, str) else dumps(raw)
    return f'"{text}"' if len(text) <= _LONGEST_QUOTE else f'"{text[:_LONGEST_QUOTE]}…"'
