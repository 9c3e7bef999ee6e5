"""`Page.from_file` gives a user's test the page that a run gives the parser."""

import json
import runpy
from datetime import date
from decimal import Decimal

import pytest

from scrapeline import Page, ScrapelineError
from tests.support.site import Answer

PARSER = """
def see(page):
    found = page.json()["name"] if page.url.endswith("json") else page.css("name::text").get()
    return {"url": page.url, "name": found, "link": page.urljoin("a?é"), "text": page.text, **page.context}
"""
FILES = {
    "legacy.html": ("text/html", '<meta charset="windows-1252"><name>Café</name>'.encode("cp1252")),
    "wide.html": ("text/html", '<base href="/b/"><name>Café</name>'.encode("utf-16")),
    "marked.json": ("application/json", '{"name": "Café"}'.encode("utf-8-sig")),
    "feed.xml": (
        "text/xml",
        '<?xml version="1.0" encoding="latin1"?><a><name>Café</name></a>'.encode("latin1"),
    ),
}


def test_a_file_gives_the_page_that_a_run_gives_for_its_bytes(workspace, site, tmp_path):
    for name, (kind, body) in FILES.items():
        site.pages[f"/{name}"] = Answer(body, headers={"Content-Type": kind})
        (tmp_path / name).write_bytes(body)
    workspace.write("parsers/seeing.py", PARSER)
    starts = ", ".join(f'{{ url = "{{site}}/{name}", context = {{ town = "Ayr" }} }}' for name in FILES)
    workspace.target(pages='[pages.page]\nparser = "seeing:see"\nkey = ["url"]', start=starts)
    workspace.run()
    crawled = {record["url"]: record for record in workspace.records()}

    see = runpy.run_path(str(workspace.folder / "parsers/seeing.py"))["see"]
    for name in FILES:
        seen = see(Page.from_file(tmp_path / name, url=f"{site.url}/{name}#top", context={"town": "Ayr"}))
        assert seen["name"] == "Café"
        assert seen | {"_meta": None} == crawled[seen["url"]] | {"_meta": None}


def test_headers_the_tree_and_the_context_are_as_in_a_run(tmp_path):
    (file := tmp_path / "page").write_bytes("<table><tr><td>Ж</table>".encode("koi8-r"))
    page = Page.from_file(
        str(file),
        url="https://shop.test",
        headers={"content-type": "text/html; charset=koi8-r"},
        context={"day": date(2030, 1, 31), "price": Decimal("4.50")},
        html="browser",
    )
    assert (page.url, page.status, page.css("tbody td::text").get()) == ("https://shop.test/", 200, "Ж")
    assert json.dumps(page.context) == '{"day": "2030-01-31", "price": 4.5}'


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ({"path": "missing.html"}, "missing.html cannot be read"),
        ({"path": "."}, "Give a saved page's file"),
        ({"url": "/plants/1"}, "write it in full"),
        ({"html": "lxml"}, 'give "libxml2" or "browser"'),
        ({"context": ["Ayr"]}, "give a dict"),
        ({"context": {"town": object()}}, "context.town"),
    ],
)
def test_an_argument_that_cannot_be_used_is_named(arguments, said):
    with pytest.raises(ScrapelineError, match=said):
        Page.from_file(**{"path": __file__, "url": "https://shop.test/"} | arguments)
