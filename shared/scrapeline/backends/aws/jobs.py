"""Jobs in DynamoDB. Every write is a conditional put of the whole row.

The condition also accepts the write's own token, so the SDK's retry of a write that landed succeeds.
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, islice

from scrapeline.backends import waiting
from scrapeline.backends.aws import shards
from scrapeline.backends.aws.index import Index, entry_of
from scrapeline.backends.aws.table import Table, Written, text
from scrapeline.backends.aws.tallies import Tallies
from scrapeline.jobs import stored
from scrapeline.jobs.job import Change, Job
from scrapeline.jobs.ledger import Tally, tally_steps
from scrapeline.jobs.states import OPEN, State
from scrapeline.ports import Added

_KIND = "job"


class DynamoJobs:
    def __init__(self, table: Table, kept_for: Callable[[str], float]) -> None:
        """`kept_for` says how long a target's jobs last once they have ended."""
        self._table, self._tallies, self._kept_for = table, Tallies(table), kept_for
        self._index = Index(table)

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
                for job, written in zip(batch, self._create(batch), strict=True):
                    if written.applied:
                        created.append(job)
                    else:
                        existing.append(stored.load(Job, text(written.item, "body")))
        finally:
            if unused := reserved - Counter(job.state for job in created):
                self._tallies.count(jobs[0].run, {state: -number for state, number in unused.items()})
        known = self.get([job.id for job in untried])
        return Added(created, [*existing, *known.values()], [job for job in untried if job.id not in known])

    def get(self, ids: Collection[str], *, may_lag: bool = False) -> dict[str, Job]:
        items = self._table.get_many([shards.key_of(_KIND, id) for id in ids], consistent=not may_lag)
        return {shards.id_of(item): stored.load(Job, text(item, "body")) for item in items}

    def swap(self, changes: Sequence[Change]) -> list[Job]:
        results = self._table.clients.each(self._swap_one, changes)
        applied = [change for change, written in zip(changes, results, strict=True) if written.applied]
        self._index.note_rewritten([before.id for before, _ in applied if before.state is State.PARKED])
        for run, step in tally_steps(applied).items():
            self._tallies.count(run, step)
        return [change.after for change in applied]

    def scan(self, run: str, *, after: str = "") -> Iterator[Job]:
        return (
            stored.load(Job, text(item, "body")) for item in shards.scan(self._table, _KIND, run, after=after)
        )

    def parked(self, run: str, *, due_by: float, limit: int) -> list[Job]:
        # A stale read is harmless, since the conditional write that would admit the job then fails.
        listed = partial(
            self._index.listed, up_to=waiting.order_at(due_by), read=partial(self.get, may_lag=True)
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

    def _create(self, jobs: Sequence[Job]) -> list[Written]:
        in_cohorts = self._index.form_cohorts(jobs)

        def create(job: Job) -> Written:
            entry = {} if job.id in in_cohorts else entry_of(job)
            return self._put(job, entry, "attribute_not_exists(pk) OR tok = :own", {":own": job.token})

        return self._table.clients.each(create, jobs)

    def _swap_one(self, change: Change) -> Written:
        tokens = {":before": change.before.token, ":own": change.after.token}
        return self._put(change.after, entry_of(change.after), "tok IN (:before, :own)", tokens)

    def _put(self, job: Job, entry: Mapping[str, str], condition: str, values: Mapping[str, str]) -> Written:
        fields: dict[str, str | int] = {"tok": job.token, "body": stored.dump(job), **entry}
        # A dead letter stays until someone has dealt with it.
        if job.state not in OPEN and job.state is not State.DEAD:
            fields["expires"] = int(job.due + self._kept_for(job.target))
        return self._table.put(shards.key_of(_KIND, job.id), fields, condition, values)
