"""Durable queues in SQLite. A message stays with its holder until that deletes it or is found dead.

Where a `target` is asked for or stored, it is a message's lane.
"""

import json
import sys
import time
from collections.abc import Callable, Collection, Sequence

from scrapeline.backends.local.database import PAGE_OF_ROWS, Database
from scrapeline.backends.local.sql import AMONG, insert, mapping
from scrapeline.jobs.ids import target_in
from scrapeline.jobs.message import Message, Queue

_COLUMNS = "id, queue, target, job, host, receives"
_FREE = "FROM messages WHERE target = ?1 AND queue = ?2 AND holder IS NULL"
# It hops through the index from host to host, so a backlog costs nothing to pass over.
_READY = f"""
WITH RECURSIVE hosts (name) AS (
    SELECT min(host) {_FREE}
    UNION ALL SELECT (SELECT min(host) {_FREE} AND host > name) FROM hosts WHERE name IS NOT NULL
)
SELECT messages.* FROM hosts CROSS JOIN messages
WHERE name NOT IN (SELECT value FROM json_each(?3))
AND id IN (SELECT id {_FREE} AND host = name AND visible_at <= ?4 ORDER BY visible_at, id LIMIT ?5)
LIMIT ?6
"""
_WORK = (Queue.FETCH, Queue.URGENT, Queue.RENDER, Queue.PARSE)
_DUE = "FROM messages WHERE target = t.value AND queue = q.value AND holder IS NULL AND visible_at <= ?3"
_FIRST_AND_LAST_HOSTS = f"""(
    SELECT t.value AS target, q.value AS queue, (SELECT min(host) {_DUE}) AS first, (SELECT max(host) {_DUE}) AS last
    FROM json_each(?1) t, json_each(?2) q WHERE EXISTS (SELECT 1 {_DUE})
)"""


class SqliteQueues:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.on_send: Callable[[], None] = lambda: None

    def send(self, messages: Sequence[Message]) -> None:
        if not messages:
            return
        now = time.time()
        with self._database.transaction() as sql:
            insert(
                sql,
                "INSERT INTO messages (target, queue, job, host, visible_at) VALUES {rows}",
                ((m.lane, m.queue, m.job, m.host, now + m.delay) for m in messages),
            )
        self.on_send()

    def ready(self, targets: Collection[str]) -> dict[tuple[str, Queue], str | None]:
        """The queues of work that have a message to give. Each has its messages' host, if they share one."""
        rows = self._database.mapping(
            "target || ' ' || queue, json_array(target, queue, first, last)",
            _FIRST_AND_LAST_HOSTS,
            json.dumps(list(targets)),
            json.dumps(_WORK),
            time.time(),
        )
        return {
            (target, Queue(queue)): first if first == last else None
            for target, queue, first, last in rows.values()
        }

    def receive(
        self,
        target: str,
        queue: Queue,
        *,
        holder: str,
        limit: int,
        per_host: int | None = None,
        not_for: Sequence[str] = (),
    ) -> list[Message]:
        """The oldest of each host, but for the hosts in `not_for`."""
        ready = (target, queue, json.dumps(not_for), time.time(), per_host or limit)
        # Looking first spares the write lock when there is nothing to take.
        if not self._database.read(_READY, (*ready, 1)):
            return []
        with self._database.transaction() as sql:
            taken = "id || '', json_array(id, queue, target, job, host, receives + 1)"
            rows = mapping(sql, taken, f"({_READY})", *ready, limit)
            sql.execute(
                f"UPDATE messages SET holder = ?, receives = receives + 1 WHERE id {AMONG}",
                (holder, json.dumps(list(map(int, rows)))),
            )
        return _messages(sorted(rows.values()))

    def delete(self, messages: Sequence[Message]) -> None:
        if not messages:
            return
        with self._database.transaction() as sql:
            ids = json.dumps([int(message.receipt) for message in messages])
            sql.execute(f"DELETE FROM messages WHERE id {AMONG}", [ids])

    def has_work(self, target: str, *, delayed: bool) -> bool:
        """Whether any message of work is ready, or held by a worker, or with `delayed` yet to come."""
        return bool(
            self._database.read(
                "SELECT 1 FROM messages WHERE target = ? AND queue IN (?, ?, ?, ?) "
                "AND (? OR visible_at <= ?) LIMIT 1",
                (target, *_WORK, delayed, time.time()),
            )
        )

    def release(self, holder: str) -> None:
        with self._database.transaction() as sql:
            sql.execute("UPDATE messages SET holder = NULL WHERE holder = ?", [holder])

    def sift_dead(
        self, target: str | None, finished: Callable[[list[Message]], list[Message]], *, limit: int | None
    ) -> None:
        # Nothing is redriven here, so the parse queue has no dead letters of its own.
        last, limit = 0, sys.maxsize if limit is None else limit
        while limit > 0 and (
            rows := self._database.read(
                f"SELECT {_COLUMNS} FROM messages WHERE target = ? AND queue = ? AND id > ? ORDER BY id LIMIT ?",
                (target, Queue.DEAD, last, min(limit, PAGE_OF_ROWS)),
            )
        ):
            self.delete(finished(_messages(rows)))
            last, limit = rows[-1][0], limit - len(rows)


def _messages(rows: list[tuple[int, str, str, str, str, int]]) -> list[Message]:
    return [
        Message(Queue(queue), target_in(lane), job, receives=receives, receipt=str(number), host=host)
        for number, queue, lane, job, host, receives in rows
    ]
