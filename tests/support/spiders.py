"""Scrapy projects for tests, and runs of their spiders."""

import json
from textwrap import dedent

from scrapeline.pipeline.deadline import Deadline
from scrapeline.stages.schedule import open_run, seed

QUICK = 'allow_private = true\nretry.backoff = "1s"\n'
THREE = """
def parse(self, response):
    yield from response.follow_all(["/1", "/2", "/3"], self.plant)
"""


def write_spider(folder, site, body, settings="", keys="", base="scrapy.Spider", before=""):
    """A project whose spider has this body and starts at the site's front page, and its target `plants`."""
    head = f'import scrapy\nSITE = "{site.url}"\n{dedent(before)}\nclass Plants({base}):\n'
    members = 'name = "plants"\nstart_urls = [SITE + "/"]\n' + dedent(body)
    files = {
        "scrapy.cfg": "[settings]\ndefault = bot.settings\n",
        "bot/__init__.py": "",
        "bot/settings.py": f'SPIDER_MODULES = ["bot.spiders"]\n{settings}\n',
        "bot/spiders/__init__.py": "",
        "bot/spiders/plants.py": head + "".join(f"    {line}\n" for line in members.splitlines()),
        "targets/plants.toml": f'spider = "plants"\n{QUICK}{keys}',
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def begin(rig, sandbox, args=None):
    """Opens and seeds a run. The rig then parses in this sandbox, and leaves it open."""
    own, rig.sandbox = rig.sandbox, sandbox
    rig.callback(setattr, rig, "sandbox", own)
    worker = rig.worker(borrow_sandbox=sandbox.borrow)
    target = worker.target("plants")
    seed(worker, target, open_run(worker, target, args=args), Deadline())
    assert rig.state().paused is None


def crawl(rig, sandbox, spider=None, args=None):
    if spider:
        (rig.folder / "targets/plants.toml").write_text(f'spider = "{spider}"\n{QUICK}')
    begin(rig, sandbox, args)
    rig.finish()


def sorted_items(items):
    return sorted(json.dumps(item, sort_keys=True) for item in items)


def items_of(rig):
    return sorted_items(json.loads(record.values) for record in rig.backend.records.scan("plants"))
