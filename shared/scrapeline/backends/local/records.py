"""Records in SQLite."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence

from scrapeline.backends.local.database import PAGE_OF_ROWS, Database
from scrapeline.backends.local.sql import AMONG, insert
from scrapeline.jobs import stored
from scrapeline.jobs.ids import ids_in_quarantine, owner_prefix
from scrapeline.jobs.record import Record, files_of

_UPSERT = (
    "VALUES {rows} ON CONFLICT (id) DO UPDATE "
    "SET write_order = excluded.write_order, body = excluded.body WHERE excluded.write_order >= write_order"
)


class SqliteRecords:
    def __init__(self, database: Database) -> None:
        self._database = database

    def put(self, records: Sequence[Record]) -> None:
        if not records:
            return
        valid = [(r.id, r.order, stored.dump(r)) for r in records if not r.problems]
        invalid = [(r.job + r.id, r.order, stored.dump(r)) for r in records if r.problems]
        with self._database.transaction() as sql:
            insert(sql, f"INSERT INTO records {_UPSERT}", valid)
            insert(sql, f"INSERT INTO quarantine {_UPSERT}", invalid)

    def get(self, ids: Collection[str]) -> dict[str, Record]:
        query = f"SELECT id, body FROM records WHERE id {AMONG}"
        return {
            id: stored.load(Record, body) for id, body in self._database.read(query, [json.dumps(list(ids))])
        }

    def scan(self, target: str, *, after: str = "") -> Iterator[Record]:
        return self._scan("records", owner_prefix(target), after)

    def quarantined(self, job: str) -> list[Record]:
        return list(self._scan("quarantine", job))

    def _scan(self, table: str, prefix: str, after: str = "") -> Iterator[Record]:
        """The rows whose id begins with `prefix`, read a page at a time so that no reader blocks others."""
        query = f"SELECT id, body FROM {table} WHERE id > ? AND id < ? ORDER BY id LIMIT {PAGE_OF_ROWS}"
        while rows := self._database.read(query, (after or prefix, prefix + "~")):
            yield from (stored.load(Record, body) for _, body in rows)
            after = rows[-1][0]

    def drop(self, orders: Mapping[str, str]) -> None:
        with self._database.transaction() as sql:
            sql.executemany("DELETE FROM records WHERE id = ? AND write_order = ?", orders.items())

    def expire(self, submission: str) -> None:
        prefixes = map(owner_prefix, (submission, files_of(submission)))
        with self._database.transaction() as sql:
            sql.executemany(
                "DELETE FROM records WHERE id > ?1 AND id < ?1 || '~'", ([each] for each in prefixes)
            )

    def erase(self, target: str, record: str, jobs: Collection[str], copies: Collection[str] = ()) -> None:
        with self._database.transaction() as sql:
            sql.executemany("DELETE FROM records WHERE id = ?", ([id] for id in (record, *copies)))
            sql.executemany(
                "DELETE FROM quarantine WHERE id = ? || ?", ids_in_quarantine(record, copies, jobs)
            )
        self._database.scrub()
