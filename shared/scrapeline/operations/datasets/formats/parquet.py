"""Records as typed Parquet."""

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any

import pyarrow as pa  # type: ignore[import-untyped]
import pyarrow.parquet as pq  # type: ignore[import-untyped]

from scrapeline.datasets.columns import (
    PRECISION,
    TEXT,
    Columns,
    ColumnType,
    Kind,
    Misfit,
    fitted,
)
from scrapeline.datasets.rows import Row
from scrapeline.operations.datasets.formats.table import RecordTable
from scrapeline.operations.errors import UsageError

_ROW_GROUP_CHARACTERS = 8_000_000
_CHARACTERS_OF_META = 500
_ARROW_TYPES: dict[Kind, pa.DataType] = {
    "text": pa.string(),
    "json": pa.string(),
    "int": pa.int64(),
    "float": pa.float64(),
    "bool": pa.bool_(),
    "date": pa.date32(),
    "datetime": pa.timestamp("us", "UTC"),
    "naive_datetime": pa.timestamp("us"),
}


def write_parquet(table: RecordTable, file: Path) -> int:
    """Returns the number of records."""
    columns = {name: _writable(column) for name, column in table.types().items()}
    schema = pa.schema((_column_name(name), _arrow_type(column)) for name, column in columns.items())
    count = 0
    with pq.ParquetWriter(file, schema, compression="zstd") as writer:
        for group in _row_groups(table, columns):
            arrays = list(map(pa.array, zip(*group, strict=True), schema.types))
            writer.write_table(pa.Table.from_arrays(arrays, schema=schema))
            count += len(group)
    return count


def _row_groups(table: RecordTable, columns: Columns) -> Iterator[list[list[Any]]]:
    """Groups rows by size and not by count, since one record may be a price and another a whole article."""
    group: list[list[Any]] = []
    size = 0
    for row, values in table.records(list(columns)):
        try:
            group.append(list(map(fitted, columns.values(), values, columns)))
        except Misfit as misfit:
            raise UsageError(
                f"Nothing was exported. In record {row.id}, {misfit}. {_fix(table, row, misfit)} "
                "Or leave the field out with --fields, or use another format."
            ) from None
        size += len(row.values) + _CHARACTERS_OF_META + len(columns)  # A null takes room too.
        if size >= _ROW_GROUP_CHARACTERS:
            yield group
            group, size = [], 0
    if group:
        yield group


def _fix(table: RecordTable, row: Row, misfit: Misfit) -> str:
    if table.is_carried_over(row):
        return (
            "An earlier version of the parser made that record. Parse it anew with `reparse --since`, "
            "or give the field a new name, so that old values keep a column of their own."
        )
    if misfit.kind in ("int", "decimal") and isinstance(misfit.value, int | Decimal):
        return "Make the field text, or a float in a model, and `reparse`."
    return "Give the field a type that its values fit, and `reparse`."


def _writable(column: ColumnType) -> ColumnType:
    """Parquet has no empty struct, and SQL cannot tell `a` from `A`. Such an object becomes its JSON."""
    if column.item:
        return replace(column, item=_writable(column.item))
    if column.kind != "struct":
        return column
    names = column.members
    are_distinct = len({name.casefold() for name in names}) == len(names)
    if not (names and are_distinct and all(name and name.isprintable() for name in names)):
        return TEXT
    return replace(column, members={name: _writable(member) for name, member in names.items()})


def _arrow_type(column: ColumnType) -> pa.DataType:
    if column.item:
        return pa.list_(_arrow_type(column.item))
    if column.members:
        return pa.struct((name, _arrow_type(member)) for name, member in column.members.items())
    return pa.decimal128(PRECISION, column.scale) if column.kind == "decimal" else _ARROW_TYPES[column.kind]


def _column_name(name: str) -> str:
    # Lone surrogates are escaped and not replaced, so that two names stay two.
    return name.encode(errors="backslashreplace").decode()
