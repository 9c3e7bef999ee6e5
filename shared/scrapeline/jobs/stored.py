"""The stored form of rows and documents: JSON text behind a format version."""

import json
from contextlib import suppress
from functools import cache
from typing import Any, Self, TypeVar

import msgspec
from pydantic import TypeAdapter, ValidationError

from scrapeline.errors import OperationalError

FORMAT = 2
_FILE_FORMAT = 1
"""The last format that changed a dataset's files. Other programs read those, and may check the number."""

T = TypeVar("T")
Row = TypeVar("Row", bound="StoredRow")
# A project's parser may hand over a subclass of str.
_ROW_ENCODER = msgspec.json.Encoder(enc_hook=str.__str__)


class Unreadable(OperationalError):
    """Stored data that this version cannot read, and leaves as it is."""


class NewerFormat(Unreadable):
    def __init__(self, what: str, found: object) -> None:
        super().__init__(
            f"{what} has format {found}, and this scrapeline reads up to {FORMAT}. "
            "Nothing was changed. Upgrade scrapeline."
        )


class StoredRow(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """A row that is read and written many times for each page, which msgspec does far faster than pydantic."""

    def but(self, **fields: Any) -> Self:
        return msgspec.structs.replace(self, **fields)


@cache
def _adapter(kind: type[Any]) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


@cache
def _row_decoder(kind: type[Any]) -> "msgspec.json.Decoder[Any]":
    return msgspec.json.Decoder(kind)


def dump(value: object) -> str:
    return f"{FORMAT}:{_body(value)}"


def load(kind: type[T], text: str) -> T:
    version, _, body = text.partition(":")
    try:
        return _checked(kind, int(version), body)
    except ValueError as error:
        raise _damaged(kind, error) from None


def load_lines(kind: type[Row], lines: bytes) -> list[Row]:
    """As `load` for each line, but quicker if all are sound and of this format. Not for large rows: it copies."""
    with suppress(ValueError):
        rows: list[Row] = _row_decoder(kind).decode_lines((b"\n" + lines).replace(b"\n%d:" % FORMAT, b"\n"))
        if len(rows) == lines.count(b"\n") + 1:
            return rows
    try:
        return [load(kind, line) for line in lines.decode().split("\n")]
    except UnicodeDecodeError as error:
        raise _damaged(kind, error) from None


def as_json(value: object) -> str:
    """Plain JSON with a `format` key, for files that other programs may read."""
    return json.dumps({"format": _FILE_FORMAT} | json.loads(_body(value)))


def from_json(kind: type[T], text: str) -> T:
    try:
        return _checked(kind, json.loads(text)["format"], text)
    except (ValueError, KeyError, TypeError) as error:
        raise _damaged(kind, error) from None


def _body(value: object) -> str:
    # Defaults are left out because DynamoDB bills a write by the kilobyte. Changing one is a new format.
    if isinstance(value, StoredRow):
        return _ROW_ENCODER.encode(value).decode()
    return _adapter(type(value)).dump_json(value, exclude_defaults=True).decode()  # type: ignore[arg-type]


def _damaged(kind: type[Any], error: Exception) -> Unreadable:
    why = "it is not in scrapeline's format"
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        why = ": ".join((*map(str, first["loc"]), first["msg"]))
    elif isinstance(error, msgspec.ValidationError):
        why = str(error)
    return Unreadable(f"A stored {kind.__name__.lower()} is damaged ({why}). Restore it from a backup.")


def _checked(kind: type[T], version: int, body: str) -> T:
    if version > FORMAT:
        raise NewerFormat(f"A stored {kind.__name__.lower()}", version)
    if issubclass(kind, StoredRow):
        row: T = _row_decoder(kind).decode(body)
        return row
    value: T = _adapter(kind).validate_json(body)  # type: ignore[arg-type]
    return value
