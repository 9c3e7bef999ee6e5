"""Jobs in DynamoDB. Every write is a conditional put of the whole row, or of the job's cohort.

The condition also accepts the write's own token, so the SDK's retry of a write that landed succeeds.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, islice

from scrapeline.backends import waiting
from scrapeline.backends.aws import cohorts, shards
from scrapeline.backends.aws.index import Index, entry_of
from scrapeline.backends.aws.table import Item, Key, Table, Written, text
from scrapeline.backends.aws.tallies import Tallies
from scrapeline.jobs import stored
from scrapeline.jobs.job import Change, Job
from scrapeline.jobs.ledger import Tally, tally_steps
from scrapeline.jobs.states import OPEN, State
from scrapeline.pipeline.batches import chunks
from scrapeline.ports import Added

_KIND = "job"
_ROWS_AT_ONCE = 100
_COHORTS_REMEMBERED = 50_000


class DynamoJobs:
    def __init__(
        self, table: Table, kept_for: Callable[[str], float], batch_size: Callable[[str], int]
    ) -> None:
        """`kept_for` says how long a target's jobs last once they have ended."""
        self._table, self._tallies, self._kept_for = table, Tallies(table), kept_for
        self._cohorts = cohorts.Cohorts(table, batch_size)
        self._index = Index(table, self._cohorts)

    def add(self, jobs: Sequence[Job], *, limit: int) -> Added:
        if not jobs:
            return Added([], [], [])
        # Counting them first reserves their places under the limit, with no transaction to conflict on.
        reserved = Counter(job.state for job in jobs)
        room = limit + len(jobs) - sum(self._tallies.count(jobs[0].run, reserved).states.values())
        created: list[Job] = []
        existing: list[Job] = []
        untried = list(jobs)
        try:
            while untried and room > len(created):
                batch, untried = untried[: room - len(created)], untried[room - len(created) :]
                batch = self._cohorts.form(batch, entry_of)
                for job, written in zip(batch, self._table.clients.each(self._create, batch), strict=True):
                    if written.applied:
                        created.append(job)
                    else:
                        existing.append(_row(written.item))
        finally:
            if unused := reserved - Counter(job.state for job in created):
                self._tallies.count(jobs[0].run, {state: -number for state, number in unused.items()})
        known = self.get([job.id for job in untried])
        refused = [job for job in untried if job.id not in known]
        return Added(created, [*self._as_they_are(existing, {}), *known.values()], refused)

    def get(self, ids: Collection[str], *, may_lag: bool = False) -> dict[str, Job]:
        rows = self._rows(ids, consistent=not may_lag)
        return rows if may_lag else {job.id: job for job in self._as_they_are(rows.values(), {})}

    def swap(self, changes: Sequence[Change]) -> list[Job]:
        in_cohorts, for_rows = self._cohorts.take(changes)
        for_rows = [Change(before, after.but(cohort="")) for before, after in for_rows]
        results = self._table.clients.each(self._swap_row, for_rows)
        in_rows = [change for change, written in zip(for_rows, results, strict=True) if written.applied]
        for run, step in tally_steps([*in_cohorts, *in_rows]).items():
            self._tallies.count(run, step)
        left = (change.before for change in in_rows if not cohorts.is_abandoned(change))
        self._cohorts.drop((cohorts.key_of(job), job.id) for job in left if job.cohort)
        applied = {after.token + after.id: after for _, after in (*in_cohorts, *in_rows)}
        return [applied[key] for _, after in changes if (key := after.token + after.id) in applied]

    def scan(self, run: str, *, after: str = "") -> Iterator[Job]:
        # A cohort's members lie far apart. One pass reads it once, and so shows them as they were at that time.
        known: dict[Key, cohorts.Cohort] = {}
        for rows in chunks(map(_row, shards.scan(self._table, _KIND, run, after=after)), _ROWS_AT_ONCE):
            yield from self._as_they_are(rows, known)
            if len(known) > _COHORTS_REMEMBERED:
                known.clear()

    def parked(self, run: str, *, due_by: float, limit: int, except_hosts: Collection[str] = ()) -> list[Job]:
        listed = partial(
            self._index.listed,
            up_to=waiting.order_at(due_by),
            # A stale read is harmless, since the conditional write that would admit the job then fails.
            read=partial(self._rows, consistent=False),
            except_hosts=except_hosts,
        )
        lists = (listed(waiting.parked_list(run, priority)) for priority in waiting.PRIORITIES)
        return list(islice(chain.from_iterable(lists), limit))

    def dead(self, target: str, *, since: float = 0.0) -> Iterator[Job]:
        return self._index.listed(waiting.dead_list(target), "~", self.get, since=waiting.order_at(since))

    def quarantined(self, run: str, *, since: float = 0.0) -> Iterator[Job]:
        return self._index.listed(waiting.quarantined_list(run), "~", self.get, since=waiting.order_at(since))

    def expire(self, run: str) -> None:
        """Does nothing: the table's time to live deletes jobs, at no charge."""

    def tally(self, run: str) -> Tally:
        return self._tallies.get(run)

    def correct_tally(self, run: str, states: dict[State, int], *, moves: int) -> None:
        self._tallies.correct(run, states, moves)

    def _rows(self, ids: Collection[str], *, consistent: bool = True) -> dict[str, Job]:
        items = self._table.get_many([shards.key_of(_KIND, id) for id in ids], consistent=consistent)
        return {shards.id_of(item): _row(item) for item in items}

    def _as_they_are(self, rows: Iterable[Job], known: dict[Key, cohorts.Cohort]) -> list[Job]:
        """The jobs of these rows, with their cohorts' changes. The cohorts that it reads are added to `known`."""
        jobs = {row.id: row for row in rows}
        members = [row for row in jobs.values() if row.cohort]
        known |= self._cohorts.read({key for row in members if (key := cohorts.key_of(row)) not in known})
        jobs |= {row.id: known[cohorts.key_of(row)].laid_over(row) for row in members}
        # These have left between the two reads.
        jobs |= self._rows([row.id for row in members if not known[cohorts.key_of(row)].has(row)])
        return list(jobs.values())

    def _create(self, job: Job) -> Written:
        if job.cohort:
            return self._put(
                job, {"cohort": job.cohort}, "attribute_not_exists(pk) OR cohort = :own", {":own": job.cohort}
            )
        return self._put(job, entry_of(job), "attribute_not_exists(pk) OR tok = :own", {":own": job.token})

    def _swap_row(self, change: Change) -> Written:
        before, after = change
        condition, values = "tok IN (:before, :own)", {":before": before.token, ":own": after.token}
        if before.cohort:  # Which has checked the token.
            condition, values = f"{condition} OR cohort = :cohort", values | {":cohort": before.cohort}
        else:
            condition += " AND attribute_not_exists(cohort)"
        return self._put(after, entry_of(after), condition, values)

    def _put(self, job: Job, entry: Mapping[str, str], condition: str, values: Mapping[str, str]) -> Written:
        fields: dict[str, str | int] = {"tok": job.token, "body": stored.dump(job), **entry}
        # A dead letter stays until someone has dealt with it.
        if job.state not in OPEN and job.state is not State.DEAD:
            fields["expires"] = int(job.due + self._kept_for(job.target))
        return self._table.put(shards.key_of(_KIND, job.id), fields, condition, values)


def _row(item: Item) -> Job:
    return stored.load(Job, text(item, "body"))
