"""Jobs in SQLite. The tally changes in the same transaction as the rows, so here it is exact."""

import json
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice
from operator import attrgetter
from typing import Any

from scrapeline.backends import waiting
from scrapeline.backends.local.database import PAGE_OF_ROWS, Database
from scrapeline.backends.local.sql import AMONG, insert, mapping
from scrapeline.jobs import stored
from scrapeline.jobs.ids import owner_prefix
from scrapeline.jobs.job import Change, Job
from scrapeline.jobs.ledger import MOVES, Tally, tally_steps
from scrapeline.jobs.states import State
from scrapeline.ports import Added

_BY_IDS = f"jobs WHERE id {AMONG}"
_NEXT_PAGE = "(SELECT body FROM jobs WHERE id > ? AND id < ? ORDER BY id LIMIT ?)"
_TALLY = "name, count", "tallies WHERE run = ?"
_WRITE = (
    "INSERT INTO jobs (id, token, waits_in, wait_order, body) VALUES {rows} ON CONFLICT (id) DO UPDATE SET "
    "token = excluded.token, waits_in = excluded.waits_in, wait_order = excluded.wait_order, body = excluded.body"
)

_MOST_PASSED = 2000


class SqliteJobs:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, jobs: Sequence[Job], *, limit: int) -> Added:
        if not jobs:
            return Added([], [], [])
        run = jobs[0].run
        with self._database.transaction() as sql:
            found = mapping(sql, "id, body", _BY_IDS, json.dumps([job.id for job in jobs]))
            new = [job for job in jobs if job.id not in found]
            room = max(limit - Tally.of(mapping(sql, *_TALLY, run)).total, 0)
            created = new[:room]
            if created:
                insert(sql, _WRITE, map(_row, created))
                _count(sql, run, Counter(job.state for job in created))
        return Added(created, [stored.load(Job, body) for body in found.values()], new[room:])

    def get(self, ids: Collection[str], *, may_lag: bool = False) -> dict[str, Job]:
        return {job.id: job for job in self._read(_BY_IDS, json.dumps(list(ids)))} if ids else {}

    def _read(self, source: str, *parameters: object) -> list[Job]:
        """In no order. They come in one step (see `sql`), as lines, since JSON escapes a line break in a value."""
        query = f"SELECT CAST(group_concat(body, char(10)) AS BLOB) FROM {source}"
        [(lines,)] = self._database.read(query, parameters)
        return [] if lines is None else stored.load_lines(Job, lines)

    def swap(self, changes: Sequence[Change]) -> list[Job]:
        if not changes:
            return []
        ids = json.dumps([change.before.id for change in changes])
        with self._database.transaction() as sql:
            tokens = mapping(sql, "id, token", _BY_IDS, ids)
            applied = []
            for change in changes:
                if tokens.get(change.before.id) == change.before.token:
                    tokens[change.before.id] = change.after.token
                    applied.append(change)
            insert(sql, _WRITE, (_row(change.after) for change in applied))
            for run, step in tally_steps(applied).items():
                _count(sql, run, step)
        return [job for _, job in changes if tokens.get(job.id) == job.token]

    def scan(self, run: str, *, after: str = "") -> Iterator[Job]:
        prefix = owner_prefix(run)
        while jobs := self._read(_NEXT_PAGE, after or prefix, prefix + "~", PAGE_OF_ROWS):
            jobs.sort(key=attrgetter("id"))
            yield from jobs
            after = jobs[-1].id

    def parked(self, run: str, *, due_by: float, limit: int, except_hosts: Collection[str] = ()) -> list[Job]:
        first = self._parked(run, due_by, limit + _MOST_PASSED * bool(except_hosts))
        return list(islice((job for job in first if job.host not in except_hosts), limit))

    def _parked(self, run: str, due_by: float, limit: int) -> Iterator[Job]:
        for priority in waiting.PRIORITIES:
            rows = self._database.mapping(
                "wait_order || printf(' %020d', rowid), body",
                "(SELECT rowid, * FROM jobs WHERE waits_in = ? AND wait_order <= ? ORDER BY wait_order LIMIT ?)",
                waiting.parked_list(run, priority),
                waiting.order_at(due_by),
                limit,
            )
            yield from (stored.load(Job, rows[place]) for place in sorted(rows))
            limit -= len(rows)

    def dead(self, target: str, *, since: float = 0.0) -> Iterator[Job]:
        return self._listed(waiting.dead_list(target), since)

    def quarantined(self, run: str, *, since: float = 0.0) -> Iterator[Job]:
        return self._listed(waiting.quarantined_list(run), since)

    def expire(self, run: str) -> None:
        ids = owner_prefix(run), owner_prefix(run) + "~"
        with self._database.transaction() as sql:
            sql.execute("DELETE FROM quarantine WHERE id > ? AND id < ?", ids)
            sql.execute("DELETE FROM tallies WHERE run = ?", [run])
            dead = waiting.dead_list("*")
            sql.execute(
                "DELETE FROM jobs WHERE id > ? AND id < ? AND ifnull(waits_in, '') NOT GLOB ?", (*ids, dead)
            )

    def _listed(self, name: str, since: float) -> Iterator[Job]:
        last = (waiting.order_at(since), 0)
        while rows := self._database.read(
            "SELECT wait_order, rowid, body FROM jobs WHERE waits_in = ? AND (wait_order, rowid) > (?, ?) "
            f"ORDER BY wait_order, rowid LIMIT {PAGE_OF_ROWS}",
            (name, *last),
        ):
            yield from (stored.load(Job, body) for _, _, body in rows)
            last = rows[-1][:2]

    def tally(self, run: str) -> Tally:
        return Tally.of(self._database.mapping(*_TALLY, run))

    def correct_tally(self, run: str, states: dict[State, int], *, moves: int) -> None:
        with self._database.transaction() as sql:
            if Tally.of(mapping(sql, *_TALLY, run)).moves == moves:
                sql.executemany(
                    "REPLACE INTO tallies VALUES (?, ?, ?)",
                    ((run, state, states.get(state, 0)) for state in State),
                )


def _row(job: Job) -> tuple[str | None, ...]:
    return job.id, job.token, *(waiting.place_of(job) or (None, None)), stored.dump(job)


def _count(sql: sqlite3.Connection, run: str, step: Mapping[Any, int]) -> None:
    insert(
        sql,
        "INSERT INTO tallies VALUES {rows} "
        "ON CONFLICT (run, name) DO UPDATE SET count = count + excluded.count",
        [(run, MOVES, 1), *((run, name, count) for name, count in step.items() if count)],
    )
