"""The commands, on a target that runs a spider."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.support.site import moved
from tests.support.spiders import write_spider

pytestmark = pytest.mark.slow

SPIDER = """
allowed_domains = ["127.0.0.1"]
async def start(self):
    yield scrapy.Request(SITE + "/", meta={"bed": "north"})
def parse(self, response):
    yield {"name": "Front", "bed": response.meta["bed"]}
    yield from response.follow_all(css="a", callback=self.plant, cb_kwargs={"bed": response.meta["bed"]})
def plant(self, response, bed="none"):
    self.last = response.url
    yield {"name": response.css("h1::text").get().strip(), "bed": bed}
"""


@pytest.fixture
def project(workspace, site):
    site.pages |= {"/": '<a href="/1">1</a><a href="/2">2</a>', "/1": "<h1>Fern</h1>", "/2": "<h2>Ivy</h2>"}
    site.pages["/old"] = moved("/1")
    write_spider(workspace.folder, site, SPIDER, 'USER_AGENT = "bot"', 'key = "name"\n')
    return workspace


def values(rows):
    return sorted((row["name"], row["bed"]) for row in rows)


def test_a_dead_letter_is_replayed_from_its_capture_and_then_traced_and_loaded(project, site, monkeypatch):
    monkeypatch.setenv("SCRAPELINE_SECRET_DB", f"sqlite:///{project.folder}/out.db")
    keys = 'key = "name"\nload = { database = { secret = "db" }, table = "plants" }\n'
    write_spider(project.folder, site, SPIDER, keys=keys)
    assert "attribute last" in project.run(expect=3).said
    write_spider(project.folder, site, SPIDER.replace("h1::text", "h1::text, h2::text"), keys=keys)
    project("dlq", "replay", "plants")
    expected = [("Fern", "north"), ("Front", "north"), ("Ivy", "north")]
    assert values(records := project.records()) == expected
    assert sorted(site.paths) == ["/", "/1", "/2"]
    with closing(sqlite3.connect(project.folder / "out.db")) as database:
        assert sorted(database.execute("select name, bed from plants")) == expected
    project("trace", f"{site.url}/1", "--reproduce")
    tried = json.loads(project("try", "plants", f"{site.url}/2", "--json").out)
    assert [field["value"] for field in tried["records"][0]["fields"]] == ["Ivy", "north"]
    assert {record["_meta"]["page"] for record in records} == {"parse", "plant"}


def test_a_fixture_of_the_start_page_has_its_meta_and_notices_an_edit(project, site):
    project("fixture", "add", "plants", f"{site.url}/")
    assert site.log[-1].headers["User-Agent"] == "bot"
    (expected,) = project.folder.glob("fixtures/plants/*/expected.json")
    assert values(json.loads(expected.read_text())["records"]) == [("Front", "north")]
    write_spider(project.folder, site, SPIDER.replace('"Front"', '"Back"'))
    assert "Back" in project("check", expect=None).said


def test_a_submission_follows_its_redirect_and_keeps_to_the_allowed_domains(project, site):
    submitted = project("submit", "plants", f"{site.url}/old", "--page", "plant", "--json")
    assert values(submitted.rows) == [("Fern", "none")]
    assert site.log[-1].headers["User-Agent"] == "bot"
    assert "allowed_domains" in project("submit", "plants", f"http://localhost:{site.port}/1", expect=2).said


def test_a_start_that_fails_is_told_by_its_own_lines(project, site):
    write_spider(project.folder, site, "async def start(self):\n    yield 1 / 0")
    said = project.run(expect=None).said
    assert "plants.py" in said
    assert "ZeroDivisionError" in said
    assert "asyncio" not in said


def test_check_names_a_middleware_that_scrapy_refuses_and_a_proxy_in_the_environment(
    project, site, monkeypatch
):
    monkeypatch.setenv("HTTPS_PROXY", site.url)
    before = "class Old:\n    def process_spider_output(self, response, result):\n        yield from result"
    settings = 'SPIDER_MIDDLEWARES = {"bot.spiders.plants.Old": 1}'
    write_spider(project.folder, site, "def parse(self, r): pass", settings, before=before)
    said = project("check").said
    assert "plain process_spider_output" in said
    assert "HTTPS_PROXY" in said


def test_an_item_whose_key_was_corrected_is_the_record_that_the_site_later_gives(project, site):
    before = "class Plant(scrapy.Item):\n    name = scrapy.Field()"
    body = 'def parse(self, r): yield Plant(name=r.css("h1::text").get())'
    write_spider(project.folder, site, body, keys='key = "name"\n', before=before)
    project.run(expect=3)
    project("review", "approve", "plants", "--all", "--set", "name=Fern")
    (corrected,) = project.records()
    site.pages["/"] = "<h1>Fern</h1>"
    project.run()
    assert [record["_meta"]["id"] for record in project.records()] == [corrected["_meta"]["id"]]
    assert project("changes", "plants", "--json").rows == []
