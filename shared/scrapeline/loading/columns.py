"""Which columns a load writes, and whether the table's own can hold them."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from scrapeline.datasets.columns import Columns, ColumnType, Kind, Misfit, fitted
from scrapeline.loading.dialects import Dialect
from scrapeline.loading.dialects.dialect import TYPES, kind_of
from scrapeline.loading.errors import LoadError
from scrapeline.loading.state import LoadState
from scrapeline.loading.tables import DIGEST, ID, Kinds, SqlTypes, check_name

_NARROWEST_FIRST: list[Kind] = ["bool", "int", "decimal", "float", "date", "datetime", "text", "json"]
_RENAME = "Rename the field."


def kinds_of(columns: Columns) -> dict[str, Kind]:
    """Lists, groups and files are all JSON."""
    return {name: column.kind if column.kind in TYPES else "json" for name, column in columns.items()}


def narrow(candidates: dict[str, list[Kind]], values: Mapping[str, Any]) -> None:
    """Leaves, for each of a record's values, only the types that it fits. The first is then the best."""
    for name, value in values.items():
        candidates[name] = [kind for kind in candidates.get(name, _NARROWEST_FIRST) if _fits(kind, value)]


def _fits(kind: Kind, value: Any) -> bool:
    if kind in ("text", "json"):
        return kind == "json" or not isinstance(value, list | dict)
    with suppress(Misfit):
        fitted(ColumnType(kind), value, "")
        return kind != "int" or isinstance(value, int)  # After 5.0 there will be a 5.5.
    return False


class ColumnPlan:
    """Compares the columns that a dataset needs with those that the table has."""

    def __init__(self, dialect: Dialect, state: LoadState, existing: SqlTypes, command: str) -> None:
        self._dialect, self._state, self._existing, self._command = dialect, state, existing, command

    def lost(self) -> list[str]:
        """Columns that loads have written, and someone has dropped or renamed."""
        return [name for name in self._state.columns if name not in self._existing]

    def for_fields(self, wanted: Kinds) -> dict[str, Kind]:
        """All that the load writes. A field that is gone keeps its column, which empties as the records lose it."""
        self._check_names(wanted)
        kept = {name: self._kind_in_table(name) for name in self._state.columns if name in self._existing}
        planned = {name: self._kind_for(name, kind) for name, kind in wanted.items()}
        return planned | {name: kind for name, kind in kept.items() if kind and name not in wanted}

    def missing(self, planned: Kinds) -> Kinds:
        return {name: kind for name, kind in planned.items() if name not in self._existing}

    def mistyped(self, planned: Kinds) -> Kinds:
        return {name: kind for name, kind in planned.items() if not self._holds(name, kind)}

    def _kind_for(self, name: str, kind: Kind) -> Kind:
        if name not in self._existing:
            return kind
        if not (name in self._state.columns or self._state.adopts):
            raise LoadError(
                f'The table has a column "{name}" that no load made, and now a field has that name. Rename '
                f"either, or let loads write over the column with `{self._command} --take-over`."
            )
        if kind == "int" and self._kind_in_table(name) == "decimal":
            return "decimal"
        if not (self._holds(name, kind) or self._state.retypes):
            raise LoadError(
                f'The column "{name}" is of type {self._kind_in_table(name) or self._existing[name]}, and its '
                f"field is of type {kind}. Nothing was changed. `{self._command} --from-scratch` changes the column."
            )
        return kind

    def _holds(self, name: str, kind: Kind) -> bool:
        if name not in self._state.columns:
            return kind_of(self._existing[name]) == self._dialect.stored_as(kind)
        return self._kind_in_table(name) == kind

    def _kind_in_table(self, name: str) -> Kind | None:
        """A database may store two kinds alike, so the one on record counts unless the column has been altered."""
        found, recorded = kind_of(self._existing[name]), self._state.columns.get(name)
        return recorded if recorded and found == self._dialect.stored_as(recorded) else found

    def _check_names(self, wanted: Kinds) -> None:
        for problem in self._clashes(wanted):
            raise LoadError(problem)

    def _clashes(self, wanted: Kinds) -> Iterator[str]:
        dialect, seen = self._dialect, dict[str, str]()
        in_table = {dialect.folded(name): name for name in self._existing}
        for name in wanted:
            check_name(dialect, name, "column", _RENAME)
            if (folded := dialect.folded(name)) in (ID, DIGEST):
                yield f'The field "{name}" has the name of a column that every loaded table has. {_RENAME}'
            if (other := seen.setdefault(folded, name)) != name:
                yield f'{dialect.title} takes the fields "{other}" and "{name}" for one column. Rename either.'
            if (other := in_table.get(folded, name)) != name:
                yield f'{dialect.title} takes the field "{name}" for the column "{other}". Drop or rename the column.'
