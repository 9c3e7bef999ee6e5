"""Reads what a reviewer has typed for a field as a value of that field."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from scrapeline.datasets.diff import read_instant
from scrapeline.extract import json_text
from scrapeline.extract.captures import Capture
from scrapeline.extract.documents.document import Document
from scrapeline.extract.records import ItemMaker, RawRecord
from scrapeline.extract.results import InvalidValue
from scrapeline.extract.sourcing import ValuePath, paths_in
from scrapeline.extract.values import Converter
from scrapeline.jobs.ids import record_id
from scrapeline.jobs.record import Record
from scrapeline.operations.errors import UsageError
from scrapeline.operations.review.plain_words import how_to_write
from scrapeline.targets import Field, Target
from scrapeline.targets.errors import suggest

_UNUSUAL = re.compile(
    r'(?P<name>.+?): "(?P<text>.*)" (?:is (?:below|above) the m|does not fit the pattern).*'
)


class RefusedCorrection(UsageError):
    def __init__(self, message: str, fields: Mapping[str, str]) -> None:
        super().__init__(message)
        self.fields = fields
        """By name, as it was given: what is wrong, in words for someone who is no programmer."""


def correct(target: Target, record: Record, typed: Mapping[str, str]) -> tuple[dict[str, Any], str]:
    """The corrected values, and the record's new id if its key is among them.

    A name may be a path into a group, such as `sizes[0].price`.
    """
    page, values = target.pages.get(record.page), json_text.loads(record.values)
    fields, corrected, refused, message = page.fields if page else {}, dict[str, Any](), {}, ""
    paths: dict[str, ValuePath] = {name: (name,) for name in (*values, *(page.key if page else ()))}
    paths = dict(paths_in(values)) | paths
    for name, text in typed.items():
        if (path := paths.get(name)) is None:
            raise UsageError(f"--set: the record has no field {name!r}; {suggest(name, list(paths))}")
        field = field_at(fields, path)
        try:
            value = _value(text, field, target, record)
        except InvalidValue as reason:
            refused[name] = how_to_write(field)
            message = message or f"--set {name}: {text!r} {reason}. Nothing was changed."
            continue
        top = str(path[0])
        corrected[top] = _replaced(corrected.get(top, values.get(top)), path[1:], value)
    if refused:
        raise RefusedCorrection(message, refused)
    if not (page and corrected.keys() & page.key):
        return corrected, ""
    for name, field in fields.items():
        if field.type == "datetime" and isinstance(values.get(name), str):
            values[name] = read_instant(values[name])
    key = ItemMaker(page).make(RawRecord(values | corrected), record.url).key
    return corrected, record_id(record.owner, record.page, key + record.key_suffix)


def unusual_values(target: Target, record: Record) -> dict[str, Any]:
    """By name: those that could be read, and were dropped only for a field's `min`, `max` or `pattern`.

    They are what a reviewer is asked to vouch for.
    """
    fields = target.pages[record.page].fields if record.page in target.pages else {}
    paths, found = dict(paths_in(json_text.loads(record.values))), {}
    page = Document(Capture(record.url, 200, (), b"", record.fetched_at))
    for problem in filter(None, map(_UNUSUAL.fullmatch, record.problems)):
        field = field_at(fields, paths.get(problem["name"], ()))
        # A link is relative to a page that is not at hand, and a list has lost the place of its bad item.
        if field and not (field.many or field.type in ("url", "file") or problem["text"].endswith("…")):
            unlimited = field.model_copy(update={"min": None, "max": None, "pattern": None})
            with suppress(InvalidValue):
                value = Converter(unlimited, target).convert(problem["text"], page)
                found[problem["name"]] = json_text.loads(json_text.dumps(value))
    return found


def field_at(fields: Mapping[str, Field], path: ValuePath) -> Field | None:
    """The declared field that a value is of. A Python parser declares none."""
    field = None
    for step in path:
        if isinstance(step, str):
            field = fields.get(step)
        elif field:
            field = field.model_copy(update={"many": False})
        fields = field.fields if field else {}
    return field


def _replaced(whole: Any, path: ValuePath, value: Any) -> Any:
    if not path:
        return value
    try:
        copy = whole.copy()
        copy[path[0]] = _replaced(whole[path[0]], path[1:], value)
    except (AttributeError, LookupError, TypeError):
        raise UsageError("--set names both a group and a value within it. Give one or the other.") from None
    return copy


def _value(text: str, field: Field | None, target: Target, record: Record) -> Any:
    if field is None:  # A Python parser's field has no declared type.
        with suppress(ValueError, ArithmeticError):
            return json_text.loads(text)
        return text or None
    if not (field.many or field.fields):
        return _typed(text, field, target, record)
    try:
        return _typed(json_text.loads(text), field, target, record)
    except (ValueError, ArithmeticError):
        raise InvalidValue('is not JSON; write a list as ["a", "b"], and a group as {"name": "a"}') from None


def _typed(value: Any, field: Field, target: Target, record: Record) -> Any:
    if field.many:
        if not isinstance(value, list):
            raise InvalidValue("is not a JSON list")
        return [_typed(item, field.model_copy(update={"many": False}), target, record) for item in value]
    if value is None:
        return None
    if field.fields:
        if not isinstance(value, dict) or value.keys() - field.fields.keys():
            raise InvalidValue(f"is not a JSON object with {', '.join(field.fields)}")
        return {
            name: _typed(value.get(name, [] if member.many else None), member, target, record)
            for name, member in field.fields.items()
        }
    if field.type == "file":
        raise InvalidValue("would need a download, which a correction cannot make")
    # A reviewer may vouch for a value outside the usual range, and writes it as exports do, not as the site does.
    plain = field.model_copy(update={"min": None, "max": None, "pattern": None, "format": (), "locale": None})
    page = Document(Capture(record.url, 200, (), b"", record.fetched_at))
    return Converter(plain, target.model_copy(update={"locale": None})).convert(value, page)
