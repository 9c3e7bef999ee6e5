"""The parser of a spider's page: its response goes through the middlewares, the callback and the pipelines."""

import json
import traceback
from collections.abc import AsyncIterator, Iterator
from types import ModuleType
from typing import Any

from scrapy import Request, signals
from scrapy.exceptions import CloseSpider, DropItem
from scrapy.http import Response
from scrapy.utils.asyncgen import as_async_generator
from twisted.python import failure as twisted

from scrapeline.extract.captures import Capture
from scrapeline.extract.captures.capture import NO_RESPONSE
from scrapeline.extract.links import LinkSet
from scrapeline.extract.python import MOST_OUTPUTS
from scrapeline.extract.results import Extraction, Mismatch, ParserFault, RequestInfo
from scrapeline.fetch.cookies import Jar
from scrapeline.jobs.ids import OWNER_LENGTH, request_of
from scrapeline.spiders.carrying import pass_on, take_up
from scrapeline.spiders.engine import SpiderEngine
from scrapeline.spiders.items import PageItems
from scrapeline.spiders.links import RequestQueue, fingerprint_of
from scrapeline.spiders.loading import complete
from scrapeline.spiders.requests import Context, read_context
from scrapeline.spiders.responses import downloaded
from scrapeline.spiders.state import Snapshot
from scrapeline.targets import FILE, Target

_MOST_STATS = 30
_SCRAPYS_STATS = ("request_depth_", "depth/", "httperror/", "urllength/", "retry/")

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
        self._queue = RequestQueue(engine, origin, (request.meta.get("cookiejar"), jar.saved()))
        self._items = PageItems(engine.target.pages[asked.page], capture.url, origin)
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
        if isinstance(result, Request):
            self._is_handled = True
            queue.add(result, is_sequel=True)
        else:
            await self._scrape(result)
        for request in engine.scheduled:
            queue.add(request)
        carried = pass_on(engine, self._context)
        links, unusable = queue.take(carried.context)
        files = LinkSet(engine.target.ignore_params)
        for url in (url for item in self._items.items for url in item.files):
            files.add(url, url, FILE, "normal")
        fault = next(iter([*self._faults, *map(str, queue.faults)]), "")
        notes = [*engine.notes, *queue.notes, *self._notes(carried.changed, carried.context.get("lost", []))]
        return Extraction(
            self._items.items,
            links + files.results()[0],
            unusable,
            fault=fault,
            is_unhandled=not (self._is_handled or self._items.items or links or fault),
            notes=tuple(dict.fromkeys(notes)),
            stats=self._stats(),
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
        except CloseSpider:
            self._engine.asked_to_close = True
        except (MemoryError, Mismatch):
            raise
        except Exception as error:
            if error is not result or self._capture.status != NO_RESPONSE:
                self._faults.append(_account_of(error))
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
            self._faults.append(_account_of(error))
            await engine.send(signals.item_error, item=item, response=response, failure=_failure(error))
        else:
            await engine.send(signals.item_scraped, item=item, response=response)

    def _notes(self, changed: list[str], lost: list[str]) -> Iterator[str]:
        for name in changed:
            yield (
                f"A callback changes the spider's attribute {name}. Only the requests that follow from that page "
                "see the change, so it cannot count or collect across pages. To drop duplicates, set key."
            )
        for name in (*self._context.get("lost", ()), *lost):
            yield (
                f"The spider's attribute {name} is changed to what cannot be stored, or to over 1 MB, so later "
                "callbacks do not see that. Set it in __init__."
            )
        for attributes in self._engine.state[1:]:
            owner = attributes.owner
            holder = owner.__name__ if isinstance(owner, ModuleType) else type(owner).__name__
            for name in attributes.changed():
                if not self._engine.duplicates.is_keeping(owner, name):
                    yield (
                        f"{holder}.{name} changes as pages are parsed. It starts afresh for each page, so it "
                        "cannot count or collect across pages. To drop duplicates, set key."
                    )
        for name in (name for name, snapshot in self._shared.items() if snapshot.has_changed):
            yield (
                f'Several requests carry the same "{name}" in meta or cb_kwargs, and a callback changes it. '
                "Each has a copy of its own, so they cannot fill it together. Chain the requests if they must."
            )
        if self._engine.asked_to_close:
            yield "The spider asks to be closed. That ends its callback, and the other pages go on."

    def _stats(self) -> dict[str, int]:
        stats = self._engine.crawler.stats.get_stats().items()
        counts = [
            (str(n)[:100], v) for n, v in stats if type(v) is int and not str(n).startswith(_SCRAPYS_STATS)
        ]
        return dict(counts[:_MOST_STATS])


def _failure(error: Exception) -> twisted.Failure:
    return twisted.Failure(error)  # type: ignore[no-untyped-call]


def _account_of(error: Exception) -> str:
    if isinstance(error, ParserFault):
        return str(error)
    report = traceback.TracebackException.from_exception(error)
    engines = ("/scrapeline/spiders/", "/scrapy/", "/twisted/")
    report.stack[:] = [
        f for f in report.stack if not any(part in f.filename for part in engines)
    ] or report.stack
    return "".join(report.format())
