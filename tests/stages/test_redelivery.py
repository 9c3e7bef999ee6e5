"""Any message may come twice, at once or late, and any worker may die. Over both back ends."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from scrapeline.jobs import lifecycle
from scrapeline.jobs.message import Queue
from scrapeline.jobs.states import Failure, State
from scrapeline.pipeline.deadline import Deadline
from scrapeline.runs.states import RunState
from scrapeline.stages.sweep.dead_letters import reconcile
from tests.support.nursery import PAGE_TYPES, grow, plant
from tests.support.rigs import WorkerDied
from tests.support.site import Answer


@pytest.fixture
def started(rig, site):
    grow(site, 4)
    rig.target()
    rig.start()
    return rig


def again(messages):
    return [replace(message, receives=message.receives + 1) for message in messages]


def die_holding(rig, messages):
    """As a worker that is killed just after its claim."""
    with pytest.raises(WorkerDied):
        rig.fetch(messages, backend=rig.failing("jobs", "swap", after=True))


def test_every_message_delivered_twice_at_once_costs_no_second_request(started, site):
    for _ in range(2):
        messages = started.take(Queue.FETCH)
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(started.fetch, [messages, messages]))
        messages = started.take(Queue.PARSE)
        started.parse(messages * 2)
        started.parse(again(messages))
    started.finish()
    assert sorted(site.paths) == ["/", *(f"/plants/{code}" for code in range(4))]
    assert started.codes() == [0, 1, 2, 3]


def test_a_message_that_comes_after_the_run_changes_nothing(started, site):
    late = started.take(Queue.FETCH)
    started.fetch(late)
    started.finish()
    before = started.jobs()
    assert started.fetch(late) == late
    assert (started.jobs(), len(site.paths)) == (before, 5)


def test_a_fetcher_that_dies_before_sending_is_made_up_for_without_a_request(started, site):
    messages = started.take(Queue.FETCH)
    with pytest.raises(WorkerDied):
        started.fetch(messages, backend=started.failing("queues", "send"))
    assert started.take(Queue.PARSE) == []
    started.fetch(again(messages))
    started.finish()
    assert (started.codes(), site.visits("/")) == ([0, 1, 2, 3], 1)


@pytest.mark.parametrize(
    ("port", "method", "after"), [("jobs", "add", True), ("queues", "send", True), ("jobs", "swap", False)]
)
def test_a_parent_that_is_delivered_again_sends_its_children_again(started, site, port, method, after):
    started.fetch()
    messages = started.take(Queue.PARSE)
    with pytest.raises(WorkerDied):
        started.parse(messages, backend=started.failing(port, method, after=after))
    started.parse(again(messages))
    started.finish()
    assert (started.codes(), len(site.paths)) == ([0, 1, 2, 3], 5)


def test_a_held_job_is_left_alone_until_its_lease_ends(started, site):
    messages = started.take(Queue.FETCH)
    die_holding(started, messages)
    started.fetch(again(messages))
    assert (started.states(), site.paths) == ({"/": State.FETCHING}, [])
    started.clock.ahead = 400
    started.fetch(again(messages))
    started.finish()
    assert (started.codes(), started.jobs()["/"].attempts) == ([0, 1, 2, 3], 1)


def test_after_a_death_only_the_poisonous_job_of_a_batch_ends_dead(rig, site):
    grow(site, 4)
    rig.target(retry="attempts = 1")
    rig.start()
    rig.fetch()
    rig.parse()
    poison, real = rig.jobs()["/plants/2"].id, rig.backend.jobs

    class KilledByThePoison:
        def __getattr__(self, name):
            return getattr(real, name)

        def swap(self, changes):
            stored = real.swap(changes)
            if any(job.id == poison and job.state is State.FETCHING for job in stored):
                raise WorkerDied
            return stored

    messages = rig.take(Queue.FETCH)
    for _ in range(5):
        try:
            rig.fetch(messages, backend=replace(rig.backend, jobs=KilledByThePoison()))
        except WorkerDied:
            rig.clock.ahead += 400
    rig.finish()
    assert rig.codes() == [0, 1, 3]
    assert rig.jobs()["/plants/2"].failure is Failure.CRASHED
    assert [message.job for message in rig.take(Queue.DEAD)].count(poison) >= 1


def test_a_page_that_keeps_killing_the_parser_ends_dead_with_its_capture(rig, site):
    site.pages["/plants/1"] = plant(1)
    rig.target(start='{ url = "{site}/plants/1", page = "plant" }', retry="attempts = 1")
    rig.start()
    rig.fetch()
    messages = rig.take(Queue.PARSE)
    for _ in range(6):
        try:
            rig.parse(messages, backend=rig.failing("records", "put"))
        except WorkerDied:
            rig.clock.ahead += 400
        messages = again(messages)
    job = rig.jobs()["/plants/1"]
    assert (job.state, job.failure, lifecycle.can_reparse(job)) == (State.DEAD, Failure.CRASHED, True)


@pytest.mark.slow
def test_a_page_that_hangs_the_parser_costs_only_its_own_job(rig, site):
    grow(site, 3)
    site.pages["/plants/1"] = plant(1, note="a" * 60 + "!")
    rig.target(
        pages=PAGE_TYPES.replace('css = ".note"', "css = '.note', regex = '^(a+)+$'"),
        top='limits.parse_time = "4s"',
    )
    rig.start()
    rig.finish()
    job = rig.jobs()["/plants/1"]
    assert (job.state, job.failure, rig.codes()) == (State.DEAD, Failure.PARSER_ERROR, [0, 2])
    assert "took over 4 s" in job.detail


def test_a_worker_with_no_time_left_hands_back_what_it_has_not_started(started, site):
    messages = started.take(Queue.FETCH)
    assert started.fetch(messages, deadline=Deadline(started.clock.now() + 20)) == messages
    assert (site.paths, started.jobs()["/"].attempts) == ([], 0)
    started.fetch()
    messages = started.take(Queue.PARSE)
    assert started.parse(messages, deadline=Deadline(started.clock.now() + 20)) == messages
    assert started.states() == {"/": State.FETCHED}
    started.finish()
    assert started.codes() == [0, 1, 2, 3]


def test_a_slow_page_does_not_hold_back_the_rest_of_its_batch(started, site):
    release = threading.Event()
    site.pages["/plants/0"] = lambda seen: release.wait(60) and plant(0)
    started.fetch()
    started.parse()
    with ThreadPoolExecutor(1) as pool:
        fetching = pool.submit(started.fetch)
        while len(started.codes()) < 3 and not fetching.done():
            started.parse()
        assert started.states()["/plants/0"] is State.FETCHING
        release.set()


def test_a_job_whose_message_was_lost_is_rescued_once_the_run_stands_still(started):
    started.take(Queue.FETCH)
    started.sweep()
    assert started.take(Queue.FETCH) == []
    started.clock.ahead = 70
    started.finish()
    assert started.codes() == [0, 1, 2, 3]


def test_a_redriven_message_is_taken_out_of_the_dead_letter_queue_and_its_job_goes_on(aws_rig, site):
    grow(site, 2)
    site.pages["/plants/1"] = Answer(status=400)
    aws_rig.target()
    aws_rig.start()
    (message,) = aws_rig.take(Queue.FETCH)
    for body in (message.body(), "not a message"):
        aws_rig.clients.sqs.send_message(QueueUrl=aws_rig.url(Queue.DEAD), MessageBody=body)
    reconcile(aws_rig.worker(), "plants", limit=10)
    aws_rig.finish()
    reconcile(aws_rig.worker(), "plants", limit=10)
    left = {entry["Body"] for entry in aws_rig.take_raw(aws_rig.url(Queue.DEAD))}
    assert aws_rig.codes() == [0]
    assert left == {
        "not a message",
        replace(message, queue=Queue.DEAD, job=aws_rig.jobs()["/plants/1"].id).body(),
    }


def test_a_job_whose_page_type_was_removed_is_a_dead_letter(started):
    started.fetch()
    started.parse()
    started.target(pages="[pages.index]\nfields.title = { css = 'title' }")
    started.finish()
    job = started.jobs()["/plants/0"]
    assert (job.state, started.state().run.state) == (State.DEAD, RunState.FINISHED)
    assert "no longer has the page type 'plant'" in job.detail
