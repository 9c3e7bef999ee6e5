"""A page may be parsed twice, and a worker may die. A spider's items stay the same."""

import json

import pytest

from scrapeline.extract.captures import Capture, warc
from scrapeline.extract.results import RequestInfo
from scrapeline.jobs.message import Queue
from tests.support.rigs import WorkerDied
from tests.support.spiders import THREE, begin, items_of, sorted_items, write_spider

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("backend", ["local_rig", "aws_rig"])
@pytest.mark.parametrize("dies_at", [("records", "put"), ("jobs", "add"), ("queues", "send")])
def test_a_death_and_a_duplicate_message_neither_lose_nor_double_an_item(
    request, backend, dies_at, site, warm_sandbox
):
    rig = request.getfixturevalue(backend)
    site.pages |= {"/": "front", "/again": "again"}
    body = """
    seen = set()
    def parse(self, response):
        if response.url not in self.seen:
            self.seen.add(response.url)
            yield {"name": "same"}
            yield from response.follow_all(["/again", "/again"], self.again, dont_filter=True)
    def again(self, response):
        yield {"name": "same"}
    """
    write_spider(rig.folder, site, body)
    begin(rig, warm_sandbox)
    rig.fetch()
    messages = rig.take(Queue.PARSE)
    with pytest.raises(WorkerDied):
        rig.parse(messages, backend=rig.failing(*dies_at, after=True))
    rig.parse(messages * 2)
    rig.finish()
    assert items_of(rig) == sorted_items([{"name": "same"}] * 3)
    assert site.paths == ["/", "/again", "/again"]


def test_nor_does_a_spider_that_looks_at_the_clock_or_draws_lots(rig, site, warm_sandbox):
    body = """
    def parse(self, response):
        now = datetime.datetime.now()
        for _ in range(2):
            yield {"at": [now, now.astimezone(), str(now), time.time()], "id": uuid.uuid4(), "n": random.random()}
        yield scrapy.FormRequest(f"{SITE}/1?_={time.time_ns()}", self.plant, formdata={"n": str(random.random())})
        yield scrapy.Request(f"{SITE}/2?id={uuid4()}", self.plant)
    def plant(self, response):
        pass
    """
    write_spider(rig.folder, site, body, before="import datetime, random, time, uuid\nfrom uuid import uuid4")
    begin(rig, warm_sandbox)
    rig.fetch()
    messages = rig.take(Queue.PARSE)
    with pytest.raises(WorkerDied):
        rig.parse(messages, backend=rig.failing("jobs", "add", after=True))
    rig.parse(messages)
    rig.finish()
    assert (len(items_of(rig)), len(site.paths)) == (2, 3)


def test_a_page_parsed_twice_by_one_spider_gives_the_same(rig, site, warm_sandbox):
    body = """
    def __init__(self):
        self.kept = {"urls": []}
    def parse(self, response):
        self.kept["urls"].append(response.url)
        Plants.count = getattr(Plants, "count", 0) + 1
        SEEN.add(len(SEEN))
        yield {"n": [len(self.kept["urls"]), self.count, len(SEEN)]}
    """
    write_spider(rig.folder, site, body, before="SEEN = set()")
    page = RequestInfo("parse", site.url), warc.encode(Capture(site.url, 200, (), b"", 1.0), {})
    first, second = warm_sandbox.parse(rig.worker().target("plants"), [page, page])
    assert first == second
    assert json.loads(first.extraction.items[0].values) == {"n": [1, 1, 1]}
    for name in ("attribute kept", "attribute count", "bot.spiders.plants.SEEN"):
        assert name in " ".join(first.extraction.notes)


def test_a_second_run_of_the_same_site_changes_nothing(run, rig):
    for _ in range(2):
        run(THREE + 'def plant(self, r): return [{"a": 1}] * 2')
    publication = rig.state().run.publication
    assert (publication.records, any(publication.changes.values())) == (6, False)


def test_every_page_has_the_same_start_time(run, rig):
    run(THREE + "def plant(self, r): return {'at': self.crawler.stats.get_value('start_time')}")
    assert len(items := items_of(rig)) == 3
    assert len(set(items)) == 1
