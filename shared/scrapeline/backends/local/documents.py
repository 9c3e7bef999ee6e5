"""Shared documents in SQLite."""

from collections.abc import Iterator

from scrapeline.backends.local.database import PAGE_OF_ROWS, Database
from scrapeline.jobs.ids import new_token
from scrapeline.ports import StoredText


class SqliteDocuments:
    def __init__(self, database: Database) -> None:
        self._database = database

    def read(self, group: str, name: str) -> StoredText | None:
        rows = self._database.read(
            "SELECT body, token FROM documents WHERE kind = ? AND name = ?", (group, name)
        )
        return StoredText(*rows[0]) if rows else None

    def write(self, group: str, name: str, text: str, *, replaces: str | None) -> bool:
        row = (new_token(), text, group, name)
        with self._database.transaction() as sql:
            if replaces is None:
                cursor = sql.execute(
                    "INSERT OR IGNORE INTO documents (token, body, kind, name) VALUES (?, ?, ?, ?)", row
                )
            else:
                cursor = sql.execute(
                    "UPDATE documents SET token = ?, body = ? WHERE kind = ? AND name = ? AND token = ?",
                    (*row, replaces),
                )
            return cursor.rowcount == 1

    def scan(self, group: str) -> Iterator[tuple[str, StoredText]]:
        rows = self._database.read(
            "SELECT name, body, token FROM documents WHERE kind = ? ORDER BY name", [group]
        )
        return ((name, StoredText(body, token)) for name, body, token in rows)

    def between(
        self, group: str, after: str, before: str, *, backwards: bool = False
    ) -> Iterator[tuple[str, StoredText]]:
        query = (
            "SELECT name, body, token FROM documents WHERE kind = ? AND name > ? AND name < ? "
            f"ORDER BY name {'DESC' if backwards else 'ASC'} LIMIT {PAGE_OF_ROWS}"
        )
        while rows := self._database.read(query, (group, after, before)):
            yield from ((name, StoredText(body, token)) for name, body, token in rows)
            after, before = (after, rows[-1][0]) if backwards else (rows[-1][0], before)

    def delete(self, group: str, name: str, *, only_if: str | None = None) -> None:
        with self._database.transaction() as sql:
            sql.execute(
                "DELETE FROM documents WHERE kind = ? AND name = ? AND token = coalesce(?, token)",
                (group, name, only_if),
            )
