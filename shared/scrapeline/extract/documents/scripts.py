"""Reads JSON from responses and from scripts, where it is often closer to JavaScript."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from typing import Any, Self

from scrapeline.extract.documents.json_wrappers import wrapping
from scrapeline.extract.documents.references import unescape
from scrapeline.extract.json_text import integer


class ExactFloat(float):
    """A float that remembers how it was written. JMESPath's functions and filters refuse a Decimal."""

    __slots__ = ("_digits",)
    _digits: str

    def __new__(cls, digits: str) -> Self:
        number = super().__new__(cls, digits)
        number._digits = digits
        return number

    def __str__(self) -> str:
        return self._digits


ExactFloat.__name__ = "float"  # JMESPath knows a number by its class's name.

_VAST_EXPONENT = re.compile(r"[eE][-+]?0*[1-9]\d{15}")
_DECODER = json.JSONDecoder(
    # No decimal can hold such a number, so it stays text.
    parse_float=lambda digits: digits if _VAST_EXPONENT.search(digits) else ExactFloat(digits),
    parse_int=lambda digits: integer(digits, ExactFloat),
    parse_constant=lambda _: None,
    strict=False,
)

_STRING = r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?"""
_COMMENT = r"//[^\n]*|/\*.*?(?:\*/|\Z)"
_OPENING = re.compile(r"(<!\[CDATA\[|/\*.*?(?:\*/|\Z))|JSON\.parse\(\s*(?=[\"'])|[{\[]", re.DOTALL)
_TOKEN = re.compile(rf"{_STRING}|{_COMMENT}|[{{}}\[\]:,]|[^\s{{}}\[\]:,\"'/]+|/", re.DOTALL)
_ESCAPE = re.compile(r'\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|.)|"', re.DOTALL)
_WORDS = {"undefined": "null", "!0": "true", "!1": "false"}
_OBJECT = re.compile(r"""\{(?=\s*+["']?[\w$@-]++["']?\s*+:)|JSON\.parse\(\s*(?=["'])""")
_MOST_REPAIRS, _LONGEST_REPAIR = 12, 6000
_DIRECT_TRIES = 100
"""How often to try the decoder before `_repair`.

It is far quicker, but each failure counts all lines before.
"""


def parse_json(text: str) -> Any:
    """A whole JSON response, which may be wrapped as JSONP or behind a guard. Raises ValueError."""
    start, ending = wrapping(text)
    try:
        value, end = _DECODER.raw_decode(text, start)
    except RecursionError:
        raise ValueError("nested too deeply") from None
    if not ending.fullmatch(text, end):
        raise json.JSONDecodeError("Extra data", text, end)
    return value


def json_in_script(script: str, after: str | None = None) -> Iterator[Any]:
    """Each object or array in a script that is plain data. With `after`, only those that follow it."""
    position, tries = 0, count()
    if after is not None:
        for mention in re.finditer(rf"{re.escape(after)}[\s\"'\]=:(]*", script):
            if mention.end() >= position and (opening := _OPENING.match(script, mention.end())):
                values, position = _read(script, opening, directly=next(tries) < _DIRECT_TRIES)
                yield from values
        return
    if '"' not in script and "&quot;" in script:
        script = unescape(script)  # A template escaped the whole block.
    while opening := _OPENING.search(script, position):
        values, position = _read(script, opening, directly=next(tries) < _DIRECT_TRIES)
        yield from values


def objects_in_code(script: str) -> Iterator[Any]:
    """The objects of plain data anywhere in a script, even inside a function. It gives up on long code."""
    position, repairs = 0, count()
    for _ in range(_DIRECT_TRIES):
        if not (start := _OBJECT.search(script, position)):
            return
        position = start.end()
        try:
            value, position = _DECODER.raw_decode(script, start.start())
            yield value
        except (ValueError, RecursionError):
            is_string = start[0].startswith("JSON")
            piece = script[start.start() : None if is_string else start.start() + _LONGEST_REPAIR]
            if next(repairs) < _MOST_REPAIRS and (opening := _OPENING.match(piece)):
                values, length = _read(piece, opening, directly=False)
                yield from values
                position = start.start() + length if values else position


def _read(script: str, opening: re.Match[str], *, directly: bool) -> tuple[list[Any], int]:
    """Reads the value that opens here. Returns it in a list, which is empty if there is none, and its end."""
    if opening[1]:
        return [], opening.end()
    if opening[0].startswith("JSON") and (literal := _TOKEN.match(script, opening.end())):
        with suppress(ValueError):
            return [parse_json(parse_json(_as_json_string(literal[0])))], literal.end()
        return [], literal.end()
    if directly:
        with suppress(ValueError, RecursionError):
            value, end = _DECODER.raw_decode(script, opening.start())
            return [value], end
    repaired, end = _repair(script, opening.start())
    with suppress(ValueError):
        return [parse_json(repaired)], end
    return [], end


def _repair(script: str, start: int) -> tuple[str, int]:
    """Rewrites a JavaScript literal as JSON: comments, single quotes, bare keys and trailing commas."""
    tokens: list[str] = []
    depth = 0
    for match in _TOKEN.finditer(script, start):
        token = match[0]
        if token.startswith(("//", "/*")):
            continue
        if token in ("}", "]", ",") and tokens[-1] == ",":
            tokens.pop()
        if token == ":" and not tokens[-1].startswith('"'):
            tokens[-1] = f'"{tokens[-1]}"'
        tokens.append(_as_json_string(token) if token[0] in "\"'" else _WORDS.get(token, token))
        depth += (token in ("{", "[")) - (token in ("}", "]"))
        if depth == 0:
            return " ".join(tokens), match.end()
    return "", len(script)


def _as_json_string(literal: str) -> str:
    return f'"{_ESCAPE.sub(_as_json_escape, literal[1:-1])}"'


def _as_json_escape(match: re.Match[str]) -> str:
    escape = match[0]
    if escape == '"':
        return '\\"'
    if len(escape) == 4:
        return f"\\u00{escape[2:]}"
    return escape if len(escape) == 6 or escape[1] in '"\\/bfnrt' else escape[1]
