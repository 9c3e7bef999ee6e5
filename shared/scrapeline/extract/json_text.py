"""JSON that keeps a decimal's exact digits, which the standard library's floats do not."""

import json
import re
from collections.abc import Callable
from datetime import date
from decimal import Decimal
from json.encoder import encode_basestring
from typing import Any

_SURROGATE = re.compile("[\ud800-\udfff]")
_MOST_PADDING_ZEROS = 30
_DECODER = json.JSONDecoder(parse_float=Decimal)


def loads(text: str) -> Any:
    try:
        return _DECODER.decode(text)
    except ValueError:
        return json.loads(text, parse_float=Decimal, parse_int=lambda digits: integer(digits, Decimal))


def integer(digits: str, otherwise: Callable[[str], object]) -> object:
    """Parses an integer, or calls `otherwise` if it has more digits than Python will convert."""
    try:
        return int(digits)
    except ValueError:
        return otherwise(digits)


def dumps(value: object) -> str:
    """Writes JSON that is always valid and encodable as UTF-8. Dates are written in ISO 8601."""
    return encodable(_dump(value))


def encodable(text: str) -> str:
    """Replaces lone surrogates, which a JSON escape can produce and UTF-8 cannot hold."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def _dump(value: object) -> str:
    match value:
        case str():
            return encode_basestring(value)
        case dict():
            members = [f"{encode_basestring(str(key))}: {_dump(item)}" for key, item in value.items()]
            return "{" + ", ".join(members) + "}"
        case list() | tuple():
            return "[" + ", ".join(map(_dump, value)) + "]"
        case Decimal() | float():
            return _number(Decimal(str(value)))
        case int() if not isinstance(value, bool):
            return str(Decimal(value))  # An int of thousands of digits refuses to become text.
        case date():
            return f'"{value.isoformat()}"'
    return json.dumps(value)


def _number(number: Decimal) -> str:
    if not number.is_finite():
        return "null"
    # Written out in full, 1e999999999 would fill the memory.
    return format(number, "f") if abs(number.adjusted()) <= _MOST_PADDING_ZEROS else str(number)
