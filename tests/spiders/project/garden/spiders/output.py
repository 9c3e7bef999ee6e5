import asyncio
import collections
import datetime
import decimal
import functools
import re
import uuid
import zoneinfo

import scrapy

from garden.parts import Light, OnSite, Plant, PlantLoader, Pot, Seed, Spot, Tool

VALUES = {
    "moment": datetime.datetime(2030, 3, 31, 1, 30, tzinfo=zoneinfo.ZoneInfo("Europe/Paris")),
    "naive": datetime.datetime.fromisoformat("2030-01-02T03:04:05.000006"),
    "day": datetime.date(2030, 1, 2),
    "span": datetime.timedelta(days=-1, seconds=5),
    "price": decimal.Decimal("6.50"),
    "floats": [1.0, 1e300, float("inf"), 2**80],
    "nested": {1: ("a", b"\xff"), "$tuple": {2}, (1, 2): frozenset()},
    "lists": collections.defaultdict(list, a=[1]),
    "items": [Plant(name="Fern"), Pot("Clay", Plant(size=3)), Tool("Hoe"), Seed(name="Bean")],
    "own": [Light.SHADE, Spot(1, 2), Plant],
    "others": [uuid.UUID(int=7), re.compile("a+", re.I), "\ud800 ☘"],
}


class Carried(OnSite, scrapy.Spider):
    name = "carried"

    def parse(self, response):
        loader = PlantLoader(response=response)
        loader.add_css("bed", "h1::text")
        meta = {"values": VALUES, "loader": loader, "row": response.css("tr")[0], "then": self.name_in}
        yield response.follow("/plants/1", self.plant, meta=meta, cb_kwargs=VALUES)
        for number in (2, 3):
            yield response.follow(f"/plants/{number}", lambda page, n=number: self.numbered(page, n))
        yield response.follow("/plants/4", functools.partial(self.numbered, number=4))
        yield response.follow("/more", self.__hidden)

    def name_in(self, response):
        return response.css("h1::text").get()

    def plant(self, response, **arguments):
        meta = response.meta
        yield {"meta": ascii(meta["values"]), "arguments": ascii(arguments), "equal": arguments == VALUES}
        yield {"cells": meta["row"].xpath("./td/text()").getall()}
        meta["loader"].add_value("name", meta["then"](response))
        yield meta["loader"].load_item()

    def numbered(self, response, number):
        yield self.seen(response, number=number)

    def __hidden(self, response):
        yield self.seen(response)


class Items(OnSite, scrapy.Spider):
    name = "items"
    paths = ("/plants/1", "/plants/2")

    async def parse(self, response):
        await asyncio.sleep(0)
        for item in (
            Plant(name="Fern", size=30),
            Pot("Clay", Plant(name="Ivy")),
            Tool("Hoe"),
            Seed(name="Bean"),
        ):
            yield item
        yield {"name": "twice"}
        yield None
        yield {"name": "twice"}


class Pipelines(OnSite, scrapy.Spider):
    name = "pipelines"
    paths = ("/plants/1", "/plants/2", "/plants/3")
    custom_settings = {"ITEM_PIPELINES": {"garden.parts.Label": 2, "garden.parts.Unique": 1}}

    def parse(self, response):
        return [{"name": response.css("h1::text").get()}, {"name": "On every page"}] * 2


class Middlewares(OnSite, scrapy.Spider):
    name = "middlewares"
    custom_settings = {"SPIDER_MIDDLEWARES": {"garden.parts.Steer": 500}}

    def parse(self, response):
        yield from response.follow_all(["/plants/1", "/plants/2", "/plants/3"], self.plant)

    def plant(self, response):
        yield {"name": response.css("h1::text").get()}
        if response.url.endswith("2"):
            raise KeyError("soil")


class Crawler(OnSite, scrapy.Spider):
    name = "crawler"

    @classmethod
    def from_crawler(cls, crawler, *args, **kwargs):
        spider = super().from_crawler(crawler, *args, **kwargs)
        crawler.settings.set("USER_AGENT", "late/2.0", priority="spider")
        crawler.signals.connect(spider.opened, scrapy.signals.spider_opened)
        return spider

    def opened(self):
        self.mood = "open"

    async def start(self):
        self.token = "from start"
        yield scrapy.Request(self.start_urls[0])

    def parse(self, response):
        self.heading = response.css("h1::text").get()
        self.crawler.stats.inc_value("beds")
        self.logger.debug("At %s", response.url)
        self.crawler.engine.crawl(scrapy.Request(f"{self.site}/plants/1", self.plant))

    def plant(self, response):
        yield {"all": [self.mood, self.token, self.heading, self.settings["GREETING"]]}


class Breaks(OnSite, scrapy.Spider):
    name = "breaks"

    def parse(self, response):
        yield self.seen(response)
        yield response.follow("/plants/1", self.seen)
        yield {"name": response.css("h9::text").get().strip()}
