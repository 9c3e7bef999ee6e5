"""Turns what a project's Python gives into values that JSON can hold."""

import dataclasses
from collections.abc import Callable, Mapping
from datetime import date
from decimal import Decimal
from typing import Any

from pydantic import AnyUrl, BaseModel
from pydantic_core import to_jsonable_python

from scrapeline.extract import json_text
from scrapeline.extract.array_values import native, native_or_nan
from scrapeline.extract.files import File
from scrapeline.extract.results import ParserFault
from scrapeline.targets import Secret

DEEPEST_VALUE = 64
"""The publisher and the exports walk values by recursion, and a failure there would stop more than one job.
"""


def context_text(context: Mapping[str, Any] | None) -> str:
    """A request's context as its job carries it."""
    return json_text.dumps(plain(context, "context")) if context else ""


def _refuse_file(file: File, place: str) -> Any:
    raise ParserFault(f"{place}: a File can only go into a record. Pass its URL on, and make the File there.")


def plain(value: Any, place: str, on_file: Callable[[File, str], Any] = _refuse_file, depth: int = 0) -> Any:
    """Copies a value into types that `json_text` can write, since the parser may go on to change it.

    `on_file` gives what stands for a `File` at a place.
    """
    if depth > DEEPEST_VALUE:
        raise ParserFault(
            f"{place[:100]}: is nested over {DEEPEST_VALUE} levels deep. Yield a part of it, or its JSON as text."
        )
    if value is None or type(value) in (str, int):
        return value
    match value := native_or_nan(value):
        case None | str() | int() | float() | Decimal() | date():
            return value
        case File():
            return on_file(value, place)
        case Secret():
            raise ParserFault(
                f"{place}: a secret can only go into a request's headers, params, form or json."
            )
        case BaseModel():
            return plain(value.model_dump(), place, on_file, depth)
        case Mapping():
            return {
                str(key): plain(item, f"{place}.{key}".lstrip("."), on_file, depth + 1)
                for key, item in value.items()
            }
        case set() | frozenset():
            return sorted((plain(item, place, on_file, depth + 1) for item in value), key=_order)
        case list() | tuple():
            return [plain(item, place, on_file, depth + 1) for item in value]
    if dataclasses.is_dataclass(value):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return plain(fields, place, on_file, depth)
    try:
        return to_jsonable_python(value, fallback=_url_as_text)
    except ValueError:
        hint = " Is .get() or .getall() missing?" if "Selector" in type(value).__name__ else ""
        raise ParserFault(f"{place}: a {type(value).__name__} cannot be stored as JSON.{hint}") from None


def sendable(value: Any) -> Any:
    """A request's headers, params, form or json, with none of pandas' or NumPy's values left in it."""
    match value := native(value):
        case dict():
            return {native(key): sendable(item) for key, item in value.items()}
        case list() | tuple():
            return [sendable(item) for item in value]
    return value


def without_nan(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: without_nan(item) for key, item in value.items()}
    return [without_nan(item) for item in value] if isinstance(value, list) else native(value)


def _order(member: Any) -> str:
    return json_text.dumps(plain(member, "", lambda file, _: file.url))


def _url_as_text(value: object) -> str:
    if not isinstance(value, AnyUrl):
        raise ValueError
    return str(value)
