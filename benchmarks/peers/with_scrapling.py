# /// script
# dependencies = ["scrapling[fetchers]==0.5.*"]
# ///
"""Scrapling's spider, with plain requests that imitate no browser."""

from scrapling.fetchers import FetcherSession
from scrapling.spiders import Request, Spider
from titles import IN_FLIGHT, START, recording


class Manual(Spider):
    name = "manual"
    start_urls = (START,)
    concurrent_requests = IN_FLIGHT

    def configure_sessions(self, manager):
        manager.add("http", FetcherSession(stealthy_headers=False, impersonate=None))

    async def parse(self, response):
        if response.status == 200:
            # It has parsed the page already, and this is lxml's tree.
            for link in titles.read(response.url, response._root):
                yield Request(link)


with recording() as titles:
    Manual().start()
