# /// script
# dependencies = ["crawlee==1.11.*", "lxml"]
# ///
"""Crawlee, with its queue in memory, and no parser or sessions of its own."""

import asyncio

from crawlee import ConcurrencySettings, Request
from crawlee.crawlers import HttpCrawler
from crawlee.storage_clients import MemoryStorageClient
from lxml import etree
from titles import IN_FLIGHT, START, recording


async def handle(context):
    if links := titles.read(context.request.url, etree.HTML(await context.http_response.read())):
        # With no strategy there is no look-up of domains, for which it would download the public suffix list.
        await context.add_requests([Request.from_url(link, unique_key=link) for link in links])


async def crawl():
    crawler = HttpCrawler(
        request_handler=handle,
        storage_client=MemoryStorageClient(),
        concurrency_settings=ConcurrencySettings(
            min_concurrency=IN_FLIGHT, desired_concurrency=IN_FLIGHT, max_concurrency=IN_FLIGHT
        ),
        use_session_pool=False,
        retry_on_blocked=False,
        configure_logging=False,
    )
    await crawler.run([START])


with recording() as titles:
    asyncio.run(crawl())
