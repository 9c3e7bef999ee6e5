"""Jobs that are parked together on AWS share their writes, and each must still behave as a row of its own."""

import time
from itertools import product

import pytest

from scrapeline.backends.aws.index import entry_of
from scrapeline.backends.aws.table import Table, text
from scrapeline.jobs import lifecycle
from scrapeline.jobs.ids import request_of
from scrapeline.jobs.job import CaptureRef, Validators
from scrapeline.jobs.message import Queue, messages_for, unpack
from scrapeline.jobs.states import State
from tests.backends.test_calls import record_calls
from tests.support.nursery import grow
from tests.support.rigs import WorkerDied, a_job

RUN = "plants@1"
STEPS = (
    lambda job: lifecycle.admit(job, 101),
    lambda job: lifecycle.claim(job, 102, worker="one", until=400, proxy_group=None),
    lambda job: lifecycle.fetched(job, 103, CaptureRef("key", 0, 9), Validators('"tag"', "", "")),
    lambda job: lifecycle.parsed(job, 104, lifecycle.ParseResult(records=1), version="v1"),
)


@pytest.fixture
def table(aws_rig):
    return aws_rig.backend.jobs


def parked(number=4):
    return [a_job(each, state=State.PARKED) for each in range(number)]


def after_steps(table, steps):
    jobs = table.add(parked(), limit=10).created
    for step in STEPS[:steps]:
        jobs = table.swap([step(job) for job in jobs])
    return jobs


def cancel(job):
    return lifecycle.cancel(job, 105, "why")


def items_of(rig):
    return rig.clients.dynamodb.scan(TableName=rig.resources.table)["Items"]


def entries_in_the_index(rig):
    return sum("wait_pk" in item for item in items_of(rig))


def once_after(rig, operation, act):
    acts = [act]
    rig.clients.dynamodb.meta.events.register(
        f"after-call.*.{operation}", lambda **_: acts and acts.pop()() and None
    )


@pytest.mark.parametrize("steps", range(5))
def test_every_read_shows_the_jobs_as_they_were_last_written(table, steps):
    jobs = after_steps(table, steps)
    assert [len(job.transitions) for job in jobs] == [1 + steps] * 4
    assert table.get([job.id for job in jobs]) == {job.id: job for job in jobs}
    assert list(table.scan(RUN)) == sorted(jobs, key=lambda job: job.id)
    assert table.parked(RUN, due_by=100, limit=10) == (jobs if not steps else [])
    assert table.tally(RUN).states == {jobs[0].state: 4}
    assert table.add(parked(), limit=10).existing == jobs


@pytest.mark.parametrize(("steps", "first", "second"), list(product(range(4), (0, 1), (0, 1))))
def test_of_two_writes_only_the_first_succeeds_whether_to_the_cohort_or_the_row(table, steps, first, second):
    job, moves = after_steps(table, steps)[0], (STEPS[steps], cancel)
    winning = moves[first](job)
    (won,) = table.swap([winning])
    assert table.swap([moves[second](job)]) == []
    assert table.swap([winning]) == [won], "a write whose answer was lost is repeated"
    assert table.get([job.id]) == {job.id: won}


@pytest.mark.parametrize("steps", range(3))
def test_a_write_that_comes_between_the_two_of_a_leaving_job_wins_alone(aws_rig, table, steps):
    job, won = after_steps(table, steps)[0], []
    once_after(aws_rig, "PutItem", lambda: won.extend(table.swap([STEPS[steps](job)])))
    assert table.swap([cancel(job)]) == []
    assert list(table.get([job.id]).values()) == won


def test_two_workers_that_write_one_cohort_at_once_both_keep_their_moves(aws_rig, table):
    jobs = after_steps(table, 1)
    once_after(aws_rig, "BatchGetItem", lambda: table.swap([STEPS[1](job) for job in jobs[:2]]))
    assert [job.id for job in table.swap([STEPS[1](job) for job in jobs[1:]])] == [job.id for job in jobs[2:]]
    assert {job.state for job in table.scan(RUN)} == {State.FETCHING}


def test_a_job_stays_listed_if_its_worker_dies_as_it_leaves(aws_rig, table):
    def die():
        raise WorkerDied

    jobs = after_steps(table, 0)
    once_after(aws_rig, "PutItem", die)
    with pytest.raises(WorkerDied):
        table.swap([cancel(job) for job in jobs])
    assert table.parked(RUN, due_by=100, limit=10) == jobs
    assert len(table.swap([STEPS[0](job) for job in jobs])) == 4
    assert entries_in_the_index(aws_rig) == 0


def test_a_job_that_leaves_while_it_is_read_is_not_shown_as_parked_again(aws_rig, table):
    job = after_steps(table, 3)[0]
    once_after(aws_rig, "BatchGetItem", lambda: table.swap([STEPS[3](job)]))
    assert table.get([job.id])[job.id].state is State.DONE


def test_one_entry_lists_them_until_the_last_has_moved_on(aws_rig, table):
    jobs = after_steps(table, 0)
    table.swap([STEPS[0](job) for job in jobs[:3]])
    assert (table.parked(RUN, due_by=100, limit=10), entries_in_the_index(aws_rig)) == (jobs[3:], 1)
    (postponed,) = table.swap([lifecycle.postpone(jobs[3], 200)])
    assert table.parked(RUN, due_by=100, limit=10) == []
    assert (table.parked(RUN, due_by=200, limit=10), entries_in_the_index(aws_rig)) == ([postponed], 1)


def test_a_cohort_holds_no_url_and_is_empty_and_expired_once_its_jobs_have_ended(aws_rig, table):
    def cohort():
        return next(item for item in items_of(aws_rig) if text(item, "pk").startswith("cohort#"))

    redirected, *others = after_steps(table, 2)
    moved = lifecycle.fetched(redirected, 103, CaptureRef("key", 9, 9), Validators("", "", "https://x/ann"))
    jobs = table.swap([moved, *map(STEPS[2], others)])
    assert "https" not in text(cohort(), "body")
    table.swap([STEPS[3](job) for job in jobs])
    assert (text(cohort(), "body"), int(cohort()["expires"]["N"]) <= time.time()) == ("2:{}", True)


def test_a_sweep_between_a_cohort_and_its_jobs_loses_none_of_them(aws_rig, table):
    sweeps = []
    once_after(aws_rig, "PutItem", lambda: sweeps.append(table.parked(RUN, due_by=100, limit=10)))
    jobs = after_steps(table, 0)
    assert (sweeps, table.parked(RUN, due_by=100, limit=10)) == ([[]], jobs)


def test_jobs_that_two_workers_parked_are_listed_once(aws_rig, table):
    first = after_steps(table, 0)
    table.add(parked(), limit=10)
    assert (table.parked(RUN, due_by=100, limit=10), entries_in_the_index(aws_rig)) == (first, 1)


def test_a_cohort_of_the_first_release_is_listed_until_its_jobs_have_moved_on(aws_rig, table):
    jobs, items = parked(), Table(aws_rig.clients, aws_rig.resources.table)
    for job in jobs:
        table.add([job], limit=10)
    for item in items_of(aws_rig):
        bare = {name: value for name, value in item.items() if not name.startswith("wait_")}
        aws_rig.clients.dynamodb.put_item(TableName=aws_rig.resources.table, Item=bare)
    members = " ".join(request_of(job.id) for job in jobs)
    items.put(("cohort#" + "0" * 24, jobs[0].id[:14]), {"jobs": members, **entry_of(jobs[0])})
    while left := table.parked(RUN, due_by=100, limit=10):
        assert left == jobs
        table.swap([STEPS[0](jobs.pop())])
    assert (jobs, entries_in_the_index(aws_rig)) == ([], 0)


def test_one_message_names_a_cohort_and_a_cohort_is_of_one_host_where_it_can_be(aws_rig, table):
    hosts = ["a", "b"] * 10 + ["c", "d", "e"]
    jobs = [a_job(n, state=State.PARKED, url=f"https://{host}/{n}") for n, host in enumerate(hosts)]
    admitted = table.swap([STEPS[0](job) for job in table.add(jobs, limit=100).created])
    aws_rig.backend.queues.send(messages_for(admitted, 101))
    bodies = (entry["Body"] for entry in aws_rig.take_raw(aws_rig.url(Queue.FETCH)))
    named = ("".join(message.host for message in unpack(body, receives=1, receipt="")) for body in bodies)
    assert sorted(named) == ["a" * 10, "b" * 10, "cde"]


def test_a_job_that_outlasts_its_cohort_is_still_fetched(aws_rig, site):
    grow(site, 3)
    aws_rig.target()
    aws_rig.start()
    aws_rig.fetch()
    aws_rig.worker().states.pause("plants", "For a long time.")
    aws_rig.parse()
    (cohort,) = (item for item in items_of(aws_rig) if "wait_pk" in item)
    aws_rig.clients.dynamodb.delete_item(
        TableName=aws_rig.resources.table, Key={"pk": cohort["pk"], "sk": cohort["sk"]}
    )
    aws_rig.worker().states.update("plants", lambda state: setattr(state, "paused", None))
    for _ in range(3):
        aws_rig.clock.ahead = max(aws_rig.clock.ahead + 600, int(cohort["expires"]["N"]) - time.time())
        aws_rig.sweep()
    aws_rig.finish()
    assert aws_rig.codes() == [0, 1, 2]


def test_a_command_that_may_not_write_still_lists_them(aws_rig, table):
    first = after_steps(table, 0)
    table.add(parked(), limit=10)
    aws_rig.clients.why_read_only = "Deploy it again."
    assert table.parked(RUN, due_by=100, limit=10) == first


def test_a_cancel_writes_a_cohort_once_though_it_meets_the_jobs_one_by_one(aws_rig, table):
    *jobs, spared = after_steps(table, 0)
    calls = record_calls(aws_rig)
    for job in jobs:
        assert table.swap([cancel(job)])
    made = calls()
    assert (made["PutItem job"], made["PutItem cohort indexed"]) == (3, 1)
    assert table.parked(RUN, due_by=100, limit=10) == [spared]
    assert table.swap([STEPS[0](jobs[0]), STEPS[0](spared)]) == [table.get([spared.id])[spared.id]]
