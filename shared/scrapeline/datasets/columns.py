"""The types of a page type's columns, and whether a stored value fits one. Exports and loads share them."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any, Literal
from zoneinfo import ZoneInfo

from scrapeline.datasets.diff import read_date, read_instant
from scrapeline.errors import ScrapelineError
from scrapeline.extract import json_text
from scrapeline.extract.files import awaited_file
from scrapeline.targets import Field

# Parquet has wider decimals, but common readers turn them into floats.
PRECISION, SCALE = 38, 18

Kind = Literal[
    "text", "int", "float", "decimal", "bool", "date", "datetime", "naive_datetime", "file", "list", "struct", "json"
]  # fmt: skip
_NESTED = ("file", "list", "struct", "json")
_NAMES: dict[Kind, str] = {
    "int": "a whole number of 64 bits",
    "float": "a number that a double holds exactly",
    "decimal": f"a number with at most {PRECISION - SCALE} digits before the point and {SCALE} after it",
    "bool": "true or false",
    "date": "a date",
    "datetime": "a time with a zone",
    "naive_datetime": "a time without a zone",
    "file": "a file",
    "list": "a list",
    "struct": "an object",
}


@dataclass(frozen=True)
class ColumnType:
    """Any value may also be null. `json` is for values whose shape is not declared."""

    kind: Kind
    item: "ColumnType | None" = None
    """Of a list."""
    members: "dict[str, ColumnType]" = field(default_factory=dict)
    """Of a struct or a file."""
    scale: int = SCALE
    """Of a decimal. Only one that is inferred from values has another."""
    zone: str | None = field(default=None, compare=False)
    """Of a model's datetime: the target's, for a time that names none."""


Columns = dict[str, ColumnType]

TEXT, JSON = ColumnType("text"), ColumnType("json")
FILE = ColumnType("file", members=dict.fromkeys(awaited_file(""), TEXT) | {"size": ColumnType("int")})


class Misfit(ScrapelineError):
    """A value that its column cannot hold as it is."""

    def __init__(self, place: str, value: Any, wanted: str, kind: Kind) -> None:
        shown = json_text.dumps(value)
        super().__init__(f"{place} is {shown[:80]}{'...' if len(shown) > 80 else ''}, which is not {wanted}")
        self.value, self.kind = value, kind


def columns_of_fields(fields: Mapping[str, Field]) -> Columns:
    return {name: _of_field(spec) for name, spec in fields.items()}


def _of_field(spec: Field) -> ColumnType:
    match spec.type:
        case _ if spec.fields:
            one = ColumnType("struct", members=columns_of_fields(spec.fields))
        case "file":
            one = FILE
        case "url":
            one = TEXT
        case "price":
            one = ColumnType("decimal")
        case kind:
            one = ColumnType(kind)
    return ColumnType("list", one) if spec.many else one


def in_zone(column: ColumnType, zone: str) -> ColumnType:
    return replace(
        column,
        item=column.item and in_zone(column.item, zone),
        members={name: in_zone(member, zone) for name, member in column.members.items()},
        zone=zone if column.kind == "datetime" else None,
    )


def merged_columns(tables: Iterable[Columns]) -> Columns:
    """Columns that hold the records of several page types."""
    merged: Columns = {}
    for columns in tables:
        for name, column in columns.items():
            merged[name] = common_type(merged.get(name, column), column)
    return merged


def common_type(a: ColumnType, b: ColumnType) -> ColumnType:
    """A type for the values of both."""
    if a.item and b.item:
        return ColumnType("list", common_type(a.item, b.item))
    if a.kind == b.kind == "struct":
        return ColumnType("struct", members=merged_columns((a.members, b.members)))
    if a == b:
        return b if b.zone else a
    if {a.kind, b.kind} in ({"int", "float"}, {"int", "decimal"}):
        return b if a.kind == "int" else a
    return JSON if a.kind in _NESTED or b.kind in _NESTED else TEXT


def fitted(column: ColumnType, value: Any, place: str) -> Any:
    """A value from `json_text.loads` as its column's Python type. Raises `Misfit` and never rounds.

    Anything fits `text`, where what is not text is written as JSON. A `json` value is always JSON text.
    `place` is the field's name, for the message.
    """
    if value is None:
        return None
    match column.kind, value:
        case "text", str():
            return json_text.encodable(value)
        case (("text" | "json"), _):
            return json_text.dumps(value)
        case "bool", bool():
            return value
        case (("int" | "float" | "decimal"), int() | Decimal()) if not isinstance(value, bool):
            if (number := _number(column, value)) is not None:
                return number
        case "datetime", str() if column.zone and (local := _read_naive_datetime(value)):
            with suppress(OverflowError):
                return local.replace(tzinfo=ZoneInfo(column.zone)).astimezone(UTC)
        case (("date" | "datetime" | "naive_datetime"), str()):
            if moment := _READERS[column.kind](value):
                return moment
        case "list", list() if column.item:
            return [fitted(column.item, item, f"{place}[{at}]") for at, item in enumerate(value)]
        case (("struct" | "file"), dict()):
            for name in value:
                if name not in column.members and value[name] is not None:
                    raise Misfit(f"{place}.{name}", value[name], f"a field of {place}", column.kind)
            return {
                name: fitted(member, value.get(name), f"{place}.{name}")
                for name, member in column.members.items()
            }
    raise Misfit(place, value, _NAMES[column.kind], column.kind)


def _number(column: ColumnType, value: int | Decimal) -> int | float | Decimal | None:
    if column.kind == "int":
        return int(value) if -(2**63) <= value < 2**63 and value == int(value) else None
    exact = Decimal(value)
    if column.kind == "float":
        return double if exact in (Decimal(repr(double := float(exact))), double) else None
    if not exact:
        return Decimal(0)
    sign, digits, exponent = exact.as_tuple()
    if exact.adjusted() >= PRECISION - column.scale:
        return None
    if (excess := -int(exponent) - column.scale) > 0:
        return None if any(digits[-excess:]) else Decimal((sign, digits[:-excess], -column.scale))
    return exact


def _read_naive_datetime(text: str) -> datetime | None:
    with suppress(ValueError):
        moment = datetime.fromisoformat(text)
        if moment.tzinfo is None and moment.isoformat() == text:
            return moment
    return None


_READERS = {"date": read_date, "datetime": read_instant, "naive_datetime": _read_naive_datetime}
