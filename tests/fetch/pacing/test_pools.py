"""How many of a host's threads are at work."""

import threading
import time
from math import inf
from statistics import median

import pytest

from scrapeline.fetch.pacing import HostPools
from tests.support.site import eventually

THREADS = 12


def at_work_beside_each(pools, tasks, host_seconds, then=()):
    at_work, seen = set(), []

    def task():
        at_work.add(threading.get_ident())
        time.sleep(0.002)
        seen.append(len(at_work))
        at_work.remove(threading.get_ident())
        return host_seconds

    pools.assign("shop.example", [task] * tasks + list(then))
    eventually(lambda: pools.is_idle)
    assert len(seen) == tasks
    return median(seen)


@pytest.fixture
def busy_process(monkeypatch):
    monkeypatch.setattr("time.process_time", time.monotonic)


@pytest.mark.usefixtures("busy_process")
def test_most_threads_rest_while_the_host_answers_at_once():
    assert at_work_beside_each(HostPools(THREADS), 200, 0.0) < THREADS / 2


def test_none_goes_on_resting_while_the_process_has_little_to_do(monkeypatch):
    """As when the one thread that is left has got a slow page."""
    monkeypatch.setattr("time.process_time", lambda: 0.0)
    assert at_work_beside_each(HostPools(THREADS), 400, 0.0) > THREADS / 2


@pytest.mark.usefixtures("busy_process")
@pytest.mark.parametrize("host_seconds", [0.005, inf])
def test_none_rests_if_the_host_takes_a_few_milliseconds_or_nobody_knows(host_seconds):
    assert at_work_beside_each(HostPools(THREADS), 200, host_seconds) > THREADS / 2


@pytest.mark.usefixtures("busy_process")
def test_all_come_back_when_a_quick_host_begins_to_hang():
    everyone, met = threading.Barrier(THREADS), []

    def hang():
        met.append(everyone.wait(20))
        return inf

    at_work_beside_each(HostPools(THREADS), 50, 0.0, then=[hang] * THREADS)
    assert len(met) == THREADS
