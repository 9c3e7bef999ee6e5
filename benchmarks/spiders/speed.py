"""Crawls the PostgreSQL manual with one spider, under `scrapy crawl` and under `scrapeline run`, in turn.

    scripts/uv run --all-extras python -m benchmarks.spiders.speed [--rounds 3]

It exits with 1 if the items differ, or if scrapeline is slower.
"""

import argparse
import json
import sys
from functools import partial
from pathlib import Path

from benchmarks.crawl import Titles, race
from benchmarks.measuring import SCRAPELINE, Times, measured, printed, project
from benchmarks.sites import POSTGRESQL, served

SPIDER = """
import scrapy


class Manual(scrapy.Spider):
    name = "manual"
    allowed_domains = ["127.0.0.1"]

    async def start(self):
        yield scrapy.Request("{start}")

    def parse(self, response):
        yield {{"url": response.url, "title": response.xpath("/html/head/title/text()").get()}}
        for href in response.css("a::attr(href)").getall():
            if href.partition("#")[0].endswith(".html") and "//" not in href:
                yield response.follow(href)
"""
SETTINGS = """
SPIDER_MODULES = ["manual"]
ROBOTSTXT_OBEY = True
CONCURRENT_REQUESTS_PER_DOMAIN = 16
LOG_ENABLED = False
HTTPPROXY_ENABLED = False
# The cookie middleware is what downloads the public suffix list, and the others would listen on ports.
COOKIES_ENABLED = TELNETCONSOLE_ENABLED = REMOTE_CONTROL_ENABLED = False
"""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    rounds = parser.parse_args().rounds
    with served(POSTGRESQL) as start:
        engines = {engine: partial(crawl, engine) for engine in ("scrapeline", "Scrapy")}
        pages, medians = race(engines, start, rounds)
    for engine, took in medians.items():
        print(f"{engine:12}{pages:,} pages in {took.wall:.2f} s, with {took.cpu:.2f} s of CPU (the medians)")
    return int(medians["scrapeline"].wall > medians["Scrapy"].wall)


def crawl(engine: str, start: str) -> tuple[Times, Titles]:
    with project(json.dumps(start)) as folder:
        (folder / "scrapy.cfg").write_text("[settings]\ndefault = settings\n")
        (folder / "settings.py").write_text(SETTINGS)
        (folder / "manual.py").write_text(SPIDER.format(start=start))
        (folder / "targets/site.toml").write_text('spider = "manual"\nallow_private = true\n')
        scrapy = (Path(sys.executable).with_name("scrapy"), "crawl", "manual", "-O", "items.jsonl")
        took = measured(*(scrapy if engine == "Scrapy" else (SCRAPELINE, "run", "site")), cwd=folder)
        if engine == "Scrapy":
            items = map(json.loads, (folder / "items.jsonl").read_text().splitlines())
        else:
            items = printed(folder, "export", "site")
        return took, [(item["url"], item["title"]) for item in items]


if __name__ == "__main__":
    sys.exit(main())
