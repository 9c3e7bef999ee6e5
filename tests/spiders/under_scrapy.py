"""Runs spiders under Scrapy itself. It reads their arguments by name, and prints their items."""

import json
import sys

import tldextract
from scrapy import signals
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.downloadermiddlewares import cookies
from scrapy.exporters import PythonItemExporter
from scrapy.utils.project import get_project_settings

# Nothing may listen, and nothing may download the list of public suffixes.
cookies._split_domain = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)
settings = get_project_settings()
settings.setdict({"TELNETCONSOLE_ENABLED": False, "REMOTE_CONTROL_ENABLED": False, "LOG_LEVEL": "ERROR"})
process, items = AsyncCrawlerProcess(settings), {}


def keep(item, spider):
    items[spider.name].append(PythonItemExporter().export_item(item))


for name, arguments in json.load(sys.stdin).items():
    items[name], crawler = [], process.create_crawler(name)
    crawler.signals.connect(keep, signals.item_scraped)
    process.crawl(crawler, **arguments)
process.start()
print(json.dumps(items))
