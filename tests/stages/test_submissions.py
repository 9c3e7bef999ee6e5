"""Small runs that are open beside a target's run, and beside each other. Over both back ends."""

import json

import pytest

from scrapeline.jobs.message import Queue
from scrapeline.jobs.states import State
from scrapeline.pipeline.deadline import Deadline
from scrapeline.pipeline.pipeline import RUN_LEASE
from scrapeline.runs.states import RunState
from scrapeline.stages.parse import parser
from scrapeline.stages.schedule import open_submission
from scrapeline.stages.sweep import cancel, current_dead_letters, late_jobs, sweep_all, sweep_submission
from tests.support.nursery import grow, links_to_plants, plant
from tests.support.rigs import WorkerDied, a_job


def submit(rig, *codes, **options):
    worker = rig.worker(**options)
    return open_submission(worker, worker.target("plants"), links_to_plants(rig.site.url, codes))


def work(rig):
    rig.fetch()
    rig.parse()
    for run in rig.worker().runs.open_submissions():
        sweep_submission(rig.worker(), run, Deadline())


def prices_of(rig, owner):
    values = (json.loads(record.values) for record in rig.backend.records.scan(owner))
    return {record["code"]: record["price"] for record in values}


def unarchived(rig):
    return list(rig.worker().runs.open_submissions())


def stored(rig, run):
    return rig.worker().runs.get(run.id)


def test_submissions_end_by_themselves_while_the_targets_run_stays_open(rig, site):
    grow(site, 3)
    rig.target()
    run = rig.start()
    rig.take(Queue.FETCH)
    first, second = submit(rig, 0, 1, 1), submit(rig, 1, 2)
    state = rig.state()
    assert {each.id for each in rig.worker().runs.open_submissions()} == {first.id, second.id}
    work(rig)
    assert [(stored(rig, each).state, stored(rig, each).ledger.total) for each in (first, second)] == [
        (RunState.FINISHED, 2)
    ] * 2
    assert [sorted(prices_of(rig, owner)) for owner in (first.id, second.id, "plants")] == [
        [0, 1],
        [1, 2],
        [],
    ]
    assert (rig.state(), unarchived(rig)) == (state, [])
    assert [each.id for each in rig.worker().runs.history("plants")] == [run.id]
    assert site.visits("/robots.txt") == 1


def test_a_submission_changes_no_record_of_the_target(rig, site):
    grow(site, 1)
    rig.target()
    rig.start()
    rig.finish()
    site.pages["/plants/0"] = plant(0, "€9")
    submission = submit(rig, 0)
    work(rig)
    assert (prices_of(rig, submission.id), prices_of(rig, "plants")) == ({0: 9}, {0: 0.2})


def test_a_submissions_mismatches_neither_pause_the_target_nor_join_its_dead_letters(rig, site, monkeypatch):
    monkeypatch.setattr(parser, "MISMATCHES_TO_PAUSE", 1)
    rig.target()
    run = rig.start()
    rig.take(Queue.FETCH)
    site.pages["/plants/0"] = "<p>Redesigned</p>"
    submission = submit(rig, 0)
    work(rig)
    assert stored(rig, submission).ledger.states == {State.DEAD: 1}
    assert (rig.state().paused, list(current_dead_letters(rig.worker(), "plants", run))) == (None, [])


def test_a_submission_waits_out_a_pause(rig, site):
    grow(site, 1)
    rig.target()
    rig.worker().states.pause("plants", "for a test")
    submission = submit(rig, 0)
    work(rig)
    assert (stored(rig, submission).state, site.paths) == (RunState.CRAWLING, [])
    rig.worker().states.update("plants", lambda state: setattr(state, "paused", None))
    sweep_all(rig.worker(), Deadline())
    work(rig)
    assert stored(rig, submission).ledger.states == {State.DONE: 1}


def test_a_submission_whose_submitter_died_is_cancelled_once_its_lease_ends(rig):
    rig.target()
    with pytest.raises(WorkerDied):
        submit(rig, 0, backend=rig.failing("jobs", "add", after=True))
    sweep_all(rig.worker(), Deadline())
    (submission,) = rig.worker().runs.open_submissions()
    assert submission.state is RunState.SEEDING
    rig.clock.ahead += RUN_LEASE + 1
    sweep_all(rig.worker(), Deadline())
    ended = stored(rig, submission)
    assert (ended.state, ended.ledger.states) == (RunState.CANCELLED, {State.CANCELLED: 1})


def test_a_cancelled_submission_is_archived_only_after_its_late_jobs_are_cancelled(rig):
    rig.target()
    submission = submit(rig, 0)
    cancel(rig.worker(), submission, "for a test")
    sweep_all(rig.worker(), Deadline())
    rig.backend.jobs.add([a_job(100, run=submission.id)], limit=100)
    assert len(unarchived(rig)) == 1
    rig.clock.ahead += late_jobs.CHECK_AFTER + 1
    sweep_all(rig.worker(), Deadline())
    assert [job.state for job in rig.backend.jobs.scan(submission.id)] == [State.CANCELLED] * 2
    assert (unarchived(rig), stored(rig, submission).state) == ([], RunState.CANCELLED)
