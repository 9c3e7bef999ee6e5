"""Finds a type that fits all the values of a column that nothing declares."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from scrapeline.datasets.columns import PRECISION, TEXT, ColumnType, Kind
from scrapeline.datasets.diff import read_date, read_instant

_MOST_STRUCT_FIELDS = 200
_DEEPEST = 12


@dataclass
class Shape:
    """All that was seen in one column, or in one place inside it."""

    depth: int = 0
    kinds: set[Kind] = field(default_factory=set)
    whole_digits: int = 0
    scale: int = 0
    item: "Shape | None" = None
    members: dict[str, "Shape"] = field(default_factory=dict)

    def observe(self, value: Any) -> None:
        if value is None or "text" in self.kinds:  # Anything fits text.
            return
        match value:
            case bool():
                self.kinds.add("bool")
            case int() | Decimal():
                self._observe_number(value)
            case str():
                self.kinds.add("date" if read_date(value) else "datetime" if read_instant(value) else "text")
            case list() if self.depth < _DEEPEST:
                self.kinds.add("list")
                self.item = self.item or Shape(self.depth + 1)
                for item in value:
                    self.item.observe(item)
            case dict() if self.depth < _DEEPEST and len(self.members | value) <= _MOST_STRUCT_FIELDS:
                self.kinds.add("struct")
                for name, member in value.items():
                    if name not in self.members:
                        self.members[name] = Shape(self.depth + 1)
                    self.members[name].observe(member)
            case _:
                self.kinds.add("text")

    def column(self) -> ColumnType:
        match list(self.kinds - {"int"} if "decimal" in self.kinds else self.kinds):
            case ["decimal"]:
                return (
                    ColumnType("decimal", scale=self.scale)
                    if self.whole_digits + self.scale <= PRECISION
                    else TEXT
                )
            case ["list"] if self.item:
                return ColumnType("list", self.item.column())
            case [kind]:
                return ColumnType(
                    kind, members={name: shape.column() for name, shape in self.members.items()}
                )
        return TEXT

    def _observe_number(self, value: int | Decimal) -> None:
        self.kinds.add("int" if isinstance(value, int) and -(2**63) <= value < 2**63 else "decimal")
        _, digits, exponent = Decimal(value).as_tuple()
        self.whole_digits = max(self.whole_digits, len(digits) + int(exponent))
        self.scale = max(self.scale, -int(exponent))
