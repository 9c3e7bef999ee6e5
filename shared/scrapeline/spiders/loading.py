"""Imports a spider's project, and makes the spider as `scrapy crawl` would."""

import asyncio
import logging
import os
import sys
import warnings
from collections.abc import Coroutine, Mapping
from functools import cache
from typing import Any, TypeVar

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import ScrapyDeprecationWarning
from scrapy.settings import SETTINGS_PRIORITIES, Settings
from scrapy.utils.misc import build_from_crawler, load_object

from scrapeline.extract.results import ParserFault
from scrapeline.spiders.faults import account_of
from scrapeline.spiders.listing import search_for, spiders_of
from scrapeline.spiders.volatile import note_uuids
from scrapeline.targets import Target
from scrapeline.targets.spider import ANY_DEPTH, SpiderCode

T = TypeVar("T")

_SETTINGS_AS_ATTRIBUTES = {
    "download_delay": "DOWNLOAD_DELAY",
    "download_timeout": "DOWNLOAD_TIMEOUT",
    "download_maxsize": "DOWNLOAD_MAXSIZE",
    "max_concurrent_requests": "CONCURRENT_REQUESTS_PER_DOMAIN",
    "user_agent": "USER_AGENT",
}


def complete(work: Coroutine[Any, Any, T]) -> T:
    return _loop().run_until_complete(work)


def complete_opening(work: Coroutine[Any, Any, T]) -> T:
    """For making a spider and reading its start, whose errors become the reason for a pause."""
    try:
        return complete(work)
    except MemoryError:
        raise
    except Exception as error:
        raise ParserFault(account_of(error)) from None


@cache
def _loop() -> asyncio.AbstractEventLoop:
    asyncio.set_event_loop(loop := asyncio.new_event_loop())
    return loop


def code_of(target: Target) -> SpiderCode:
    assert target.spider
    return target.spider


def load_settings(target: Target) -> Settings:
    code = code_of(target)
    # Spiders open their data files by relative paths, and some ask for `get_project_settings`.
    os.chdir(code.folder)
    os.environ["SCRAPY_SETTINGS_MODULE"] = code.settings_module
    if str(code.folder) not in sys.path:
        sys.path.insert(0, str(code.folder))
    warnings.simplefilter("ignore", ScrapyDeprecationWarning)
    note_uuids()
    settings = Settings()
    settings.setmodule(code.settings_module, priority="project")
    settings.setdict(target.spider_settings, priority="cmdline")
    return settings


def load_class(target: Target) -> tuple[type[Spider], Settings]:
    """Of a project's spiders it imports only this one, if its name is written out."""
    code, settings = code_of(target), load_settings(target)
    found = spiders_of(code.module, settings).get(code.name) if code.module else None
    return found or search_for(code.name, settings), settings


async def make_crawler(target: Target, args: Mapping[str, str]) -> Crawler:
    """It has its spider and its final settings, and no engine."""
    spider_class, settings = load_class(target)
    crawler = Crawler(spider_class, settings)
    settings = crawler.settings
    _set_up_logging(settings)
    crawler.spider = spider_class.from_crawler(crawler, **(target.spider_args | dict(args)))
    crawler.addons.load_settings(settings)
    for attribute, name in _SETTINGS_AS_ATTRIBUTES.items():
        if (
            hasattr(crawler.spider, attribute)
            and (settings.getpriority(name) or 0) < SETTINGS_PRIORITIES["spider"]
        ):
            settings.set(name, getattr(crawler.spider, attribute), "spider")
    if target.limits.depth != ANY_DEPTH:
        settings.set("DEPTH_LIMIT", 0, "cmdline")
    crawler.stats = load_object(settings["STATS_CLASS"])(crawler)
    crawler.logformatter = build_from_crawler(load_object(settings["LOG_FORMATTER"]), crawler)
    fingerprinter = load_object(settings["REQUEST_FINGERPRINTER_CLASS"])
    crawler.request_fingerprinter = build_from_crawler(fingerprinter, crawler)
    return crawler


def is_set(settings: Settings, name: str) -> bool:
    return bool(settings.getpriority(name))


def _set_up_logging(settings: Settings) -> None:
    level = settings["LOG_LEVEL"] if is_set(settings, "LOG_LEVEL") else logging.INFO
    logging.root.setLevel(level if settings.getbool("LOG_ENABLED") else logging.CRITICAL + 1)
    for library in ("scrapy", "asyncio"):  # A run has its own account of what happened.
        logging.getLogger(library).setLevel(max(logging.root.level, logging.WARNING))
    if not any(isinstance(handler.formatter, _PrintableFormatter) for handler in logging.root.handlers):
        logging.root.addHandler(handler := logging.StreamHandler())
        handler.setFormatter(_PrintableFormatter("[%(name)s] %(levelname)s: %(message)s"))


class _PrintableFormatter(logging.Formatter):
    """A message may quote a page, which must not be able to command the terminal."""

    def format(self, record: logging.LogRecord) -> str:
        return "".join(
            c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in super().format(record)
        )
