"""What the ports promise. Every test runs over both back ends."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest

from scrapeline.jobs import lifecycle
from scrapeline.jobs.ids import record_id
from scrapeline.jobs.job import CaptureRef
from scrapeline.jobs.message import Message, Queue
from scrapeline.jobs.record import Record
from scrapeline.jobs.states import State
from scrapeline.jobs.stored import NewerFormat
from scrapeline.ports import MissingBlob, MissingSecret
from scrapeline.ports.documents import DocumentKind
from tests.support.rigs import a_job
from tests.support.site import eventually

RUN = "plants@1"


def ids(jobs):
    return [job.id for job in jobs]


def claim(job, worker="one"):
    return lifecycle.claim(job, 101, worker=worker, until=200, proxy_group=None)


def a_record(key="1", values='{"n": 1}', target="plants", **fields):
    usual = {
        "id": record_id(target, "plant", key),
        "target": target,
        "page": "plant",
        "values": values,
        "url": "https://nursery.example/",
        "fetched_at": 100.0,
        "run": RUN,
        "job": a_job().id,
        "trace_id": "trace",
        "worker": "one",
        "parser_version": "v1",
        "code_version": "c1",
        "capture": CaptureRef("key", 0, 1),
    }
    return Record(**usual | fields)


def test_a_job_reads_back_as_it_was_stored(rig):
    dropped = {"": 1, "a\0": 2, "\n2:\r\x85\u2028😀": 3}
    job = a_job(url="https://nursery.example/" + "é" * 3000, capture=CaptureRef("k", 1, 2), dropped=dropped)
    rig.backend.jobs.add([job], limit=10)
    assert rig.backend.jobs.get([job.id, a_job(1).id]) == {job.id: job}


def test_adding_a_job_again_leaves_the_first_and_returns_it(rig):
    first = a_job(depth=1)
    rig.backend.jobs.add([first], limit=10)
    added = rig.backend.jobs.add([a_job(depth=2), second := a_job(1)], limit=10)
    assert added == ([second], [first], [])
    assert rig.backend.jobs.tally(RUN).states == {State.QUEUED: 2}


def test_jobs_over_the_limit_are_refused_but_known_ones_are_not(rig):
    jobs = [a_job(number) for number in range(6)]
    rig.backend.jobs.add([jobs[0], jobs[5]], limit=4)
    added = rig.backend.jobs.add([a_job(number) for number in range(6)], limit=4)
    assert (ids(added.created), ids(added.refused)) == (ids(jobs[1:3]), ids(jobs[3:5]))
    assert sorted(ids(added.existing)) == sorted(ids([jobs[0], jobs[5]]))
    assert rig.backend.jobs.tally(RUN).total == 4


def test_workers_adding_at_once_never_pass_the_limit(rig):
    batches = [[a_job(10 * worker + n) for n in range(10)] for worker in range(6)]
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(lambda batch: rig.backend.jobs.add(batch, limit=25), batches))
    assert sum(len(added.created) for added in results) == len(list(rig.backend.jobs.scan(RUN))) == 25


def test_of_workers_claiming_one_job_exactly_one_wins(rig):
    rig.backend.jobs.add([job := a_job()], limit=1)
    with ThreadPoolExecutor(8) as pool:
        won = [
            j
            for jobs in pool.map(lambda n: rig.backend.jobs.swap([claim(job, f"w{n}")]), range(8))
            for j in jobs
        ]
    assert won == [rig.backend.jobs.get([job.id])[job.id]]
    assert rig.backend.jobs.tally(RUN).states == {State.FETCHING: 1}


def test_a_worker_that_lost_its_lease_cannot_finish(rig):
    jobs = rig.backend.jobs
    jobs.add([job := a_job()], limit=1)
    (stalled,) = jobs.swap([claim(job)])
    (released,) = jobs.swap([lifecycle.hand_back(stalled, 300)])
    (current,) = jobs.swap([claim(released, "two")])
    assert jobs.swap([lifecycle.fetched(stalled, 301, CaptureRef("k", 0, 1))]) == []
    assert jobs.get([job.id])[job.id] == current


def test_a_repeated_swap_accepts_its_own_token(rig):
    rig.backend.jobs.add([job := a_job()], limit=1)
    change = claim(job)
    assert rig.backend.jobs.swap([change]) == rig.backend.jobs.swap([change]) == [change.after]


def test_a_swap_does_not_create_a_job(rig):
    assert rig.backend.jobs.swap([claim(a_job())]) == []
    assert list(rig.backend.jobs.scan(RUN)) == []


def test_a_scan_gives_one_run_in_order_and_continues_from_a_cursor(rig, monkeypatch):
    monkeypatch.setattr("scrapeline.backends.local.jobs.PAGE_OF_ROWS", 50)
    jobs = [a_job(number) for number in range(130)]
    rig.backend.jobs.add(jobs, limit=1000)
    rig.backend.jobs.add([a_job(run="plants@2")], limit=1000)
    in_order = sorted(ids(jobs))
    assert ids(rig.backend.jobs.scan(RUN)) == in_order
    assert ids(rig.backend.jobs.scan(RUN, after=in_order[59])) == in_order[60:]
    assert sorted(rig.backend.jobs.get(in_order)) == in_order


def test_parked_jobs_come_by_priority_then_by_due_time(rig):
    normal = [a_job(n, state=State.PARKED, due=10.0 + n) for n in range(12)]
    urgent = a_job(20, state=State.PARKED, due=50.0, priority="high")
    not_due = a_job(21, state=State.PARKED, due=500.0, priority="high")
    rig.backend.jobs.add([not_due, *reversed(normal), urgent, a_job(22)], limit=100)
    assert rig.backend.jobs.parked(RUN, due_by=100, limit=100) == [urgent, *normal]
    rig.backend.jobs.swap([lifecycle.admit(normal[0], 100)])
    assert rig.backend.jobs.parked(RUN, due_by=100, limit=3) == [urgent, *normal[1:3]]


def test_parked_jobs_of_unwanted_hosts_are_passed_over(rig):
    hosts = ["full"] * 12 + ["other"] * 3 + ["one", "two"]
    jobs = [a_job(n, state=State.PARKED, url=f"https://{host}/{n}") for n, host in enumerate(hosts)]
    rig.backend.jobs.add(jobs, limit=100)
    found = rig.backend.jobs.parked(RUN, due_by=100, limit=5, except_hosts={"full"})
    assert sorted(job.host for job in found) == ["one", "other", "other", "other", "two"]


def test_dead_jobs_are_listed_across_runs_until_they_are_revived(rig):
    old, new = a_job(state=State.DEAD, due=1.0), a_job(run="plants@2", state=State.DEAD, due=2.0)
    for job in (old, new, a_job(run="seeds@1", state=State.DEAD)):
        rig.backend.jobs.add([job], limit=10)
    assert list(rig.backend.jobs.dead("plants")) == [old, new]
    assert list(rig.backend.jobs.dead("plants", since=2.0)) == [new]
    rig.backend.jobs.swap([lifecycle.replay(old, 101, State.QUEUED)])
    assert list(rig.backend.jobs.dead("plants")) == [new]


def test_a_tally_is_corrected_only_if_nothing_has_moved(rig):
    jobs = rig.backend.jobs
    jobs.add([job := a_job()], limit=10)
    stale = jobs.tally(RUN).moves
    jobs.swap([claim(job)])
    jobs.correct_tally(RUN, {State.DONE: 7}, moves=stale)
    assert jobs.tally(RUN).states == {State.FETCHING: 1}
    jobs.correct_tally(RUN, {State.DONE: 7}, moves=jobs.tally(RUN).moves)
    assert jobs.tally(RUN).states == {State.DONE: 7}


def test_messages_reach_their_own_queue_and_not_before_their_delay(rig):
    many = [a_job(number).id for number in range(25)]
    late, other = a_job(30).id, a_job(31).id
    rig.backend.queues.send(
        [
            *(Message(Queue.FETCH, "plants", job) for job in many),
            Message(Queue.FETCH, "plants", late, delay=600),
            Message(Queue.FETCH, "seeds", other),
            Message(Queue.URGENT, "plants", other, delay=0.3),
        ]
    )
    assert sorted(message.job for message in rig.take(Queue.FETCH)) == sorted(many)
    assert [message.job for message in rig.take(Queue.FETCH, "seeds")] == [other]
    assert [message.job for message in eventually(lambda: rig.take(Queue.URGENT))] == [other]


def test_sifting_dead_letters_deletes_only_those_that_are_finished(rig):
    jobs = [a_job(number).id for number in range(14)]
    rig.backend.queues.send([Message(Queue.DEAD, "plants", job) for job in jobs])
    rig.backend.queues.sift_dead("plants", lambda shown: [m for m in shown if m.job in jobs[:11]], limit=None)
    assert sorted(message.job for message in rig.take(Queue.DEAD)) == sorted(jobs[11:])


@pytest.mark.parametrize(
    "later",
    [{"run": "plants@2", "fetched_at": 1.0}, {"fetched_at": 101.0}, {"generation": 1}, {"job": "f" * 32}],
)
def test_the_later_record_wins_whichever_arrives_first(rig, later):
    for key, arrival in (("a", slice(None)), ("b", slice(None, None, -1))):
        old, new = a_record(key), a_record(key, '{"n": 2.50}', **later)
        for record in [old, new][arrival]:
            rig.backend.records.put([record])
        assert rig.backend.records.get([old.id]) == {old.id: new}


def test_records_are_scanned_by_target_in_order_of_id(rig):
    records = [a_record(str(number)) for number in range(40)]
    rig.backend.records.put([*records, a_record(target="seeds")])
    assert list(rig.backend.records.scan("plants")) == sorted(records, key=lambda record: record.id)


def test_an_invalid_record_is_kept_apart_from_the_valid_one(rig):
    valid, invalid = a_record(), a_record(values='{"n": null}', problems=("n: is missing",), run="plants@2")
    rig.backend.records.put([valid, invalid])
    assert list(rig.backend.records.scan("plants")) == [valid]
    assert rig.backend.records.quarantined(invalid.job) == [invalid]


def test_a_record_larger_than_a_dynamodb_item_is_kept_whole(rig):
    huge = a_record(values='{"text": "' + "ü" * 300_000 + '"}')
    rig.backend.records.put([huge, huge.but(problems=("text: too long",))])
    assert rig.backend.records.get([huge.id]) == {huge.id: huge}
    assert rig.backend.records.quarantined(huge.job)[0].values == huge.values


def test_a_blob_is_read_by_range(rig):
    rig.backend.blobs.put("captures/plants/a.warc.gz", b"0123456789")
    assert rig.backend.blobs.get("captures/plants/a.warc.gz", 3, 4) == b"3456"
    with pytest.raises(MissingBlob):
        rig.backend.blobs.get("captures/plants/b.warc.gz", 0, 1)


@dataclass
class Count:
    value: int = 0


def test_updates_of_one_document_at_once_all_count(rig):
    counts = DocumentKind("counts", Count, "together").register(rig.backend.documents)

    def raise_by_one(count):
        count.value += 1

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: counts.update("b", raise_by_one), range(20)))
    counts.update("a", raise_by_one)
    counts.update("untouched", lambda count: None)
    assert list(counts.all().items()) == [("a", Count(1)), ("b", Count(20))]


def test_documents_between_two_names_are_read_either_way_across_pages(rig, monkeypatch):
    monkeypatch.setattr("scrapeline.backends.local.documents.PAGE_OF_ROWS", 2)
    monkeypatch.setattr("scrapeline.backends.aws.table._KEYS_PER_READ", 2)
    counts = DocumentKind("counts", Count, "together").register(rig.backend.documents)
    for number in range(7):
        counts.put(str(number), Count(number))
    assert [count.value for count in counts.between("0", "6")] == [1, 2, 3, 4, 5]
    assert [count.value for count in counts.between("", "5", backwards=True)] == [4, 3, 2, 1, 0]
    assert list(counts.between("5", "2")) == []


def test_a_document_of_a_newer_format_is_refused_and_left_alone(rig):
    rig.backend.documents.write("counts", "a", '99:{"value": 1}', replaces=None)
    with pytest.raises(NewerFormat, match="Upgrade"):
        DocumentKind("counts", Count, "together").register(rig.backend.documents).update(
            "a", lambda count: None
        )
    assert rig.backend.documents.read("counts", "a").text == '99:{"value": 1}'


def test_a_missing_secret_is_named(rig):
    with pytest.raises(MissingSecret, match="'acme-key' is not set"):
        rig.backend.secrets.get("acme-key")


def test_a_document_that_has_changed_since_it_was_read_is_neither_replaced_nor_deleted(rig):
    counts = DocumentKind("counts", Count).register(rig.backend.documents)
    counts.put("a", Count(1))
    stale = counts.read("a")
    counts.put("a", Count(2))
    assert not counts.write("a", Count(3), replaces=stale)
    counts.delete("a", only_if=stale)
    assert counts.get("a") == Count(2)
    counts.delete("a", only_if=counts.read("a"))
    assert counts.read("a") is None
