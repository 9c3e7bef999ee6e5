"""Runs spiders in Scrapy itself, each in a process of its own. One more downloader middleware stands in for the sites.

It is asked for `spiders`, or to draw `count` of them by `seed`. With `pages` it answers requests from those, and
without them it lets only the first `most_starts` outputs of `start` through, and answers none. `entries` replace
a spider's start by a URL and its callback.
"""

import gc
import json
import multiprocessing
import random
import tempfile
from datetime import date, time
from pathlib import Path
from typing import Any, ClassVar

from itemadapter import ItemAdapter
from scrapy import Request, signals
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.exceptions import IgnoreRequest
from scrapy.responsetypes import responsetypes
from scrapy.spiderloader import get_spider_loader
from scrapy.utils.misc import load_object
from scrapy.utils.project import get_project_settings

from benchmarks.spiders.checkouts import answer_with, clock_settings

_LONGEST = 120
_MOST_REQUESTS = 300
_QUIET = {
    "LOG_ENABLED": False,
    "ROBOTSTXT_OBEY": False,
    "DOWNLOAD_HANDLERS": {},  # A browser's would start one.
    "TELNETCONSOLE_ENABLED": False,
    "REMOTE_CONTROL_ENABLED": False,
    "SPIDER_LOADER_CLASS": "scrapy.spiderloader.DummySpiderLoader",
}


class Sites:
    pages: ClassVar[list[dict] | None] = None
    requests: ClassVar[list[dict]] = []

    def process_request(self, request):
        headers = {
            name.decode().lower(): b", ".join(all).decode("latin-1") for name, all in request.headers.items()
        }
        headers.pop("accept-encoding", None)
        seen = {
            "method": request.method,
            "url": request.url.partition("#")[0],
            "body": request.body.decode("latin-1"),
            "headers": headers,
            "browser": bool(request.meta.get("playwright") or request.meta.get("camoufox")),
        }
        self.requests.append(seen)
        if self.pages is None:
            request.errback = None
            raise IgnoreRequest
        page = seen["page"] = self._page_for(request) if len(self.requests) <= _MOST_REQUESTS else None
        body, headers = (
            (page["body"].encode("latin-1"), {"Content-Type": page["type"]}) if page else (b"", {})
        )
        kind = responsetypes.from_args(
            headers={k.encode(): v.encode() for k, v in headers.items()}, url=request.url, body=body
        )
        return kind(request.url, status=200 if page else 404, headers=headers, body=body)

    def _page_for(self, request):
        """The one that the project's tests give to the callback, or else to a method that it calls."""
        same = (request.method, request.url.partition("#")[0], request.body.decode("latin-1"))
        for earlier in self.requests[:-1]:
            if (earlier["method"], earlier["url"], earlier["body"]) == same:
                return earlier["page"]
        callback = request.callback or self.spider.parse
        own = [page for page in self.pages if page["method"] == callback.__name__]
        fitting = own or [page for page in self.pages if page["method"] in callback.__code__.co_names]
        return max(fitting, key=lambda page: page["url"] == request.url, default=None)

    @classmethod
    def from_crawler(cls, crawler):
        sites = cls()
        sites.spider = crawler.spider
        return sites


class FirstStarts:
    most = None
    error = ""

    async def process_start(self, start):
        count = 0
        try:
            async for output in start:
                yield output
                if (count := count + 1) == self.most:
                    return
        except Exception as error:
            FirstStarts.error = repr(error)


def crawl(spider, question, output: Path) -> None:
    Sites.pages = question["pages"].get(spider.name, []) if "pages" in question else None
    FirstStarts.most = question.get("most_starts")
    if entry := question.get("entries", {}).get(spider.name):

        async def start(self):
            yield Request(entry["url"], getattr(self, entry["method"]))

        spider.start = start
    settings = get_project_settings()
    settings.setdict(_QUIET | clock_settings(Sites.pages or []), "cmdline")
    settings["DOWNLOADER_MIDDLEWARES_BASE"][Sites] = 10_000
    settings["SPIDER_MIDDLEWARES_BASE"][FirstStarts] = 0
    items, errors = [], []

    def keep(item):
        items.append(ItemAdapter(item).asdict())

    def failed(failure):
        errors.append(repr(failure.value))

    process = AsyncCrawlerProcess(settings)
    crawler = process.create_crawler(spider)
    crawler.signals.connect(keep, signals.item_scraped)
    crawler.signals.connect(failed, signals.spider_error)
    crawling = process.crawl(crawler)
    process.start()
    errors += filter(None, [FirstStarts.error, crawling.exception() and repr(crawling.exception())])
    output.write_text(
        json.dumps({"requests": Sites.requests, "items": items, "errors": errors}, default=_plain)
    )


def _plain(value: Any) -> str:
    return value.isoformat() if isinstance(value, date | time) else str(value)


def crawl_all(question: dict) -> dict[str, dict]:
    loader = get_spider_loader(settings := get_project_settings())
    for kind in ("ITEM_PIPELINES", "SPIDER_MIDDLEWARES", "DOWNLOADER_MIDDLEWARES", "EXTENSIONS"):
        for component in (*settings[f"{kind}_BASE"], *settings[kind]):
            load_object(component)  # Once, and not in each child.
    load_object(settings["DOWNLOAD_HANDLERS_BASE"]["http"])
    gc.freeze()
    names = question.get("spiders") or sorted(loader.list())
    if "seed" in question:
        names = sorted(random.Random(question["seed"]).sample(names, question["count"]))
    found = {}
    for name in names:
        with tempfile.NamedTemporaryFile() as file:
            arguments = (loader.load(name), question, Path(file.name))
            child = multiprocessing.get_context("fork").Process(target=crawl, args=arguments)
            child.start()
            child.join(_LONGEST)
            child.kill()
            found[name] = json.loads(
                file.read() or '{"requests": [], "items": [], "errors": ["did not end"]}'
            )
    return found


if __name__ == "__main__":
    answer_with(crawl_all)
