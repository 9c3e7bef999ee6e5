"""How a run begins, is fed and ends. Over both back ends."""

import threading
import time
from collections import Counter
from dataclasses import replace

import pytest

from scrapeline.jobs import lifecycle
from scrapeline.jobs.job import CaptureRef
from scrapeline.jobs.message import Queue
from scrapeline.jobs.states import State
from scrapeline.pipeline.deadline import Deadline
from scrapeline.pipeline.intervals import LOCAL_INTERVALS
from scrapeline.pipeline.pipeline import RUN_LEASE
from scrapeline.runs.states import RunState
from scrapeline.sandbox import tasks
from scrapeline.stages.schedule import seeding
from scrapeline.stages.schedule.opening import tick
from scrapeline.stages.sweep import audit, closing
from scrapeline.stages.sweep.all_targets import sweep_all, sweep_one
from scrapeline.stages.sweep.sweeper import sweep
from tests.support.nursery import PAGE_TYPES, grow, index, plant
from tests.support.rigs import WorkerDied, a_job
from tests.support.site import Answer, eventually, in_turn

SPENT = Deadline(at=0)
NOON = 1_900_000_000.0


def url_list(rig, count, **settings):
    (rig.folder / "urls.txt").write_text("".join(f"{rig.site.url}/plants/{code}\n" for code in range(count)))
    rig.target(start='{ file = "urls.txt", page = "plant" }', **settings)


def counts(rig, name="plants"):
    return Counter(rig.states(name).values())


def test_a_schedule_that_fires_twice_starts_one_run(rig, site):
    grow(site, 1)
    rig.target()
    first, second = rig.start(at=NOON), rig.start(at=NOON)
    rig.finish()
    rig.start(at=NOON)
    assert first.id == second.id
    assert [(run.id, run.state) for run in rig.worker().runs.history("plants")] == [
        (first.id, RunState.FINISHED)
    ]
    assert (site.visits("/"), rig.take(Queue.FETCH)) == (1, [])


def test_a_tick_that_finds_a_run_open_or_the_target_paused_is_recorded_as_skipped(rig, site):
    grow(site, 1)
    rig.target()
    first = rig.start(at=NOON)
    assert rig.start(at=NOON + 60) is None
    rig.finish()
    rig.worker().states.pause("plants", "for a test")
    assert rig.start(at=NOON + 120) is None
    reasons = [run.reason for run in rig.worker().runs.history("plants") if run.state is RunState.SKIPPED]
    assert reasons == [f"run {first.id} was open", "the target was paused"]


def test_seeding_continues_across_invocations_and_the_run_stays_open_meanwhile(rig, site, monkeypatch):
    for module in (seeding, tasks):
        monkeypatch.setattr(module, "STARTS_AT_ONCE", 4)
    grow(site, 10)
    url_list(rig, 10)
    tick(rig.worker(), "plants", NOON, SPENT)
    rig.fetch()
    rig.parse()
    audit_only = rig.worker()
    audit_only.states.pause("plants", "so that the sweep does not seed")
    rig.sweep()
    assert (counts(rig), rig.state().run.state) == ({State.DONE: 4}, RunState.SEEDING)
    audit_only.states.update("plants", lambda state: setattr(state, "paused", None))
    rig.finish()
    assert (rig.codes(), len(site.paths)) == (list(range(10)), 10)


def test_a_dead_seeders_work_is_taken_up_when_its_lease_ends(rig, site):
    grow(site, 3)
    url_list(rig, 3)
    with pytest.raises(WorkerDied):
        rig.start(backend=rig.failing("queues", "send"))
    rig.sweep()
    assert rig.take(Queue.FETCH) == []
    rig.clock.ahead = RUN_LEASE + 1
    rig.sweep()
    assert len(rig.take(Queue.FETCH)) == 3


def test_the_queue_holds_a_window_and_urgent_jobs_do_not_wait_for_it(rig, site):
    grow(site, 30)
    site.pages["/"] = index(range(28)) + '<a id="hot" href="/plants/29">New</a>'
    hot = PAGE_TYPES.replace("}]", '}, { css = "#hot", page = "plant", priority = "high" }]', 1)
    rig.target(pages=hot, rate='"1/min"', burst=100)
    rig.start()
    rig.fetch()
    rig.parse()
    rig.sweep()
    assert counts(rig) == {State.DONE: 1, State.QUEUED: 10, State.PARKED: 19}
    assert [message.job for message in rig.take(Queue.URGENT)] == [rig.jobs()["/plants/29"].id]
    rig.fetch()
    rig.sweep()
    assert counts(rig)[State.PARKED] == 19, "what is fetched but unparsed still fills the window"
    rig.parse()
    rig.sweep()
    assert counts(rig)[State.PARKED] == 10


def test_parked_hosts_take_turns_however_their_list_is_sorted(rig):
    hosts = ("a.example", "b.example", "c.example")
    (rig.folder / "urls.txt").write_text("".join(f"http://{h}/{n}\n" for h in hosts for n in range(24)))
    rig.target(start='{ file = "urls.txt", page = "plant" }', rate='"1/min"')
    run = rig.start(intervals=replace(LOCAL_INTERVALS, shares_backlogs=True))
    first = rig.backend.jobs.parked(run.id, due_by=rig.clock.now(), limit=6)
    assert Counter(job.host for job in first) == dict.fromkeys(hosts, 2)


def test_on_one_machine_each_host_adds_its_own_ten_minutes_to_the_window(local_rig):
    urls = (f"http://{host}.example/{n}\n" for host in "abc" for n in range(12))
    (local_rig.folder / "urls.txt").write_text("".join(urls))
    local_rig.target(start='{ file = "urls.txt", page = "plant" }', rate='"1/min"')
    local_rig.start()
    assert counts(local_rig) == {State.QUEUED: 30, State.PARKED: 6}


@pytest.mark.slow
def test_a_fetcher_that_has_fallen_behind_still_stores_its_pages_together(local_rig, site):
    first_is_stored = threading.Event()
    for code in range(4):
        site.pages[f"/plants/{code}"] = lambda _, code=code: (
            (not code or first_is_stored.wait(30)) and plant(code)
        )
    url_list(local_rig, 4)
    local_rig.start()

    def dawdle(jobs):
        if jobs and not first_is_stored.is_set():
            first_is_stored.set()
            eventually(lambda: len(site.paths) == 4)
            time.sleep(1)

    local_rig.fetch(observe=dawdle)
    assert len({job.capture.key for job in local_rig.jobs().values()}) == 2


def test_a_backoff_longer_than_a_queue_can_delay_parks_the_job_until_it_is_due(rig, site):
    grow(site, 1)
    site.pages["/"] = in_turn(Answer(status=500), index([0]))
    rig.target(retry='[retry.server_error]\nbackoff = "2h"\ncap = "2h"')
    rig.start()
    rig.fetch()
    rig.clock.ahead = 3500
    rig.sweep()
    assert (rig.states(), rig.take(Queue.FETCH)) == ({"/": State.PARKED}, [])
    rig.clock.ahead = 7300
    rig.finish()
    assert (rig.codes(), rig.jobs()["/"].attempts) == ([0], 2)


def test_a_child_added_behind_the_audits_cursor_keeps_the_run_open(rig):
    rig.target()
    run = rig.start()
    real, (parent,) = rig.backend.jobs, rig.jobs().values()
    child = a_job(run=run.id, due=rig.clock.now())

    class FinishesDuringThePass:
        def __getattr__(self, name):
            return getattr(real, name)

        def scan(self, run, after=""):
            if not real.get([child.id]):
                real.add([child], limit=10)
                job = lifecycle.claim(parent, 0, worker="w", until=0, proxy_group=None).after
                job = lifecycle.fetched(job, 0, CaptureRef("k", 0, 1)).after
                done = lifecycle.parsed(job, 0, lifecycle.ParseResult(), version="v").after
                return iter(real.swap([lifecycle.Change(parent, done)]))
            return real.scan(run, after=after)

    racing = rig.worker(backend=replace(rig.backend, jobs=FinishesDuringThePass()))
    assert not audit.audit(racing, rig.state().run, Deadline(), stall_seconds=60)
    assert rig.state().run.is_open


def test_an_audit_continues_across_invocations(rig, site, monkeypatch):
    monkeypatch.setattr(audit, "_ROWS_AT_ONCE", 2)
    grow(site, 4)
    url_list(rig, 4)
    rig.start()
    rig.fetch()
    rig.parse()
    closings = [audit.audit(rig.worker(), rig.state().run, SPENT, stall_seconds=60) for _ in range(5)]
    assert closings == [False, False, False, False, True]
    assert rig.state().run.ledger.states == {State.DONE: 4}


@pytest.mark.parametrize("drifted", [{State.DONE: 1}, {State.QUEUED: 5000, State.DONE: 1}])
def test_counters_that_have_drifted_neither_close_a_run_nor_keep_it_open(rig, site, drifted):
    grow(site, 2)
    rig.target()
    run = rig.start()
    rig.backend.jobs.correct_tally(run.id, drifted, moves=rig.backend.jobs.tally(run.id).moves)
    rig.sweep()
    assert rig.state().run.is_open
    for _ in range(4):
        rig.fetch()
        rig.parse()
        rig.clock.ahead += 70
        rig.sweep()
    assert (rig.state().run.state, rig.codes()) == (RunState.FINISHED, [0, 1])


def test_a_run_that_passes_its_deadline_is_cancelled_even_while_paused(rig, site):
    url_list(rig, 3, pages='[limits]\ndeadline = "1h"\n' + PAGE_TYPES)
    rig.start()
    rig.worker().states.pause("plants", "for a test")
    rig.clock.ahead = 3601
    rig.sweep()
    rig.fetch()
    run = rig.state().run
    assert (run.state, run.reason) == (RunState.CANCELLED, "it passed limits.deadline")
    assert (counts(rig), site.log) == ({State.CANCELLED: 3}, [])


def test_a_sweep_closes_a_cancelled_run_though_another_got_to_some_of_its_jobs_first(rig, monkeypatch):
    url_list(rig, 6)
    run = rig.start()
    worker = rig.worker()
    closing.cancel(worker, run, "for a test")
    commit = worker.commit

    def commit_after_the_other(changes):
        rig.worker().commit([lifecycle.cancel(job, rig.clock.now(), "first") for job, _ in changes[:2]])
        return commit(changes)

    monkeypatch.setattr(worker, "commit", commit_after_the_other)
    closing.close_if_over(worker, run.id, Deadline())
    assert (rig.state().run.state, counts(rig)) == (RunState.CANCELLED, {State.CANCELLED: 6})


def test_a_sweep_closes_a_cancelled_run_though_a_fetcher_parks_a_job_under_its_hands(rig, monkeypatch):
    url_list(rig, 3)
    run = rig.start()
    worker = rig.worker()
    closing.cancel(worker, run, "for a test")
    commit = worker.commit

    def commit_after_the_fetcher(changes):
        monkeypatch.setattr(worker, "commit", commit)
        rig.worker().commit([lifecycle.park(changes[0].before, rig.clock.now(), "paused")])
        return commit(changes)

    monkeypatch.setattr(worker, "commit", commit_after_the_fetcher)
    closing.close_if_over(worker, run.id, Deadline())
    assert (rig.state().run.state, counts(rig)) == (RunState.CANCELLED, {State.CANCELLED: 3})


def test_removing_a_target_ends_its_run(rig):
    url_list(rig, 2)
    rig.start()
    (rig.folder / "targets/plants.toml").unlink()
    sweep_all(rig.worker(), Deadline())
    assert (rig.state().run.reason, counts(rig)) == ("its target was removed", {State.CANCELLED: 2})


def test_a_paused_target_parks_its_jobs_and_then_costs_no_write(rig, site):
    url_list(rig, 3)
    run = rig.start()
    rig.worker().states.pause("plants", "for a test")
    rig.fetch()
    before = rig.backend.jobs.tally(run.id), rig.backend.documents.read("targets", "plants")
    for _ in range(3):
        rig.clock.ahead += 3600
        rig.sweep()
    assert (counts(rig), rig.take(Queue.FETCH), site.log) == ({State.PARKED: 3}, [], [])
    assert (rig.backend.jobs.tally(run.id), rig.backend.documents.read("targets", "plants")) == before


def test_jobs_wait_for_the_targets_hours_in_its_time_zone(rig, site):
    grow(site, 2)
    midnight_utc = (rig.clock.now() // 86400 + 1) * 86400
    rig.clock.ahead = midnight_utc - rig.clock.now()
    url_list(rig, 2, top='timezone = "Asia/Tokyo"', hours='"11:00-13:00"')
    rig.start()
    rig.sweep()
    assert counts(rig) == {State.PARKED: 2}
    rig.clock.ahead += 2 * 3600 + 1
    rig.sweep()
    assert counts(rig) == {State.QUEUED: 2}
    rig.clock.ahead += 2 * 3600
    rig.fetch()
    assert (counts(rig), site.log) == ({State.PARKED: 2}, [])


def test_a_run_is_spread_over_the_given_time(rig, site):
    grow(site, 20)
    url_list(rig, 20, spread='"10h"')
    rig.start()
    admitted = []
    for hours in (0, 2.6, 5.1, 10):
        rig.clock.ahead = hours * 3600
        rig.fetch()
        rig.parse()
        rig.sweep()
        admitted.append(20 - counts(rig)[State.PARKED])
    assert admitted == [1, 6, 11, 20]


def test_targets_beyond_the_cap_wait_for_a_turn(rig, site):
    grow(site, 1)
    for name in ("plants", "seeds"):
        rig.target(name)
        rig.start(name, most_active_targets=1)
    sweep(rig.worker(most_active_targets=1), "seeds", Deadline())
    assert (counts(rig), counts(rig, "seeds")) == ({State.QUEUED: 1}, {State.PARKED: 1})
    rig.finish()
    sweep_all(rig.worker(most_active_targets=1), Deadline())
    assert counts(rig, "seeds") == {State.QUEUED: 1}


def test_a_long_run_gives_up_its_turn_after_an_hour(local_rig):
    for name in ("plants", "seeds"):
        local_rig.target(name)
        local_rig.start(name, most_active_targets=1)
    local_rig.clock.ahead = 3601
    for _ in range(2):
        sweep_all(local_rig.worker(most_active_targets=1), Deadline())
    local_rig.fetch()
    assert (counts(local_rig), counts(local_rig, "seeds")) == ({State.PARKED: 1}, {State.QUEUED: 1})


@pytest.mark.parametrize(("parked_for", "next_to_work"), [(0, "plants"), (600, "seeds")])
def test_a_run_that_is_left_to_a_helper_is_idle_only_if_that_finds_nothing_to_admit(
    local_rig, monkeypatch, parked_for, next_to_work
):
    monkeypatch.setattr("scrapeline.stages.sweep.all_targets.RUNS_IN_ONE_SWEEP", 0)
    for name in ("plants", "seeds"):
        local_rig.target(name)
        local_rig.start(name, most_active_targets=1)
    until = local_rig.clock.now() + parked_for
    local_rig.backend.jobs.swap([lifecycle.park(local_rig.jobs()["/"], until, "held")])
    for _ in range(2):
        invoked = []
        sweep_all(
            local_rig.worker(most_active_targets=1),
            Deadline(),
            lambda _, name, invoked=invoked: invoked.append(name),
        )
        for name in invoked:
            sweep_one(local_rig.worker(most_active_targets=1), name, Deadline())
    assert [name for name in ("plants", "seeds") if State.QUEUED in counts(local_rig, name)] == [next_to_work]
