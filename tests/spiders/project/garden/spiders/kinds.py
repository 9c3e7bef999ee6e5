import scrapy
from scrapy.linkextractors import LinkExtractor
from scrapy.spiders import CrawlSpider, CSVFeedSpider, Rule, SitemapSpider, XMLFeedSpider

from garden.parts import OnSite


class Rules(OnSite, CrawlSpider):
    name = "rules"
    rules = (
        Rule(LinkExtractor(restrict_css="a.next")),
        Rule(LinkExtractor(allow="/plants/"), "plant", cb_kwargs={"shelf": 3}, process_request="mark"),
        Rule(LinkExtractor(allow="/missing"), errback="lost"),
    )

    def mark(self, request, response):
        return request.replace(headers={"X-Mark": "1"})

    def parse_start_url(self, response):
        yield self.seen(response)

    def plant(self, response, shelf):
        return self.seen(response, shelf=shelf, text=response.meta["link_text"], depth=response.meta["depth"])

    def lost(self, failure):
        yield self.seen(failure.value.response, lost=True)


class Maps(OnSite, SitemapSpider):
    name = "maps"
    sitemap_rules = (("/plants/", "plant"),)

    @property
    def sitemap_urls(self):
        return [f"{self.site}/robots.txt"]

    def plant(self, response):
        yield self.seen(response)


class Nodes(OnSite, XMLFeedSpider):
    name = "nodes"
    paths = ("/feed.xml",)
    itertag = "plant"

    def parse_node(self, response, node):
        return {"name": node.xpath("name/text()").get()}


class Rows(OnSite, CSVFeedSpider):
    name = "rows"
    paths = ("/feed.csv",)
    delimiter = ";"

    def parse_row(self, response, row):
        return row


class Responses(OnSite, scrapy.Spider):
    name = "responses"
    paths = (
        "/api",
        "/feed.xml",
        "/feed.csv",
        "/picture",
        "/latin",
        "/packed",
        "/plants/1#care",
        "/a/../b?q='x'",
    )

    async def parse(self, response):
        return self.seen(
            response,
            kind=type(response).__name__,
            encoding=getattr(response, "encoding", None),
            body=response.body.hex(),
            headers=sorted(response.headers.to_unicode_dict()),
            agent=response.request.headers["User-Agent"].decode(),
        )
