"""Which lines of a dataset a query wants, and in what order.

Parsing is most of the cost. So a line is first searched as bytes, and only the field that is needed is parsed.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from json.encoder import encode_basestring
from typing import Any

import msgspec

from scrapeline.datasets.diff import read_instant
from scrapeline.extract import json_text

SortKey = tuple[int, Decimal | str]
_NUMBER, _TEXT, _FLAG, _OTHER = range(4)
_FOLDED_TO_ASCII = "ßİŉſǰẖẗẘẙẚẞ\N{KELVIN SIGN}ﬀﬁﬂﬃﬄﬅﬆ"
_SORTED_IN_ANY_CASE = 200
"""Characters. Folding all of a long text would take most of a sort's time."""
_BEYOND_ASCII = re.compile(rb"[\x80-\xff]+")
_REST_OF_A_KEY = re.compile(rb'[^"\\,]*": ')

_fields_of = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_spelled_fields_of = msgspec.json.Decoder(dict[str, Any], float_hook=str).decode
_text_of = msgspec.json.Decoder(str).decode


def matching(
    lines: Iterable[bytes], *, page: str | None, search: str, where: Mapping[str, str]
) -> Iterator[bytes]:
    if page is not None:
        mark = f'"page": {json_text.dumps(page)}'.encode()
        lines = (line for line in lines if line.find(mark, line.rindex(b'"_meta": ')) > 0)
    if search:
        lines = _with_text(lines, json_text.encodable(search).casefold())
    if where:
        lines = (line for line in lines if all(_equals(value_in(line, name), where[name]) for name in where))
    return iter(lines)


def _with_text(lines: Iterable[bytes], wanted: str) -> Iterator[bytes]:
    as_written = encode_basestring(wanted)[1:-1].encode()
    # Folding all of Unicode takes five times as long as folding ASCII, so it is done only where it could matter.
    ascii_part = max(_BEYOND_ASCII.split(as_written), key=len)
    stand_ins = [
        (letter.encode(), letter.casefold().encode())
        for letter in _FOLDED_TO_ASCII
        if set(letter.casefold()) & set(ascii_part.decode())
    ]
    for line in lines:
        values = line[: line.rindex(b'"_meta": ')]
        folded = values.lower()
        if not values.isascii():
            for letter, spelled_out in stand_ins:
                if letter[-1] in folded:  # One byte is found many times faster than several.
                    folded = folded.replace(letter, spelled_out)
            if ascii_part != as_written and ascii_part in folded:
                folded = values.decode().casefold().encode()
        at = folded.find(as_written)
        while at >= 0 and _REST_OF_A_KEY.match(folded, at + len(as_written)):
            at = folded.find(as_written, at + 1)
        # What is found so may still be in an escape, or between two values.
        if at >= 0 and _holds(_spelled(values), wanted):
            yield line


def _spelled(values: bytes) -> Iterable[Any]:
    """The values of a line that is cut off before `_meta`, with each fraction as the text that it is written as."""
    text = values.removesuffix(b", ") + b"}"
    try:
        fields = _spelled_fields_of(text)
    except msgspec.ValidationError:  # An integer of thousands of digits.
        fields = json.loads(text, parse_float=str, parse_int=str)
    return fields.values()


def _holds(values: Iterable[Any], wanted: str) -> bool:
    for value in values:
        if isinstance(value, (dict, list)):
            if _holds(value.values() if isinstance(value, dict) else value, wanted):
                return True
        elif value is not None and wanted in str(value).casefold():
            return True
    return False


def _equals(value: Any, text: str) -> bool:
    """Whether the value, or an item of it, is what `text` spells. Empty text stands for a missing value too."""
    if value is None or value == []:
        return not text
    if isinstance(value, list):
        return any(_equals(item, text) for item in value)
    if isinstance(value, Decimal | int) and not isinstance(value, bool):
        with suppress(InvalidOperation):
            return value == Decimal(text)
    return text == (value if isinstance(value, str) else json_text.dumps(value))


def value_in(line: bytes, name: str) -> Any:
    """A field's value. Dots lead into nested ones, as in `seller.name` and `_meta.fetched_at`."""
    fields = _fields_of(line)
    if (raw := fields.get(name)) is not None:
        return _parsed(raw)
    first, *rest = name.split(".")
    value = _parsed(fields[first]) if first in fields else None
    for step in rest:
        value = value.get(step) if isinstance(value, dict) else None
    return value


def _parsed(raw: msgspec.Raw) -> Any:
    text = bytes(raw)
    if text.startswith(b'"'):
        return _text_of(text)
    return Decimal(text.decode()) if text[-1:].isdigit() else json_text.loads(text.decode())


def sort_key(value: Any) -> SortKey | None:
    """Numbers, then text, then false and true, then lists and objects. None for a missing value."""
    if isinstance(value, Decimal):
        return _NUMBER, value
    if isinstance(value, str):
        if instant := read_instant(value):
            return _TEXT, instant.isoformat(timespec="microseconds")
        return _TEXT, value[:_SORTED_IN_ANY_CASE].casefold() + value[_SORTED_IN_ANY_CASE:]
    if isinstance(value, int):
        return _FLAG if isinstance(value, bool) else _NUMBER, Decimal(value)
    return (_OTHER, json_text.dumps(value).casefold()) if value else None
