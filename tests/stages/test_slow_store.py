"""Work that one invocation cannot finish goes on in the next. The store takes 20 ms a call, on the rig's clock."""

from collections import Counter
from dataclasses import replace

import pytest

from scrapeline.jobs.message import Queue
from scrapeline.jobs.states import State
from scrapeline.pipeline.deadline import Deadline
from scrapeline.stages.parse import links, parser, record_writer
from scrapeline.stages.publish import publish_and_deliver
from scrapeline.stages.sweep import close_if_over
from scrapeline.storage.revisions import Revisions
from scrapeline.targets.target import Limits
from tests.support.nursery import PAGE_TYPES, grow, index
from tests.support.shelves import ROWS, shelf

CALL = 0.02
_A_CALL_FOR_EACH_ROW = {"records.put", "jobs.add"}


class SlowStore:
    """As on DynamoDB, each row of a write is a call of its own."""

    def __init__(self, rig):
        self._rig, self.calls = rig, Counter()
        ports = {
            name: _SlowPort(self, name, getattr(rig.backend, name))
            for name in ("jobs", "records", "blobs", "documents")
        }
        self.backend = replace(rig.backend, **ports)

    def charge(self, what, args):
        calls = len(args[0]) if what in _A_CALL_FOR_EACH_ROW else 1
        self.calls[what] += calls
        self._rig.clock.ahead += CALL * calls

    def invoke(self, work, seconds):
        """As Lambda would, but it fails the test where Lambda would kill the function."""
        ends_at = self._rig.clock.now() + seconds
        began_ahead = self._rig.clock.ahead
        work(Deadline(ends_at))
        assert self._rig.clock.ahead - began_ahead < seconds + 1


class _SlowPort:
    def __init__(self, store, name, real):
        self._store, self._name, self._real = store, name, real

    def __getattr__(self, method):
        def call(*args, **kwargs):
            self._store.charge(f"{self._name}.{method}", args)
            return getattr(self._real, method)(*args, **kwargs)

        return call


@pytest.fixture
def short_invocations(local_rig, monkeypatch):
    """Ten seconds each, with chunks and margins to match."""
    monkeypatch.setattr(record_writer, "_AT_ONCE", 25)
    monkeypatch.setattr(links, "_LINKS_AT_ONCE", 25)
    monkeypatch.setattr(parser, "_TIME_TO_STORE", -2 * Limits().parse_time)
    monkeypatch.setattr(parser, "_TIME_FOR_A_CHUNK", 1.0)
    store = SlowStore(local_rig)

    def parse_once():
        store.invoke(lambda deadline: local_rig.parse(deadline=deadline, backend=store.backend), 10)

    return store, parse_once


def parse_to_the_end(rig, parse_once):
    invocations = 0
    while rig.states()["/"] is State.FETCHED:
        invocations += 1
        assert invocations < 20
        parse_once()
    return invocations


def test_a_pages_records_are_each_stored_once_across_invocations(local_rig, site, short_invocations):
    rig, (store, parse_once) = local_rig, short_invocations
    site.pages["/"] = shelf(range(1500), cost=lambda code: "Ask us" if code % 2 else "1.50")
    rig.target(pages=ROWS.replace('"price" }', '"price", required = true }'))
    rig.start()
    rig.fetch()
    assert parse_to_the_end(rig, parse_once) > 2
    job = rig.jobs()["/"]
    assert (rig.codes(), store.calls["records.put"]) == (list(range(0, 1500, 2)), 1500)
    assert (job.records, job.invalid_records, len(rig.backend.records.quarantined(job.id))) == (750, 750, 750)
    assert (job.stored_so_far, job.crashes) == (None, 0)


def test_a_parser_that_is_edited_midway_stores_all_of_the_records_anew(local_rig, site, short_invocations):
    rig, (_, parse_once) = local_rig, short_invocations
    site.pages["/"] = shelf(range(700))
    rig.target(pages=ROWS)
    rig.start()
    rig.fetch()
    parse_once()
    assert rig.jobs()["/"].stored_so_far.record
    rig.target(pages=ROWS + 'fields.label = { css = "i" }')
    parse_to_the_end(rig, parse_once)
    assert Counter('"label"' in record.values for record in rig.backend.records.scan("plants")) == {True: 700}


def test_a_pages_links_each_become_one_job_across_invocations(local_rig, site, short_invocations):
    rig, (store, parse_once) = local_rig, short_invocations
    site.pages["/"] = index(range(1500))
    rig.target()
    rig.start()
    rig.fetch()
    assert parse_to_the_end(rig, parse_once) > 2
    assert (len(rig.jobs()), store.calls["jobs.add"]) == (1501, 1500)
    assert len({message.job for message in rig.take(Queue.FETCH)}) == 1500


def test_the_notes_of_listed_pages_are_read_once_across_invocations(local_rig, site):
    rig, store = local_rig, SlowStore(local_rig)
    grow(site, 3)
    rig.target(pages=PAGE_TYPES + 'refetch = "never"')
    rig.start()
    rig.finish()
    run, revisions = rig.start(), Revisions(rig.backend.blobs, "plants")
    rig.fetch()
    rig.parse()
    for number in range(300):
        revisions.note_listed(run.id, [f"{number:032x}"])
    close_if_over(rig.worker(), run.id, Deadline())
    invocations = 0
    while rig.state().run.is_open:
        invocations += 1
        assert invocations < 20
        store.invoke(lambda deadline: publish_and_deliver(rig.worker(store.backend), "plants", deadline), 2)
    assert invocations > 2 and store.calls["blobs.read"] < 400
    assert (rig.state().run.publication.records, rig.state().run.publication.changes) == (3, {})
    assert not [key for key in rig.backend.blobs.list(revisions.folder) if "/drafts/" in key]


def test_adaptive_pages_are_counted_once_across_invocations(local_rig, site, monkeypatch):
    monkeypatch.setattr("scrapeline.stages.publish.pages._AT_ONCE", 2)
    rig = local_rig
    grow(site, 10)
    rig.target(pages=PAGE_TYPES + 'refetch = "adaptive"\nrefetch_share = "50%"')
    for _ in range(3):
        run = rig.start()
        for _ in ("index", "plants"):
            rig.fetch()
            rig.parse()
        close_if_over(rig.worker(), run.id, Deadline())
        while rig.state().run.is_open:
            publish_and_deliver(rig.worker(), "plants", Deadline(0))
    manifest = Revisions(rig.backend.blobs, "plants").manifest(rig.state().dataset)
    assert len(manifest.known) > 2
    assert (manifest.refetching["plant"].pages, manifest.refetching["plant"].saved) == (10, 5)
    assert [site.visits(f"/plants/{code}") for code in range(10)] == [2] * 10
