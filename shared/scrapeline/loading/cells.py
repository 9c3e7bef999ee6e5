"""From a record's values to a row's cells."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from scrapeline.datasets.columns import SCALE, ColumnType, Kind, Misfit, fitted
from scrapeline.loading.dialects import Dialect
from scrapeline.loading.tables import Kinds, SqlTypes


class Cells:
    def __init__(self, dialect: Dialect, kinds: Kinds, existing: SqlTypes) -> None:
        self._dialect = dialect
        self._columns = {name: ColumnType(kind) for name, kind in kinds.items()}
        # A user may have narrowed a column, and the database would round to fit it.
        self._scales = {
            name: scale
            for name, kind in kinds.items()
            if kind == "decimal"
            and (scale := getattr(existing.get(name), "scale", None)) not in (None, SCALE)
        }

    def has_room_for(self, values: Mapping[str, Any]) -> bool:
        columns = self._columns
        return values.keys() <= columns.keys() or all(n in columns or v is None for n, v in values.items())

    def of(self, values: Mapping[str, Any]) -> list[Any]:
        """Raises `Misfit`."""
        return [
            None if (value := values.get(name)) is None else self._cell(name, column, value)
            for name, column in self._columns.items()
        ]

    def _cell(self, name: str, column: ColumnType, value: Any) -> Any:
        cell, kind = fitted(column, value, name), column.kind
        if name in self._scales:
            _check_scale(name, kind, cell, self._scales[name])
        try:
            return self._dialect.cell(kind, cell)
        except ValueError as wanted:
            raise Misfit(name, value, str(wanted), kind) from None


def _check_scale(name: str, kind: Kind, number: Decimal, scale: int) -> None:
    if len(format(number, "f").partition(".")[2].rstrip("0")) > scale:
        raise Misfit(name, number, f"a number with at most {scale} decimals, as its column has", kind)
