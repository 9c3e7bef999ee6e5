# /// script
# dependencies = ["scrapy==2.19.*"]
# ///
"""Scrapy, without the middlewares and extensions that this crawl can do without."""

import scrapy
from lxml import etree
from scrapy.crawler import AsyncCrawlerProcess
from titles import IN_FLIGHT, START, recording

SWITCHED_OFF = (
    *("LOG", "HTTPPROXY", "MEMUSAGE", "METAREFRESH", "REFERER"),
    "COOKIES",  # It would download the public suffix list.
    *("TELNETCONSOLE", "REMOTE_CONTROL"),  # They would listen on ports.
)
SETTINGS = {f"{part}_ENABLED": False for part in SWITCHED_OFF} | {
    "CONCURRENT_REQUESTS": IN_FLIGHT,
    "CONCURRENT_REQUESTS_PER_DOMAIN": IN_FLIGHT,
    "DOWNLOAD_DELAY": 0,
    "DOWNLOADER_STATS": False,
    # The default queue balances between hosts, and there is only one.
    "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.ScrapyPriorityQueue",
}


class Manual(scrapy.Spider):
    name = "manual"
    start_urls = (START,)

    def parse(self, response):
        for link in titles.read(response.url, etree.HTML(response.body)):
            yield scrapy.Request(link, dont_filter=True)


with recording() as titles:
    process = AsyncCrawlerProcess(SETTINGS)
    process.crawl(Manual)
    process.start()
