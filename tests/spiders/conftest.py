from contextlib import closing

import pytest

from scrapeline.sandbox import Sandbox
from tests.support.spiders import crawl, write_spider


@pytest.fixture(scope="package")
def warm_sandbox():
    """Shared, since importing Scrapy takes longer than most of these runs."""
    with closing(Sandbox()) as sandbox:
        yield sandbox


@pytest.fixture
def rig(local_rig, site):
    site.pages |= {"/": "front"} | {f"/{n}": f"<h1>Plant {n}</h1>" for n in (1, 2, 3)}
    return local_rig


@pytest.fixture
def run(rig, site, warm_sandbox):
    def run(body, args=None, **more):
        write_spider(rig.folder, site, body, **more)
        crawl(rig, warm_sandbox, args=args)
        return rig.state().run.ledger

    return run
