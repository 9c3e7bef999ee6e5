"""One runner serves all targets, and one target's trouble holds up no other."""

import os
import sqlite3
import sys
import threading
from contextlib import closing, suppress

import pytest

from scrapeline import ScrapelineError
from scrapeline.jobs.states import State
from scrapeline.operations import dlq, runs
from scrapeline.operations.workspace import open_workspace
from scrapeline.runner.slots import Slots
from tests.support.nursery import grow, index, plant
from tests.support.rigs import SkippingClock
from tests.support.site import Site, eventually

BY_PYTHON = """
[pages.index]
follow = { css = "li a", page = "plant" }
[pages.plant]
parser = "code:parse"
key = "code"
"""


@pytest.fixture
def opened(workspace):
    with open_workspace(workspace.folder) as made:
        yield made


def test_quick_work_stays_within_its_slots_and_slow_work_makes_room_for_newcomers_only():
    slots = Slots(clock := SkippingClock(), size=2, most=3, slow_after=100)
    first = slots.take("stuck")
    assert slots.admit("stuck")
    slots.take("stuck")
    assert not slots.admit("other")
    clock.ahead += 100
    assert (slots.admit("stuck"), slots.admit("other")) == (False, True)
    slots.take("other")
    clock.ahead += 100
    assert not slots.admit("third")
    slots.free(first)
    assert slots.admit("third")


def test_a_run_works_on_its_own_target_only(workspace, nursery):
    for name in ("plants", "seeds"):
        workspace.target(name)
    workspace("run", "seeds", "--no-wait")
    workspace.run()
    assert (nursery.visits("/"), workspace.jobs("seeds")) == (1, {})


@pytest.mark.slow
def test_small_targets_finish_beside_a_large_one_on_the_same_host(workspace, site, opened):
    grow(site, 2)
    site.pages.update({f"/more/{number}": index([], f"/more/{number + 1}") for number in range(50_000)})
    workspace.target("large", start='"{site}/more/0"', top="limits.depth = 100_000")
    large = runs.start(opened, "large", by="a test")
    for number in range(12):
        workspace.target(f"small-{number}")
    small = [runs.start(opened, f"small-{number}", by="a test") for number in range(12)]
    assert [run.wait(timeout=60).ledger.records for run in small] == [2] * 12
    so_far = large.progress().tally.total
    eventually(lambda: large.progress().tally.total > so_far)


@pytest.mark.slow
def test_hanging_parsers_hold_up_no_other_target_and_a_stop_does_not_blame_their_pages(workspace, nursery):
    stuck = [f"stuck-{number}" for number in range(4)]
    marker = workspace.folder / "hangs"
    workspace.write(
        "parsers/code.py",
        f"import time\ndef parse(page):\n    open({str(marker)!r}, 'w')\n    time.sleep(600)",
    )
    for name in stuck:
        workspace.target(name, pages=BY_PYTHON)
    workspace.target()
    with open_workspace(workspace.folder) as opened:
        hanging = [runs.start(opened, name, by="a test") for name in stuck]
        eventually(marker.exists)
        assert runs.start(opened, "plants", by="a test").wait().ledger.records == 3
        assert not any(run.is_done() for run in hanging)
    endings = {ending for name in stuck for ending in workspace.endings(name).values()}
    assert (("fetched", None, 1) in endings, {failure for _, failure, _ in endings}) == (True, {None})


def test_a_slow_webhook_holds_up_no_other_target(workspace, nursery, opened, monkeypatch):
    monkeypatch.setenv("SCRAPELINE_SECRET_HOOK", "whsec_" + "A" * 32)
    may_answer = threading.Event()
    with Site() as receiver:
        receiver.pages["/hook"] = lambda seen: may_answer.wait(60) and "Thanks"
        hook = f'webhook = {{ url = "{receiver.url}/hook", signing_key = {{ secret = "hook" }} }}'
        workspace.target("hooked", top=hook)
        workspace.target()
        hooked = runs.start(opened, "hooked", by="a test")
        eventually(lambda: receiver.log)
        assert (runs.start(opened, "plants", by="a test").wait().ledger.records, hooked.is_done()) == (
            3,
            False,
        )
        may_answer.set()
        assert not hooked.wait().has_undelivered


def test_a_damaged_row_ends_the_work_on_its_own_target_only(workspace, site, opened):
    grow(site, 1)
    may_answer = threading.Event()
    site.pages["/plants/0"] = lambda seen: may_answer.wait(60) and plant(0)
    for name in ("plants", "seeds"):
        workspace.target(name)
    sound, damaged = runs.start(opened, "plants", by="a test"), runs.start(opened, "seeds", by="a test")
    eventually(lambda: site.visits("/plants/0") == 2)
    with closing(sqlite3.connect(workspace.folder / ".scrapeline/store.db")) as store, store:
        store.execute("UPDATE documents SET body = 'rubbish' WHERE kind = 'targets' AND name = 'seeds'")
    with pytest.raises(ScrapelineError):
        eventually(damaged.is_done)
    may_answer.set()
    assert sound.wait().ledger.records == 1


def test_an_operation_after_an_edit_moves_the_open_run_to_the_new_version(workspace, nursery, opened):
    workspace.target(rate='"1/h"')
    first = runs.start(opened, "plants", by="a test")
    eventually(lambda: first.progress().tally.count({State.PARKED}))
    workspace.target(rate='"1/h"', top="limits.deadline = '1ms'")
    assert runs.start(opened, "plants", by="a test").id == first.id
    assert first.wait(timeout=30).run.reason == "it passed limits.deadline"


def test_a_replay_from_elsewhere_brings_the_mended_parser_to_a_run_under_way(workspace, site, opened):
    grow(site, 2)
    may_answer = threading.Event()
    site.pages["/plants/1"] = lambda seen: may_answer.wait(60) and plant(1)
    workspace.write("parsers/code.py", "def parse(page):\n    raise ValueError")
    workspace.target(pages=BY_PYTHON)
    run = runs.start(opened, "plants", by="a test")
    eventually(lambda: run.progress().tally.count({State.DEAD}))
    workspace.write("parsers/code.py", "def parse(page):\n    yield dict(code=page.url)")
    with open_workspace(workspace.folder, works=False) as elsewhere:
        dlq.replay(elsewhere, "plants", dlq.Selection(), by="a test")
    may_answer.set()
    assert run.wait(timeout=30).ledger.records == 2


def test_a_start_function_that_fails_after_its_run_was_cancelled_pauses_nothing(workspace, opened):
    gate = workspace.folder / "gate"
    workspace.write(
        "parsers/code.py",
        f"import os, time\ndef starts(run):\n    open({str(gate)!r}, 'w')\n"
        f"    while os.path.exists({str(gate)!r}): time.sleep(0.01)\n    raise ValueError",
    )
    workspace.write(
        "targets/plants.toml",
        'start = [{ python = "code:starts" }]\nhosts = "shop.example"\npages.plant.fields.name = { css = "h1" }',
    )
    runs.start(opened, "plants", by="a test")
    eventually(gate.exists)
    cancelling = runs.cancel(opened, "plants", by="a test")
    gate.unlink()
    outcome = cancelling.wait(timeout=30)
    assert (outcome.run.state, opened.pipeline.states.get("plants").paused) == ("cancelled", None)


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux has the policy.")
def test_the_runners_threads_are_batch_work_and_its_callers_is_not(workspace, site, opened):
    def policies():
        found = set()
        for thread in threading.enumerate():
            with suppress(ProcessLookupError, TypeError):  # It has just ended, or has not begun.
                found.add(os.sched_getscheduler(thread.native_id))
        return found

    if os.sched_getscheduler(0) != os.SCHED_OTHER:
        pytest.skip("A policy that the user chose is kept.")
    grow(site, 1)
    workspace.target()
    runs.start(opened, "plants", by="a test").wait()
    assert (os.sched_getscheduler(0), policies()) == (os.SCHED_OTHER, {os.SCHED_OTHER, os.SCHED_BATCH})
