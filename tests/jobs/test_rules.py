"""The state machine and the retry policy."""

from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrapeline.jobs import lifecycle
from scrapeline.jobs.ids import job_id, owned_by
from scrapeline.jobs.job import CaptureRef
from scrapeline.jobs.ledger import PAGE_LIMIT, fold_rarest
from scrapeline.jobs.message import MalformedMessage, Message, Queue, pack, unpack
from scrapeline.jobs.retry import RETRYABLE, Decision, decide
from scrapeline.jobs.states import Failure, State
from scrapeline.runs.ids import run_id
from scrapeline.targets import RetryRule
from tests.support.rigs import a_job

RULE = RetryRule(attempts=4, backoff=2.0, cap=5.0)


def claimed(job, at=101):
    return lifecycle.claim(job, at, worker="one", until=400, proxy_group=None).after


@pytest.mark.parametrize(
    "state", [State.DONE, State.GONE, State.DEAD, State.PARKED, State.FETCHING, State.FETCHED]
)
def test_only_a_waiting_job_can_be_claimed(state):
    with pytest.raises(lifecycle.IllegalMove):
        claimed(a_job(state=state))


def test_a_history_reads_in_order_even_if_a_clock_is_behind():
    assert [step.at for step in claimed(a_job(), at=90).transitions] == [100, 100]


def test_a_long_history_keeps_its_beginning_and_its_end():
    job = a_job()
    for moment in range(101, 200):
        job = lifecycle.hand_back(claimed(job, moment), moment).after
    assert len(job.transitions) == lifecycle.MOST_TRANSITIONS
    assert (job.transitions[0].at, job.transitions[-1].at, job.attempts) == (100, 199, 0)


@given(st.sampled_from(sorted(RETRYABLE)), st.integers(1, 3), st.integers())
def test_a_wait_is_between_half_and_all_of_a_doubling_capped_step(failure, attempts, seed):
    state, delay = decide(failure, attempts, RULE, Random(seed))
    step = [2, 4, 5][attempts - 1]
    assert state is State.RETRYING
    assert step / 2 <= delay <= step


def test_waits_at_the_cap_still_differ():
    assert len({decide(Failure.TIMEOUT, 3, RULE, Random(seed)).delay for seed in range(5)}) == 5


@pytest.mark.parametrize(
    ("failure", "attempts", "state"),
    [
        (Failure.TIMEOUT, 4, State.DEAD),
        (Failure.BLOCKED, 1, State.DEAD),
        (Failure.CLIENT_ERROR, 1, State.DEAD),
        (Failure.TOO_LARGE, 1, State.DEAD),
        (Failure.NOT_FOUND, 1, State.GONE),
        (Failure.ROBOTS, 0, State.SKIPPED),
        (Failure.POLICY, 0, State.SKIPPED),
        (Failure.PROXY, 99, State.RETRYING),
    ],
)
def test_each_class_has_its_own_end(failure, attempts, state):
    assert decide(failure, attempts, RULE, Random(0)) == Decision(state, 0.0)


def test_the_first_death_is_free_and_a_job_that_keeps_killing_workers_ends_dead():
    job, states = a_job(), []
    while job.state is not State.DEAD:
        job = lifecycle.crashed(claimed(job), 102, RetryRule(attempts=2, backoff=1.0, cap=1.0), "died").after
        states.append(job.state)
    assert states == [State.RETRYING, State.RETRYING, State.DEAD]
    assert (job.failure, job.attempts) == (Failure.CRASHED, 0)


def test_a_replay_that_only_parses_keeps_the_attempts_and_raises_the_generation():
    dead = a_job(state=State.DEAD, attempts=2, failure=Failure.PARSER_MISMATCH, capture=CaptureRef("k", 0, 1))
    reparsed, refetched = (
        lifecycle.replay(dead, 101, state).after for state in (State.FETCHED, State.QUEUED)
    )
    assert (reparsed.attempts, reparsed.generation, refetched.attempts) == (2, 1, 0)


def test_a_request_has_one_id_in_each_run():
    assert owned_by("a@2", job_id("a@1", "page", "url")) == job_id("a@2", "page", "url")
    assert (
        len({job_id("a@1", "page", "url"), job_id("a@2", "page", "url"), job_id("a@1", "other", "url")}) == 3
    )


@given(st.floats(1e9, 4e9), st.floats(0.002, 1e6))
def test_run_ids_sort_by_time(moment, later):
    assert run_id("a", moment) < run_id("a", moment + later)


@given(st.dictionaries(st.text(max_size=3), st.integers(1, 99)))
def test_folding_dropped_links_keeps_their_sum_and_the_limits(dropped):
    folded = fold_rarest(dropped | {PAGE_LIMIT: 1}, 3)
    assert (sum(folded.values()), folded[PAGE_LIMIT]) == (sum(dropped.values()) + 1, 1)
    assert len(folded) <= 4


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("hello", "Not a scrapeline message"),
        ("[]", "Not a scrapeline message"),
        ('{"format": 1, "queue": "fetch", "target": "a", "job": "short"}', "job id"),
        ('{"format": 1, "queue": "fetch", "target": "a", "jobs": []}', "job id"),
        ('{"format": 1, "queue": "fetch", "target": "a", "jobs": 7}', "Not a scrapeline message"),
        ('{"format": 99}', "format 99"),
    ],
)
def test_a_message_that_cannot_be_read_says_why(body, reason):
    with pytest.raises(MalformedMessage, match=reason):
        unpack(body, receives=1, receipt="")


@pytest.mark.parametrize("count", [1, 3])
def test_messages_survive_their_body(count):
    sent = [Message(Queue.URGENT, "plants", a_job(number).id) for number in range(count)]
    assert unpack(pack(sent), receives=1, receipt="") == sent
