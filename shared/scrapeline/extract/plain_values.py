"""Turns what a project's Python gives into values that JSON can hold."""

import dataclasses
from collections.abc import Mapping
from datetime import date
from decimal import Decimal
from typing import Any

from pydantic import AnyUrl, BaseModel
from pydantic_core import to_jsonable_python

from scrapeline.extract import json_text
from scrapeline.extract.results import ParserFault
from scrapeline.targets import Secret

DEEPEST_VALUE = 64
"""The publisher and the exports walk values by recursion, and a failure there would stop more than one job.
"""


def context_text(context: Mapping[str, Any] | None) -> str:
    """A request's context as its job carries it."""
    return json_text.dumps(plain(context, "context")) if context else ""


def plain(value: Any, place: str, depth: int = 0) -> Any:
    """Copies a value into types that `json_text` can write, since the parser may go on to change it."""
    if depth > DEEPEST_VALUE:
        raise ParserFault(
            f"{place[:100]}: is nested over {DEEPEST_VALUE} levels deep. Yield a part of it, or its JSON as text."
        )
    match value:
        case None | str() | int() | float() | Decimal() | date():
            return value
        case Secret():
            raise ParserFault(
                f"{place}: a secret can only go into a request's headers, params, form or json."
            )
        case BaseModel():
            return plain(value.model_dump(), place, depth)
        case Mapping():
            return {
                str(key): plain(item, f"{place}.{key}".lstrip("."), depth + 1) for key, item in value.items()
            }
        case set() | frozenset():
            return sorted((plain(item, place, depth + 1) for item in value), key=json_text.dumps)
        case list() | tuple():
            return [plain(item, place, depth + 1) for item in value]
    if dataclasses.is_dataclass(value):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return plain(fields, place, depth)
    try:
        return to_jsonable_python(value, fallback=_url_as_text)
    except ValueError:
        hint = " Is .get() or .getall() missing?" if "Selector" in type(value).__name__ else ""
        raise ParserFault(f"{place}: a {type(value).__name__} cannot be stored as JSON.{hint}") from None


def _url_as_text(value: object) -> str:
    if not isinstance(value, AnyUrl):
        raise ValueError
    return str(value)
