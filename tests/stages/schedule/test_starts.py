"""Starts that Python computes, or that another target's dataset gives."""

import json
import re
from dataclasses import replace
from pathlib import Path
from unittest.mock import Mock

import pytest

from scrapeline.pipeline.deadline import Deadline
from scrapeline.stages.publish import merge, parts
from scrapeline.stages.schedule.opening import tick
from scrapeline.stages.sweep import cancel
from tests.support.nursery import PAGE_TYPES, grow
from tests.support.scraping import crawl, values
from tests.support.shelves import ROWS, shelf
from tests.support.site import Site

MANUAL = Path(__file__).parents[3] / "docs/how-to/python.md"
LEAFLETS = '[pages.leaflet.fields]\nplant = { carried = "name" }\ntext = { css = "p" }'


@pytest.fixture
def hosts(site):
    return f'hosts = ["{site.host}"]'


def test_the_manuals_example_runs(workspace, site):
    blocks = re.findall(r"```\w+\n# (\S+)\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)
    for path, text in blocks:
        local = text.replace("https://chain.example", site.url).replace("chain.example", site.host)
        settings = 'allow_private = true\nfetch.rate = "unlimited"\n' if path.endswith(".toml") else ""
        workspace.write(path, settings + local)
    site.pages["/search"] = lambda seen: json.dumps({"shops": [f"/{json.loads(seen.body)['town']}"]})
    site.pages["/Ely"] = '<h1 id="shop" data-id="7">Corner</h1><li class="dish">Soup</li>'
    workspace("run", "chain", "--arg", "towns=Ely")
    workspace.run(name="menus")
    (shop,), (menu,) = workspace.records(name="chain"), workspace.records(name="menus")
    assert (shop["id"], shop["town"], menu["shop"], menu["dishes"]) == (7, "Ely", "Corner", ["Soup"])


def test_a_dataset_gives_urls_to_a_start_and_records_to_a_function(rig, site, hosts):
    grow(site, 2)
    crawl(rig, PAGE_TYPES + 'fields.url = { type = "url", default = "{site}/leaflet" }')
    site.pages |= {"/leaflet": "<p>Water</p>", "/care/1": "<p>Prune</p>"}
    code = """
    from scrapeline import Request
    def care(run):
        for plant in run.dataset:
            if plant["price"] > 1:
                yield Request(f"{site}/care/{plant['code']}", context={"name": plant["name"]})
    """
    start = '{ dataset = "plants" }, { dataset = "plants", python = "code:care" }'
    crawl(rig, LEAFLETS, start, code, name="seeds", top=hosts)
    found = {record["text"]: record["plant"] for record in values(rig, "seeds")}
    assert (found["Prune"], found["Water"] in ("Plant 0", "Plant 1")) == ("Plant 1", True)
    assert sorted(rig.jobs("seeds")) == ["/care/1", "/leaflet"]


def test_a_dataset_that_is_unpublished_or_lacks_the_column_is_named(workspace, site, hosts):
    grow(site, 1)
    workspace.target()
    workspace.target("seeds", LEAFLETS, '{ dataset = "plants", column = "link" }', top=hosts)
    assert "plants has published nothing yet" in workspace.run(3, "seeds").said
    workspace.run()
    assert 'has a field "link"' in workspace("resume", "seeds", expect=3).said


def test_a_start_function_that_fails_pauses_the_target_until_it_is_mended(workspace, site, hosts):
    grow(site, 1)
    workspace.write("parsers/code.py", "def one(run):\n    yield '{site}/plants/' + run.args['code']")
    workspace.target(start='{ python = "code:one", page = "plant" }', top=hosts)
    assert "KeyError: 'code'" in workspace.run(expect=3).said
    workspace.write("parsers/code.py", "def one(run):\n    yield '{site}/plants/0'")
    workspace("resume", "plants")
    assert workspace.codes() == [0]


def test_a_long_computed_start_goes_on_where_an_invocation_left_it(local_rig, site, hosts):
    rig = local_rig
    (rig.folder / "parsers").mkdir()
    code = f"def many(run):\n    return (f'{site.url}/{{run.scheduled_at:%H}}/{{n}}' for n in range(700))"
    (rig.folder / "parsers/code.py").write_text(code)
    rig.target(start='{ python = "code:many" }', top=f'{hosts}\ntimezone = "Asia/Tokyo"')
    midnight_utc = 1_900_022_400.0
    tick(rig.worker(), "plants", midnight_utc, Deadline(at=0))
    assert len(rig.jobs()) == 500
    tick(rig.worker(), "plants", None, Deadline())
    assert set(rig.jobs()) == {f"/09/{n}" for n in range(700)}


def test_computed_starts_that_cannot_be_requested_need_attention(workspace, site, hosts):
    with Site() as other:
        workspace.write("parsers/code.py", f"def two(run):\n    return ['/plants/0', '{other.url}/']")
        workspace.target(start='{ python = "code:two" }', top=hosts)
        said = workspace.run(expect=3).said
    assert (f"add {other.host} to `hosts`" in said, other.log) == (True, [])
    assert "no web address: 1" in said


SEEDS = """
def every(run):
    for record in run.dataset:
        yield from (f"{site}/seeds/{record['code']}/{number}" for number in range(int(run.args.get("each", 100))))

def twice(run):
    count = sum(1 for _ in run.dataset)
    return [f"{site}/seeds/{record['code']}-of-{count}" for record in run.dataset]
"""


@pytest.fixture
def from_parts(local_rig, site, hosts, monkeypatch):
    """Writes a target that starts from a dataset of eight parts, each with one record."""
    rig = local_rig
    monkeypatch.setattr(parts, "PART_CHARACTERS", 1)
    monkeypatch.setattr(merge, "_AT_ONCE", 1)
    site.pages["/"] = shelf(range(8))
    rig.target(pages=ROWS)
    rig.start()
    rig.finish()
    (rig.folder / "parsers").mkdir()
    (rig.folder / "parsers/code.py").write_text(SEEDS.replace("{site}", site.url))
    return lambda start: rig.target("seeds", start=f'{{ dataset = "plants", {start} }}', top=hosts)


def test_a_start_function_reads_a_dataset_of_many_parts_as_often_as_it_likes(local_rig, from_parts):
    from_parts('python = "code:twice"')
    local_rig.start("seeds")
    assert set(local_rig.jobs("seeds")) == {f"/seeds/{code}-of-8" for code in range(8)}


def slow_to_read(rig, seconds):
    def read(key):
        rig.clock.ahead += seconds * ("/records/" in key)
        return rig.backend.blobs.read(key)

    return rig.worker(replace(rig.backend, blobs=Mock(wraps=rig.backend.blobs, read=read)))


def test_seeding_from_a_dataset_keeps_its_lease_stops_in_time_and_goes_on(local_rig, from_parts):
    rig = local_rig
    from_parts('python = "code:every"')
    tick(slow_to_read(rig, 40), "seeds", rig.clock.now(), Deadline(rig.clock.now() + 230))
    assert (len(rig.jobs("seeds")), rig.state("seeds").paused) == (500, None)
    tick(rig.worker(), "seeds", None, Deadline())
    assert (len(rig.jobs("seeds")), rig.state("seeds").run.state) == (800, "crawling")


@pytest.mark.parametrize("start", ['python = "code:twice"', 'column = "_meta.url"'])
def test_a_dataset_that_takes_a_whole_invocation_to_read_pauses_the_target(local_rig, from_parts, start):
    rig = local_rig
    from_parts(start)
    tick(slow_to_read(rig, 100), "seeds", rig.clock.now(), Deadline(rig.clock.now() + 240))
    assert "fewer than the 500 new start URLs" in rig.state("seeds").paused


def test_a_run_that_is_cancelled_while_its_dataset_is_read_leaves_no_pause(local_rig, from_parts):
    rig = local_rig
    from_parts('column = "_meta.url"')
    worker = slow_to_read(rig, 100)
    read_slowly = worker.backend.blobs.read

    def read(key):
        if "/records/" in key:
            cancel(rig.worker(), rig.state("seeds").run, "it was too slow")
        return read_slowly(key)

    worker.backend.blobs.read = read
    tick(worker, "seeds", rig.clock.now(), Deadline(rig.clock.now() + 240))
    assert (rig.state("seeds").run.state, rig.state("seeds").paused) == ("cancelling", None)
