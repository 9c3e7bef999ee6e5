"""Cohorts: jobs that are parked together share one item, which stands in for most writes of their rows.

DynamoDB bills each write of an item, and a job moves four times. So a cohort has one entry in the index for all its
members, and takes their admission, their claim and their capture as one conditional write each. A member's row
stays as it was made, and names the cohort. The job is that row with the cohort's changes laid over it.

Any other move is written to the row, and the job thereby leaves. It is first marked as leaving, so that of a
write to the row and a write to the cohort only one can succeed.
"""

import time
import zlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

import msgspec

from scrapeline.backends import waiting
from scrapeline.backends.aws.table import Item, Key, Table, text
from scrapeline.jobs import stored
from scrapeline.jobs.ids import OWNER_LENGTH, new_token, request_of
from scrapeline.jobs.job import Change, Job
from scrapeline.jobs.states import State
from scrapeline.pipeline.batches import chunks
from scrapeline.ports import StoreError

R = TypeVar("R")

KIND = "cohort#"
_SMALLEST = 3
_LARGEST_MIXED = 10
"""Of jobs that may well be fetched apart. Each write is billed by the whole item, and this keeps it to one unit."""
_SHARED_MOVES = {
    State.PARKED: State.QUEUED,
    State.QUEUED: State.FETCHING,
    State.FETCHING: State.FETCHED,
}
_KEPT_FOR = 400 * 86400
"""Its time to live, since a worker may die before it has tidied. The audit rewrites a job that waits this long."""


class Cohort(stored.StoredRow, frozen=True):
    """Members are named by `request_of` their ids."""

    parked: str = ""
    """Those that have not moved, with spaces between them. An audit holds all of a run's cohorts in memory."""
    moved: dict[str, dict[str, Any]] = msgspec.field(default_factory=dict)
    """The others, with the fields that have changed."""
    leaving: tuple[str, ...] = ()

    def has(self, job: Job) -> bool:
        return request_of(job.id) in self.moved or request_of(job.id) in self.parked

    def laid_over(self, row: Job) -> Job:
        changed = self.moved.get(request_of(row.id))
        return msgspec.convert(msgspec.to_builtins(row) | changed, Job) if changed else row

    def without(self, members: Collection[str]) -> "Cohort":
        return Cohort(
            " ".join(member for member in self.parked.split() if member not in members),
            {member: changed for member, changed in self.moved.items() if member not in members},
            tuple(member for member in self.leaving if member not in members),
        )


class Sorted(NamedTuple):
    """What has become of changes. Those in neither list have lost a race."""

    stored: list[Change]
    for_rows: list[Change]


def key_of(job: Job) -> Key:
    return KIND + job.cohort, job.id[:OWNER_LENGTH]


def prefix_for(host: str) -> str:
    """How the key of a cohort begins if all its members are of this host, which the index then shows."""
    return f"{KIND}{zlib.crc32(host.encode()):08x}."


class Cohorts:
    def __init__(self, table: Table, batch_size: Callable[[str], int]) -> None:
        """`batch_size` says how many jobs of one host a target's fetchers take at once."""
        self._table, self._batch_size = table, batch_size

    def form(self, jobs: Sequence[Job], entry_of: Callable[[Job], Mapping[str, str]]) -> list[Job]:
        """Stores cohorts for jobs that are about to be created. Returns the jobs, each naming its cohort, if any."""

        def form_one(group: list[Job]) -> list[Job]:
            prefix = prefix_for(group[0].host) if len({job.host for job in group}) == 1 else KIND
            name = f"{prefix}{new_token()}{new_token()[:4]}".removeprefix(KIND)
            members = [job.but(cohort=name) for job in group]
            cohort = Cohort(" ".join(request_of(job.id) for job in group))
            self._write(key_of(members[0]), cohort, entry_of(group[0]), "attribute_not_exists(pk)", {})
            return members

        formed = self._table.clients.each(form_one, self._groups(jobs))
        members = {job.id: job for group in formed for job in group}
        return [members.get(job.id, job) for job in jobs]

    def read(self, keys: Collection[Key]) -> dict[Key, Cohort]:
        return {key: _cohort_in(item) for key, item in self._items(keys).items()}

    def take(self, changes: Sequence[Change]) -> Sorted:
        """Stores in the cohorts the changes that belong there, and clears the way for the others."""
        by_cohort: dict[Key, list[Change]] = {}
        result = Sorted([], [])
        for change in changes:
            if change.before.cohort and change.before.state in _SHARED_MOVES:
                by_cohort.setdefault(key_of(change.before), []).append(change)
            else:
                result.for_rows.append(change)
        for taken in self._update_each(by_cohort, lambda key, cohort: _with_changes(cohort, by_cohort[key])):
            result.stored.extend(taken.stored)
            result.for_rows.extend(taken.for_rows)
        return result

    def drop(self, members: Iterable[tuple[Key, str]]) -> None:
        """Takes jobs, by id, out of cohorts that their rows do not name. That only tidies, so it may fail."""
        by_cohort: dict[Key, set[str]] = {}
        for key, id in members:
            by_cohort.setdefault(key, set()).add(request_of(id))
        with suppress(StoreError):
            self._update_each(by_cohort, lambda key, cohort: (cohort.without(by_cohort[key]), None))

    def _groups(self, jobs: Sequence[Job]) -> list[list[Job]]:
        alike: dict[tuple[object, str], list[Job]] = {}
        for job in jobs:
            if job.state is State.PARKED:
                is_batched = job.priority != "high" and not job.is_submitted
                alike.setdefault((waiting.place_of(job), job.host if is_batched else ""), []).append(job)
        groups, rest = list[list[Job]](), dict[object, list[Job]]()
        for (place, host), together in alike.items():
            for group in chunks(together, self._batch_size(together[0].target)):
                if host and len(group) >= _SMALLEST:
                    groups.append(group)
                else:
                    rest.setdefault(place, []).extend(group)
        mixed = (group for together in rest.values() for group in chunks(together, _LARGEST_MIXED))
        return groups + [group for group in mixed if len(group) >= _SMALLEST]

    def _items(self, keys: Collection[Key]) -> dict[Key, Item]:
        found = {(text(item, "pk"), text(item, "sk")): item for item in self._table.get_many(list(keys))}
        return {key: found.get(key, {}) for key in keys}

    def _update_each(
        self, keys: Collection[Key], change: Callable[[Key, Cohort], tuple[Cohort, R]]
    ) -> list[R]:
        items = self._items(keys)
        return self._table.clients.each(lambda key: self._update(key, items[key], change), list(items))

    def _update(self, key: Key, item: Item, change: Callable[[Key, Cohort], tuple[Cohort, R]]) -> R:
        """One conditional write. On a conflict `change` runs again."""
        while True:
            before = _cohort_in(item)
            after, result = change(key, before)
            if after == before:
                return result
            entry = {name: text(item, name) for name in ("wait_pk", "wait_sk") if after.parked}
            # A cohort of version 0.1 has no token.
            condition = "tok = :before" if "tok" in item else "attribute_not_exists(tok)"
            values = {":before": text(item, "tok")} if "tok" in item else {}
            applied, item = self._write(key, after, entry, condition, values)
            if applied:
                return result

    def _write(
        self, key: Key, cohort: Cohort, entry: Mapping[str, str], condition: str, values: Mapping[str, str]
    ) -> tuple[bool, Item]:
        # The time to live deletes an empty one, at no charge.
        expires = int(time.time()) + (_KEPT_FOR if cohort.parked or cohort.moved else 0)
        token = new_token()
        fields: dict[str, str | int] = {
            "tok": token,
            "body": stored.dump(cohort),
            "expires": expires,
            **entry,
        }
        return self._table.put(key, fields, f"{condition} OR tok = :own", {**values, ":own": token})


def _cohort_in(item: Item) -> Cohort:
    """Version 0.1 listed the members under `jobs`, and their rows do not name the cohort."""
    return stored.load(Cohort, text(item, "body")) if "body" in item else Cohort(text(item, "jobs"))


def _with_changes(cohort: Cohort, changes: Sequence[Change]) -> tuple[Cohort, Sorted]:
    moved, leaving, result = dict(cohort.moved), list(cohort.leaving), Sorted([], [])
    for change in changes:
        before, after = change
        member = request_of(before.id)
        token = moved.get(member, {}).get("token", before.token)
        if token == after.token:
            result.stored.append(change)
        elif token != before.token:
            continue
        elif member in leaving or not cohort.has(before):
            result.for_rows.append(change)
        elif _is_shared(change):
            moved[member] = moved.get(member, {}) | _changed_fields(change)
            result.stored.append(change)
        else:
            leaving += sorted({*cohort.parked.split()} - {*leaving}) if is_abandoned(change) else [member]
            result.for_rows.append(change)
    return Cohort(cohort.without(moved).parked, moved, tuple(leaving)), result


def is_abandoned(change: Change) -> bool:
    """A parked job is cancelled only with its run, and the audit meets the members of a cohort far apart.

    So all are marked as leaving at once, and the cohort is left to its time to live.
    """
    return change.before.state is State.PARKED and change.after.state is State.CANCELLED


def _is_shared(change: Change) -> bool:
    """A cohort may outlive a worker that dies, and `forget` does not look there. So no URL or detail goes in."""
    before, after = change
    is_plain = not (after.detail or after.detour or (after.validators and after.validators.final_url))
    return is_plain and after.state is _SHARED_MOVES[before.state]


def _changed_fields(change: Change) -> dict[str, Any]:
    before, after = map(msgspec.structs.asdict, change)
    return {name: value for name, value in after.items() if value != before[name]}
