"""The `microdata` selector, by the HTML standard."""

from decimal import Decimal

import pytest

from scrapeline.extract.json_text import loads
from scrapeline.extract.results import Mismatch


def item(inside, kind="Product", more=""):
    return f'<div itemscope itemtype="https://schema.org/{kind}" {more}>{inside}</div>'


@pytest.mark.parametrize(
    ("element", "expected"),
    [
        ('<meta itemprop="x" content="a">', "a"),
        ('<span itemprop="x" content="a">b</span>', "a"),
        ('<a itemprop="x" href="a">b</a>', "https://shop.test/dir/a"),
        ('<img itemprop="x" src="/a">', "https://shop.test/a"),
        ('<object itemprop="x" data="/a"></object>', "https://shop.test/a"),
        ('<a itemprop="x">b</a>', None),
        ('<data itemprop="x" value="a">b</data>', "a"),
        ('<meter itemprop="x" value="3">b</meter>', "3"),
        ('<time itemprop="x" datetime="2030-01-31">b</time>', "2030-01-31"),
        ('<time itemprop="x">2030</time>', "2030"),
        ('<p itemprop="y x x">a <b itemprop="z">b</b></p>', "a b"),
        ('<p itemprop="https://schema.org/x">&amp;amp;</p>', "&amp;"),
        ('<p itemscope><b itemprop="x">of another item</b></p>', None),
        ('<template><b itemprop="x">inert</b></template>', None),
    ],
)
def test_a_propertys_value_depends_on_its_element(value, element, expected):
    assert value(item(element), 'microdata = "Product.x"') == expected


def test_itemref_brings_in_properties_in_the_pages_order_and_once_each(value):
    html = '<p id="a" itemprop="x">1</p>' + item('<i id="b" itemprop="x">2</i>', more='itemref="c b a gone"')
    html += (
        '<div id="c"><i itemprop="x">3</i></div><div id="c"><i itemprop="x">not the first of its id</i></div>'
    )
    assert value(html, 'microdata = "Product.x", many = true') == ["1", "2", "3"]


def test_an_item_with_several_types_is_found_by_each(value):
    html = item('<i itemprop="name">Dune</i>', "Product https://schema.org/Book")
    assert value(html, "microdata = \"join('+', [Product.name, Book.name])\"") == "Dune+Dune"


def test_the_pages_own_item_comes_before_a_related_one(value):
    related = item('<i itemprop="name">Mug</i>', more='itemprop="itemListElement"')
    html = item(related, "ItemList") + item('<i itemprop="name">Pot</i>')
    assert value(html, 'microdata = "Product.name"') == "Pot"


def test_nested_items_split_a_page_and_are_read_as_json_ld_is(extract):
    offer = '<i itemprop="sku">{0}</i><b itemprop="price">£{0}<sup>50</sup><span hidden>9</span></b>'
    html = item("".join(item(offer.format(n), "Offer", 'itemprop="offers"') for n in (1, 2)))
    page = """each = { microdata = "Product.offers[?sku != '1']" }
        fields.price = { json = "price[0]", type = "price" }"""
    assert [loads(each.values) for each in extract(html, page).items] == [{"price": Decimal("2.50")}]


def test_items_that_refer_to_each_other_end(value):
    html = item("", more='itemref="a"')
    html += (
        '<p id="a" itemprop="x" itemscope itemref="b"></p><p id="b" itemprop="y" itemscope itemref="a n"></p>'
    )
    assert value(html + '<i id="n" itemprop="name">Pot</i>', 'microdata = "Product.x.y.name"') == "Pot"


@pytest.mark.slow
def test_references_that_multiply_without_end_are_refused(value):
    level = '<p id="{0}{1}" itemprop="x" itemscope itemref="a{2} b{2}"></p>'
    html = item("", more='itemref="a0"') + "".join(
        level.format(id, n, n + 1) for n in range(28) for id in "ab"
    )
    with pytest.raises(Mismatch, match="select with css"):
        value(html, 'microdata = "Product.name"')
