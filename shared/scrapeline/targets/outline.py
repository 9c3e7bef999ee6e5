"""A large request, as an outline that fits its job's row, and the parts that are stored apart.

A row is written several times, and DynamoDB bills each write by the kilobyte. A part is named by its hash, so a
value that many requests share, such as a form's hidden state, is held and stored once.
"""

import hashlib
import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import msgspec

from scrapeline.targets.requests import Payload

LARGEST_IN_A_ROW = 16_000
"""In characters, for the body and for the context."""
_SMALLEST_PART = 4_000
_MOST_PARTS = 8
# JSON text never holds a NUL, so no page can forge a gap.
_GAP = re.compile("\0([^\0]+)\0")
_UP_TO_A_MEMBER = re.compile(r'[\s{},]*+"(?:[^"\\]++|\\.)*+"\s*:\s*')
_SKIPPER = json.JSONDecoder(parse_int=len, parse_float=len)

Parts = dict[str, str]
"""By name, which is a hash and the length."""


class RequestOutline(NamedTuple):
    """Each text is JSON with gaps that name parts, or "" for what is small enough to stay as it is."""

    payload: str
    context: str
    folder: str = ""
    """Of the parts, once they are stored. A job that is copied to a later run still finds them."""

    @property
    def parts(self) -> set[str]:
        return set(_GAP.findall(self.payload + self.context))

    @property
    def size(self) -> int:
        return sum(map(_length_of, _GAP.findall(self.payload + self.context)))

    def abridged_context(self) -> str:
        """A JSON object, with a note in the place of each part."""
        noted = _GAP.sub(lambda gap: f'"({_length_of(gap[1]):,} characters, left out)"', self.context)
        return noted if noted.startswith("{") else f'{{"…": {noted}}}'

    def filled(
        self, payload: Payload | None, context: str, part: Callable[[str], str]
    ) -> tuple[Payload | None, str]:
        """Undoes `Outliner.outline`."""
        whole_payload, whole_context = (_GAP.sub(lambda gap: part(gap[1]), text) for text in self[:2])
        return (
            msgspec.json.decode(whole_payload, type=Payload) if whole_payload else payload,
            whole_context or context,
        )


class Outliner:
    """For the requests of one page, which may share their parts."""

    def __init__(self) -> None:
        self._names: dict[str, tuple[str, str]] = {}
        self.size = 0
        """Of the distinct parts so far."""

    def outline(
        self, payload: Payload | None, context: str
    ) -> tuple[Payload | None, str, RequestOutline, Parts]:
        """What stays of the payload and of the context, and the rest."""
        parts, of_payload, of_context = Parts(), "", ""
        if payload and is_large(payload, ""):
            values = _members(payload.json) if payload.json else payload.texts
            escaped = (_json(value)[1:-1] for value in values if len(value) >= _SMALLEST_PART)
            of_payload = self._with_gaps(_json(payload), escaped, parts)
            payload = Payload(payload.method)
        if is_large(None, context):
            of_context, context = self._with_gaps(context, _members(context), parts), ""
        return payload, context, RequestOutline(of_payload, of_context), parts

    def _with_gaps(self, whole: str, values: Iterable[str], parts: Parts) -> str:
        """Cuts out the values that other requests may share, or else, if too much is left, the whole."""
        cut = sorted({value for value in values if len(value) >= _SMALLEST_PART}, key=_longest_first)
        if len(cut) <= _MOST_PARTS:
            pieces = _split(whole, cut)
            if sum(map(len, pieces[::2])) <= LARGEST_IN_A_ROW:
                pieces[1::2] = [self._gap(value, parts) for value in pieces[1::2]]
                return "".join(pieces)
        return self._gap(whole, parts)

    def _gap(self, value: str, parts: Parts) -> str:
        if value not in self._names:
            self._names[value] = f"{hashlib.sha256(value.encode()).hexdigest()[:32]}-{len(value)}", value
            self.size += len(value)
        name, first_copy = self._names[value]
        parts[name] = first_copy
        return f"\0{name}\0"


def is_large(payload: Payload | None, context: str) -> bool:
    return max(len(context), sum(map(len, payload.texts)) if payload else 0) > LARGEST_IN_A_ROW


def _split(text: str, values: list[str]) -> list[str]:
    """As `re.split` with a group: the text between the values, and the values, in turn."""
    if not values:
        return [text]
    first, *others = (_split(between, values[1:]) for between in text.split(values[0]))
    return [*first, *(piece for pieces in others for piece in (values[0], *pieces))]


def _members(text: str) -> Iterator[str]:
    """The values of a JSON object and of the objects in it, as they are written."""
    at = 0
    while text.startswith("{") and (key := _UP_TO_A_MEMBER.match(text, at)):
        if text[at := key.end()] != "{":
            yield text[key.end() : (at := _SKIPPER.raw_decode(text, at)[1])]


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _longest_first(value: str) -> tuple[int, str]:
    return -len(value), value


def _length_of(name: str) -> int:
    return int(name.partition("-")[2])
