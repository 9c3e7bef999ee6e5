"""An open spider with its middlewares and pipelines: the part of Scrapy's engine that needs no network."""

import re
import sys
import time
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import contextmanager, suppress
from types import SimpleNamespace
from typing import Any, NoReturn, TypeVar

from scrapy import Request, Spider, signals
from scrapy.core.scraper import Scraper
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.httpauth import HttpAuthMiddleware
from scrapy.downloadermiddlewares.offsite import OffsiteMiddleware
from scrapy.downloadermiddlewares.redirect import MetaRefreshMiddleware, RedirectMiddleware
from scrapy.exceptions import NotConfigured
from scrapy.extension import ExtensionManager
from scrapy.utils.asyncgen import as_async_generator
from scrapy.utils.misc import arg_to_iter, build_from_crawler

from scrapeline.extract.results import ParserFault
from scrapeline.spiders.describing import (
    default_headers,
    downloader_middlewares_of,
    listeners,
    unsent_signals,
)
from scrapeline.spiders.duplicates import DuplicateFilters
from scrapeline.spiders.loading import code_of, make_crawler
from scrapeline.spiders.media import replace_media_pipelines
from scrapeline.spiders.requests import RequestCodec
from scrapeline.spiders.state import Attributes
from scrapeline.spiders.stats import PageStats
from scrapeline.spiders.surroundings import other_findings
from scrapeline.spiders.tagged import TaggedJson
from scrapeline.targets import Target

T = TypeVar("T")

_READS_START_TIME = re.compile(rb"get_value\(\s*.start_time")
_OFFSITE = "scrapy.downloadermiddlewares.offsite.OffsiteMiddleware"


class SpiderEngine:
    """It stands in for `crawler.engine` too."""

    def __init__(self, target: Target, args: Mapping[str, str], crawler: Crawler) -> None:
        assert crawler.spider
        self.target, self.args, self.crawler, self.spider = target, dict(args), crawler, crawler.spider
        self.settings = settings = crawler.settings
        self.notes = [
            f"{name} only chooses the files. They are stored with the dataset, as they are and named by their "
            "content, and not in FILES_STORE or IMAGES_STORE."
            for name in replace_media_pipelines(settings)
        ]
        """What holds for the whole run."""
        self.notes += (
            f"The downloader middleware {each.path} does not run. See fetch.headers, fetch.proxy and [retry]."
            for each in downloader_middlewares_of(settings)
            if not each.runs
        )
        self.notes += (f"{each.subject}. {each.advice}" for each in other_findings(target, settings))
        settings.set("WARN_ON_GENERATOR_RETURN_VALUE", False, "cmdline")  # It reads the source from the disk.
        settings.freeze()
        crawler.extensions = ExtensionManager(crawler=crawler)
        crawler.engine = self  # type: ignore[assignment]
        self.scraper = Scraper(crawler)
        self.auth = build_from_crawler(HttpAuthMiddleware, crawler)
        self.redirects: list[RedirectMiddleware | MetaRefreshMiddleware] = [
            *self._built(RedirectMiddleware),
            *self._built(MetaRefreshMiddleware),
        ]
        keeps_to_domains = (
            target.may_go_anywhere and settings["DOWNLOADER_MIDDLEWARES"].get(_OFFSITE, 0) is not None
        )
        self.offsite = OffsiteMiddleware(crawler.stats) if keeps_to_domains else None
        self.downloader = SimpleNamespace(
            middleware=SimpleNamespace(middlewares=[self.auth, *self.redirects])
        )
        self.default_headers = default_headers(settings)
        self.values = TaggedJson(self.spider, code_of(target).packages)
        self.requests = RequestCodec(target, self.spider, self.values)
        self.scheduled: list[Request] = []
        """What the project has handed to `crawl`, in place of yielding it."""
        self.asked_to_close = False
        self.page_notes: list[str] = []
        self.reads_start_time = any(_READS_START_TIME.search(source) for _, source in code_of(target).sources)
        self.fingerprints: dict[str, str] = {}
        """Of plain GETs, by URL. Pages repeat their links, and a fingerprint is the dearest part of one."""
        self.running, self.opened_at = True, time.time()

    @classmethod
    async def open(cls, target: Target, args: Mapping[str, str]) -> "SpiderEngine":
        engine = cls(target, args, await make_crawler(target, args))
        await engine._open()
        return engine

    async def _open(self) -> None:
        pipelines = self.scraper.itemproc.middlewares
        await self.scraper.itemproc.open_spider_async()
        await self.crawler.signals.send_catch_log_async(signals.spider_opened, spider=self.spider)
        await self.crawler.signals.send_catch_log_async(signals.engine_started)
        self.notes += (
            f"The signal {name} is never sent, so what the spider does then is not done. "
            "Many processes share a run, and none of them is the last."
            for name in unsent_signals(self.crawler)
        )
        self.notes += (
            f"{type(each).__name__}.close_spider is never called, so what that pipeline does then is not done."
            for each in pipelines
            if hasattr(each, "close_spider")
        )
        self.stats = PageStats(self.crawler.stats)
        self.duplicates = DuplicateFilters(pipelines)
        own = [
            each
            for each in self.scraper.spidermw.middlewares
            if not type(each).__module__.startswith("scrapy.")
        ]
        holders = [self.spider, sys.modules[type(self.spider).__module__], *own, *pipelines]
        apart = [*holders, self.crawler, self.crawler.stats, self.settings]
        self.state = [Attributes(holder, self.values.is_own, apart) for holder in holders]
        """The spider's comes first."""
        self._heard = {
            signal
            for signal in vars(signals).values()
            if type(signal) is object and listeners(self.crawler, signal)
        }

    def _built(self, middleware: type[T]) -> Iterator[T]:
        with suppress(NotConfigured):
            yield build_from_crawler(middleware, self.crawler)

    @contextmanager
    def afresh(self) -> Iterator[None]:
        """Whatever is done within leaves no trace on the next page."""
        self.scheduled, self.asked_to_close, self.page_notes = [], False, []
        self.stats.reset()
        try:
            yield
        finally:
            for attributes in self.state:
                attributes.restore()

    def is_offsite(self, request: Request) -> bool:
        is_exempt = request.dont_filter or request.meta.get("allow_offsite")
        return self.offsite is not None and not (
            is_exempt or self.offsite.should_follow(request, self.spider)
        )

    def is_heard(self, signal: object) -> bool:
        return signal in self._heard

    async def send(self, signal: object, **arguments: Any) -> None:
        if signal in self._heard:
            await self.crawler.signals.send_catch_log_async(signal, spider=self.spider, **arguments)

    async def start(self) -> AsyncIterator[Any]:
        """Scrapy has stopped calling `start_requests`, which many spiders still have in place of `start`."""
        definers = (vars(kind) for kind in type(self.spider).__mro__)
        if "start" in next(each for each in definers if "start" in each or "start_requests" in each):
            outputs = self.spider.start()
        else:
            outputs = as_async_generator(arg_to_iter(self.spider.start_requests()))  # type: ignore[attr-defined]
        if not isinstance(outputs, AsyncIterator):
            raise ParserFault("The spider's start must be an async generator: an async def that yields.")
        for process_start in filter(None, self.scraper.spidermw.methods["process_start"]):
            outputs = process_start(outputs)
        async for output in outputs:
            yield output

    def crawl(self, request: Request, spider: Spider | None = None) -> None:
        self.scheduled.append(request)

    def close_spider(self, *_: object, **__: object) -> None:
        self.asked_to_close = True

    async def close_spider_async(self, **_: object) -> None:
        self.asked_to_close = True

    def download(self, request: Request) -> NoReturn:
        raise ParserFault(
            f"engine.download cannot fetch {request}, since a callback cannot wait for a page. "
            "Yield the request, and go on in its callback."
        )

    download_async = download
