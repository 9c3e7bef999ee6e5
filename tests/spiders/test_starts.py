"""A spider's first requests."""

import pytest

from tests.support.spiders import begin, items_of, sorted_items, write_spider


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
