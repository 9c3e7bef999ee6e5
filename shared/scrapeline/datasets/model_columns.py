"""The columns of a pydantic model: the types of what `model_dump` gives, once that is stored as JSON.

It reads the model's core schema, where pydantic has already resolved aliases, generics and annotations.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal
from enum import Enum
from functools import reduce
from typing import Any

from pydantic import BaseModel

from scrapeline.datasets.columns import FILE, JSON, TEXT, Columns, ColumnType, Kind, common_type
from scrapeline.extract.files import FILE_IN_A_SCHEMA
from scrapeline.targets import Field

Schema = Mapping[str, Any]

_KINDS: dict[str, Kind] = {
    "int": "int",
    "float": "float",
    "decimal": "decimal",
    "bool": "bool",
    "date": "date",
    **dict.fromkeys(
        ("str", "bytes", "time", "timedelta", "uuid", "url", "multi-host-url", "complex"), "text"
    ),
}
_INNER = {
    "json-or-python": "json_schema",
    "lax-or-strict": "strict_schema",
    **dict.fromkeys(("default", "nullable", "custom-error", "json", "dataclass"), "schema"),
    **dict.fromkeys(("function-before", "function-after", "function-wrap"), "schema"),
}
_KINDS_OF_CONSTANTS: dict[type, Kind] = {
    bool: "bool",
    int: "int",
    float: "float",
    Decimal: "decimal",
    datetime: "datetime",
    date: "date",
    str: "text",
}


def columns_of_model(model: type[BaseModel], fields: Mapping[str, Field]) -> Columns:
    """`fields` are those of the page type, if it has any."""
    reader = _SchemaReader(by_alias=bool(model.model_config.get("serialize_by_alias")))
    record = reader.read(model.__pydantic_core_schema__, is_record=True) or JSON
    return _with_files(record.members, fields)


def _with_files(columns: Columns, fields: Mapping[str, Field]) -> Columns:
    """A model sees only a file's URL, which is then replaced with the file."""

    def convert(column: ColumnType, spec: Field | None) -> ColumnType:
        if spec is None or not spec.has_files:
            return column
        if column.item:
            return replace(column, item=convert(column.item, spec))
        if column.members:
            return replace(column, members=_with_files(column.members, spec.fields))
        return FILE if column == TEXT else column

    return {name: convert(column, fields.get(name)) for name, column in columns.items()}


class _SchemaReader:
    def __init__(self, *, by_alias: bool) -> None:
        self._by_alias = by_alias
        self._definitions: dict[str, Schema] = {}
        self._open: list[str] = []

    def read(self, schema: Schema, *, is_record: bool = False) -> ColumnType | None:
        """None for a value that is always null."""
        if FILE_IN_A_SCHEMA in schema.get("metadata", {}):
            return FILE
        serializer = schema.get("serialization", {})
        if "function" in serializer and not serializer.get("when_used", "").startswith("json"):
            if "return_schema" in serializer:
                return self.read(serializer["return_schema"], is_record=is_record)
            # pydantic's own serializers keep the type. The project's could give anything.
            if not str(getattr(serializer["function"], "__module__", "")).startswith("pydantic."):
                return JSON
        match kind := schema["type"]:
            case "definitions":
                self._definitions |= {each["ref"]: each for each in schema["definitions"]}
                return self.read(schema["schema"], is_record=is_record)
            case "definition-ref":
                return self._follow(schema["schema_ref"], is_record)
            case "model":
                return self._model(schema, is_record)
            case "model-fields" | "typed-dict" | "dataclass-args":
                return self._struct(schema, is_record)
            case "datetime":
                return ColumnType("naive_datetime" if schema.get("tz_constraint") == "naive" else "datetime")
            case "list" | "set" | "frozenset" | "deque" | "tuple":
                items = schema.get("items_schema") or {"type": "any"}
                return ColumnType("list", self._any_of(items if isinstance(items, list) else [items]) or JSON)
            case "union":
                return self._any_of(
                    each[0] if isinstance(each, tuple) else each for each in schema["choices"]
                )
            case "tagged-union":
                return self._any_of(schema["choices"].values())
            case "literal" | "enum":
                return _common(map(_of_constant, schema.get("expected") or schema["members"]))
            case "chain":
                return self.read(schema["steps"][-1])
            case "none":
                return None
        if inner := schema.get(_INNER.get(kind, "")):
            return self.read(inner, is_record=is_record)
        return ColumnType(_KINDS.get(kind, "json"))

    def _follow(self, ref: str, is_record: bool) -> ColumnType | None:
        if ref in self._open:  # A model inside itself has no fixed depth.
            return JSON
        self._open.append(ref)
        column = self.read(self._definitions[ref], is_record=is_record)
        self._open.pop()
        return column

    def _model(self, schema: Schema, is_record: bool) -> ColumnType | None:
        config = schema.get("config", {})
        if config.get("extra_fields_behavior") == "allow" and not is_record:
            return JSON
        outer, self._by_alias = self._by_alias, bool(config.get("serialize_by_alias"))
        column = self.read(schema["schema"], is_record=is_record)
        self._by_alias = outer
        return column

    def _struct(self, schema: Schema, is_record: bool) -> ColumnType:
        fields = schema["fields"]
        members: Columns = {}
        for name, spec in fields.items() if isinstance(fields, dict) else ((f["name"], f) for f in fields):
            if not (spec.get("serialization_exclude") or spec.get("init_only")):
                alias = self._by_alias and spec.get("serialization_alias")
                members[alias or name] = self.read(spec["schema"]) or TEXT
        for spec in schema.get("computed_fields") or ():
            alias = self._by_alias and spec.get("alias")
            members[alias or spec["property_name"]] = self.read(spec["return_schema"]) or TEXT
        is_open = schema.get("extra_behavior") == "allow" and not is_record
        return ColumnType("struct", members=members) if members and not is_open else JSON

    def _any_of(self, schemas: Iterable[Schema]) -> ColumnType | None:
        return _common(map(self.read, schemas))


def _common(columns: Iterable[ColumnType | None]) -> ColumnType | None:
    known = [column for column in columns if column]
    return reduce(common_type, known) if known else None


def _of_constant(value: object) -> ColumnType | None:
    if isinstance(value, Enum):
        value = value.value
        if isinstance(value, Decimal):  # pydantic writes such a member as text.
            return TEXT
    kinds = (kind for base, kind in _KINDS_OF_CONSTANTS.items() if isinstance(value, base))
    return None if value is None else ColumnType(next(kinds, "json"))
