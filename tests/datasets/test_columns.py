"""The types that fields and models declare, and which values fit them."""

import dataclasses
import enum
from collections import deque
from collections.abc import Sequence
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from ipaddress import IPv4Address
from pathlib import Path
from typing import Annotated, Any, Literal
from uuid import UUID

import pydantic
import pytest
from pydantic import AwareDatetime, BaseModel, HttpUrl, NaiveDatetime, PlainSerializer, computed_field
from typing_extensions import TypedDict

from scrapeline.datasets.columns import ColumnType, Misfit, columns_of_fields, fitted
from scrapeline.datasets.model_columns import columns_of_model
from scrapeline.extract import json_text
from scrapeline.extract.plain_values import plain
from scrapeline.targets import Field


def shown(column):
    if column.item:
        return [shown(column.item)]
    return (
        {name: shown(each) for name, each in column.members.items()}
        if column.kind == "struct"
        else column.kind
    )


def described(model, **fields):
    fields = {name: Field.model_validate({"css": "a"} | keys) for name, keys in fields.items()}
    return {name: shown(column) for name, column in columns_of_model(model, fields).items()}


Colour = enum.Enum("Colour", {"RED": "red"})
Stars = enum.IntEnum("Stars", "ONE TWO")


class Point(BaseModel):
    lat: float


class Named(BaseModel):
    name: str


class Open(BaseModel, extra="allow"):
    name: str


class Branch(BaseModel):
    weight: float
    branches: "list[Branch]" = []


class Size(TypedDict):
    width: float


@dataclasses.dataclass
class Box:
    depth: float


@pytest.mark.parametrize(
    ("annotation", "value", "expected"),
    [
        (float, 0.1, "float"),
        (float | None, None, "float"),
        (list[float | None], [1e300, None], ["float"]),
        (Annotated[float, pydantic.Field(gt=0), pydantic.AfterValidator(abs)], 2, "float"),
        (Decimal, "1.10", "decimal"),
        (int | float, 1, "float"),
        (int | Decimal, 1, "decimal"),
        (int | str, 1, "text"),
        (str | list[str], "a", "json"),
        (Literal["a", None], "a", "text"),
        (Literal[1, 2], 2, "int"),
        (Colour, "red", "text"),
        (Stars, 2, "int"),
        (bool, True, "bool"),
        (date, "2030-01-31", "date"),
        (datetime, "2030-01-31T08:00:00Z", "datetime"),
        (AwareDatetime, "2030-01-31T08:00:00+01:00", "datetime"),
        (NaiveDatetime, "2030-01-31T08:00:00", "naive_datetime"),
        (time, "08:00", "text"),
        (timedelta, 60, "text"),
        (UUID, "0" * 32, "text"),
        (HttpUrl, "https://example.com/", "text"),
        (Path, "a/b", "text"),
        (IPv4Address, "192.0.2.1", "text"),
        (set[int], [1], ["int"]),
        (Sequence[float], [1], ["float"]),
        (deque[int], [1], ["int"]),
        (tuple[float, int], [1, 2], ["float"]),
        (tuple[str, ...], ["a"], ["text"]),
        (list, [1, "a"], ["json"]),
        (dict[str, float], {"a": 1}, "json"),
        (Any, "a", "json"),
        (Point, {"lat": 1}, {"lat": "float"}),
        (Point | Named, {"name": "a"}, {"lat": "float", "name": "text"}),
        (Open, {"name": "a", "more": 1}, "json"),
        (Size, {"width": 1}, {"width": "float"}),
        (Box, {"depth": 1}, {"depth": "float"}),
        (pydantic.RootModel[list[float]], [1], ["float"]),
        (Branch, {"weight": 1, "branches": [{"weight": 2}]}, {"weight": "float", "branches": ["json"]}),
        (Annotated[float, PlainSerializer(str, return_type=str)], 1, "text"),
        (Annotated[float, PlainSerializer(str, return_type=str, when_used="json")], 1, "float"),
        (Annotated[float, PlainSerializer(lambda value: f"{value} kg")], 1, "json"),
    ],
    ids=lambda each: str(each)[:30].partition(" at 0x")[0],
)
def test_a_models_field_has_a_type_that_its_stored_value_fits(annotation, value, expected):
    model = pydantic.create_model("Record", field=(annotation, ...))
    column = columns_of_model(model, {})["field"]
    assert shown(column) == expected
    stored = json_text.loads(json_text.dumps(plain(model(field=value), "")))
    assert (fitted(column, stored["field"], "field") is None) == (value is None)


@pytest.mark.parametrize("by_alias", [False, True])
def test_columns_are_named_as_the_model_dumps_them(by_alias):
    class Shop(BaseModel, serialize_by_alias=by_alias, extra="allow"):
        shop_id: int = pydantic.Field(alias="shopId")
        token: str = pydantic.Field("", exclude=True)

        @computed_field(alias="halfId")
        def half(self) -> float:
            return self.shop_id / 2

    assert described(Shop) == dict(zip(Shop(shopId=1).model_dump(), ("int", "float"), strict=True))


def test_a_file_stays_a_file_though_the_model_sees_its_url():
    model = pydantic.create_model("Record", cover=(str, ...), scans=(list[HttpUrl], ...))
    assert described(model, cover={"type": "file"}, scans={"type": "file", "many": True}) == {
        "cover": "file",
        "scans": ["file"],
    }


def test_fields_declare_their_types():
    offer = {"price": {"css": "b", "type": "price"}, "link": {"css": "a", "type": "url"}}
    columns = columns_of_fields(
        {"offers": Field.model_validate({"css": "li", "many": True, "fields": offer})}
    )
    assert shown(columns["offers"]) == [{"price": "decimal", "link": "text"}]


@pytest.mark.parametrize(
    ("kind", "stored", "expected"),
    [
        ("decimal", "9" * 20 + "." + "9" * 18, Decimal("9" * 20 + "." + "9" * 18)),
        ("decimal", "1.5" + "0" * 40, Decimal("1.5")),
        ("decimal", "0E+50", Decimal(0)),
        ("int", "2.0", 2),
        ("float", "0.1", 0.1),
        ("float", str(2**70), 2.0**70),
        ("datetime", '"2030-01-31T08:00:00+01:00"', datetime(2030, 1, 31, 7, tzinfo=UTC)),
        ("text", "[1.10]", "[1.10]"),
        ("json", '"a"', '"a"'),
    ],
)
def test_a_value_that_fits_is_kept_exactly(kind, stored, expected):
    value = fitted(ColumnType(kind), json_text.loads(stored), "a")
    assert (value, type(value)) == (expected, type(expected))


@pytest.mark.parametrize(
    ("kind", "stored"),
    [
        ("decimal", "1" + "0" * 20),
        ("decimal", "0." + "0" * 18 + "1"),
        ("decimal", "1e-999999"),
        ("decimal", '"1.5"'),
        ("decimal", "true"),
        ("int", str(2**63)),
        ("int", "1e999999999"),
        ("int", "1.5"),
        ("float", str(2**53 + 1)),
        ("float", "1e999"),
        ("bool", "1"),
        ("date", '"2030-01-31T08:00:00Z"'),
        ("datetime", '"2030-01-31T08:00:00"'),
        ("naive_datetime", '"2030-01-31T08:00:00+00:00"'),
        ("naive_datetime", '"2030-01-31"'),
        ("struct", '{"undeclared": 1}'),
    ],
)
def test_a_value_that_does_not_fit_is_refused_with_its_place(kind, stored):
    with pytest.raises(Misfit, match=r"^a\[0\].* which is not "):
        fitted(ColumnType("list", ColumnType(kind)), [json_text.loads(stored)], "a")
