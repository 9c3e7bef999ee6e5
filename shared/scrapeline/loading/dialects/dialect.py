"""What each kind of database provides, and what most of them do alike."""

import os
import socket
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any, ClassVar

import sqlalchemy as sa
from sqlalchemy.schema import CreateColumn
from sqlalchemy.types import TypeEngine

from scrapeline.datasets.columns import PRECISION, SCALE, Kind

CONNECT_SECONDS = 10
LOCK_SECONDS = 30
"""How long a load waits for another, or for a row that someone is writing."""
ALTER_SECONDS = 3
"""How long a change of columns waits for readers. New readers queue behind it meanwhile."""
IDLE_SECONDS = 120
"""After this the server drops a load that has stalled, and with it the load's lock."""

TYPES: dict[Kind, TypeEngine[Any]] = {
    "text": sa.Text(),
    "int": sa.BigInteger(),
    "float": sa.Double(),
    "decimal": sa.Numeric(PRECISION, SCALE),
    "bool": sa.Boolean(),
    "date": sa.Date(),
    "datetime": sa.DateTime(timezone=True),
    "naive_datetime": sa.DateTime(),
    "json": sa.JSON(none_as_null=True),
}


class Dialect(ABC):
    title: ClassVar[str]
    types: ClassVar[Mapping[Kind, TypeEngine[Any]]]
    id_type: ClassVar[TypeEngine[Any]] = sa.String(32)
    """It must sort byte by byte, as a dataset's ids do."""
    table_options: ClassVar[Mapping[str, Any]] = {}

    def __init__(self, connection: sa.Connection) -> None:
        self.connection = connection

    @staticmethod
    def completed(url: sa.URL, ca_bundle: str | None) -> sa.URL:
        """With the options that our driver needs for what it means. Raises `BadUrl`."""
        return url

    @staticmethod
    @abstractmethod
    def engine_arguments(url: sa.URL) -> dict[str, Any]:
        """For `create_engine`, with the URL among them."""

    @staticmethod
    @abstractmethod
    def on_connect(driver: Any) -> None:
        """Sets up the driver's new connection."""

    @staticmethod
    @abstractmethod
    def interrupt(driver: Any) -> None:
        """From another thread, makes the call that is waiting for the database fail."""

    @abstractmethod
    def transaction(self, lock: str, seconds: float) -> AbstractContextManager[None]:
        """One that no other with the same `lock` runs beside. It may take `seconds`."""

    @abstractmethod
    def name_problem(self, name: str) -> str | None:
        """Why no table or column can have this name."""

    def folded(self, name: str) -> str:
        """The same for any two names that the database takes for one column."""
        return name

    def cell(self, kind: Kind, value: Any) -> Any:
        """A value from `fitted` as the driver takes it. Raises `ValueError` with what it would have to be."""
        return value

    def stored_as(self, kind: Kind) -> Kind | None:
        """What `kind_of` says of a column that was made for this kind."""
        return kind_of(self.types[kind])

    def columns(self, schema: str, table: str) -> dict[str, TypeEngine[Any]]:
        return {each["name"]: each["type"] for each in sa.inspect(self.connection).get_columns(table, schema)}

    def insert(self, table: sa.Table, rows: Sequence[Sequence[Any]]) -> None:
        keys = table.columns.keys()
        self.connection.execute(table.insert(), [dict(zip(keys, row, strict=True)) for row in rows])

    def add_columns(self, table: sa.Table, columns: Sequence[sa.Column[Any]]) -> None:
        self.alter(table, ", ".join(f"ADD COLUMN {self.definition(column)}" for column in columns))

    @abstractmethod
    def retype(self, table: sa.Table, column: sa.Column[Any]) -> None:
        """Empties the column, and gives it the type that `column` has."""

    def rename(self, table: sa.Table, to: sa.Table) -> None:
        self.alter(table, f"RENAME TO {self.quoted(to.name)}")

    def alter(self, table: sa.Table, change: str) -> None:
        name = self.connection.dialect.identifier_preparer.format_table(table)
        self.connection.exec_driver_sql(f"ALTER TABLE {name} {change}")

    def quoted(self, name: str) -> str:
        return self.connection.dialect.identifier_preparer.quote_identifier(name)

    def definition(self, column: sa.Column[Any]) -> str:
        return str(CreateColumn(column).compile(self.connection))


def kind_of(type: TypeEngine[Any]) -> Kind | None:
    """None for a type that no field has, or that would round a field's values."""
    match type:
        case sa.Boolean():
            return "bool"
        case sa.Integer():
            return "bool" if getattr(type, "display_width", None) == 1 else "int"
        case sa.Float():
            return "float" if isinstance(type, sa.Double) else None
        case sa.Numeric():
            return "decimal"
        case sa.DateTime() if getattr(type, "fsp", 6) == 6 and getattr(type, "precision", None) in (None, 6):
            return "datetime" if type.timezone else "naive_datetime"
        case sa.Date():
            return "date"
        case sa.JSON():
            return "json"
        case sa.String():
            return "text"
    return None


def shut_down(descriptor: int) -> None:
    with socket.socket(fileno=os.dup(descriptor)) as copy:
        copy.shutdown(socket.SHUT_RDWR)
