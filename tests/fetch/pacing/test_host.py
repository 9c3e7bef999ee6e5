"""A host's turns and health, on a clock of the test's own."""

import heapq
from itertools import pairwise
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scrapeline.fetch.pacing.health import (
    FAILURES_TO_TRIP,
    LONGEST_BACKOFF,
    RETRY_BURST,
    Health,
    HostLimits,
    RequestOutcome,
)
from scrapeline.fetch.pacing.host import LATENESS, Host, ReservationRequest
from scrapeline.jobs.states import Failure

TEN_A_SECOND = HostLimits(interval=0.1, burst=1, concurrency=4)
NOW = 1_000_000.0


def ask(worker, waiting=10, in_flight=0):
    return ReservationRequest(worker, in_flight, waiting, timeout=30, longest_block=30, lookahead=0.5, lead=0)


@settings(max_examples=25)
@given(st.integers(), st.integers(1, 5))
def test_fifty_workers_that_stall_at_random_keep_the_rate_and_the_slots(seed, burst):
    random, host, limits = Random(seed), Host(), HostLimits(0.1, burst, 20)
    wakings = [(NOW + random.random(), worker) for worker in range(50)]
    heapq.heapify(wakings)
    blocks, starts = {}, []
    while len(starts) < 400:
        now, worker = heapq.heappop(wakings)
        block = blocks.get(worker)
        if block is None:
            blocks[worker] = block = host.reserve(ask(str(worker), random.randint(1, 10)), limits, now).block
        elif block.is_spent(now) or random.random() < 0.02:
            host.release(str(worker), 0, blocks.pop(worker))
        elif block.next <= now:
            block.take(now)
            starts.append(now)
        assert sum(worker.lanes for worker in host.seats.values()) <= 20
        stall = random.choice([0.001] * 9 + [random.random()])
        heapq.heappush(wakings, ((max(block.next, now) if block else now + 0.25) + stall, worker))
    for first, last in zip(starts, starts[30:], strict=False):
        assert last - first >= (30 - (burst - 1)) * 0.1 - LATENESS - 1e-3


def test_the_strictest_active_target_sets_each_limit():
    host = Host()
    host.declare("slow", HostLimits(1.0, 5, 8), NOW, lambda target: True)
    assert host.declare("narrow", HostLimits(0.1, 9, 2), NOW, lambda target: True) == HostLimits(1.0, 5, 2)
    assert host.declare("narrow", HostLimits(0.1, 9, 2), NOW, lambda target: False) == HostLimits(0.1, 9, 2)


@pytest.mark.parametrize(("later", "alive"), [(0, False), (70, True)])
def test_a_dead_workers_slots_are_freed_when_it_is_seen_dead_or_its_lease_ends(later, alive):
    host, limits = Host(), HostLimits(0.0, 1, 4)
    assert host.reserve(ask("dead"), limits, NOW).slots == 4
    assert host.reserve(ask("next"), limits, NOW).block is None
    host.drop_dead_workers(NOW + later, lambda worker: alive or worker != "dead")
    assert host.reserve(ask("next"), limits, NOW + later).slots == 4


def test_a_worker_whose_turn_has_ended_goes_behind_one_that_waits():
    host, limits = Host(), HostLimits(0.0, 1, 1)
    host.reserve(ask("first"), limits, NOW)
    host.reserve(ask("second"), limits, NOW + 1)
    assert host.reserve(ask("first"), limits, NOW + 2).block is None
    assert host.reserve(ask("second"), limits, NOW + 2).block is not None


def test_start_times_that_were_not_used_are_given_back():
    host = Host()
    block = host.reserve(ask("one"), TEN_A_SECOND, NOW).block
    block.take(NOW)
    host.release("one", 0, block)
    assert host.next_free == pytest.approx(NOW + 0.1, abs=1e-6)


def observe(health, count=1, failure=None, now=NOW, **outcome):
    for _ in range(count):
        health.observe(
            RequestOutcome(failure, **{"started": now, "latency": 0.05} | outcome), TEN_A_SECOND, now
        )
    return health


def test_retry_after_holds_the_host_within_a_cap():
    assert observe(Health(), failure=Failure.RATE_LIMITED, retry_after=40).held_until == NOW + 40
    assert (
        observe(Health(), failure=Failure.RATE_LIMITED, retry_after=1e9).held_until == NOW + LONGEST_BACKOFF
    )


@pytest.mark.parametrize("failure", [Failure.BLOCKED, Failure.CLIENT_ERROR, Failure.SERVER_ERROR])
def test_retry_after_holds_the_host_whatever_refusal_it_comes_with(failure):
    assert RequestOutcome(failure, NOW, retry_after=40).is_urgent
    assert observe(Health(), failure=failure, retry_after=40).held_until == NOW + 40
    assert observe(Health(), failure=failure).held_until == 0


def test_refusals_under_way_together_halve_the_rate_once_and_success_restores_it_but_no_more():
    health = observe(Health(), 4, Failure.RATE_LIMITED, started=NOW - 0.1)
    intervals = [observe(health).interval(TEN_A_SECOND, NOW) for _ in range(60)]
    assert 0.19 < intervals[0] < 0.2
    assert all(later <= earlier for earlier, later in pairwise(intervals))
    assert intervals[-1] == 0.1


@pytest.mark.parametrize(("failure", "status"), [(Failure.SERVER_ERROR, 503), (Failure.BLOCKED, 403)])
def test_a_503_or_a_block_lowers_the_rate(failure, status):
    assert observe(Health(), 3, failure, status=status).interval(TEN_A_SECOND, NOW) == 0.2


def test_rising_latency_lowers_the_rate_but_one_slow_page_does_not():
    health = observe(observe(Health(), 50), latency=20)
    assert health.interval(TEN_A_SECOND, NOW) == 0.1
    assert observe(health, 6, latency=2).interval(TEN_A_SECOND, NOW) > 0.1


def test_only_first_attempts_that_fail_in_a_row_open_the_breaker():
    almost = FAILURES_TO_TRIP - 1
    assert observe(Health(), 100, Failure.NOT_FOUND).down_since is None
    assert observe(Health(), 100, Failure.SERVER_ERROR, first_try=False).down_since is None
    assert (
        observe(observe(observe(Health(), almost, Failure.TIMEOUT)), almost, Failure.TIMEOUT).down_since
        is None
    )
    assert observe(Health(), FAILURES_TO_TRIP, Failure.CONNECTION).down_since == NOW


def test_a_host_that_is_down_gets_one_probe_at_a_time_and_ever_more_rarely():
    host, now, waits = Host(health=observe(Health(), FAILURES_TO_TRIP, Failure.CONNECTION)), NOW, []
    for _ in range(8):
        waits.append(host.closed_until() - now)
        now = host.closed_until()
        reservation = host.reserve(ask("one"), TEN_A_SECOND, now)
        assert (reservation.slots, reservation.block.probe) == (1, True)
        assert host.reserve(ask("two"), TEN_A_SECOND, now + 1).block is None
        observe(host.health, failure=Failure.CONNECTION, now=now, probe=True)
        host.seats.clear()
    assert waits == [1, 2, 4, 8, 16, 32, 60, 60]
    assert observe(host.health, probe=True).down_since is None


def test_retries_beyond_the_budget_are_put_off_and_successes_earn_more():
    health = observe(Health(), RETRY_BURST, Failure.SERVER_ERROR, first_try=False)
    assert health.next_retry <= NOW
    assert observe(health, 10, Failure.SERVER_ERROR, first_try=False).next_retry == pytest.approx(
        NOW + 5, abs=1e-3
    )
    assert observe(health, 25).next_retry == pytest.approx(NOW + 2.5, abs=1e-3)


def test_at_one_request_an_hour_a_worker_that_wakes_seconds_late_keeps_its_start_time():
    block = Host().reserve(ask("one"), HostLimits(3600, 1, 1), NOW).block
    assert (block.is_spent(NOW + 30), block.is_spent(NOW + 40)) == (False, True)


def test_runs_and_submissions_take_turns_however_many_workers_each_has():
    host, now, turns = Host(), NOW, []
    asks = [*(ask(f"s{n}")._replace(for_submissions=True) for n in range(3)), ask("run")]
    for _ in range(200):
        for request in asks:
            if block := host.reserve(request, TEN_A_SECOND, now).block:
                turns.append(request.for_submissions)
                for other in asks:  # They get in line while it works.
                    assert other is request or not host.reserve(other, TEN_A_SECOND, now).block
                now = block.last
                host.release(request.worker, 0, None)
    assert len(turns) > 100 and all(before != after for before, after in pairwise(turns))


def test_a_targets_limits_bind_others_for_a_minute_after_its_submissions():
    host, slow = Host(), HostLimits(interval=1.0, burst=1, concurrency=1)
    host.declare("slow", slow, NOW, lambda _: False, for_submissions=True)
    assert host.declare("quick", TEN_A_SECOND, NOW + 30, lambda _: False) == slow
    assert host.declare("quick", TEN_A_SECOND, NOW + 90, lambda _: False) == TEN_A_SECOND
