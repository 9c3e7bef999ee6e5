"""Records as a table: which columns there are, in what order, and of what types."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from scrapeline.datasets.columns import TEXT, Columns, ColumnType, Misfit, common_type, fitted, merged_columns
from scrapeline.datasets.rows import META_FIELDS, Row
from scrapeline.extract import json_text
from scrapeline.operations.datasets.formats.inference import Shape
from scrapeline.operations.datasets.formats.selection import META, META_COLUMNS, check_selection

_META_MEMBERS = dict.fromkeys(META_FIELDS, TEXT) | {"fetched_at": ColumnType("datetime")}
_META_TYPES = {META: ColumnType("struct", members=_META_MEMBERS)} | {
    column: _META_MEMBERS[name] for column, name in META_COLUMNS.items()
}


@dataclass(frozen=True)
class Declared:
    """What the fields and the models say of the columns."""

    pages: Mapping[str, Columns] = field(default_factory=dict)
    """By page type. It has no columns if it has a parser and no model."""
    versions: Mapping[str, str] = field(default_factory=dict)
    """Each page type's parser version."""
    earlier: Mapping[str, Columns] = field(default_factory=dict)
    """By parser version, for the fields that only older records have."""
    is_binding: bool = True
    """False for a dataset that has no types of its own, and may not fit those of today's target."""


class RecordTable:
    def __init__(
        self, rows: Callable[[], Iterable[Row]], declared: Declared, fields: Sequence[str] | None = None
    ) -> None:
        """`rows` must give the same rows each time. They are read again rather than held in memory."""
        self.rows, self.fields, self._declared = rows, fields, declared
        self._columns = merged_columns(declared.pages.values())
        if fields is not None:
            check_selection(fields, self._columns, rows())

    def names(self) -> list[str]:
        if self.fields:
            return list(self.fields)
        names = dict.fromkeys(self._columns)
        for row in self.rows():
            names.update(dict.fromkeys(json_text.loads(row.values)))
        return [*names, META]

    def records(self, names: Sequence[str]) -> Iterator[tuple[Row, list[Any]]]:
        """Each row, with its values of these columns."""
        of_meta = {name: META_COLUMNS[name] for name in names if name in META_COLUMNS}
        for row in self.rows():
            values = json_text.loads(row.values)
            values[META] = row.meta
            values.update(zip(of_meta, map(row.meta.get, of_meta.values()), strict=True))
            yield row, list(map(values.get, names))

    def types(self) -> Columns:
        """A declared column has its declared type, whatever the values. Any other gets one that they all fit."""
        columns, shapes, loose = dict(self._columns), defaultdict[str, Shape](Shape), set[str]()
        for row, name, value in self._values():
            if name not in self._columns:
                shapes[name].observe(value)
                if was := self._declared.earlier.get(row.meta["parser_version"], {}).get(name):
                    columns[name] = common_type(columns.get(name, was), was)
            elif self._declared.is_binding and self._declared.pages.get(row.page):
                continue
            if name not in loose and not (name in columns and _fits(columns[name], value)):
                loose.add(name)
        if unobserved := loose.difference(shapes):
            for _, name, value in self._values():
                if name in unobserved:
                    shapes[name].observe(value)
        columns |= {name: shapes[name].column() for name in loose} | _META_TYPES
        names = self.fields or [*self._columns, *(name for name in shapes if name not in self._columns), META]
        return {name: columns.get(name, TEXT) for name in names}

    def is_carried_over(self, row: Row) -> bool:
        """Whether an earlier version of its page type's parser made it."""
        return row.meta["parser_version"] != self._declared.versions.get(row.page)

    def _values(self) -> Iterator[tuple[Row, str, Any]]:
        for row in self.rows():
            for name, value in json_text.loads(row.values).items():
                if not self.fields or name in self.fields:
                    yield row, name, value


def flat_types(columns: Columns) -> Columns:
    """With each part of `_meta` as a column."""
    parts = {name: _META_TYPES[name] for name in META_COLUMNS}
    return merged_columns(parts if name == META else {name: column} for name, column in columns.items())


def _fits(column: ColumnType, value: Any) -> bool:
    try:
        fitted(column, value, "")
    except Misfit:
        return False
    return True
