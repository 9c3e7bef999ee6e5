"""What a spider gains, and what it is told, under scrapeline."""

import json

import pytest

from scrapeline.extract.captures import Capture, warc
from scrapeline.extract.results import RequestInfo
from scrapeline.jobs.message import Queue
from scrapeline.jobs.states import Failure, State
from tests.support.rigs import WorkerDied
from tests.support.site import Answer, moved
from tests.support.spiders import begin, crawl, items_of, sorted_items, write_spider

THREE = """
def parse(self, response):
    yield from response.follow_all(["/1", "/2", "/3"], self.plant)
"""


@pytest.fixture
def rig(local_rig, site):
    site.pages |= {"/": "front"} | {f"/{n}": f"<h1>Plant {n}</h1>" for n in (1, 2, 3)}
    return local_rig


@pytest.fixture
def run(rig, site, warm_sandbox):
    def run(body, args=None, **more):
        write_spider(rig.folder, site, body, **more)
        crawl(rig, warm_sandbox, args=args)
        return rig.state().run.ledger

    return run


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


def test_a_changed_item_replaces_the_old_although_another_page_is_gone(run, rig, site):
    for edition in (1, 2):
        body = f"def parse(self, r): return [{{'a': 1}}, {{'edition': {edition}}}, r.follow('/gone')]"
        run(body)
    assert rig.state().run.publication.records == 2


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


def test_the_settings_reach_the_fetcher_unless_the_target_has_its_own(run, rig, site):
    settings = (
        'DOWNLOAD_DELAY = 0.01\nRETRY_TIMES = 6\nUSER_AGENT = "bot"\nDOWNLOAD_TIMEOUT = 9\nDEPTH_LIMIT = 1'
    )
    keys = (
        'fetch.timeout = "5s"\nfetch.headers = { accept-language = "fr" }\nspider_settings.RETRY_TIMES = 4\n'
    )
    run(
        'custom_settings = {"CONCURRENT_REQUESTS": 2}\ndef parse(self, r): pass', settings=settings, keys=keys
    )
    target = rig.worker().target("plants")
    assert (target.fetch.rate, target.fetch.concurrency, target.fetch.timeout) == (100, 2, 5)
    assert target.retry.attempts == 5
    assert [site.log[-1].headers[name] for name in ("User-Agent", "Accept-Language")] == ["bot", "fr"]


def test_the_targets_depth_and_hosts_win_over_the_spiders(run, site):
    body = """
    allowed_domains = ["elsewhere.test"]
    def parse(self, response):
        yield response.follow(f"/{response.meta.get('depth', 0) + 1}")
    """
    run(body, settings="DEPTH_LIMIT = 1", keys=f'hosts = ["{site.host}"]\nlimits.depth = 2\n')
    assert site.paths == ["/", "/1", "/2"]


def test_start_requests_and_arguments_work(run, rig):
    body = """
    def start_requests(self):
        return [scrapy.Request(f"{SITE}/{self.first}")]
    def parse(self, response):
        return {"url": response.url[-1], "colour": self.colour}
    """
    run(body, args={"first": "2"}, keys='spider_args = { first = "1", colour = "red" }\n')
    assert items_of(rig) == sorted_items([{"url": "2", "colour": "red"}])


def test_a_long_start_is_stored_whole(rig, site, warm_sandbox):
    write_spider(rig.folder, site, 'start_urls = [SITE + "/"] * 1100')
    begin(rig, warm_sandbox)
    assert rig.backend.jobs.tally(rig.state().run.id).total == 1100


def test_a_key_holds_for_the_kinds_of_item_that_have_it(run, rig):
    before = "class Plant(scrapy.Item):\n    code = scrapy.Field()\n    name = scrapy.Field()"
    body = f"""{THREE}
def plant(self, response):
    yield Plant(code="A", name=response.url[-1])
    yield {{"review": "Fine"}}
    if response.url.endswith("3"):
        yield Plant(name="No code")
    """
    ledger = run(body, before=before, keys='key = "code"\n')
    assert [sorted(json.loads(item)) for item in items_of(rig)] == [["code", "name"], *[["review"]] * 3]
    assert ledger.invalid_records == 1


def test_equal_items_merge_where_the_page_type_says_so(run, rig):
    run(THREE + 'def plant(self, r): return {"a": 1}', keys='pages.plant.duplicates = "merge"\n')
    assert items_of(rig) == ['{"a": 1}']


def test_a_second_run_of_the_same_site_changes_nothing(run, rig):
    for _ in range(2):
        run(THREE + 'def plant(self, r): return [{"a": 1}] * 2')
    publication = rig.state().run.publication
    assert (publication.records, any(publication.changes.values())) == (6, False)


def test_a_failure_that_the_spider_makes_nothing_of_ends_as_it_always_does(run, rig, site):
    site.pages |= {"/1": Answer("", 404), "/2": Answer("", 500), "/3": moved("/3")}
    body = """
    def parse(self, response):
        yield from response.follow_all(["/1", "/2", "/4"], errback=self.failed)
        yield response.follow("/3", dont_filter=True)
    def failed(self, failure):
        self.crawler.stats.inc_value("failed")
    """
    site.pages["/robots.txt"] = "User-agent: *\nDisallow: /4"
    ledger = run(body, settings="RETRY_ENABLED = False\nREDIRECT_MAX_TIMES = 2")
    assert {(cause.state, cause.failure, cause.detail) for cause in ledger.causes.values()} == {
        (State.GONE, Failure.NOT_FOUND, "HTTP 404 Not Found"),
        (State.DEAD, Failure.SERVER_ERROR, "HTTP 500 Internal Server Error"),
        (State.DEAD, Failure.CLIENT_ERROR, "max redirections reached"),
        (State.SKIPPED, Failure.ROBOTS, f"It is disallowed by {site.url}/robots.txt"),
    }
    assert ledger.stats == {"failed": 3}
    assert rig.jobs()["/4"].capture is None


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


def test_a_spider_that_names_set_cookie_can_read_it(run, rig, site):
    site.pages["/"] = Answer("", headers={"Set-Cookie": "token=abc"})
    run("def parse(self, r): return {'c': r.headers[b'set-cookie'].decode()}")
    assert items_of(rig) == ['{"c": "token=abc"}']
    run("def parse(self, r): return {'c': r.headers['set-' + 'cookie'].decode()}")
    assert '{"c": "token=REDACTED"}' in items_of(rig)


def test_a_callback_can_be_ported_to_selectors(run, rig):
    run(THREE + "def plant(self, r): pass", keys='pages.plant.fields.name = { css = "h1" }\n')
    assert items_of(rig) == sorted_items({"name": f"Plant {n}"} for n in (1, 2, 3))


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


def test_every_page_has_the_same_start_time(run, rig):
    run(THREE + "def plant(self, r): return {'at': self.crawler.stats.get_value('start_time')}")
    assert len(items := items_of(rig)) == 3
    assert len(set(items)) == 1


def test_an_item_may_have_a_file(run, rig):
    run("def parse(self, r): return {'leaflet': [File('/1')]}", before="from scrapeline import File")
    assert rig.states()["/1"] is State.DONE


def test_a_resume_keeps_the_cookies_of_a_spiders_own_login(rig, site, warm_sandbox):
    site.pages["/"] = Answer("", headers={"Set-Cookie": "user=ann"})
    write_spider(rig.folder, site, THREE + "def plant(self, r): pass")
    begin(rig, warm_sandbox)
    rig.fetch()
    rig.worker().states.update("plants", lambda state: setattr(state, "resumed_at", rig.clock.now()))
    rig.finish()
    assert site.log[-1].headers["Cookie"] == "user=ann"


def test_a_page_number_that_the_class_holds_goes_on_counting(run, site):
    body = """
    page = 0
    def parse(self, response):
        if self.page < 3:
            Plants.page += 1
            yield response.follow(f"/{Plants.page}")
    """
    run(body)
    assert site.paths == ["/", "/1", "/2", "/3"]


def test_closespider_pagecount_bounds_the_run(run, site):
    run(THREE + "def plant(self, r): pass", settings="CLOSESPIDER_PAGECOUNT = 2")
    assert len(site.paths) == 2


def test_two_kinds_of_item_may_have_the_same_key(run, rig):
    before = "class Plant(scrapy.Item):\n    id = scrapy.Field()\nclass Review(Plant):\n    pass"
    run(
        "def parse(self, r): return [Plant(id=1), Review(id=1), Plant(id=1)]",
        before=before,
        keys='key = "id"\n',
    )
    assert items_of(rig) == ['{"id": 1}'] * 2


def test_a_duplicates_pipeline_holds_across_callbacks_and_keeps_its_sets_apart(run, rig):
    before = """
    from scrapy.exceptions import DropItem
    class Once:
        plants, beds = set(), set()
        def process_item(self, item):
            seen = self.beds if "bed" in item else self.plants
            if item["id"] in seen:
                raise DropItem
            seen.add(item["id"])
            return item
    """
    body = """
    def parse(self, r): return [{"id": 1}, r.follow("/1", self.plant)]
    def plant(self, r): return [{"id": 1}, {"id": 1, "bed": True}]
    """
    run(body, before=before, settings='ITEM_PIPELINES = {"bot.spiders.plants.Once": 1}')
    assert items_of(rig) == sorted_items([{"id": 1}, {"id": 1, "bed": True}])


def test_a_files_pipeline_chooses_what_is_downloaded(run, rig, site):
    before = """
    from scrapy.pipelines.files import FilesPipeline
    class Leaflets(FilesPipeline):
        def get_media_requests(self, item, info):
            return [scrapy.Request(SITE + "/2"), scrapy.FormRequest(SITE + "/3", formdata={"a": "b"})]
        def item_completed(self, results, item, info):
            __import__("json").dumps(item)
            return item | {"paths": [result["path"] for ok, result in results if ok]}
    """
    settings = """
FILES_STORE = "store"
ITEM_PIPELINES = {"scrapy.pipelines.files.FilesPipeline": 1, "bot.spiders.plants.Leaflets": 2}
"""
    ledger = run("def parse(self, r): return {'file_urls': [SITE + '/1']}", before=before, settings=settings)
    (item,) = map(json.loads, items_of(rig))
    assert [file["url"] for file in item["files"] + item["paths"]] == [f"{site.url}/1", f"{site.url}/2"]
    assert rig.states() == dict.fromkeys(["/", "/1", "/2"], State.DONE)
    assert "more than a GET" in " ".join(ledger.notes)
    assert not (rig.folder / "store").exists()


@pytest.mark.slow
def test_a_start_of_large_requests_is_stored_a_few_at_a_time(rig, site, warm_sandbox):
    body = """
    async def start(self):
        for n in range(26):
            yield scrapy.Request(f"{SITE}/{n}", method="POST", body=f"{n:4}" * 10**6)
    """
    write_spider(rig.folder, site, body)
    begin(rig, warm_sandbox)
    assert rig.backend.jobs.tally(rig.state().run.id).total == 26


def test_requests_that_are_handed_to_the_engine_at_the_opening_are_made(run, site):
    body = """
    start_urls = []
    @classmethod
    def from_crawler(cls, crawler):
        spider = super().from_crawler(crawler)
        crawler.signals.connect(spider.opened, scrapy.signals.spider_opened)
        return spider
    def opened(self):
        self.crawler.engine.crawl(scrapy.Request(SITE + "/1"))
    def parse(self, response):
        response.request.headers.get("Cookie")
    """
    assert "Cookie header" in " ".join(run(body).notes)
    assert site.paths == ["/1"]
