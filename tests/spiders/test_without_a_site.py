"""A spider's items and responses that no site gives: those of its start, and of `data:` and `file:` URLs."""

import pytest

from tests.support.spiders import crawl, items_of, sorted_items, write_spider

PIPELINE = """
class Shout:
    def process_item(self, item):
        return {"name": item["name"].upper()}
class Plant(scrapy.Item):
    name = scrapy.Field()
"""


@pytest.mark.parametrize("backend", ["local_rig", "aws_rig"])
def test_they_pass_the_pipelines_and_cost_no_request(request, backend, site, warm_sandbox):
    rig = request.getfixturevalue(backend)
    (rig.folder / "saved.html").write_bytes('<meta charset="latin-1"><h1>röschen</h1>'.encode("latin-1"))
    site.pages["/"] = "<h1>front</h1>"
    body = f"""
    async def start(self):
        yield Plant(name="fern")
        yield {{"name": "fern"}}
        yield {{"name": "fern"}}
        yield scrapy.Request("{(rig.folder / "saved.html").as_uri()}", self.plant)
        yield scrapy.Request("data:,")
    def parse(self, response):
        yield scrapy.Request(SITE, self.plant)
        yield scrapy.Request("data:text/html;charset=utf-8,<h1>ivy</h1>", self.plant)
    def plant(self, response):
        yield {{"name": response.css("h1::text").get() + " " + response.url[:4]}}
    """
    settings = 'ITEM_PIPELINES = {"bot.spiders.plants.Shout": 1}'
    write_spider(rig.folder, site, body, settings, f'hosts = ["{site.host}"]\n', before=PIPELINE)
    crawl(rig, warm_sandbox)
    names = [*["FERN"] * 3, "RÖSCHEN FILE", "IVY DATA", "FRONT HTTP"]
    assert items_of(rig) == sorted_items({"name": name} for name in names)
    assert site.paths == ["/"]


def test_a_link_on_a_page_cannot_open_a_file_or_pass_for_an_item(local_rig, site, warm_sandbox):
    (own := local_rig.folder / "own.txt").write_text("private")
    site.pages["/"] = f'<a href="{own.as_uri()}">1</a><a href="spider://local/item">2</a>'
    body = (
        "def parse(self, r): return r.follow_all(css='a', callback=self.plant)\ndef plant(self, r): return {}"
    )
    write_spider(local_rig.folder, site, body)
    crawl(local_rig, warm_sandbox)
    assert items_of(local_rig) == []
    assert local_rig.state().run.ledger.dropped == {"file:": 1, "spider:": 1}
