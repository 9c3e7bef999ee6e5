"""How a spider's settings, cookies and failures meet the target's."""

from scrapeline.jobs.states import Failure, State
from tests.support.site import Answer, moved
from tests.support.spiders import THREE, begin, items_of, sorted_items, write_spider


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


def test_a_spider_that_names_set_cookie_can_read_it(run, rig, site):
    site.pages["/"] = Answer("", headers={"Set-Cookie": "token=abc"})
    run("def parse(self, r): return {'c': r.headers[b'set-cookie'].decode()}")
    assert items_of(rig) == ['{"c": "token=abc"}']
    run("def parse(self, r): return {'c': r.headers['set-' + 'cookie'].decode()}")
    assert '{"c": "token=REDACTED"}' in items_of(rig)


def test_a_callback_can_be_ported_to_selectors(run, rig):
    run(THREE + "def plant(self, r): pass", keys='pages.plant.fields.name = { css = "h1" }\n')
    assert items_of(rig) == sorted_items({"name": f"Plant {n}"} for n in (1, 2, 3))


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


def test_adaptive_callbacks_keep_to_their_share_and_lose_no_item(run, rig, site):
    body = THREE + 'def plant(self, response):\n    yield {"name": response.css("h1::text").get()}\n'
    keys = '[pages.parse]\nrefetch = "adaptive"\n[pages.plant]\nrefetch = "adaptive"\n'
    for _ in range(4):
        run(body, keys=keys)
    assert [site.visits(f"/{n}") for n in (1, 2, 3)] == [2, 2, 2]
    assert (rig.state().run.publication.records, rig.state().run.publication.changes) == (3, {})
