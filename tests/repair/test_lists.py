"""Lists whose items were reworded, added or removed while the page was redesigned."""

import json

import pytest

from benchmarks.repair import page_of
from scrapeline.extract.documents.selection import select, select_css
from scrapeline.repair.locators import Locator
from scrapeline.repair.matching import quick_matches
from scrapeline.repair.rewording import closeness
from scrapeline.targets import Each
from tests.support.redesigns import NAME, Repair, item

LINES = ["one sheet of dough", "2 cups cold milk", "dark chocolate", "heavy cream", "vanilla pudding"]
REWORDED = [
    "1 dough sheet",
    "2 c. milk, cold",
    "Chocolate (dark)",
    "heavy whipping cream",
    "Vanilla puddings",
]
EACH = 'each = { css = ".old" }\nfields.line = { xpath = "." }'
MANY = 'fields.line = { css = ".old", many = true }'
GROUP = 'fields.line = { css = ".old", many = true, fields.text = { xpath = "." } }'
KINDS = pytest.mark.parametrize("kind", [EACH, MANY, GROUP], ids=["each", "many", "group"])
ITEM = '<li class="item">{}</li>'


def listed(lines, form=ITEM):
    """A line that starts with a tag is markup of its own."""
    return "<ul>" + "".join(line if line.startswith("<") else form.format(line) for line in lines) + "</ul>"


def repaired(kind, new, old=LINES, **more):
    before = listed(old, '<li class="old">{}</li>')
    return Repair(kind, lambda n: before, lambda n: new, **{"pages": [1]} | more)


def lines_of(repair):
    values = repair.unseen("line", [1])
    lines = values[0] if isinstance(values[0], list) else values
    return [line["text"] if isinstance(line, dict) else line for line in lines]


def changed(at, others):
    return [others[n] if n in at else line for n, line in enumerate(LINES)]


@KINDS
@pytest.mark.parametrize(
    "lines",
    [
        *(changed(at, REWORDED) for at in ([0], [2], [4], [0, 1, 4], range(5))),
        *(changed(at, ["filo", "", "cocoa", "", "custard"]) for at in ([0], [4], [0, 4])),
        ["fresh mint", *LINES],
        ["fresh mint", "salt", *LINES, "honey"],
    ],
)
def test_reworded_and_new_items_are_not_stepped_over(kind, lines):
    repair = repaired(kind, listed(lines))
    assert list(repair.locators.values()) == [{"css": ".item"}]
    assert lines_of(repair) == lines
    assert not any(finding.finds_fewer for finding in repair.findings.values())


@KINDS
@pytest.mark.parametrize("form", ["<li>{}</li>", "<li><span>{}</span></li>", "<p>{}</p>"])
def test_items_without_a_class_are_not_stepped_over(kind, form):
    lines = ["fresh mint", *LINES]
    assert lines_of(repaired(kind, listed(lines, form))) == lines


@KINDS
@pytest.mark.parametrize(
    "marked",
    [
        '<li class="item"><a href="/mint">mint</a></li>',
        '<li class="item new">mint</li>',
        '<li class="item--first item">mint</li>',
    ],
)
def test_a_new_item_that_is_marked_as_such_is_kept(kind, marked):
    assert lines_of(repaired(kind, listed([marked, *LINES]))) == ["mint", *LINES]


@KINDS
@pytest.mark.parametrize("at", [0, 3])
@pytest.mark.parametrize(
    "stranger",
    [
        '<li class="item advert">Buy our book</li>',
        '<li class="item"><a href="/shop"><img src="/b.png">Buy our book</a></li>',
        '<li class="item"><h3>For the filling</h3></li>',
    ],
)
def test_a_heading_or_an_advert_is_left_out_and_a_new_item_is_not(kind, stranger, at):
    lines = ["fresh mint", *LINES]
    assert lines_of(repaired(kind, listed([*lines[:at], stranger, *lines[at:]]))) == lines


@KINDS
def test_what_the_old_selector_left_is_left_though_it_now_looks_like_an_item(kind):
    repair = repaired(kind, listed(["You need", *LINES]), old=["<li>You need</li>", *LINES])
    assert lines_of(repair) == LINES


@KINDS
def test_a_menu_entry_is_not_taken_for_an_item_that_left(kind):
    menu = listed(["Home", "Cakes", "Vanilla pudding ideas", "About"], "<li>{}</li>")
    page = f"<nav>{menu}</nav><main>{listed(LINES[:4], '<li>{}</li>')}</main>"
    repair = repaired(kind, page)
    assert lines_of(repair) == LINES[:4]
    assert [finding.total for finding in repair.findings.values()] == [(4, 5)]


@pytest.mark.parametrize("cell", ["th", "td"])
def test_a_header_row_is_left_out(cell):
    rows = [(f"Fern {n}", f"${n}.50") for n in range(5)]
    old = "".join(f'<p class="row"><b>{name}</b><i>{price}</i></p>' for name, price in rows[1:])
    new = "".join(f"<tr><td>{name}</td><td>{price}</td></tr>" for name, price in rows)
    repair = Repair(
        'each = { css = ".row" }\nfields.name = { css = "b" }\nfields.price = { css = "i", type = "price" }',
        lambda n: old,
        lambda n: f"<table><tr><{cell}>Plant</{cell}><{cell}>Price</{cell}></tr>{new}</table>",
        pages=[1],
    )
    assert repair.unseen("name", [1]) == [name for name, _ in rows]


@pytest.mark.parametrize("has_old_captures", [True, False])
@pytest.mark.parametrize("first", ["pot {n}, 1 big", "saucer {n}"])
def test_a_list_whose_first_item_changed_on_every_page_keeps_it(first, has_old_captures):
    def lines(n, first):
        return [first.format(n=n), f"soil {n}", f"seeds {n}"]

    repair = Repair(
        NAME + MANY,
        lambda n: item(n, listed(lines(n, "one big pot {n}"), '<li class="old">{}</li>')),
        lambda n: item(n, listed(lines(n, first))),
        pages=range(2, 6),
        has_old_captures=has_old_captures,
    )
    assert repair.unseen("line", [11]) == [lines(11, first)]


@pytest.mark.parametrize("first", ["/p/9", "/p/gift-box", "/p/new/9?from=list"])
def test_a_new_first_link_is_followed_and_an_advert_is_not(first):
    def links(urls, name):
        return listed([f'<li><a class="{name}" href="{url}">See {url}</a></li>' for url in urls])

    urls = [f"/p/{n}" for n in range(4)]
    follow = 'follow = { css = "a.old", page = "item" }'

    def old(n):
        return '<header><p><a href="/p/9">Soon</a></p></header><main>' + links(urls, "old") + "</main>"

    assert Repair(follow, old, lambda n: links([first, *urls], "go"), pages=[1]).locators == {
        "follow[0]": {"css": ".go"}
    }
    advert = Repair(follow, old, lambda n: links(["/offers/car", *urls], "go"), pages=[1])
    assert advert.findings["follow[0]"].total == (4, 4)


def test_a_text_that_was_reworded_on_every_page_is_found():
    repair = Repair(
        NAME + 'fields.size = { css = ".size" }',
        lambda n: item(n, f'<p class="size">Pot of {n + 13} centimetres</p>'),
        lambda n: item(n, f'<i class="pot">{n + 13} cm pot</i><i class="tip">Repot after {n + 13} weeks</i>'),
    )
    assert repair.locators == {"size": {"css": ".pot"}}


def test_a_text_that_left_is_not_replaced_by_a_similar_one_that_was_there_before():
    def link(n):
        return f'<a class="more">More by Ann Lee {n}</a>'.replace("Ann Lee", "Lee, Ann")

    repair = Repair(
        NAME + 'fields.by = { css = ".by" }',
        lambda n: item(n, f'<p class="by">Ann Lee {n}</p>{link(n)}'),
        lambda n: item(n, link(n)),
    )
    assert repair.locators == {"by": None}


@pytest.mark.parametrize(
    ("known", "found", "is_reworded"),
    [
        ("one sheet of dough", "1 dough sheet", True),
        ("2 tablespoons olive oil", "2 Tbsp. Olive Oil", True),
        ("1 1/2 pounds potatoes", "1½ lbs potato", True),
        ("½ ss ingefær", "0,5 ss ingefær", True),
        ("250 Gramm Mehl", "Mehl, 250g", True),
        ("3 tomatoes, cut in half", "3 large tomatoes (Cut in half)", True),
        ("Crème brûlée", "CREME BRULEE", True),
        ("鶏もも肉 2枚", "2枚 鶏もも肉(皮なし)", True),
        ("Fern 1", "Fern 2", False),
        ("Red cotton shirt", "Blue cotton shirt", False),
        ("3/4 cup plain flour", "plain flour", False),
        ("A Light in the Attic", "A Light in the ...", False),
        ("12", "12 eggs", False),
        ("salt", "Why every cook needs flaky salt", False),
    ],
)
def test_a_rewording_is_told_from_another_value(known, found, is_reworded):
    assert bool(closeness(known, found)) == is_reworded


def test_steps_match_what_the_whole_selector_does():
    page = page_of(
        "https://shop.example/",
        '<div id="a"><div title="x > y"><b>1</b><!-- c --><b class="k">2</b></div><b>3</b>'
        "<template><b>4</b></template></div><p><b>5</b></p>",
    )
    for css in (
        "div b",
        "div div b",
        "#a > b",
        "b + b",
        "div + p b",
        "[title='x > y'] > b:not(.k)",
        "b b",
        "div b.k",
        "p .k",
        "div#a b:nth-of-type(1)",
        "b.k:nth-of-type(2)",
    ):
        assert list(quick_matches(Locator(css=css), page)) == select_css(css, page), css
    large = page_of(
        "https://shop.example/", "<b>0</b><div>" + "<p><b>1</b><b>2</b></p>" * 100 + "</div><p>3</p>"
    )
    part = large._replace(element=large.document.root.find(".//div"))
    for css in ("b", "div b", "body b", "p + p > b", "div + p"):
        assert list(quick_matches(Locator(css=css), part)) == select_css(css, part), css
    for xpath in (
        ".//b[normalize-space()='1']/following-sibling::*[1]",
        "//b[normalize-space()='0']/following-sibling::div//b",
    ):
        assert list(quick_matches(Locator(xpath=xpath), part)) == select(Each(xpath=xpath), part) != [], xpath
    for css in ("b, p", "div>b", "b ~ b", "b:nth-child(2n + 1)", "template b"):
        assert quick_matches(Locator(css=css), page) is None


@KINDS
def test_a_list_that_the_page_shows_twice_is_read_once(kind):
    twice = listed(LINES, '<li class="old">{}</li>')
    assert lines_of(repaired(kind, f"<aside>{twice}</aside><main>{twice}</main>")) == LINES


def test_a_list_that_json_ld_has_in_other_words_is_not_taken_for_a_rival():
    data = json.dumps({"@type": "Recipe", "lines": ["dough sheet, 1", *LINES[1:]]})
    page = f'<script type="application/ld+json">{data}</script>{listed(changed([0], REWORDED))}'
    assert lines_of(repaired(MANY, page))[1:] == LINES[1:]


def test_the_pages_own_title_is_no_label_for_its_list():
    page = f"<h1>Trifle</h1><h2>Trifle</h2>{listed(LINES, '<li>{}</li>')}"
    assert "Trifle" not in str(repaired(EACH, page).locators)
