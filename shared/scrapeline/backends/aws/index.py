"""The sparse index that lists parked, dead and quarantined jobs. It may lag, so each job's row is checked.

An entry is of one job, or of a cohort of parked ones.
"""

import heapq
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from scrapeline.backends import waiting
from scrapeline.backends.aws import cohorts, shards
from scrapeline.backends.aws.table import Item, Key, Table, text
from scrapeline.jobs.job import Job
from scrapeline.jobs.states import State

_ROWS_PER_READ = 50
_MOST_COHORTS_PASSED, _MOST_ROWS_PASSED = 2000, 400
"""A listing gives up behind so many of unwanted hosts, since each sweep pays for reading them again."""


class _Entry(NamedTuple):
    order: str
    jobs: list[str]
    cohort: Key | None = None

    def lists(self, name: str, row: Job) -> bool:
        # Two workers that found one link at the same moment may both have put it in a cohort. Its row names one.
        is_of_another = row.cohort and cohorts.key_of(row) != self.cohort
        return not is_of_another and waiting.place_of(row) == (name, self.order)


def entry_of(job: Job) -> dict[str, str]:
    """The attributes that put a job's item in the index. Empty if its state is not indexed."""
    place = waiting.place_of(job)
    return {"wait_pk": f"{place[0]}#{shards.shard_of(job.id)}", "wait_sk": place[1]} if place else {}


class Index:
    def __init__(self, table: Table, of_cohorts: cohorts.Cohorts) -> None:
        self._table, self._cohorts = table, of_cohorts

    def listed(
        self,
        name: str,
        up_to: str,
        read: Callable[[Collection[str]], dict[str, Job]],
        *,
        since: str = "0",
        except_hosts: Collection[str] = (),
    ) -> Iterator[Job]:
        seen, passed = set[str](), 0
        for entries in self._entries(name, since, up_to, except_hosts):
            rows = read([id for entry in entries for id in entry.jobs])
            # A job that is missing may be about to be stored.
            found = [(entry, rows[id]) for entry in entries for id in entry.jobs if id in rows]
            self._cohorts.drop(
                (entry.cohort, row.id) for entry, row in found if entry.cohort and not entry.lists(name, row)
            )
            for row in (row for entry, row in found if entry.lists(name, row) and row.id not in seen):
                if row.state is State.PARKED:
                    seen.add(row.id)
                if row.host not in except_hosts:
                    yield row
                elif (passed := passed + 1) >= _MOST_ROWS_PASSED:
                    return

    def _entries(
        self, name: str, since: str, up_to: str, except_hosts: Collection[str]
    ) -> Iterator[list[_Entry]]:
        """Yields the index's entries in order, in groups that fill one batch read of rows."""
        lists = (
            self._table.waiting(f"{name}#{n}", since=since, up_to=up_to, page=_ROWS_PER_READ)
            for n in range(shards.SHARDS)
        )
        unwanted = tuple(map(cohorts.prefix_for, except_hosts))
        entries, size, passed = list[_Entry](), 0, 0
        for item in heapq.merge(*lists, key=lambda item: text(item, "wait_sk")):
            if text(item, "pk").startswith(unwanted):
                if (passed := passed + 1) >= _MOST_COHORTS_PASSED:
                    break
                continue
            entries.append(self._entry(item))
            if (size := size + len(entries[-1].jobs)) >= _ROWS_PER_READ:
                yield entries
                entries, size = [], 0
        yield entries

    def _entry(self, item: Item) -> _Entry:
        order, key = text(item, "wait_sk"), (text(item, "pk"), text(item, "sk"))
        if not key[0].startswith(cohorts.KIND):
            return _Entry(order, [shards.id_of(item)])
        members = self._cohorts.read([key])[key].parked.split()
        return _Entry(order, [key[1] + member for member in members], key)
