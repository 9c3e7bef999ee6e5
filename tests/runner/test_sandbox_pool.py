"""The parser processes that a runner's threads share."""

import subprocess
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from scrapeline.pipeline.deadline import Deadline
from scrapeline.ports import Clock
from scrapeline.runner.sandbox_pool import SandboxPool
from tests.support.site import eventually


@pytest.fixture
def pool():
    yield (made := SandboxPool(Clock(), 2))
    made.close_idle()


def borrow(pool, target="plants"):
    with pool.borrow(target, Deadline()) as sandbox:
        return sandbox


def test_work_that_has_waited_gets_a_process_of_its_own(pool):
    with ThreadPoolExecutor() as threads, pool.borrow("plants", Deadline()) as first:
        assert threads.submit(borrow, pool).result(30) is not first


def test_work_takes_a_process_that_comes_free_before_a_new_one_is_ready(pool, monkeypatch):
    never_ready = []

    def launch(keyboard):
        never_ready.append(subprocess.Popen(["sleep", "60"], stdout=subprocess.PIPE, start_new_session=True))
        return never_ready[-1]

    with ThreadPoolExecutor() as threads:
        with pool.borrow("plants", Deadline()) as first:
            eventually(lambda: first.is_ready)
            monkeypatch.setattr("scrapeline.launcher.launch", launch)
            waiting = threads.submit(borrow, pool)
            eventually(lambda: never_ready)
        assert waiting.result(30) is first
    assert len(never_ready) == 1


@pytest.mark.parametrize(
    ("cores", "target", "waits"), [(2, "plants", True), (4, "plants", False), (2, "seeds", False)]
)
def test_work_waits_for_its_own_targets_process_before_it_takes_the_runners_core(
    monkeypatch, cores, target, waits
):
    monkeypatch.setattr("os.cpu_count", lambda: cores)
    pool = SandboxPool(Clock(), 2)
    with pool.borrow("plants", Deadline()), pool.borrow("plants", Deadline()):
        pass
    monkeypatch.setattr("scrapeline.runner.sandbox_pool._WORTH_ANOTHER_PROCESS", 60)
    with ThreadPoolExecutor() as threads:
        with pool.borrow("plants", Deadline()) as first:
            other = threads.submit(borrow, pool, target)
            wait([other], 0.5 if waits else 30)
        assert (other.result(30) is first) == waits
    pool.close_idle()
