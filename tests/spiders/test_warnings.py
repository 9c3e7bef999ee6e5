"""What a run says where a spider cannot work as in Scrapy."""

import json

import pytest

from scrapeline.extract.captures import Capture, warc
from scrapeline.extract.results import RequestInfo
from scrapeline.jobs.states import Failure, State
from tests.support.spiders import THREE, items_of, write_spider


@pytest.mark.parametrize(
    ("callback", "said"),
    [
        ("yield r.follow('/1', meta={'lock': __import__('threading').Lock()})", "a lock cannot be stored"),
        ("yield 'text'", "yields a str"),
        ("yield {'a': r.css('p')[:0] + [r.selector]}", "Is .get()"),
        ("self.crawler.engine.download(r.request)", "Yield the request"),
        ("yield r.follow('/1', meta={'play' + 'wright': True})", 'render = "always"'),
    ],
)
def test_what_cannot_work_is_a_dead_letter_that_says_why(run, rig, callback, said):
    run(f"def parse(self, r):\n    yield {{'before': 1}}\n    {callback}")
    job = rig.jobs()["/"]
    assert (job.state, job.failure) == (State.DEAD, Failure.PARSER_ERROR)
    assert said in job.detail
    assert items_of(rig) == ['{"before": 1}']


def test_the_run_names_what_works_otherwise(run):
    before = """
    class Number:
        count = 0
        def process_item(self, item):
            self.count += 1
            return item
        def close_spider(self):
            pass
    class Own:
        pass
    """
    settings = """
ITEM_PIPELINES = {"bot.spiders.plants.Number": 1, "scrapy.pipelines.files.FilesPipeline": 2}
FILES_STORE = "store"
DOWNLOADER_MIDDLEWARES = {"bot.spiders.plants.Own": 1}
"""
    body = """
    numbers = __import__("itertools").count()
    async def start(self):
        self.lock = __import__("threading").Lock()
        yield scrapy.Request(SITE, meta={"download_timeout": 3})
    def parse(self, response):
        yield from response.follow_all(["/1", "/2"], self.plant, cb_kwargs={"basket": []})
    def plant(self, response, basket):
        basket.append(1)
        yield {"took": response.meta.get("download_latency")}
        self.crawler.stats.get_value("item_scraped_count")
        next(self.numbers)
        raise scrapy.exceptions.CloseSpider
    def closed(self, reason):
        pass
    """
    told = " ".join(run(body, before=before, settings=settings).notes)
    for part in (
        *("Number.count", "FilesPipeline", "plants.Own", "attribute lock", "download_timeout"),
        *(
            '"basket"',
            "download_latency",
            "asks to be closed",
            "spider_closed",
            "item_scraped_count",
            "attribute numbers",
            "Number.close_spider",
        ),
    ):
        assert part in told


def test_a_plain_spider_is_told_nothing(run):
    body = (
        THREE + "def plant(self, r): return {'a': self.table}\n@cached_property\ndef table(self): return [1]"
    )
    assert run(body, before="from functools import cached_property").notes == []


@pytest.mark.parametrize(
    "value",
    [
        {"$function": ["os:getcwd"]},
        {"$function": ["bot.spiders.plants:scrapy.utils.misc.load_object"]},
        {"$object": {"class": {"$class": "subprocess:Popen"}, "attributes": {}, "items": None}},
        {"$method": ["text", "format"]},
        {"$pickle": "gAQu"},
    ],
)
def test_a_row_can_name_only_the_projects_own_code(rig, site, warm_sandbox, value):
    write_spider(rig.folder, site, "def parse(self, r): pass")
    asked = RequestInfo("parse", site.url, context=json.dumps({"meta": {"a": value}}))
    page = asked, warc.encode(Capture(site.url, 200, (), b"", 1.0), {})
    (outcome,) = warm_sandbox.parse(rig.worker().target("plants"), [page])
    assert "may not use" in outcome.detail


def test_a_carried_selector_refuses_to_look_at_the_page_that_it_has_left(run, rig, site):
    site.pages["/"] = "<h1>Bed</h1><dl><dt>Size</dt><dd>3</dd></dl>"
    body = """
    def parse(self, response):
        yield response.follow("/1", self.plant, cb_kwargs={"list": response.css("dl")})
    def plant(self, response, list):
        yield {"size": list.css("dt").xpath("following-sibling::dd/text()").get()}
        yield {"bed": list.xpath("../h1").get()}
    """
    run(body)
    assert items_of(rig) == ['{"size": "3"}']
    assert "'../h1' looks outside" in rig.jobs()["/1"].detail
