"""The same spiders on the same site, under Scrapy and under scrapeline, give the same items and requests."""

import json
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.spiders.garden import Pages, garden
from tests.support.site import Site, free_port
from tests.support.spiders import crawl, items_of, sorted_items

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent
SPIDERS = (
    *("rules", "maps", "nodes", "rows", "responses"),
    *("carried", "items", "pipelines", "middlewares", "crawler", "breaks"),
    *("bodies", "duplicates", "domains", "deep", "redirects", "errors", "cookies", "no_cookies", "jars"),
)
HEADERS = (
    *("User-Agent", "Accept", "Accept-Language", "Referer", "Cookie", "Content-Type", "Authorization"),
    *("X-Key", "X-Mark", "X-Steered"),
)


def headers_of(seen):
    """The order of cookies means nothing."""
    return [sorted(seen.headers.get(name, "").split("; ")) for name in HEADERS]


def requests_to(*sites):
    """Since the last call. Each engine asks for robots.txt in its own way."""
    seen = [each for site in sites for each in site.log if each.path != "/robots.txt"]
    for site in sites:
        site.log.clear()
    return sorted(
        (each.method, each.headers["Host"], each.path, each.body, headers_of(each)) for each in seen
    )


@pytest.fixture(scope="module")
def under_scrapy():
    with ExitStack() as stack:
        crawls = {}
        for name in SPIDERS:
            sites = site, other = stack.enter_context(Site()), stack.enter_context(Site("127.0.0.2"))
            site.pages, other.pages = garden(site.url, other.url), Pages({"/unfiltered": "", "/allowed": ""})
            args = {
                "site": site.url,
                "elsewhere": other.url,
                "closed_port": f"http://127.0.0.1:{free_port()}/",
            }
            crawls[name] = SimpleNamespace(sites=sites, args=args)
        ran = subprocess.run(
            [sys.executable, "-B", "-P", HERE / "under_scrapy.py"],
            input=json.dumps({name: each.args for name, each in crawls.items()}),
            cwd=HERE / "project",
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        )
        for name, items in json.loads(ran.stdout).items():
            crawls[name].items, crawls[name].requests = sorted_items(items), requests_to(*crawls[name].sites)
        yield crawls


def compare(rig, sandbox, name, expected):
    shutil.copytree(HERE / "project", rig.folder, dirs_exist_ok=True)
    crawl(rig, sandbox, name, args=expected.args)
    assert expected.items
    assert requests_to(*expected.sites) == expected.requests
    assert items_of(rig) == expected.items


@pytest.mark.parametrize("name", SPIDERS)
def test_a_spider_makes_scrapys_requests_and_gives_its_items(local_rig, warm_sandbox, under_scrapy, name):
    compare(local_rig, warm_sandbox, name, under_scrapy[name])


@pytest.mark.parametrize("name", ["carried", "errors", "cookies"])
def test_it_does_so_on_aws_too(aws_rig, warm_sandbox, under_scrapy, name):
    compare(aws_rig, warm_sandbox, name, under_scrapy[name])
