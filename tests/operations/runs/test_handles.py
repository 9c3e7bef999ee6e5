"""Operations start work and return a handle, and one workspace serves many calls and threads."""

import gc
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from scrapeline import ScrapelineError
from scrapeline.jobs.states import State
from scrapeline.operations import datasets, dlq, runs
from scrapeline.operations.errors import Interrupted, UsageError, WaitTimeout
from scrapeline.operations.workspace import open_workspace
from scrapeline.runs.states import RunState
from scrapeline.stages.deliver import events_of
from scrapeline.stages.schedule import open_submission
from scrapeline.targets import TargetError
from tests.support.nursery import PAGE_TYPES, grow, links_to_plants, plant
from tests.support.site import eventually


@pytest.fixture
def opened(workspace):
    with open_workspace(workspace.folder) as made:
        yield made


@pytest.fixture
def may_answer(workspace, site):
    """The site holds back its one plant until this is set."""
    grow(site, 1)
    event = threading.Event()
    site.pages["/plants/0"] = lambda seen: event.wait(60) and plant(0)
    workspace.target()
    yield event
    event.set()


def test_a_run_goes_on_with_nobody_waiting_and_prints_nothing(workspace, nursery, opened, capsysbinary):
    workspace.target()
    id = runs.start(opened, "plants", by="a test").id
    gc.collect()
    eventually(lambda: opened.pipeline.states.get("plants").dataset)
    assert runs.join(opened, id).wait().ledger.records == 3
    assert capsysbinary.readouterr() == (b"", b"")


def test_a_timeout_or_a_stop_ends_only_its_own_wait(site, opened, may_answer):
    run, stop = runs.start(opened, "plants", by="a test"), threading.Event()
    eventually(lambda: site.visits("/plants/0") and run.state() is RunState.CRAWLING)
    assert (run.is_done(), run.progress().tally.total) == (False, 2)
    with ThreadPoolExecutor() as pool:
        patient = pool.submit(run.wait)
        with pytest.raises(WaitTimeout, match=run.id):
            run.wait(timeout=0.01)
        stop.set()
        with pytest.raises(Interrupted):
            run.wait(stop=stop)
        may_answer.set()
        assert patient.result().run.state is RunState.FINISHED
    assert runs.start(opened, "plants", by="a test").wait().ledger.records == 1
    assert site.visits("/plants/0") == 2


@pytest.mark.slow
def test_closing_the_workspace_ends_the_waits_and_leaves_the_run_to_be_taken_up(workspace, site, may_answer):
    with open_workspace(workspace.folder) as opened:
        run = runs.start(opened, "plants", by="a test")
        eventually(lambda: site.visits("/plants/0"))
    with pytest.raises(ScrapelineError, match="nothing is lost"):
        run.is_done()
    assert workspace.endings()["/plants/0"] == ("queued", None, 0)


def test_a_handle_that_outlives_its_workspace_says_so(workspace, nursery):
    workspace.target()
    with open_workspace(workspace.folder, works=False) as opened:
        run = runs.start(opened, "plants", by="a test")
    for call in (run.state, run.outcome, lambda: runs.pause(opened, "plants", "Lunch.", by="a test")):
        with pytest.raises(ScrapelineError, match="closed"):
            call()


def test_threads_that_start_one_target_share_its_run(site, opened, may_answer):
    with ThreadPoolExecutor(8) as pool:
        handles = list(pool.map(lambda _: runs.start(opened, "plants", by="a test"), range(8)))
        may_answer.set()
        assert {outcome.run.id for outcome in pool.map(runs.RunHandle.wait, handles)} == {handles[0].id}
    assert site.visits("/") == 1


def test_a_cancelled_run_closes_in_the_background_even_if_its_file_is_broken(workspace, nursery, opened):
    workspace.target()
    workspace("run", "plants", "--no-wait")
    workspace.write("targets/plants.toml", "start = 3")
    cancelling = runs.cancel(opened, "plants", by="a test")
    eventually(cancelling.is_done)
    assert (cancelling.state(), nursery.log) == (RunState.CANCELLED, [])


def test_a_pause_ends_a_wait_and_resume_gives_a_new_handle(workspace, nursery, opened):
    workspace.target()
    workspace("run", "plants", "--no-wait")
    runs.pause(opened, "plants", "Lunch.", by="a test")
    assert runs.start(opened, "plants", by="a test").wait().paused == "Lunch."
    assert runs.resume(opened, "plants", by="a test").wait().ledger.records == 3


def test_a_replay_returns_the_handle_of_the_run_that_it_reopens(workspace, nursery, opened):
    nursery.pages["/plants/1"] = "<p>Closed</p>"
    workspace.target()
    first = runs.start(opened, "plants", by="a test")
    assert first.wait().ledger.states[State.DEAD] == 1
    nursery.pages["/plants/1"] = plant(1)
    replayed = dlq.replay(opened, "plants", dlq.Selection(), refetch=True, by="a test")
    assert (replayed.run.id, replayed.run.wait().ledger.records) == (first.id, 3)


def test_a_submission_has_a_handle_and_ends_while_its_targets_run_is_open(site, opened, may_answer):
    run = runs.start(opened, "plants", by="a test")
    site.pages["/plants/7"] = plant(7)
    submission = open_submission(opened.pipeline, opened.target("plants"), links_to_plants(site.url, [7]))
    outcome = runs.join(opened, submission.id).wait(timeout=30)
    assert (outcome.run.id, outcome.ledger.records, run.is_done()) == (submission.id, 1, False)
    may_answer.set()


@pytest.mark.parametrize("id", ["", "plants", "plants@20300101T000000.000Z", "@-"])
def test_an_unknown_run_has_no_handle(opened, id):
    with pytest.raises(UsageError, match="There is no run"):
        runs.join(opened, id)


def test_who_acts_is_an_argument(workspace, nursery, opened):
    workspace.target()
    runs.start(opened, "plants", by="a test").wait()
    datasets.rollback(opened, "plants", "none", "Too early.", by="ada@example.org")
    assert events_of(opened.pipeline, "plants")[-1].by == "ada@example.org"


def test_an_edit_applies_from_the_next_operation(workspace, nursery, opened):
    workspace.target()
    runs.start(opened, "plants", by="a test").wait()
    workspace.write("targets/plants.toml", "start = 3")
    with pytest.raises(TargetError):
        runs.start(opened, "plants", by="a test")
    workspace.target(pages=PAGE_TYPES + 'fields.cost = { css = ".cost" }')
    runs.start(opened, "plants", by="a test").wait()
    assert {record["cost"] for record in workspace.records()} == {"€0.20", "€1.20", "€2.20"}


def test_a_run_under_way_outlasts_the_removal_of_its_file(workspace, site, opened, may_answer):
    run = runs.start(opened, "plants", by="a test")
    eventually(lambda: site.visits("/plants/0"))
    (workspace.folder / "targets/plants.toml").unlink()
    may_answer.set()
    assert run.wait().run.publication.records == 1


@pytest.mark.slow
def test_run_after_run_leaves_no_thread_file_or_worker_behind(workspace, nursery, opened):
    def held_after(count):
        for _ in range(count):
            runs.start(opened, "plants", by="a test").wait()
        eventually(lambda: not opened.has_workers())
        return threading.active_count() + psutil.Process().num_fds()

    workspace.target()
    before = held_after(2)
    # There is room for the spare parser processes, and for less than one leak in each run.
    held_after(20)
    eventually(lambda: held_after(0) < before + 15, within=10)


def test_a_deployed_workspace_sees_a_new_deploy_and_follows_a_run(aws_rig, nursery, monkeypatch):
    monkeypatch.setattr("scrapeline.operations.workspace.DEPLOY_CHECK_EVERY", 0)
    aws_rig.target(concurrency=2)
    with open_workspace(aws_rig.folder, aws_rig.announce()) as deployed:
        folder_before = deployed.pipeline.project.root
        assert deployed.target("plants").fetch.concurrency == 2
        aws_rig.target(concurrency=3)
        aws_rig.announce()
        assert deployed.target("plants").fetch.concurrency == 3
        run = runs.join(deployed, aws_rig.start().id)
        with pytest.raises(WaitTimeout):
            run.wait(timeout=0)
        aws_rig.finish()
        assert run.wait().ledger.records == 3
        folder = deployed.pipeline.project.root
    del deployed, run
    gc.collect()
    assert (folder_before.exists(), folder.exists()) == (False, False)
