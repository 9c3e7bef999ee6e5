"""One target over many hosts on AWS: the sweep shares the window among them, and a fetcher works on them at once."""

import importlib
from collections import Counter
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from scrapeline.jobs.message import Message, Queue
from scrapeline.jobs.states import State
from scrapeline.pipeline.deadline import Deadline
from scrapeline.pipeline.frontier import room_in
from scrapeline.pipeline.host_backlogs import HostBacklogs
from scrapeline.pipeline.intervals import AWS_INTERVALS
from scrapeline.stages.fetch import side_by_side
from scrapeline.stages.fetch.host_lines import HostLines
from scrapeline.stages.sweep import admission, sweep
from tests.support.rigs import a_job
from tests.support.site import Site, eventually

PAGE_TYPE = '[pages.plant]\nfields.name = { css = "h1" }'


def start(rig, urls, **fetch):
    (rig.folder / "urls.txt").write_text("\n".join(urls))
    rig.target(pages=PAGE_TYPE, start='{ file = "urls.txt", page = "plant" }', **fetch)
    rig.start(intervals=AWS_INTERVALS)


def on(host, pages):
    return [f"{host}/{number}" for number in range(pages)]


def queued(rig):
    return Counter(job.host for job in rig.jobs().values() if job.state is State.QUEUED)


def messages_in(rig, which=""):
    reply = rig.clients.sqs.get_queue_attributes(QueueUrl=rig.url(Queue.FETCH), AttributeNames=["All"])
    return int(reply["Attributes"][f"ApproximateNumberOfMessages{which}"])


def sweep_after(rig, seconds):
    rig.clock.ahead += seconds
    sweep(rig.worker(intervals=AWS_INTERVALS), "plants", Deadline())


@pytest.fixture
def sites():
    with ExitStack() as stack:
        made = [stack.enter_context(Site(f"127.0.0.{number}")) for number in (2, 3, 4)]
        for site in made:
            site.pages |= dict.fromkeys(on("", 30), "<h1>A plant</h1>")
        yield made


@pytest.fixture
def invoke_fetcher(aws_rig, handlers, monkeypatch):
    """Lambda hands it the first message of the queue, and no other fetcher runs."""
    monkeypatch.setattr(side_by_side, "_LOOK_EVERY", 0.1)
    monkeypatch.setattr("scrapeline.backends.aws.wiring.invoke", lambda *_: None)

    def invoke():
        url, sqs = aws_rig.url(Queue.FETCH), aws_rig.clients.sqs
        (first,) = sqs.receive_message(QueueUrl=url)["Messages"]
        sqs.delete_message(QueueUrl=url, ReceiptHandle=first["ReceiptHandle"])
        record = {
            "messageId": "first",
            "body": first["Body"],
            "attributes": {"ApproximateReceiveCount": "1"},
            "eventSourceARN": "arn:aws:sqs:us-east-1:123456789012:" + url.rpartition("/")[2],
        }
        context = SimpleNamespace(
            aws_request_id="", memory_limit_in_mb="256", get_remaining_time_in_millis=lambda: 300_000
        )
        handler = importlib.import_module("scrapeline.functions.fetcher.handler")
        handler.runtime.pipeline.clock = aws_rig.clock
        assert handler.handle({"Records": [record]}, context) == {"batchItemFailures": []}
        assert not messages_in(aws_rig, "NotVisible")

    return invoke


@pytest.mark.slow
def test_a_fetcher_takes_other_hosts_from_behind_a_slow_one_and_keeps_each_to_its_limits(
    aws_rig, sites, invoke_fetcher
):
    slow, *quick = sites

    def after_the_others(_):
        eventually(lambda: all(len(site.paths) == 10 for site in quick))
        return "<h1>Late</h1>"

    slow.pages |= dict.fromkeys(on("", 10), after_the_others)
    start(aws_rig, [url for site in sites for url in on(site.url, 10)], rate='"10/s"', concurrency=1)
    invoke_fetcher()
    assert set(aws_rig.states().values()) == {State.FETCHED}
    for site in sites:
        assert (len(site.paths), site.most_at_once) == (10, 1)
        assert site.times[-1] - site.times[0] > 0.75


@pytest.mark.slow
def test_what_a_fetcher_has_no_time_for_is_sent_again_unclaimed_and_a_slow_host_gets_no_more(
    aws_rig, sites, invoke_fetcher
):
    def late(_):
        if not aws_rig.clock.ahead:
            eventually(lambda: not messages_in(aws_rig))
            aws_rig.clock.ahead = 225
            eventually(lambda: messages_in(aws_rig))
        return "<h1>Late</h1>"

    site = sites[0]
    site.pages |= dict.fromkeys(on("", 70), late)
    start(aws_rig, on(site.url, 70), rate='"100/s"', concurrency=1)
    invoke_fetcher()
    left = [job for job in aws_rig.jobs().values() if job.state is not State.FETCHED]
    assert len(left) > 20
    assert {len(job.transitions) for job in left} == {1}
    assert {(m.job, m.host) for m in aws_rig.take(Queue.FETCH)} == {(job.id, site.host) for job in left}
    backlogs = HostBacklogs(aws_rig.worker(), "plants", aws_rig.state())
    assert backlogs.add(site.host, 100, rate=100, most_seconds=600) == 0


def test_each_host_gets_ten_minutes_of_the_window_however_many_pages_lie_before_its_own(aws_rig, monkeypatch):
    monkeypatch.setattr(admission, "AT_ONCE", 20)
    start(
        aws_rig,
        on("http://huge.test", 90) + on("http://large.test", 60) + on("http://small.test", 5),
        rate='"2/min"',
    )
    assert queued(aws_rig) == {"huge.test": 20 + 10, "large.test": 10, "small.test": 5}
    sweep_after(aws_rig, 0)
    first = queued(aws_rig)
    assert 40 <= first["huge.test"] <= 60
    assert 20 <= first["large.test"] <= 40
    HostBacklogs(aws_rig.worker(), "plants", aws_rig.state()).correct("huge.test", 1200)
    sweep_after(aws_rig, 450)
    assert set(queued(aws_rig) - first) == {"large.test"}


def test_new_jobs_are_parked_behind_others_while_the_window_is_half_full(aws_rig):
    aws_rig.target(rate='"2/min"')
    run, worker = aws_rig.start(), aws_rig.worker(intervals=AWS_INTERVALS)

    def room():
        return sum(room_in(worker, worker.target("plants"), run).take_each([a_job()] * 30))

    assert room() == 19
    aws_rig.backend.jobs.add([a_job(run=run.id, state=State.PARKED)], limit=9)
    assert room() == 9


def lines_of(**jobs):
    lines = HostLines(batch_size=10, concurrency=2, most_requests=6)
    for host, number in jobs.items():
        lines.add(
            Message(Queue.FETCH, "plants", f"{host}{n}", receipt=f"{host}{n}", host=host)
            for n in range(number)
        )
    return lines


def hosts_in(batches):
    return [dict(Counter(message.host for message in batch)) for batch in batches]


def test_hosts_have_one_batch_at_a_time_and_take_turns_when_there_is_no_room_for_all():
    lines = lines_of(a=30, b=30, c=30, d=30)
    batches = list(lines.begin())
    assert (hosts_in(batches), list(lines.begin())) == ([{"a": 10}, {"b": 10}, {"c": 10}], [])
    lines.finish(batches[0])
    assert hosts_in(lines.begin()) == [{"d": 10}]
    assert len(lines.give_up()) == 80


def test_hosts_with_a_few_pages_share_a_batch():
    assert hosts_in(lines_of(a=1, b=12, c=3, d=1).begin()) == [{"b": 10}, {"a": 1, "c": 3, "d": 1}]
