"""The parser of a spider's page: its response goes through the middlewares, the callback and the pipelines."""

import json
import random
from collections.abc import AsyncIterator
from typing import Any

from scrapy import Request, signals
from scrapy.exceptions import CloseSpider, DropItem
from scrapy.http import Response
from scrapy.utils.asyncgen import as_async_generator
from twisted.python import failure as twisted

from scrapeline.extract.captures import Capture
from scrapeline.extract.link_set import LinkSet
from scrapeline.extract.python import MOST_OUTPUTS
from scrapeline.extract.results import Extraction, Mismatch, ParserFault, RequestInfo
from scrapeline.fetch.cookies import Jar
from scrapeline.jobs.ids import OWNER_LENGTH, request_of
from scrapeline.spiders import notes
from scrapeline.spiders.carrying import pass_on, take_up
from scrapeline.spiders.engine import SpiderEngine
from scrapeline.spiders.faults import account_of
from scrapeline.spiders.items import PageItems
from scrapeline.spiders.links import RequestQueue, fingerprint_of
from scrapeline.spiders.loading import complete
from scrapeline.spiders.local import START_ITEM
from scrapeline.spiders.requests import Context, read_context
from scrapeline.spiders.responses import downloaded
from scrapeline.spiders.state import Snapshot
from scrapeline.spiders.volatile import VolatileValues
from scrapeline.targets import FILE, Target

_MOST_ENGINES = 4


class SpiderExtractor:
    """Parses the pages of all of a spider's callbacks. Build it once and keep it."""

    def __init__(self, target: Target) -> None:
        self._target = target
        self._engines: dict[tuple[str, str], SpiderEngine] = {}

    def extract(self, capture: Capture, asked: RequestInfo) -> Extraction:
        context = read_context(asked.context)
        args = context.get("args", {})
        # Each run has a new spider, whose constructor may look at the date.
        key = asked.job[:OWNER_LENGTH], json.dumps(args)
        engine = self._engines.pop(key, None) or complete(SpiderEngine.open(self._target, args))
        self._engines = dict([*self._engines.items(), (key, engine)][-_MOST_ENGINES:])
        with engine.afresh():
            return complete(_Scrape(engine, capture, asked, context).run())


class _Scrape:
    """As in Scrapy, what a callback has yielded stands if it then fails."""

    def __init__(self, engine: SpiderEngine, capture: Capture, asked: RequestInfo, context: Context) -> None:
        take_up(engine, context)
        self._engine, self._capture, self._asked, self._context = engine, capture, asked, context
        self._request = request = engine.requests.request_of(
            asked._replace(url=asked.url or capture.url), context
        )
        origin = request_of(asked.job) or fingerprint_of(engine, request)
        jar = Jar(context.get("jar", ""))
        if "jar" in context:
            jar.keep(capture)
        random.seed(f"{origin} {capture.fetched_at}")  # So that a second parse draws the same numbers.
        since = min(capture.fetched_at, engine.opened_at)
        volatile = VolatileValues(
            since, capture.body, f"{capture.url} {capture.header('Location')} {asked.context}"
        )
        self._queue = RequestQueue(engine, origin, volatile, (request.meta.get("cookiejar"), jar.saved()))
        self._items = PageItems(engine.target.pages[asked.page], capture.url, origin, volatile)
        self._faults: list[str] = []
        self._is_handled = False
        carried = request.meta | request.cb_kwargs
        self._shared = {
            name: Snapshot(carried[name], engine.values.is_own)
            for name in context.get("shared", ())
            if name in carried
        }

    async def run(self) -> Extraction:
        engine, queue = self._engine, self._queue
        result = downloaded(engine, self._request, self._capture, self._asked.url)
        if self._asked.url == START_ITEM:
            self._is_handled = True
            await self._through_pipelines(engine.values.decode(json.loads(self._capture.body)), None)
        elif isinstance(result, Request):
            self._is_handled = True
            queue.add(result, is_sequel=True)
        else:
            await self._scrape(result)
        for request in engine.scheduled:
            queue.add(request)
        carried = pass_on(engine, self._context, len(queue))
        links, unusable = queue.take(carried.context)
        files = LinkSet(engine.target.ignore_params)
        for url in (url for item in self._items.items for url in item.files):
            files.add(url, url, FILE, "normal")
        fault = next(iter([*self._faults, *map(str, queue.faults)]), "")
        shared = [name for name, snapshot in self._shared.items() if snapshot.has_changed]
        lost = [*self._context.get("lost", ()), *carried.context.get("lost", ())]
        told = [
            *notes.of_request(engine, self._request),
            *notes.of_state(engine, carried.changed, lost, shared),
            *engine.page_notes,
        ]
        return Extraction(
            self._items.items,
            links + files.results()[0],
            unusable,
            fault=fault,
            unhandled="" if self._items.items or links or fault else self._unhandled(result),
            notes=tuple(dict.fromkeys(told)),
            stats=engine.stats.counts(),
        )

    async def _scrape(self, result: Response | Exception) -> None:
        response = result if isinstance(result, Response) else None
        try:
            count = 0
            async for output in await self._outputs(result):
                if (count := count + 1) > MOST_OUTPUTS:
                    raise ParserFault(
                        f"The callback yields over {MOST_OUTPUTS:,} things. Does it loop for ever?"
                    )
                if isinstance(output, Request):
                    self._queue.add(output)
                elif output is not None:
                    await self._through_pipelines(output, response)
        except CloseSpider as closing:
            self._engine.page_notes.append(f"The spider raises CloseSpider: {str(closing.reason)[:200]}")
            self._engine.asked_to_close = True
        except (MemoryError, Mismatch):
            raise
        except Exception as error:
            if error is not result:  # An errback may raise its failure again, and one that is missing does.
                self._faults.append(account_of(error))
                await self._engine.send(signals.spider_error, failure=_failure(error), response=response)

    async def _outputs(self, result: Response | Exception) -> AsyncIterator[Any]:
        scraper = self._engine.scraper

        async def call_spider(given: Response | twisted.Failure, request: Request) -> Any:
            self._is_handled = isinstance(given, Response)
            return await scraper.call_spider_async(given, request)

        if isinstance(result, Exception):
            return as_async_generator(await call_spider(_failure(result), self._request))
        assert result.request
        await self._engine.send(signals.response_received, response=result, request=result.request)
        return await scraper.spidermw.scrape_response_async(call_spider, result, result.request)

    async def _through_pipelines(self, item: Any, response: Response | None) -> None:
        engine = self._engine
        engine.duplicates.ids.clear()
        try:
            item = await engine.scraper.itemproc.process_item_async(item)
            if item is not None:
                self._items.add(item, engine.duplicates.ids)
        except DropItem as reason:
            engine.crawler.stats.inc_value("item_dropped_count")
            await engine.send(signals.item_dropped, item=item, response=response, exception=reason)
        except MemoryError:
            raise
        except Exception as error:
            self._faults.append(account_of(error))
            await engine.send(signals.item_error, item=item, response=response, failure=_failure(error))
        else:
            await engine.send(signals.item_scraped, item=item, response=response)

    def _unhandled(self, result: object) -> str:
        """A redirect that the spider has asked not to follow is no failure."""
        if self._is_handled or (
            isinstance(result, Response) and "Location" in result.headers and result.status < 400
        ):
            return ""
        return f"HTTP {result.status}" if isinstance(result, Response) else str(result)


def _failure(error: Exception) -> twisted.Failure:
    return twisted.Failure(error)  # type: ignore[no-untyped-call]
