"""What the guides tell a reader to type does what they say."""

import json
import re
import shlex
import subprocess
import sys
from contextlib import ExitStack

import pytest

from scrapeline.cli.arguments import parse
from scrapeline.operations.demo import site as demo_site
from scrapeline.targets.notify import Notify
from tests.docs.markdown import DOCS, blocks, prose
from tests.support.chat import chat_url, messages
from tests.support.nursery import grow, plant
from tests.support.shelves import shelf
from tests.support.site import Answer, in_turn


def commands(script):
    """The words after `scrapeline` of each line, less comments and redirections."""
    return [shlex.split(line.partition(" > ")[0], comments=True)[1:] for line in script.splitlines()]


class Reader:
    """Follows a guide against the demo's shop, which is on another port here."""

    def __init__(self, workspace, shops):
        self._workspace, self._shops, self._port = workspace, shops, 0
        self.open_shop()

    def open_shop(self, redesigned=False):
        self._shops.close()
        origin = self._shops.enter_context(demo_site.serve(self._port, redesigned=redesigned))
        self._port = int(origin.rpartition(":")[2])

    def here(self, text):
        return text.replace(":8765", f":{self._port}")

    def follow(self, page, target):
        """Returns each command's exit status. What a block of output shows must have been said."""
        file, statuses, said = self._workspace.folder / target, [], ""
        for language, text in blocks(DOCS / page):
            text = self.here(text)
            if language == "toml":  # The whole file, or its new last line.
                kept = file.read_text("utf-8").splitlines(keepends=True)[:-1] if file.exists() else []
                self._workspace.write(target, "".join(kept) + text)
            elif "--serve" in text:
                self.open_shop(parse(commands(text)[0]).redesigned)
            elif language == "sh":
                ran = [self._type(words, file) for words in commands(text)]
                statuses += (each.status for each in ran)
                said = "".join(each.said for each in ran)
            elif "requird" not in text:  # That one is shown, and not made.
                for part in filter(None, re.split(r"\.\.\.}}\n|\d{4}-\S+Z", text)):
                    assert part.rstrip("\n") in said, said
        return statuses

    def _type(self, words, file):
        if "ID" in words:
            words[words.index("ID")] = self._workspace(*words[:2], "--json").rows[0]["id"]
        ran = self._workspace(*words, expect=None)
        file.write_text(self.here(file.read_text("utf-8")), "utf-8")  # `init` names the usual port.
        return ran


@pytest.fixture
def reader(workspace):
    with ExitStack() as shops:
        yield Reader(workspace, shops)


@pytest.mark.slow
def test_the_tutorial_leads_through_three_faults_and_a_redesign(workspace, reader):
    statuses = reader.follow("tutorial/tutorial.md", "targets/teas.toml")
    assert (set(statuses), statuses.count(3), statuses[-4:]) == ({0, 3}, 3, [0] * 4)
    prices = {record["name"]: record["price"] for record in workspace.records(name="teas")}
    assert (len(prices), prices["Keemun"], prices["Matcha"], prices["Oolong"]) == (12, 5.75, None, 8.9)


@pytest.mark.slow
def test_the_examples_of_exports_write_every_format(workspace):
    with demo_site.serve() as origin:
        workspace.write("targets/teas.toml", demo_site.target_file(origin))
        workspace("run", "teas", expect=None)
    [(_, script)] = blocks(DOCS / "reference/exports.md")
    openings = [workspace(*words).raw[:4] for words in commands(script)]
    assert openings == [b'{"sk', b"sku,", b"sku,", b"PK\x03\x04", b"PAR1"]


@pytest.mark.slow
def test_the_example_of_a_partial_run_keeps_the_other_towns(workspace, site):
    towns = ["Ayr", "Bath", "Deal", "Ely"]
    site.pages["/search"] = lambda request: Answer(
        json.dumps({"shops": [f"/{json.loads(request.body)['town']}"]}),
        headers={"Content-Type": "application/json"},
    )
    site.pages |= {f"/{town}": f'<h1 id="shop" data-id="{id}">{town}</h1>' for id, town in enumerate(towns)}
    target, code, *_ = (
        text.replace("https://chain.example", site.url) for _, text in blocks(DOCS / "how-to/python.md")
    )
    target = target.replace("chain.example", site.url.removeprefix("http://"))
    workspace.write("targets/chain.toml", f'allow_private = true\nfetch.rate = "unlimited"\n{target}')
    workspace.write("parsers/shops.py", code)
    workspace.run(name="chain")
    workspace(
        *commands(next(text for _, text in blocks(DOCS / "how-to/partial-runs.md") if "--partial" in text))[0]
    )
    assert sorted(record["town"] for record in workspace.records(name="chain")) == towns


@pytest.mark.slow
def test_the_writing_guide_leads_from_init_to_an_updated_fixture(reader):
    assert reader.follow("how-to/writing.md", "targets/example.toml") == [*[0] * 7, 2, 0]


@pytest.mark.slow
def test_the_guide_to_submissions_leaves_four_of_them_and_no_dataset(workspace, reader):
    assert reader.follow("how-to/submissions.md", "targets/teas.toml") == [0, 3, *[0] * 9]
    assert [each["records"] for each in workspace("submissions", "teas", "--json").rows] == [1, 6, 1, 1]
    assert workspace.records("--live", name="teas") == []


@pytest.mark.slow
def test_the_spider_and_both_its_ports_give_the_same_records(workspace, reader):
    shown = blocks(DOCS / "how-to/scrapy.md") + blocks(DOCS / "how-to/porting.md")
    files = [reader.here(text) for _, text in shown if text.startswith("# ")]
    places = (
        "shop/wares.py",
        "targets/wares.toml",
        "targets/code.toml",
        "parsers/wares.py",
        "targets/plain.toml",
    )
    for name, text in zip(places, files, strict=True):
        workspace.write(name, text)
    workspace.write("scrapy.cfg", "[settings]\ndefault = shop.settings")
    workspace.write("shop/settings.py", 'SPIDER_MODULES = ["shop.wares"]')
    for name in ("wares", "code", "plain"):
        workspace.run(name=name)
        assert sorted((r["sku"], r["name"], r["category"]) for r in workspace.records(name=name)) == [
            ("W-101", "Clay pot", "Pots"),
            ("W-102", "Glass pot", "Pots"),
            ("W-103", "Iron pot", "Pots"),
        ]


@pytest.mark.slow
def test_the_example_of_testing_a_parser_passes_under_pytest(workspace):
    for _, text in blocks(DOCS / "how-to/python.md"):
        if named := re.match(r"(?:#|<!--) (\S+\.\w+)", text):
            workspace.write(named[1], text)
    # -P leaves the working folder out of the path, as the `pytest` command does.
    ran = subprocess.run(
        [sys.executable, "-P", "-m", "pytest", "--basetemp=scratch"],
        cwd=workspace.folder,
        env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert (ran.returncode, "2 passed" in ran.stdout) == (0, True), ran.stdout


@pytest.mark.slow
def test_the_commands_for_dead_letters_review_and_erasure_clear_a_troubled_run(workspace, site):
    grow(site, 7)
    site.pages |= {f"/plants/{code}": plant(code, "ask us") for code in range(4)}
    site.pages["/plants/4"] = in_turn(Answer(after=30), plant(4))
    site.pages["/plants/5"] = Answer(status=400)
    workspace.target("books", retry="attempts = 1", timeout='"5s"', concurrency=8)
    workspace.run(name="books", expect=3)

    def first(*words):
        return workspace(*words, "books", "--json").rows[0]["id"]

    ids = {
        "dlq": lambda: first("dlq", "list"),
        "review": lambda: first("review", "list"),
        "forget": lambda: workspace("trace", f"{site.url}/plants/6", "--json").rows[0]["record"]["_meta"][
            "id"
        ],
    }
    for page in (
        "how-to/dead-letters.md",
        "how-to/review.md",
        "how-to/reparse.md",
        "how-to/stewardship.md",
    ):
        script = "".join(text for kind, text in blocks(DOCS / page) if kind == "sh")
        for words in commands(script.replace("https://people.example/profile/17", f"{site.url}/plants/6")):
            ran = workspace(*(ids[words[0]]() if word == "ID" else word for word in words), expect=None)
            assert ran.status in (0, 3), ran.err
    assert (
        workspace("dlq", "list", "books", "--json").rows
        == workspace("review", "list", "books", "--json").rows
        == []
    )
    prices = [record["price"] for record in workspace.records(name="books")]
    assert sorted(prices, key=str) == [4.2, 4.5, None, None]


def test_the_notifications_guide_gives_the_messages_that_it_shows(workspace, site, monkeypatch):
    monkeypatch.setenv("SCRAPELINE_SECRET_TEAM_CHAT", chat_url(site))
    target, script, held, watch, watched = (
        text.replace("https://books.example", site.url)
        for _, text in blocks(DOCS / "how-to/notifications.md")
    )

    def stock(count, cost=lambda code: f"{code + 5}.20"):
        site.pages["/"] = shelf(range(count), cost, name=lambda code: "Emma" if code == 3 else f"Book {code}")

    examples = re.findall(
        r"^\|.*\| `+([^|]*[=<][^|]*?) ?`+ \|$",
        prose(DOCS / "how-to/notifications.md").partition("To hear of")[2],
        re.M,
    )
    assert [Notify(url={"secret": "chat"}, when=when).topics for when in examples] == [()] * 3
    workspace.write("targets/books.toml", f'allow_private = true\nfetch.rate = "unlimited"\n{target}{watch}')
    stock(20)
    for words in commands(script):
        workspace(*words)
    stock(2)
    workspace.run(name="books", expect=3)
    stock(21, lambda code: "7.50" if code == 3 else f"{code + 5}.20")
    workspace.run(name="books")
    for shown, sent in zip((held, watched), messages(site)[1:], strict=True):
        assert re.fullmatch(".+".join(map(re.escape, shown.strip().split("..."))), sent), sent


def test_the_guide_to_databases_loads_the_shop(workspace, reader, monkeypatch):
    target, script, said = (text for _, text in list(blocks(DOCS / "how-to/databases.md"))[:3])
    export, *lines = script.splitlines()
    monkeypatch.setenv(*export.removeprefix("export ").split("="))
    workspace.write("targets/teas.toml", reader.here(target))
    assert [workspace(*words).out for words in commands("\n".join(lines))][-1] == said
