"""A hint names the cause where the page shows it, and is silent elsewhere."""

import pytest

from scrapeline.extract.captures.capture import Capture
from scrapeline.extract.results import RequestInfo
from scrapeline.operations.authoring import trying
from scrapeline.operations.authoring.fixture_files import SamplePage
from scrapeline.sandbox.tasks import ParsePages
from scrapeline.targets import Project
from scrapeline.targets.scope import Scope

TABLE = '<table id="t"><tr><td>4</td></tr></table>'
ARTICLE = f"<p>{'Ferns like shade. ' * 20}</p>"
APP = '<script src="/app.js"></script>'
PRODUCT = '<script type="application/ld+json">{"@type": "Product", "offers": {"price": 4}}</script>'
STATE = '<script id="state">window.S = {items: [{"unit-data": {price: 4}}]}</script>'


class InProcess:
    """The sandbox's own task, without the wait for a process."""

    def __init__(self, keyboard):
        pass

    def parse(self, target, pages, debug):
        return ParsePages(target, pages).replies()

    def close(self):
        pass


@pytest.fixture
def hints(tmp_path, monkeypatch):
    monkeypatch.setattr(trying, "Sandbox", InProcess)
    monkeypatch.setattr("scrapeline.sandbox.tasks.extractors", {})

    def of(definition, body, top=""):
        (tmp_path / "targets").mkdir()
        (tmp_path / "targets/a.toml").write_text(f'start = "https://a.test/"\n{top}\n[pages.p]\n{definition}')
        target = Project(tmp_path).target("a")
        sample = SamplePage(RequestInfo("p"), Capture("https://a.test/", 200, (), body.encode(), 0.0))
        tried = trying.try_sample(target, Scope(tmp_path, target), sample)
        return "\n".join([*tried.hints, *tried.idle_follows])

    return of


@pytest.mark.parametrize(
    ("definition", "body", "hint"),
    [
        ('fields.n.css = "#t > tbody > tr > td"', TABLE, 'Write css = "#t tr > td"'),
        ('fields.n.xpath = "//table/tbody/tr[1]/td"', TABLE, 'Write xpath = "//table/tr[1]/td"'),
        ('each.css = "table tbody tr"\nfields.n.css = "td"', TABLE, "each: Only a browser adds <tbody>"),
        (
            'fields.n.css = "tbody td"',
            TABLE,
            'n: It matches in the tree that a browser builds. Set html = "browser"',
        ),
        (
            'each.css = "ul > li"\nfields.n.xpath = "."',
            "<ul><li>a<div></li><li>b</ul>",
            "each: It finds 2 and not 1",
        ),
        (
            'follow = { css = "h1 a", page = "p" }',
            "<h1><p><a href=/a></a></h1>",
            "follow[0]: It matches in the",
        ),
        ('follow = { css = "a", page = "p" }', "%PDF-1.4", "The response is a PDF, so it has no links"),
        ('fields.n.css = "p.prise"', '<p class="big price">4</p>', 'css = "p.price" matches'),
        ('fields.n.css = "h1"', f'{ARTICLE}<div id="root"></div>{APP}', "an app would fill is empty"),
        (
            'fields.n.css = "h1"',
            f"{ARTICLE}<noscript>Enable JavaScript</noscript>{APP}",
            "asks for JavaScript",
        ),
        ('follow = { css = "a", page = "p" }', f"Loading{APP}", 'render = "always"'),
        ('fields.n.css = "h1"', '<iframe src="/inner"></iframe>', "/inner"),
        ('fields.price.css = "b"', PRODUCT, "\"4\" at jsonld = 'Product.offers.price'"),
        ('fields.price.css = "b"', STATE, """script = "#state", json = 'items[0]."unit-data".price'"""),
        ('fields.n.jsonld = "Book.name"', PRODUCT, "these types: Product"),
        ('fields.n.jsonld = "Product.offers.cost"', PRODUCT, 'no "cost" in Product.offers, only: price'),
        ('fields.n.css = "h1"', '{"name": "Fern"}', "The response is JSON"),
        ('each.json = "results"\nfields.n.json = "n"', '{"items": [], "next": 2}', "only: items, next"),
        ('each.css = "li"\nfields.n.css = "h1"', "<h1>a</h1><ul><li>b</li></ul>", "only outside this record"),
        (
            'each.css = "li"\nfields.n.xpath = "//b"',
            "<li><b>1</b></li><li><b>2</b></li>",
            "Start it with .//",
        ),
        (
            'follow = { css = "a", match = "/p/", page = "p" }',
            '<a href="/q/1"></a>',
            "none has '/p/' in its URL",
        ),
        ('follow = { css = "li", page = "p" }', '<li><a href="/1"></a></li>', "matches, but gives no URL"),
    ],
)
def test_the_cause_is_named(hints, definition, body, hint):
    assert hint in hints(definition, body)


@pytest.mark.parametrize(
    ("definition", "body"),
    [
        ('fields.n.css = "tbody th"', TABLE),
        ('fields.n.css = "h1"', ARTICLE + APP),
        ('fields.n.css = "h1"', PRODUCT),
        ('fields.price.css = "b"', PRODUCT.replace("Product", "ListItem")),
        ('fields.n.css = "h1"', ARTICLE * 3 + '<iframe src="/advert"></iframe>'),
        ('fields.n.css = "h1"', f"<h1>Fern</h1>{APP}"),
        ('each.css = "li"\nfields.n.css = "b"', "<li></li><li><b>1</b></li>"),
    ],
)
def test_no_cause_is_made_up(hints, definition, body):
    assert hints(definition, body) == ""


def test_a_selector_that_leaves_out_a_browsers_tbody_is_told_of_it(hints):
    assert "<tbody> between a table and its rows" in hints(
        'fields.n.css = "table > tr"', TABLE, 'html = "browser"'
    )
