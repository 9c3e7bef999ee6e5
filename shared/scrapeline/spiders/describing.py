"""Reads a spider's effective settings and components."""

import json
import math
from collections.abc import Mapping
from typing import Any

from pydispatch.dispatcher import getAllReceivers, liveReceivers
from scrapy import Spider, signals
from scrapy.crawler import Crawler
from scrapy.http import Headers
from scrapy.settings import BaseSettings, Settings, default_settings
from scrapy.utils.conf import build_component_list
from scrapy.utils.python import global_object_name

from scrapeline.spiders.description import Component, SpiderDescription
from scrapeline.spiders.loading import code_of, complete_opening, is_set, make_crawler
from scrapeline.spiders.media import is_media_pipeline
from scrapeline.spiders.requests import header_pairs
from scrapeline.targets import Target
from scrapeline.targets.spider import InheritedSettings

_UNSENT_SIGNALS = (
    *("spider_idle", "spider_closed", "engine_stopped", "scheduler_empty", "request_dropped"),
    *("request_reached_downloader", "request_left_downloader", "headers_received", "bytes_received"),
    *("response_downloaded", "feed_slot_closed", "feed_exporter_closed"),
)


def describe(target: Target, args: Mapping[str, str]) -> SpiderDescription:
    return description_of(complete_opening(make_crawler(target, args)), code_of(target).digest)


def description_of(crawler: Crawler, version: str = "") -> SpiderDescription:
    settings = crawler.settings
    changed = {
        name: value
        for name in settings
        if isinstance(name, str) and is_set(settings, name)
        if (value := _plain(settings[name])) != _plain(getattr(default_settings, name, None))
    }
    return SpiderDescription(
        classes=tuple(map(global_object_name, type(crawler.spider).__mro__[:-1])),
        settings=changed,
        inherited=_inherited(crawler, version),
        pipelines=pipelines_of(settings),
        spider_middlewares=tuple(
            each._replace(runs=True) for each in _components(settings, "SPIDER_MIDDLEWARES")
        ),
        downloader_middlewares=downloader_middlewares_of(settings),
        extensions=tuple(each._replace(runs=False) for each in _components(settings, "EXTENSIONS")),
        unsent_signals=unsent_signals(crawler),
    )


def pipelines_of(settings: Settings) -> tuple[Component, ...]:
    """All of them run. Of those that download, only the part that chooses the files does."""
    return tuple(
        Component(_path(each), False, not is_media_pipeline(each))
        for each in _enabled(settings, "ITEM_PIPELINES")
    )


def downloader_middlewares_of(settings: Settings) -> tuple[Component, ...]:
    """The work of the built-in ones is done, and no other runs."""
    return _components(settings, "DOWNLOADER_MIDDLEWARES")


def unsent_signals(crawler: Crawler) -> tuple[str, ...]:
    def is_heard(name: str) -> bool:
        # Every spider's `close` listens, and by default only calls `closed`.
        closes = hasattr(crawler.spider, "closed")
        return any(closes or each is not Spider.close for each in listeners(crawler, getattr(signals, name)))

    return tuple(filter(is_heard, _UNSENT_SIGNALS))


def listeners(crawler: Crawler, signal: object) -> list[Any]:
    return list(liveReceivers(getAllReceivers(crawler, signal)))


def _enabled(settings: Settings, name: str) -> list[Any]:
    return build_component_list(settings.get_component_priority_dict_with_base(name))


def _components(settings: Settings, name: str) -> tuple[Component, ...]:
    """They are not imported, since the package of one that does not run need not be installed."""
    orders = {
        _path(each): order for each, order in (*settings[f"{name}_BASE"].items(), *settings[name].items())
    }
    paths = (path for path, order in orders.items() if order is not None)
    usual = getattr(default_settings, f"{name}_BASE")
    return tuple(Component(path, path in usual, path in usual) for path in paths)


def _path(component: Any) -> str:
    return component if isinstance(component, str) else global_object_name(component)


def _plain(value: Any) -> Any:
    if isinstance(value, BaseSettings | dict):
        return {
            _path(key) if isinstance(key, type) else str(key): _plain(item) for key, item in value.items()
        }
    return json.loads(json.dumps(value, default=repr, skipkeys=True))


def _inherited(crawler: Crawler, version: str) -> InheritedSettings:
    settings, most = crawler.settings, InheritedSettings()
    limits = [settings.getint("CONCURRENT_REQUESTS"), settings.getint("CONCURRENT_REQUESTS_PER_DOMAIN"), 256]
    if settings.getbool("AUTOTHROTTLE_ENABLED"):
        limits.append(math.ceil(settings.getfloat("AUTOTHROTTLE_TARGET_CONCURRENCY")))
    delay = settings.getfloat("DOWNLOAD_DELAY")
    retries = settings.getint("RETRY_TIMES") if settings.getbool("RETRY_ENABLED") else 0
    return InheritedSettings(
        rate=1 / delay if delay > 0 else None,
        concurrency=min(limit for limit in limits if limit > 0),
        timeout=min(settings.getfloat("DOWNLOAD_TIMEOUT") or most.timeout, 240.0),
        max_size=min(settings.getint("DOWNLOAD_MAXSIZE") or most.max_size, most.max_size),
        attempts=min(max(retries, 0) + 1, 100),
        pages=max(settings.getint("CLOSESPIDER_PAGECOUNT"), 0) or None,
        headers=dict(header_pairs(default_headers(settings))),
        domains=tuple(filter(None, getattr(crawler.spider, "allowed_domains", None) or ())),
        version=version,
    )


def default_headers(settings: Settings) -> Headers:
    headers = Headers(settings.getdict("DEFAULT_REQUEST_HEADERS"))
    if is_set(settings, "USER_AGENT") and settings["USER_AGENT"]:
        headers.setdefault("User-Agent", settings["USER_AGENT"])
    return headers
