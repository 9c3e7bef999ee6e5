"""Whatever a site says stays text, on each page that shows it."""

import html
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from scrapeline.console.frame import web_link
from scrapeline.extract.urls import absolute
from scrapeline.operations import dlq, runs
from tests.support.console import HOSTILE, PHONE
from tests.support.nursery import index, plant
from tests.support.shelves import ROWS, shelf
from tests.support.site import Answer


def test_markup_and_script_urls_from_a_site_do_nothing(own, workspace, site, open_tab):
    odd_path = "/plants/\"'><svg onload=alert(3)>" + "x" * 300
    site.pages = {f"/plants/{code}": plant(code, note=f"javascript:alert({code})") for code in range(12)}
    site.pages["/"] = index(range(12)) + f'<li><a href="{html.escape(odd_path)}">Odd</a></li>'
    site.pages[absolute(site.url + odd_path).removeprefix(site.url)] = Answer(
        HOSTILE + "y" * 3000, 400, {"X-Odd": HOSTILE[:-1]}
    )
    workspace.target()
    run = runs.start(own.workspace, "plants", by=HOSTILE, args={HOSTILE: HOSTILE}).wait().run
    site.pages |= {f"/plants/{code}": plant(code, note=html.escape(HOSTILE)) for code in range(12)}
    assert runs.start(own.workspace, "plants", by="Ada").wait().held
    runs.pause(own.workspace, "plants", f"`{HOSTILE}`", by=HOSTILE)
    (letter,) = dlq.select(own.workspace, "plants", dlq.Selection())

    tab = open_tab(own, viewport=PHONE)
    shown = {
        "/": "<img src=x",
        "/targets/plants": "{{7*7}}\\u202e",
        "/targets/plants/activity": "<script>",
        f"/targets/plants/runs/{run.id}": "<script>",
        "/targets/plants/held": "javascript:alert(",
        "/targets/plants/repair": "Proposed repair",
        "/targets/plants/dead-letters": "onload=alert(3)",
        f"/targets/plants/jobs/{letter.id}": "<script>alert(2)</script>",
        f"/targets/{quote(HOSTILE.replace('/', ''))}": "<img src=x",
    }
    for path, text in shown.items():
        tab.goto(path)
        expect(tab.get_by_role("main")).to_contain_text(text)
        assert tab.locator("main :is(img, script, [onload], [href^=javascript])").count() == 0, path
        assert "\u202e" not in tab.get_by_role("main").inner_text(), path
        assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth"), path


def test_text_from_right_to_left_reads_that_way_and_an_old_value_stays_apart_from_the_new(
    own, workspace, site, open_tab
):
    workspace.target(pages=ROWS)
    for name in ("شاي Sencha أخضر", "شاي Assam أسود"):
        site.pages["/"] = '<meta charset="utf-8">' + shelf([1], name=lambda _, name=name: name)
        runs.start(own.workspace, "plants", by="Ada").wait()
    places = """(element, words) => words.map((word) => {
        const texts = document.createNodeIterator(element, NodeFilter.SHOW_TEXT), range = new Range();
        while (!texts.nextNode().data.includes(word));
        const at = texts.referenceNode.data.indexOf(word);
        range.setStart(texts.referenceNode, at), range.setEnd(texts.referenceNode, at + word.length);
        return range.getBoundingClientRect().left;
    })"""
    tab = open_tab(own)
    for path, from_the_left in (
        ("data", ["أسود", "Assam", "شاي"]),
        ("data/changes", ["أخضر", "Sencha", "شاي", "→", "أسود", "Assam"]),
    ):
        tab.goto(f"/targets/plants/{path}")
        lefts = tab.locator("tbody td", has_text="Assam").evaluate(places, from_the_left)
        assert lefts == sorted(lefts), path


@pytest.mark.parametrize(
    "url",
    [
        "javascript:alert(1)",
        " javascript:1",
        "data:text/html,x",
        "//a.example",
        "http:/sign-out",
        "https://a\nb",
    ],
)
def test_only_a_web_address_is_a_link(url):
    assert (web_link(url), web_link("HTTPS://a.example/?q=1")) == (False, True)
