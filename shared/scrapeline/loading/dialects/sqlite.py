"""SQLite, which has no decimal type, and one writer at a time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from typing import Any

import sqlalchemy as sa

from scrapeline.datasets.columns import Kind
from scrapeline.loading.dialects.dialect import LOCK_SECONDS, TYPES, Dialect


class Sqlite(Dialect):
    title = "SQLite"
    # A decimal as text would keep any digits, but `price > 9` would then miss 10 without a word.
    types = TYPES | {"decimal": sa.Double(), "datetime": sa.DateTime(), "json": sa.Text()}

    @staticmethod
    def engine_arguments(url: sa.URL) -> dict[str, Any]:
        return {"url": url, "connect_args": {"timeout": LOCK_SECONDS}}

    @staticmethod
    def on_connect(driver: Any) -> None:
        driver.isolation_level = None  # Or the driver would leave a change of columns out of the transaction.
        # Without the last, a view of a table that has been dropped would keep a new one from taking its name.
        for setting in ("foreign_keys", "secure_delete", "legacy_alter_table"):
            driver.execute(f"PRAGMA {setting} = ON")

    @staticmethod
    def interrupt(driver: Any) -> None:
        driver.interrupt()

    @contextmanager
    def transaction(self, lock: str, seconds: float) -> Iterator[None]:
        with self.connection.begin():
            self.connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield

    def name_problem(self, name: str) -> str | None:
        return None

    def folded(self, name: str) -> str:
        return name.encode().lower().decode()  # It ignores the case of ASCII only.

    def cell(self, kind: Kind, value: Any) -> Any:
        if kind == "decimal":
            if Decimal(repr(double := float(value))) != value:
                raise ValueError("a number that SQLite keeps exactly, which is one of up to 15 digits")
            return double
        return value

    def add_columns(self, table: sa.Table, columns: Sequence[sa.Column[Any]]) -> None:
        for column in columns:
            super().add_columns(table, [column])

    def retype(self, table: sa.Table, column: sa.Column[Any]) -> None:
        self.alter(table, f"DROP COLUMN {self.quoted(column.name)}")
        self.add_columns(table, [column])
