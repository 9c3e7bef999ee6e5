"""The SQLite file: its schema, and one connection that a process's threads take turns on."""

import os
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from filelock import FileLock

from scrapeline.backends.local.errors import explained
from scrapeline.backends.local.sql import mapping
from scrapeline.jobs.stored import FORMAT, NewerFormat
from scrapeline.ports import StoreError

LOCK_WAIT = 10.0
PAGE_OF_ROWS = 500

SCHEMA = f"""
BEGIN;
CREATE TABLE jobs (
    id TEXT PRIMARY KEY, token TEXT NOT NULL, waits_in TEXT, wait_order TEXT, body TEXT NOT NULL
);
CREATE INDEX waiting_jobs ON jobs (waits_in, wait_order) WHERE waits_in IS NOT NULL;
CREATE TABLE tallies (
    run TEXT, name TEXT, count INTEGER NOT NULL, PRIMARY KEY (run, name)
) WITHOUT ROWID;
CREATE TABLE messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT, target TEXT NOT NULL, queue TEXT NOT NULL, job TEXT NOT NULL,
    host TEXT NOT NULL, visible_at REAL NOT NULL, holder TEXT, receives INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX ready_messages ON messages (target, queue, holder, host, visible_at);
CREATE TABLE records (id TEXT PRIMARY KEY, write_order TEXT NOT NULL, body TEXT NOT NULL);
CREATE TABLE quarantine (id TEXT PRIMARY KEY, write_order TEXT NOT NULL, body TEXT NOT NULL);
CREATE TABLE documents (
    kind TEXT, name TEXT, token TEXT NOT NULL, body TEXT NOT NULL, PRIMARY KEY (kind, name)
) WITHOUT ROWID;
PRAGMA user_version = {FORMAT};
COMMIT;
"""


def _read_only(path: Path) -> str:
    """For a backup. A reader makes a log unless the file is immutable, and then it ignores one that is there."""
    return "?mode=ro" if path.with_name(f"{path.name}-wal").exists() else "?immutable=1"


class Database:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()
        with explained(path):
            path.parent.mkdir(exist_ok=True)
            is_writable = os.access(path.parent, os.W_OK)
            self._connection = sqlite3.connect(
                path.absolute().as_uri() + ("" if is_writable else _read_only(path)),
                uri=True,
                timeout=LOCK_WAIT,
                isolation_level=None,
                check_same_thread=False,
            )
            # Switching to WAL does not wait for locks, so processes that start together take turns.
            with FileLock(path.with_suffix(".lock")) if is_writable else nullcontext():
                self._prepare()

    def _prepare(self) -> None:
        version = self._format()
        self._is_older = 0 < version < FORMAT
        if version == 0:
            (self._path.parent / ".gitignore").write_text("*\n")
            self._connection.execute("PRAGMA journal_mode = WAL")
            self._connection.executescript(SCHEMA)
        # A power cut may undo the last commits, but never half of one; their jobs are then done again.
        self._connection.execute("PRAGMA synchronous = NORMAL")
        # Ids are hashes, so a batch touches pages all over their index.
        self._connection.execute("PRAGMA cache_size = -32000")
        self._connection.execute("PRAGMA wal_autocheckpoint = 10000")

    def _format(self) -> int:
        version: int = self._connection.execute("PRAGMA user_version").fetchone()[0]
        if version > FORMAT:
            raise NewerFormat(str(self._path), version)
        return version

    def read(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        with self._lock, explained(self._path):
            return self._connection.execute(sql, parameters).fetchall()

    def mapping(self, pair: str, source: str, *parameters: object) -> dict[str, Any]:
        with self._lock, explained(self._path):
            return mapping(self._connection, pair, source, *parameters)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, explained(self._path):
            try:
                self._connection.execute("BEGIN IMMEDIATE")
                yield self._connection
                # Only with a write, so that whoever has merely looked can go back to the older version.
                upgrades = self._is_older and self._connection.total_changes
                if upgrades and self._format() < FORMAT:
                    self._connection.execute(f"PRAGMA user_version = {FORMAT}")
                self._connection.execute("COMMIT")
                if upgrades:
                    self._is_older = False
            finally:
                if self._connection.in_transaction:
                    self._connection.execute("ROLLBACK")

    def version(self) -> tuple[int, int]:
        """Differs once anything has been written, by this process or another."""
        with self._lock, explained(self._path):
            return self._connection.execute("PRAGMA data_version").fetchone()[
                0
            ], self._connection.total_changes

    def scrub(self) -> None:
        """What has been deleted or overwritten lingers in free pages and in the log, until this."""
        with self._lock, explained(self._path):
            self._connection.execute("VACUUM")
            is_busy, _, _ = self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if is_busy:
            raise StoreError(
                f"Another program, such as a database browser, is reading {self._path}, so what was erased is "
                "still on the disk. Close that program, then run the command again."
            )

    def close(self) -> None:
        with self._lock:
            self._connection.close()
