"""Findings in the source of a spider, and of the pipelines and spider middlewares that run with it."""

from collections.abc import Iterator
from inspect import isasyncgenfunction
from typing import Any

from scrapy import Spider
from scrapy.utils.misc import load_object

from scrapeline.spiders.description import Component, SpiderDescription
from scrapeline.spiders.finding import SpiderFinding
from scrapeline.spiders.review.reading import Doings, doings_of
from scrapeline.spiders.support import META_KEYS, WAITS, Support, treatment_of

_STORES = (
    *(
        "sqlite3",
        "_sqlite3",
        "psycopg",
        "psycopg2",
        "asyncpg",
        "pymysql",
        "MySQLdb",
        "mysql",
        "pyodbc",
        "pymssql",
    ),
    *(
        "oracledb",
        "sqlalchemy",
        "sqlmodel",
        "peewee",
        "django.db",
        "dataset",
        "twisted.enterprise",
        "pymongo",
    ),
    *(
        "motor",
        "mongoengine",
        "redis",
        "elasticsearch",
        "opensearchpy",
        "clickhouse_driver",
        "snowflake",
        "boto3",
    ),
    *("google.cloud", "azure", "firebase_admin", "supabase", "gspread", "kafka", "confluent_kafka", "pika"),
    *("smtplib", "scrapy.mail", "scrapy.exporters", "shelve"),
)
_CLIENTS = (
    *("requests", "httpx", "aiohttp", "urllib.request.urlopen", "urllib.request.urlretrieve", "http.client"),
    *("urllib3", "treq", "curl_cffi", "cloudscraper", "requests_cache", "ftplib", "geopy.geocoders"),
    *("selenium.webdriver", "undetected_chromedriver", "playwright.sync_api", "playwright.async_api"),
)
_OTHER_SCHEMES = ("ftp:", "s3:")
_NO_REQUESTS = ("requests.utils", "requests.compat", "requests.exceptions", "requests.models", "urllib3.util")


def of_spider(
    spider: Spider, description: SpiderDescription, packages: frozenset[str]
) -> Iterator[SpiderFinding]:
    doings = doings_of(type(spider), packages)
    yield from _of_requests("The spider", doings)
    if outside := _work_outside(doings):
        yield _unsupported(
            f"The spider {outside}",
            "A callback may run twice, and in several processes. Yield what it would write as items.",
        )
    for name in sorted(doings.changed_by_callbacks):
        yield _unsupported(
            f"A callback changes self.{name}",
            "Only the requests that follow from that page see the change, so it cannot count or collect across "
            "pages. To drop duplicates, set `key`.",
        )
    for method in sorted(doings.page_methods.difference(WAITS)):
        yield _unsupported(f"The PageMethod {method} is not done", "Give the page type `actions`.")
    if "scrapy.exceptions.CloseSpider" in doings.calls:
        yield _unsupported(
            "The spider raises CloseSpider",
            "That ends its callback, and the other pages go on. To bound a run, set `limits.pages`.",
        )
    for signal in description.unsent_signals:
        yield _unsupported(
            "The method closed is never called, nor is spider_closed sent"
            if signal == "spider_closed"
            else f"The signal {signal} is never sent",
            "Yield further requests from callbacks, and act on a run's end with `[[webhook]]` or `[[load]]`.",
        )
    starts = getattr(spider, "start_urls", ())
    urls = doings.urls.union(map(str, starts if isinstance(starts, list | tuple) else ()))
    for scheme in (scheme for scheme in _OTHER_SCHEMES if any(url.startswith(scheme) for url in urls)):
        yield _unsupported(
            f"The spider requests a URL that begins with {scheme!r}",
            "It is not fetched. Request the file over http or https.",
        )


def of_pipeline(pipeline: Component, packages: frozenset[str]) -> Iterator[SpiderFinding]:
    subject = f"The pipeline {pipeline.path}"
    if not pipeline.runs:
        yield _unsupported(
            f"{subject} only chooses the files",
            "They are stored with the dataset as they are, named by their content. Each item says where.",
        )
        return
    kind: Any = load_object(pipeline.path)
    doings = doings_of(kind, packages)
    yield from _of_requests(subject, doings)
    if outside := _work_outside(doings):
        yield _unsupported(
            f"{subject} {outside}",
            "Each process opens it anew and none closes it, and an item may pass twice, also in `try` and "
            "`reparse`. If it stores items, use `export` or `[[load]]`, and list only the other pipelines in "
            "`spider_settings.ITEM_PIPELINES`.",
        )
    elif hasattr(kind, "close_spider"):
        yield _unsupported(
            f"{subject} is never closed",
            "If its close_spider does more than tidy up or log, do that after the run, from `export` or `[[webhook]]`.",
        )


def of_spider_middleware(middleware: Component, packages: frozenset[str]) -> Iterator[SpiderFinding]:
    if middleware.is_built_in:
        return
    subject, kind = f"The spider middleware {middleware.path}", load_object(middleware.path)
    plain = getattr(kind, "process_spider_output", None)
    if plain and not (isasyncgenfunction(plain) or hasattr(kind, "process_spider_output_async")):
        yield _unsupported(
            f"{subject} has a plain process_spider_output, which Scrapy 2.19 refuses",
            "A run will pause. Make the method an async generator, with `async for` over the result.",
        )
    doings = doings_of(kind, packages)
    yield from _of_requests(subject, doings)
    if outside := _work_outside(doings):
        yield _unsupported(
            f"{subject} {outside}",
            "Several processes run it, and a page may pass twice. To spare known pages, use `refetch`.",
        )


def _of_requests(subject: str, doings: Doings) -> Iterator[SpiderFinding]:
    calls = {call for call in doings.calls if not _libraries({call}, _NO_REQUESTS)}
    if clients := _libraries(calls, _CLIENTS):
        yield _unsupported(
            f"{subject} makes requests of its own, with {', '.join(clients)}",
            "Those are not paced, held to robots.txt or kept, and `reparse` makes them again. Yield a Request instead.",
        )
    if any(call.endswith(("engine.download", "engine.download_async")) for call in doings.calls):
        yield _unsupported(
            f"{subject} calls engine.download, which fails here",
            "Yield the request, and go on in its callback.",
        )
    for key in sorted(doings.meta_keys):
        if key == "cookiejar":
            yield _unsupported(
                f'{subject} keeps several cookie jars, with meta["cookiejar"]',
                f"{META_KEYS[key].advice} Chain the requests that must see each other's cookies.",
            )
        elif (found := treatment_of(key, META_KEYS)) and found.support is not Support.MAPPED:
            yield SpiderFinding(found.support, f'{subject} uses meta["{key}"]', found.advice)


def _work_outside(doings: Doings) -> str:
    uses = [f"uses {store}" for store in _libraries(doings.calls, _STORES)]
    return " and ".join(uses + ["writes files"] * doings.writes_files)


def _libraries(calls: set[str], known: tuple[str, ...]) -> list[str]:
    used = (name for name in known if any(f"{call}.".startswith(f"{name}.") for call in calls))
    return list(dict.fromkeys(name.lstrip("_") for name in used))


def _unsupported(subject: str, advice: str) -> SpiderFinding:
    return SpiderFinding(Support.UNSUPPORTED, subject, advice)
