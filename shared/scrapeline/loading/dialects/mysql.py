"""MySQL and MariaDB. A statement that makes or alters a table commits what came before it, and itself."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import certifi
import sqlalchemy as sa
from sqlalchemy.dialects import mysql
from sqlalchemy.types import TypeEngine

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
from scrapeline.loading.errors import BadUrl, LoadError

_LONGEST_NAME = 64
_SSL_MODES = ("DISABLED", "PREFERRED", "REQUIRED", "VERIFY_CA", "VERIFY_IDENTITY")
_OPTIONS = {
    *("charset", "connect_timeout", "read_default_file", "read_default_group", "unix_socket"),
    *("ssl_mode", "ssl_ca", "ssl_cert", "ssl_key", "ssl_disabled"),
    *("ssl_check_hostname", "ssl_verify_cert", "ssl_verify_identity"),
}
"""PyMySQL takes more, but one such as `autocommit` would show readers half a switch."""


class MySql(Dialect):
    title = "MySQL"
    types = TYPES | {
        "text": mysql.LONGTEXT(),
        "datetime": mysql.DATETIME(fsp=6),
        "naive_datetime": mysql.DATETIME(fsp=6),
    }
    # The server's defaults may have no transactions, no room for all of Unicode, or take "a" for "Á".
    table_options: ClassVar = {
        "mysql_engine": "InnoDB",
        "mysql_charset": "utf8mb4",
        "mysql_collate": "utf8mb4_bin",
    }

    @staticmethod
    def completed(url: sa.URL, ca_bundle: str | None) -> sa.URL:
        if not url.database:
            raise BadUrl("The secret's URL names no database. Add its name, as in mysql://HOST/NAME.")
        options = {key.replace("-", "_"): values[-1] for key, values in url.normalized_query.items()}
        if ca_bundle:
            options = {"ssl_mode": "VERIFY_IDENTITY"} | options | {"ssl_ca": ca_bundle}
        if unknown := sorted(options.keys() - _OPTIONS):
            raise BadUrl(
                f'The secret\'s URL has the option "{unknown[0]}", which a load does not take. '
                "Leave it out. For TLS, write ssl-mode=VERIFY_IDENTITY or ssl-mode=REQUIRED."
            )
        if options.get("ssl_mode", "PREFERRED").upper() not in _SSL_MODES:
            raise BadUrl(f"The secret's URL has an unknown ssl-mode. Write one of {', '.join(_SSL_MODES)}.")
        return url.set(query=options)

    @staticmethod
    def engine_arguments(url: sa.URL) -> dict[str, Any]:
        settings = (
            f"SET time_zone = '+00:00', wait_timeout = {IDLE_SECONDS}, "
            f"lock_wait_timeout = {LOCK_SECONDS}, innodb_lock_wait_timeout = {LOCK_SECONDS}"
        )
        arguments = {
            "charset": "utf8mb4",
            "sql_mode": "STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION",  # Or a value that is too long is cut.
            "init_command": settings,
            "connect_timeout": CONNECT_SECONDS,
            "read_timeout": CONNECT_SECONDS,
        }
        if mode := url.query.get("ssl_mode"):
            arguments |= _tls(str(mode).upper(), url)
            url = url.difference_update_query(["ssl_mode", "ssl_ca", "ssl_cert", "ssl_key"])
        return {"url": url, "connect_args": arguments, "json_serializer": str}

    @staticmethod
    def on_connect(driver: Any) -> None:
        # PyMySQL has one time limit for the greeting and for every answer. From here on the watchdog keeps time.
        driver._read_timeout = None

    @staticmethod
    def interrupt(driver: Any) -> None:
        shut_down(driver._sock.fileno())

    @contextmanager
    def transaction(self, lock: str, seconds: float) -> Iterator[None]:
        # The lock is the session's, since a transaction's would end at the first change of a table.
        name = f"scrapeline {lock}"
        with self.connection.begin():
            if not self.connection.scalar(sa.select(sa.func.get_lock(name, LOCK_SECONDS))):
                raise LoadError(f"Another load has had the table for {LOCK_SECONDS} s. Let it end.")
        try:
            with self.connection.begin():
                yield
        finally:
            if not self.connection.invalidated:
                with self.connection.begin():
                    self.connection.execute(sa.select(sa.func.release_lock(name)))

    def name_problem(self, name: str) -> str | None:
        if len(name) > _LONGEST_NAME:
            return f"it has {len(name)} characters, and the most is {_LONGEST_NAME}"
        if max(name) > "\uffff":
            return f"it has {max(name)} in it"
        return "it ends in a space" if name.endswith(" ") else None

    def folded(self, name: str) -> str:
        return name.lower()

    def cell(self, kind: Kind, value: Any) -> Any:
        return value.replace(tzinfo=None) if kind == "datetime" else value

    def stored_as(self, kind: Kind) -> Kind | None:
        is_text = kind == "json" and getattr(self.connection.dialect, "is_mariadb", False)
        return "text" if is_text else super().stored_as(kind)

    def columns(self, schema: str, table: str) -> dict[str, TypeEngine[Any]]:
        # SQLAlchemy leaves a backtick doubled, as it stands in the table's definition.
        return {name.replace("``", "`"): type for name, type in super().columns(schema, table).items()}

    def retype(self, table: sa.Table, column: sa.Column[Any]) -> None:
        for index in sa.inspect(self.connection).get_indexes(table.name, table.schema):
            if column.name in index["column_names"]:
                raise LoadError(
                    f'The column "{column.name}" needs another type, which would lose your index {index["name"]}. '
                    "Drop that, and make it again after the load."
                )
        self.alter(table, f"DROP COLUMN {self.quoted(column.name)}, ADD COLUMN {self.definition(column)}")

    def rename(self, table: sa.Table, to: sa.Table) -> None:
        self.alter(table, f"RENAME TO {self.connection.dialect.identifier_preparer.format_table(to)}")

    def alter(self, table: sa.Table, change: str) -> None:
        self.connection.exec_driver_sql(f"SET lock_wait_timeout = {ALTER_SECONDS}")
        super().alter(table, change)
        self.connection.exec_driver_sql(f"SET lock_wait_timeout = {LOCK_SECONDS}")


def _tls(mode: str, url: sa.URL) -> dict[str, Any]:
    """What MySQL's own clients mean by `ssl-mode`, which PyMySQL does not know."""
    if mode in ("DISABLED", "PREFERRED"):
        return {"ssl_disabled": mode == "DISABLED"}
    files = {key: values[-1] for key, values in url.normalized_query.items()}
    context = ssl.create_default_context(cafile=files.get("ssl_ca") or certifi.where())
    context.check_hostname = mode == "VERIFY_IDENTITY"
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # The certificates that MySQL makes for itself fail it.
    if mode == "REQUIRED" and "ssl_ca" not in files:
        context.verify_mode = ssl.CERT_NONE
    if "ssl_cert" in files:
        context.load_cert_chain(files["ssl_cert"], files.get("ssl_key"))
    return {"ssl": context}
