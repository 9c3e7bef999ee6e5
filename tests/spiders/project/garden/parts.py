import dataclasses
import enum
from typing import NamedTuple

import attrs
import pydantic
import scrapy
from itemadapter import ItemAdapter
from itemloaders.processors import MapCompose, TakeFirst
from scrapy.exceptions import DropItem
from scrapy.loader import ItemLoader
from scrapy.spidermiddlewares.base import BaseSpiderMiddleware


class OnSite:
    """The tests give the site's address as an argument."""

    allowed_domains = ("127.0.0.1",)
    paths = ("/",)

    def __init__(self, site, **arguments):
        super().__init__(site=site, **arguments)
        self.start_urls = [site + path for path in self.paths]

    def seen(self, response, **more):
        return {"url": response.url, "status": response.status, **more}


class Plant(scrapy.Item):
    name = scrapy.Field()
    size = scrapy.Field(serializer=lambda size: f"{size} cm")
    bed = scrapy.Field()


@dataclasses.dataclass(slots=True)
class Pot:
    name: str
    plant: Plant | None = None


@attrs.define
class Tool:
    name: str


class Seed(pydantic.BaseModel):
    name: str


class Light(enum.Enum):
    SHADE = 1


class Spot(NamedTuple):
    row: int
    place: int


class PlantLoader(ItemLoader):
    default_item_class = Plant
    default_output_processor = TakeFirst()
    name_in = MapCompose(str.upper)


class Label:
    @classmethod
    def from_crawler(cls, crawler):
        made = cls()
        made.greeting = crawler.settings["GREETING"]
        return made

    def open_spider(self, spider):
        self.label = f"{self.greeting} {spider.name}"

    async def process_item(self, item, spider):
        if item["name"] == "Plant 2":
            raise DropItem("It is sold out.")
        return item | {"label": self.label}


class Unique:
    def __init__(self):
        self.names = set()

    def process_item(self, item):
        if (name := ItemAdapter(item)["name"]) in self.names:
            raise DropItem("It has been seen.")
        self.names.add(name)
        return item


class Steer(BaseSpiderMiddleware):
    def get_processed_request(self, request, response):
        request.headers["X-Steered"] = "start" if response is None else "link"
        return None if request.url.endswith("/plants/3") else request

    def get_processed_item(self, item, response):
        return item | {"from": response.url}

    def process_spider_exception(self, response, exception):
        return [{"name": f"rescued from {exception!r}"}]
