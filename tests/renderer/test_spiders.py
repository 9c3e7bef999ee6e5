"""A spider's `meta["playwright"]` sends that request, and no other, to the browser."""

from contextlib import closing

from scrapeline.renderer.client import Endpoint
from scrapeline.sandbox import Sandbox
from tests.support.spiders import begin, items_of, sorted_items, write_spider

PAGE_METHOD = """
class PageMethod:
    def __init__(self, method, *args, **kwargs):
        self.method, self.args, self.kwargs = method, args, kwargs
"""
SPIDER = """
async def start(self):
    yield scrapy.Request(SITE + "/plain")
    steps = [PageMethod("wait_for_selector", "h1")]
    meta = {"playwright": True, "playwright_page_methods": steps}
    yield scrapy.Request(SITE + "/drawn", meta=meta, cookies={"shop": "7"})
def parse(self, response):
    yield {response.url[-5:]: response.css("h1::text").get()}
"""


def test_only_the_request_that_asks_is_rendered(rig, site, renderer):
    late = "<body><script>setTimeout(() => document.body.innerHTML = '<h1>Fern</h1>', 1200)</script>"
    site.pages |= {"/plain": late, "/drawn": late}
    write_spider(rig.folder, site, SPIDER, 'USER_AGENT = "bot"', before=PAGE_METHOD)
    with closing(Sandbox()) as sandbox:
        begin(rig, sandbox)
        rig.fetch()
        rig.render(Endpoint(renderer.url))
        rig.finish()
    assert items_of(rig) == sorted_items([{"plain": None}, {"drawn": "Fern"}])
    (drawn,) = [seen.headers for seen in site.log if seen.path == "/drawn"]
    assert (drawn["User-Agent"], drawn["Cookie"]) == ("bot", "shop=7")
