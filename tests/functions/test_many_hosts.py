"""One target over many hosts on AWS: the sweep shares the window among them, and a fetcher works on them at once."""

import importlib
import time
from collections import Counter
from contextlib import ExitStack
from dataclasses import replace
from types import SimpleNamespace

import pytest

from scrapeline.extract.results import Link
from scrapeline.fetch.http.handles import MOST_IDLE
from scrapeline.jobs.ids import job_id
from scrapeline.jobs.message import Message, Queue
from scrapeline.jobs.states import State
from scrapeline.monitoring.costs import requests_in_a_fetcher, requests_to_a_host
from scrapeline.pipeline import frontier
from scrapeline.pipeline.batches import chunks
from scrapeline.pipeline.deadline import Deadline
from scrapeline.pipeline.frontier import Candidate, add_jobs, room_in
from scrapeline.pipeline.host_backlogs import HostBacklogs
from scrapeline.pipeline.intervals import AWS_INTERVALS
from scrapeline.stages.fetch import SideBySide, side_by_side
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
        assert (
            site.times[-1] - site.log[0].at > 0.85
        )  # From robots.txt, since the first page may arrive late.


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


def test_the_links_of_one_batch_share_a_cohort_whatever_was_parked_before(aws_rig, monkeypatch):
    monkeypatch.setattr(frontier, "LARGEST_WINDOW", 0)
    start(aws_rig, on("http://one.test", 1), rate='"5/s"')
    worker, run = aws_rig.worker(intervals=AWS_INTERVALS), aws_rig.state().run
    for urls in chunks(on("http://two.test", 60), 30):
        links = (Link(url, url, "two.test", "plant", "normal") for url in urls)
        found = [Candidate(job_id(run.id, *link.key), link) for link in links]
        added = add_jobs(worker, worker.target("plants"), run, found)
        assert len({job.cohort for job in added.created}) == 1


class Inbox:
    def __init__(self, messages):
        self.left, self.deleted = chunks(messages, 10), []

    def receive(self):
        return next(self.left, [])

    def delete(self, receipts):
        self.deleted += receipts


def single(number, host="slow"):
    return Message(Queue.FETCH, "plants", a_job(number).id, receipt=f"{host} {number}", host=host)


def work_behind_a_slow_page(rig, monkeypatch, inbox, meanwhile):
    def fetch(batch, _):
        if batch[0].host == "slow":
            meanwhile()
        yield batch

    monkeypatch.setattr(side_by_side, "_LOOK_EVERY", 0.02)
    rig.target()
    worker = rig.worker()
    fetcher = SideBySide(worker, worker.target("plants"), fetch, inbox, most_requests=8)
    assert list(fetcher.handle([single(0)], Deadline(rig.clock.now() + 290))) == [[single(0)]]


def test_a_fetcher_deletes_what_it_has_finished_without_waiting_for_its_end(aws_rig, monkeypatch):
    inbox = Inbox(single(number, "quick") for number in range(1, 21))
    work_behind_a_slow_page(aws_rig, monkeypatch, inbox, lambda: eventually(lambda: inbox.deleted))
    assert len(inbox.deleted) == 20


def test_a_fetcher_holds_no_more_than_it_can_hand_back_and_sends_them_packed_and_once(aws_rig, monkeypatch):
    def run_out_of_time():
        time.sleep(0.3)
        aws_rig.clock.ahead = 225
        eventually(lambda: inbox.deleted)

    monkeypatch.setattr(side_by_side, "_MOST_HELD", 40)
    inbox = Inbox(replace(single(1 + number // 2), receipt=str(number)) for number in range(100))
    work_behind_a_slow_page(aws_rig, monkeypatch, inbox, run_out_of_time)
    assert (len(inbox.deleted), messages_in(aws_rig) < 20) == (40, True)
    assert sorted(m.job for m in aws_rig.take(Queue.FETCH)) == sorted(a_job(n).id for n in range(1, 21))


def test_new_jobs_are_parked_behind_others_while_the_window_is_half_full(aws_rig):
    aws_rig.target(rate='"2/min"')
    run, worker = aws_rig.start(), aws_rig.worker(intervals=AWS_INTERVALS)

    def room():
        return sum(room_in(worker, worker.target("plants"), run).take_each([a_job()] * 30))

    assert room() == 19
    aws_rig.backend.jobs.add([a_job(run=run.id, state=State.PARKED)], limit=9)
    assert room() == 9


@pytest.mark.parametrize("memory_mb", [256, 512, 1024, 10240])
def test_a_fetchers_connections_fit_its_memory_and_lambdas_open_files(memory_mb):
    """As measured: a fetcher starts at 100 MB, and each HTTPS handle takes 0.8 MB and three files."""
    handles = requests_in_a_fetcher(memory_mb) + MOST_IDLE
    assert 100 + 0.8 * handles <= 0.8 * memory_mb
    assert 3 * handles <= 0.8 * 1024


@pytest.mark.parametrize(("rate", "requests"), [("6/min", 1), ("30/min", 2), ("1/s", 4), ("50/s", 4)])
def test_a_host_with_a_slow_rate_takes_up_less_of_a_fetcher(aws_rig, rate, requests):
    aws_rig.target(rate=f'"{rate}"', concurrency=4)
    assert requests_to_a_host(aws_rig.worker().target("plants")) == requests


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
