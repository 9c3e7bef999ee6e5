"""Small runs that are open beside a target's run, and beside each other. Over both back ends."""

import json
from dataclasses import replace

import pytest

from scrapeline.fetch.pacing import HOSTS
from scrapeline.jobs.ids import owned_by
from scrapeline.jobs.message import Queue
from scrapeline.jobs.states import State
from scrapeline.pipeline.deadline import Deadline
from scrapeline.pipeline.intervals import LOCAL_INTERVALS
from scrapeline.pipeline.invoking import SweepPrompter
from scrapeline.pipeline.pipeline import RUN_LEASE
from scrapeline.runs.ids import run_id
from scrapeline.runs.states import RunState
from scrapeline.stages.parse import parser
from scrapeline.stages.publish import publish_and_deliver
from scrapeline.stages.schedule import open_submission
from scrapeline.stages.sweep import cancel, current_dead_letters, late_jobs, sweep_all, sweep_submission
from scrapeline.stages.sweep import submissions as submission_sweep
from scrapeline.storage.submission_keys import SUBMISSION_KEYS
from scrapeline.targets.units import DAY
from tests.support.nursery import grow, links_to_plants, plant
from tests.support.rigs import WorkerDied, a_job


def submit(rig, *codes, key=None, **options):
    worker = rig.worker(**options)
    return open_submission(worker, worker.target("plants"), links_to_plants(rig.site.url, codes), key=key)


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
    assert (rig.state(), unarchived(rig)) == (replace(state, has_submissions=True), [])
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


def test_a_submissions_mismatches_are_dead_letters_that_neither_pause_the_target_nor_yield_to_a_run(
    rig, site, monkeypatch
):
    monkeypatch.setattr(parser, "MISMATCHES_TO_PAUSE", 1)
    rig.target()
    run = rig.start()
    rig.take(Queue.FETCH)
    site.pages["/plants/0"] = "<p>Redesigned</p>"
    submission = submit(rig, 0)
    work(rig)
    assert stored(rig, submission).ledger.states == {State.DEAD: 1}
    later = run.but(id=run_id("plants", rig.clock.now() + 1))
    (letter,) = current_dead_letters(rig.worker(), "plants", None)
    rig.backend.jobs.add(
        [letter.but(id=owned_by(later.id, letter.id), run=later.id, state=State.DONE)], limit=9
    )
    assert (rig.state().paused, list(current_dead_letters(rig.worker(), "plants", later))) == (None, [letter])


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


@pytest.mark.parametrize("is_swept_first", [False, True])
def test_a_retry_with_the_key_completes_what_a_dead_submitter_began(rig, site, is_swept_first):
    grow(site, 3)
    rig.target()
    one_by_one = replace(LOCAL_INTERVALS, seeds_per_write=1)
    with pytest.raises(WorkerDied):
        submit(rig, 0, 1, 2, key="k", backend=rig.failing("jobs", "add", after=True), intervals=one_by_one)
    (begun,) = unarchived(rig)
    if is_swept_first:
        rig.clock.ahead += RUN_LEASE + 1
        sweep_all(rig.worker(), Deadline())
    again = submit(rig, 0, 1, 2, key="k")
    work(rig)
    assert (stored(rig, again).ledger.states, again.id != begun.id) == ({State.DONE: 3}, is_swept_first)
    assert submit(rig, 0, 1, 2, key="k").id == again.id


def test_a_large_submission_queues_ten_seconds_of_work_and_prompts_its_own_sweeps(rig, site):
    rig.target(rate='"0.2/s"', concurrency=1)
    large, small = submit(rig, *range(5)), submit(rig, 9)
    assert rig.backend.jobs.tally(large.id).states == {State.QUEUED: 2, State.PARKED: 3}
    grow(site, 10)
    rig.target()
    asked = []
    prompter = SweepPrompter(rig.backend.jobs, lambda *call: asked.append(call))
    rig.fetch()
    rig.parse(observe=prompter.observe)
    prompter.prompt()
    assert asked == [("retry", "plants", sorted([large.id, small.id]))]


def test_a_shared_fetcher_hands_a_slow_hosts_job_back_to_come_again_for_its_slot(rig, site):
    grow(site, 1)
    rig.target(rate='"1/m"')
    opens_at = rig.clock.now() + 60
    HOSTS.register(rig.backend.documents).update(
        "127.0.0.1", lambda host: setattr(host, "next_free", opens_at)
    )
    submission = submit(rig, 0)
    assert len(rig.fetch(intervals=replace(LOCAL_INTERVALS, submission_wait_seconds=0.1))) == 1
    (job,) = rig.backend.jobs.scan(submission.id)
    assert (job.state, job.attempts, opens_at - 10 < job.due < opens_at) == (State.QUEUED, 0, True)
    assert (rig.take(Queue.FETCH), site.paths) == ([], [])


def test_a_sweep_reads_only_so_many_submissions_and_the_next_goes_on_from_there(rig, site, monkeypatch):
    monkeypatch.setattr(submission_sweep, "MOST_IN_A_SWEEP", 2)
    grow(site, 1)
    rig.target()
    waiting = [submit(rig, 0) for _ in range(2)]
    rig.take(Queue.FETCH)
    rig.clock.ahead += 1
    last = submit(rig, 0)
    rig.fetch()
    rig.parse()
    sweep_all(rig.worker(), Deadline())
    assert stored(rig, last).is_open
    sweep_all(rig.worker(), Deadline())
    assert {run.id for run in unarchived(rig)} == {run.id for run in waiting}


@pytest.mark.parametrize("borrows", [True, False])
def test_submissions_need_no_active_slot_and_borrow_one_only_while_they_work(rig, site, borrows):
    def waiting():
        sweep_all(rig.worker(**limits), Deadline())
        return [name for name in ("plants", "seeds") if rig.state(name).run.waiting_since]

    grow(site, 1)
    limits = {"most_active_targets": 2, "submissions_borrow": borrows}
    for name in ("plants", "seeds"):
        rig.target(name)
        rig.start(name, **limits)
        rig.take(Queue.FETCH, name)
    submission = submit(rig, 0)
    assert waiting() == ["plants"] * borrows
    work(rig)
    assert (stored(rig, submission).ledger.records, waiting()) == (1, [])


def test_an_expired_submission_leaves_nothing_and_frees_its_key(rig, site):
    grow(site, 1)
    site.pages["/plants/1"] = "<p>Redesigned</p>"
    rig.target(top='retention.jobs = "15d"')
    old = submit(rig, 0, 1, key="k")
    work(rig)
    rig.clock.ahead += 14 * DAY
    young = submit(rig, 0)
    work(rig)
    rig.clock.ahead += 2 * DAY
    publish_and_deliver(rig.worker(), "plants", Deadline())
    assert [run.id for run in rig.worker().runs.submissions("plants")] == [young.id]
    assert (list(rig.backend.jobs.dead("plants")), prices_of(rig, young.id)) == ([], {0: 0.2})
    assert SUBMISSION_KEYS.register(rig.backend.documents).read(old.key) is None
    if hasattr(rig, "clients"):
        items = rig.clients.dynamodb.scan(TableName=rig.resources.table)["Items"]
        assert {"expires" in item for item in items if item["pk"]["S"].startswith(("record#", "job#"))} == {
            True
        }
    else:
        assert (prices_of(rig, old.id), list(rig.backend.jobs.scan(old.id))) == ({}, [])
