"""`import scrapy`, and what it and `check` say about a spider."""

from textwrap import dedent

import pytest

pytestmark = pytest.mark.slow

PLAIN = """
class {name}(scrapy.Spider):
    name = "{name}"
    start_urls = ["http://127.0.0.1:9/"]

    def parse(self, response):
        yield response.follow("next", meta={{"kind": "proxy"}})
"""

PARTS = """
import sqlite3
from pathlib import Path
from urllib.parse import urljoin

from scrapy.exporters import CsvItemExporter


def save(item):
    Path("last.txt").write_text(str(item))


class ToDatabase:
    def open_spider(self):
        self.connection = sqlite3.connect("items.db")


class ToFile:
    def open_spider(self):
        self.file = open("items.csv", "wb")
        self.exporter = CsvItemExporter(self.file)


class ThroughHelper:
    def process_item(self, item):
        save(item)


class ToService:
    def process_item(self, item):
        from requests import post

        post("http://127.0.0.1:9/", json=item)


class Summing:
    def close_spider(self): ...


class Tidying:
    def process_item(self, item):
        with open("words.txt") as words:
            return item | {"url": urljoin(words.read(), "a")}
"""

# A spider's body, and a piece of each finding that it should have.
DIFFERENCES = {
    "custom_settings = {'ROBOTSTXT_OBEY': False}": ["fetch.robots_permission"],
    "custom_settings = {'DOWNLOADER_MIDDLEWARES': {'absent.RandomProxy': 1, 'absent.Odd': 2}}": [
        "absent.RandomProxy does not run. For a proxy",
        "absent.Odd does not run",
    ],
    "custom_settings = {'DOWNLOADER_MIDDLEWARES': {'scrapy.downloadermiddlewares.retry.RetryMiddleware': None}}": [
        "retry.attempts = 1"
    ],
    "custom_settings = {'EXTENSIONS': {'absent.Sentry': 1, 'absent.Off': None}}": [
        "absent.Sentry does not run"
    ],
    "custom_settings = {'FEEDS': {'ftp://ann:hunter2@127.0.0.1:9/a': {}}}": ["FEEDS. No feed is written"],
    "custom_settings = {'DOWNLOAD_HANDLERS': {'https': 'absent.Handler'}}": ["absent.Handler is not used"],
    "custom_settings = {'HTTPCACHE_ENABLED': True, 'HTTPCACHE_DIR': 'c', 'TELNETCONSOLE_ENABLED': False}": [
        "ignored: The settings HTTPCACHE_DIR, HTTPCACHE_ENABLED"
    ],
    "custom_settings = {'DOWNLOAD_TIMEOUT': 900, 'DOWNLOAD_DELAY': 2, 'OWN': 1}": ["cut to 240 seconds"],
    "custom_settings = {'ITEM_PIPELINES': {'bot.parts.ToDatabase': 1}}": ["ToDatabase uses sqlite3."],
    "custom_settings = {'ITEM_PIPELINES': {'bot.parts.ToFile': 1}}": [
        "uses scrapy.exporters and writes files"
    ],
    "custom_settings = {'ITEM_PIPELINES': {'bot.parts.ThroughHelper': 1}}": ["ThroughHelper writes files"],
    "custom_settings = {'ITEM_PIPELINES': {'bot.parts.ToService': 1}}": [
        "requests of its own, with requests"
    ],
    "custom_settings = {'ITEM_PIPELINES': {'bot.parts.Summing': 1, 'bot.parts.Tidying': 2}}": [
        "never closed"
    ],
    "custom_settings = {'ITEM_PIPELINES': {'scrapy.pipelines.files.FilesPipeline': 1}}": [
        "only chooses the files"
    ],
    "def parse(self, response): yield response.follow('a', meta={'cookiejar': 1})": ["several cookie jars"],
    "def parse(self, response): response.meta['proxy'] = 'a'": ['meta["proxy"]'],
    "def parse(self, response): self.seen[1].add(2); self.n += 1": ["self.n.", "self.seen."],
    "def parse(self, response): raise scrapy.exceptions.CloseSpider()": ["raises CloseSpider"],
    "async def parse(self, response): await self.crawler.engine.download_async(1)": ["engine.download"],
    "def parse(self, response): PageMethod('click', 'a'), PageMethod('wait_for_selector', 'a')": [
        "click is not"
    ],
    "def closed(self, reason): ...": ["closed is never called"],
    "start_urls = ['ftp://127.0.0.1:9/a', 'data:,']": ["with 'ftp:'"],
    "async def start(self): yield scrapy.Request('s3://a/b')": ["with 's3:'"],
    "def __init__(self, city): ...": ["Give city in spider_args"],
    "def __init__(self, city='Oslo'): self.city = city": [],
}


def write_project(workspace, **modules):
    workspace.write("scrapy.cfg", "[settings]\ndefault = bot.settings\n")
    workspace.write("bot/settings.py", 'SPIDER_MODULES = ["bot.spiders"]\nROBOTSTXT_OBEY = True\n')
    for package in ("bot", "bot/spiders"):
        workspace.write(f"{package}/__init__.py", "")
    for name, source in modules.items():
        workspace.write(f"bot/spiders/{name}.py", f"import scrapy\n{dedent(source)}")


def plain(*names):
    return "".join(PLAIN.format(name=name) for name in names)


def test_import_and_check_name_each_difference_and_nothing_else(workspace):
    bodies = {f"s{number:02}": body for number, body in enumerate(DIFFERENCES)}
    write_project(workspace, **{name: f"{plain(name)}\n    {body}\n" for name, body in bodies.items()})
    workspace.write("bot/parts.py", PARTS)
    for rows in (workspace("import", "scrapy", "--json").rows, workspace("check", "--json").rows):
        assert [row["target"] for row in rows] == list(bodies)
        for row in rows:
            told = ["{support}: {subject}. {advice}".format(**finding) for finding in row["findings"]]
            wanted = DIFFERENCES[bodies[row["target"]]]
            assert len(told) == len(wanted), told
            assert all(piece in line for piece, line in zip(wanted, told, strict=True)), told
    assert "hunter2" not in workspace("check").said
    assert not [*workspace.folder.glob("items.*")], "a pipeline was opened"


def test_a_permission_settles_robots_txt(workspace):
    write_project(workspace, a=f"{plain('a')}\n    custom_settings = {{'ROBOTSTXT_OBEY': False}}")
    workspace.write(
        "targets/a.toml", 'spider = "a"\nkey = "id"\nfetch.robots_permission = "The owner, by letter"'
    )
    assert workspace("check").said.strip() == "a: ok"


def test_a_broken_spider_costs_only_itself(workspace):
    made = """
        for town in ("oslo", "rome"):
            globals()[town] = type(town, (scrapy.Spider,), {"name": town, "__module__": __name__})
    """
    write_project(
        workspace,
        a_typo=f"{plain('shop_uk')}\n    def (",
        b_lacking=f"import absent\n{plain('lacking')}",
        c_dying="import os\nos._exit(9)",
        d_failing=f"{plain('failing')}\n    def __init__(self): 1 / 0\n{plain('shop')}",
        e_twin=plain("shop"),
        a_made=made,
    )
    said = workspace("import", "scrapy", expect=2).said
    for piece in (
        "a_typo.py",
        "No module named 'absent'",
        "c_dying",
        "ZeroDivisionError",
        "both have a spider",
    ):
        assert piece in said
    assert workspace("check").out.split("\n") == ["oslo: ok", "rome: ok", "shop: ok", ""]

    for name in ("shop_uk", "lacking", "failing"):
        workspace.write(f"targets/{name}.toml", f'spider = "{name}"')
    verdicts = {row["target"]: row["ok"] for row in workspace("check", "--json", expect=2).rows}
    assert [name for name in verdicts if verdicts[name]] == ["oslo", "rome", "shop"]


def test_any_name_gets_a_target_and_no_file_is_overwritten(workspace):
    names = ["books.example", "books/example", "Shop", "shop", "x" * 60, "書店", "${odd}", "taken", "renamed"]
    write_project(
        workspace,
        all="".join(f"class S{n}(scrapy.Spider): name = {name!r}\n" for n, name in enumerate(names)),
    )
    workspace.target(name="taken")
    workspace.write("targets/mine.toml", 'spider = "renamed"')
    before = {file: file.read_text() for file in workspace.folder.glob("targets/*")}
    said = workspace("import", "scrapy").said
    assert "Wrote 7 targets, and kept 1." in said
    assert "targets/taken.toml is kept, and is not this spider's" in said
    assert {file: file.read_text() for file in before} == before
    assert len({row["target"].lower() for row in workspace("check", "--json").rows}) == 9
    assert "Wrote 0 targets, and kept 8." in workspace("import", "scrapy").said


def test_what_many_spiders_share_is_said_once(workspace):
    odd = f"{plain('odd')}\n    def closed(self, reason): ..."
    write_project(workspace, many=plain(*(f"s{number}" for number in range(40))), odd=odd)
    workspace.write("bot/settings.py", 'SPIDER_MODULES = ["bot.spiders"]\n')
    lines = workspace("import", "scrapy").said.split("\n")
    assert len(lines) < 15
    assert "robots.txt" in lines[lines.index("All 41 spiders:") + 1]
    assert "closed" in lines[lines.index("odd:") + 1]


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("scrapy.cfg", "", "names no settings"),
        ("bot/settings.py", "import absent", "No module named 'absent'"),
        ("bot/settings.py", "", "has no spider"),
    ],
)
def test_a_project_that_cannot_be_read_gets_no_targets(workspace, file, text, message):
    write_project(workspace, a=plain("a"))
    workspace.write(file, text)
    assert message in workspace("import", "scrapy", expect=2).said
    assert not [*workspace.folder.glob("targets/*")]
