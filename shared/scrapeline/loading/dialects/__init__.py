"""What differs between PostgreSQL, MySQL and SQLite."""

from scrapeline.loading.dialects.dialect import Dialect
from scrapeline.loading.dialects.mysql import MySql
from scrapeline.loading.dialects.postgresql import PostgreSql
from scrapeline.loading.dialects.sqlite import Sqlite

DIALECTS: dict[str, type[Dialect]] = {"postgresql": PostgreSql, "mysql": MySql, "sqlite": Sqlite}

__all__ = ["DIALECTS", "Dialect"]
