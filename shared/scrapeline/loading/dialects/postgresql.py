"""PostgreSQL. No setting or lock outlasts a transaction, so a pooler such as PgBouncer may stand in between."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import certifi
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import JSONB

from scrapeline.datasets.columns import Kind
from scrapeline.loading.dialects.dialect import (
    ALTER_SECONDS,
    CONNECT_SECONDS,
    IDLE_SECONDS,
    LOCK_SECONDS,
    TYPES,
    Dialect,
    shut_down,
)

_LONGEST_NAME = 63
_SYSTEM_COLUMNS = ("cmax", "cmin", "ctid", "tableoid", "xmax", "xmin")
_ESCAPED_NUL = re.compile(r"(?<!\\)((?:\\\\)*)\\u0000")


class PostgreSql(Dialect):
    title = "PostgreSQL"
    types = TYPES | {"json": JSONB()}
    id_type = sa.String(32, collation="C")

    @staticmethod
    def completed(url: sa.URL, ca_bundle: str | None) -> sa.URL:
        options = dict(url.query)
        options.pop("pgbouncer", None)  # Providers add it for Prisma, and libpq would refuse it.
        roots = ca_bundle or options.get("sslrootcert") or os.environ.get("PGSSLROOTCERT")
        lacks_roots = options.get("sslmode") == "verify-full" and not (roots or _user_has_roots())
        if roots == "system" or lacks_roots:
            # libpq trusts nobody by default, and the OpenSSL in psycopg's wheel does not find the system's roots.
            options |= {"sslmode": "verify-full", "sslrootcert": certifi.where()}
        elif ca_bundle:
            options = {"sslmode": "verify-full"} | options | {"sslrootcert": ca_bundle}
        return url.set(query=options)

    @staticmethod
    def engine_arguments(url: sa.URL) -> dict[str, Any]:
        defaults = {"connect_timeout": str(CONNECT_SECONDS), "application_name": "scrapeline"}
        return {
            "url": url.set(query=defaults | dict(url.query)),
            "connect_args": {"client_encoding": "utf8"},
            "isolation_level": "READ COMMITTED",
            "use_native_hstore": False,
        }

    @staticmethod
    def on_connect(driver: Any) -> None:
        driver.prepare_threshold = None

    @staticmethod
    def interrupt(driver: Any) -> None:
        shut_down(driver.fileno())

    @contextmanager
    def transaction(self, lock: str, seconds: float) -> Iterator[None]:
        with self.connection.begin():
            self._set("statement_timeout", seconds)
            self._set("lock_timeout", LOCK_SECONDS)
            self._set("idle_in_transaction_session_timeout", IDLE_SECONDS)
            key = sa.cast(int(lock[:15], 16), sa.BigInteger)
            self.connection.execute(sa.select(sa.func.pg_advisory_xact_lock(key)))
            yield

    def name_problem(self, name: str) -> str | None:
        if (size := len(name.encode())) > _LONGEST_NAME:
            return f"it takes {size} bytes, and the most is {_LONGEST_NAME}"
        return "it is that of a system column" if name in _SYSTEM_COLUMNS else None

    def cell(self, kind: Kind, value: Any) -> Any:
        # No text of PostgreSQL's can hold a NUL, and one stray byte on a site should not stop a whole table.
        if kind == "text":
            return value.replace("\0", "\ufffd")
        if kind == "json" and "\\u0000" in value:
            return _ESCAPED_NUL.sub("\\1\ufffd", value)
        return value

    def insert(self, table: sa.Table, rows: Sequence[Sequence[Any]]) -> None:
        from psycopg import sql

        driver: Any = self.connection.connection.driver_connection
        statement = sql.SQL("COPY {} FROM STDIN").format(sql.Identifier(table.schema or "", table.name))
        with driver.cursor() as cursor, cursor.copy(statement) as copy:
            for row in rows:
                copy.write_row(row)

    def retype(self, table: sa.Table, column: sa.Column[Any]) -> None:
        type = column.type.compile(self.connection.dialect)
        self.alter(table, f"ALTER COLUMN {self.quoted(column.name)} TYPE {type} USING NULL")

    def alter(self, table: sa.Table, change: str) -> None:
        self._set("lock_timeout", ALTER_SECONDS)
        super().alter(table, change)

    def _set(self, setting: str, seconds: float) -> None:
        self.connection.exec_driver_sql(f"SET LOCAL {setting} = {round(seconds * 1000)}")


def _user_has_roots() -> bool:
    """Where libpq looks for them. pathlib would raise for a user who has no home, as a container's may not."""
    return os.path.exists(os.path.expanduser("~/.postgresql/root.crt"))  # noqa: PTH110, PTH111
