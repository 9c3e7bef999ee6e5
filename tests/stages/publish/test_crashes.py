"""A publisher that dies, stalls, runs out of time or is overtaken."""

import json
from dataclasses import replace

import pytest

from scrapeline.jobs.message import Queue
from scrapeline.pipeline.deadline import Deadline
from scrapeline.runs.states import RunState
from scrapeline.stages.deliver.outbox import events_of
from scrapeline.stages.publish import merge, parts
from scrapeline.stages.publish.pending import publish_and_deliver
from scrapeline.stages.sweep import cancel, close_if_over
from scrapeline.storage.revisions import Revisions
from tests.support.rigs import WorkerDied
from tests.support.shelves import ROWS, shelf
from tests.support.site import Answer

WRITES = {"blobs": ("put", "delete"), "documents": ("write", "delete"), "records": ("drop",)}


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr(parts, "PART_CHARACTERS", 1)
    monkeypatch.setattr(merge, "_AT_ONCE", 3)
    monkeypatch.setenv("SCRAPELINE_SECRET_HOOK", "whsec_c2VzYW1l")


def crawl(rig, day, size=4, **shown):
    """Leaves a run at the point of publishing, and returns the dataset that it should give."""
    codes = range(day, day + size)
    rig.site.pages["/"] = shelf(codes, name=lambda code: f"Plant {code}, day {day}", **shown)
    rig.start()
    rig.fetch(rig.take(Queue.FETCH))
    rig.parse()
    close_if_over(rig.worker(), rig.state().run.id, Deadline())
    assert rig.state().run.state is RunState.PUBLISHING
    return [f"Plant {code}, day {day}" for code in codes]


def published(rig):
    revision = rig.state().dataset
    rows = Revisions(rig.backend.blobs, "plants").rows(revision) if revision else ()
    return sorted((json.loads(row.values) for row in rows), key=lambda values: values["code"])


def names(rig):
    return [values["name"] for values in published(rig)]


def interrupted(backend, at, interrupt):
    """Calls `interrupt` before the write of this number, counted from 0."""
    writes = iter(range(10**6))

    class Port:
        def __init__(self, name):
            self.real, self.methods = getattr(backend, name), WRITES[name]

        def __getattr__(self, method):
            def write(*args, **kwargs):
                interrupt(next(writes) - at)
                return getattr(self.real, method)(*args, **kwargs)

            return write if method in self.methods else getattr(self.real, method)

    return replace(backend, **{name: Port(name) for name in WRITES})


def die(since):
    if since >= 0:  # Nor does a killed process run its `finally`.
        raise WorkerDied


def test_a_kill_at_each_step_leaves_the_old_dataset_or_the_new_and_loses_no_event(local_rig, site):
    rig, seen = local_rig, set()
    site.pages["/hook"] = Answer()
    rig.target(pages=ROWS + '[webhook]\nurl = "{site}/hook"\nsigning_key = { secret = "hook" }')
    old = []
    for step in range(100):
        new = crawl(rig, step)
        try:
            publish_and_deliver(rig.worker(interrupted(rig.backend, step, die)), "plants", Deadline())
            break
        except WorkerDied:
            assert names(rig) in (old, new)
            seen.add(names(rig) == new)
        publish_and_deliver(rig.worker(is_alive=lambda worker: False), "plants", Deadline())
        assert (names(rig), rig.state().run.state, rig.state().outbox) == (new, RunState.FINISHED, [])
        old = new
    else:
        pytest.fail("The publisher never finished.")
    events = events_of(rig.worker(), "plants")
    assert (seen, len(events)) == ({False, True}, step + 1)
    assert {request.headers["webhook-id"] for request in site.log if request.path == "/hook"} == {
        e.id for e in events
    }


@pytest.mark.parametrize("step", [1, 4, 8, 12])
def test_a_publisher_that_wakes_after_its_successor_has_finished_harms_nothing(rig, step):
    def stall(since):
        if since == 0:
            publish_and_deliver(rig.worker(is_alive=lambda worker: False), "plants", Deadline())

    rig.target(pages=ROWS)
    new = crawl(rig, 0)
    publish_and_deliver(rig.worker(interrupted(rig.backend, step, stall)), "plants", Deadline())
    assert (names(rig), len(events_of(rig.worker(), "plants"))) == (new, 1)


def test_a_merge_goes_on_across_invocations(rig):
    rig.target(pages=ROWS)
    for day in range(2):
        new, invocations = crawl(rig, day), 0
        while rig.state().run.is_open:
            publish_and_deliver(rig.worker(), "plants", Deadline(at=0))
            invocations += 1
        assert (names(rig), invocations > 3) == (new, True)
    assert rig.state().run.publication.changes == {"new": 1, "changed": 3, "removed": 1}


def test_the_gate_judges_all_of_a_run_that_was_merged_across_invocations(local_rig):
    rig = local_rig
    rig.target(pages=ROWS)
    for factor in (1, 7):
        crawl(rig, 0, size=12, cost=lambda code, factor=factor: f"{(code + 5) * factor}.00")
        while rig.state().run.is_open:
            publish_and_deliver(rig.worker(), "plants", Deadline(at=0))
    [finding] = Revisions(rig.backend.blobs, "plants").manifest(rig.state().held.revision).findings
    assert (finding.rule, finding.field, finding.found) == ("jumped", "price", 1)


def test_a_cancelled_run_closes_without_waiting_for_its_publisher_which_publishes_nothing(rig, monkeypatch):
    rig.target(pages=ROWS)
    crawl(rig, 1)
    write_manifest, meanwhile = Revisions.write_manifest, []

    def cancelled_first(revisions, manifest):
        cancel(rig.worker(), rig.state().run, "for a test")
        rig.sweep()
        meanwhile.append(rig.state().run.state)
        write_manifest(revisions, manifest)

    monkeypatch.setattr(Revisions, "write_manifest", cancelled_first)
    publish_and_deliver(rig.worker(), "plants", Deadline())
    assert (meanwhile, rig.state().run.state, published(rig)) == (
        [RunState.CANCELLED],
        RunState.CANCELLED,
        [],
    )
