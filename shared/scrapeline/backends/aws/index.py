"""The sparse index that lists parked, dead and quarantined jobs. It may lag, so each job's row is checked.

An index entry takes one write to make and another to remove. So new jobs that are parked together share a
cohort: one indexed item that lists their ids. It is stored before they are, and leaves the index once all
have moved on.
"""

import heapq
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from scrapeline.backends import waiting
from scrapeline.backends.aws import shards
from scrapeline.backends.aws.table import Item, Table, text
from scrapeline.jobs.ids import OWNER_LENGTH, new_token, request_of
from scrapeline.jobs.job import Job
from scrapeline.jobs.states import State
from scrapeline.pipeline.batches import chunks

LARGEST_COHORT = 36
"""Keeps a cohort within one write unit."""
_SMALLEST_COHORT = 3
_KIND = "cohort#"
_ROWS_PER_READ = 50
_REMEMBERED_IDS = 20_000
_KEPT_FOR = 400 * 86400
"""A cohort's time to live, since a cancelled run leaves its cohorts behind.

The audit gives a job that waits this long an index entry of its own.
"""


class _Entry(NamedTuple):
    item: Item
    jobs: list[str]

    @property
    def is_cohort(self) -> bool:
        return text(self.item, "pk").startswith(_KIND)


def entry_of(job: Job) -> dict[str, str]:
    """The attributes that put a job's item in the index. Empty if its state is not indexed."""
    place = waiting.place_of(job)
    return {"wait_pk": f"{place[0]}#{shards.shard_of(job.id)}", "wait_sk": place[1]} if place else {}


class Index:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._rewritten: set[str] = set()

    def form_cohorts(self, jobs: Sequence[Job]) -> set[str]:
        """Stores cohorts for jobs that are about to be created. Returns the ids that need no entry now."""
        by_place: dict[object, list[Job]] = {}
        for job in jobs:
            if job.state is State.PARKED:
                by_place.setdefault(waiting.place_of(job), []).append(job)
        groups = (group for together in by_place.values() for group in chunks(together, LARGEST_COHORT))
        cohorts = [group for group in groups if len(group) >= _SMALLEST_COHORT]
        self._table.clients.each(self._form, cohorts)
        return {job.id for cohort in cohorts for job in cohort}

    def note_rewritten(self, ids: Collection[str]) -> None:
        """Remembers jobs that have left their cohorts, to save reading their rows to find that out."""
        if len(self._rewritten) > _REMEMBERED_IDS:
            self._rewritten = set()
        self._rewritten.update(ids)

    def listed(
        self, name: str, up_to: str, read: Callable[[Collection[str]], dict[str, Job]], *, since: str = "0"
    ) -> Iterator[Job]:
        seen: set[str] = set()
        for entries in self._entries(name, since, up_to):
            jobs = read([id for entry in entries for id in entry.jobs])
            for entry in entries:
                place = name, text(entry.item, "wait_sk")
                here = [jobs[id] for id in entry.jobs if id in jobs and waiting.place_of(jobs[id]) == place]
                # A job that is missing may be about to be stored.
                if entry.is_cohort and entry.jobs and not here and all(id in jobs for id in entry.jobs):
                    self._disband(entry.item)
                # Two workers that found one link at the same moment may both have listed it.
                yield from (job for job in here if job.id not in seen)
                seen.update(job.id for job in here if job.state is State.PARKED)

    def _entries(self, name: str, since: str, up_to: str) -> Iterator[list[_Entry]]:
        """Yields the index's entries in order, in groups that fill one batch read of rows."""
        lists = (
            self._table.waiting(f"{name}#{n}", since=since, up_to=up_to, page=_ROWS_PER_READ)
            for n in range(shards.SHARDS)
        )
        entries, size = list[_Entry](), 0
        for item in heapq.merge(*lists, key=lambda item: text(item, "wait_sk")):
            entries.append(_Entry(item, self._jobs_of(item)))
            if (size := size + len(entries[-1].jobs)) >= _ROWS_PER_READ:
                yield entries
                entries, size = [], 0
        yield entries

    def _jobs_of(self, item: Item) -> list[str]:
        if not (pk := text(item, "pk")).startswith(_KIND):
            return [shards.id_of(item)]
        cohort = self._table.get((pk, text(item, "sk"))) or {}
        members = [text(item, "sk") + request for request in text(cohort, "jobs").split()]
        left = [id for id in members if id not in self._rewritten]
        if members and not left:
            self._disband(item)
        return left

    def _form(self, jobs: Sequence[Job]) -> None:
        members, expires = " ".join(request_of(job.id) for job in jobs), int(time.time()) + _KEPT_FOR
        key = f"{_KIND}{new_token()}{new_token()}", jobs[0].id[:OWNER_LENGTH]
        self._table.put(key, {"jobs": members, "expires": expires, **entry_of(jobs[0])})

    def _disband(self, item: Item) -> None:
        """Takes a cohort out of the index.

        Its time to live deletes it, so the sweep needs no such permission.
        """
        self._table.put((text(item, "pk"), text(item, "sk")), {"expires": int(time.time())})
