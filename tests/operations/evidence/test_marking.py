"""Marks in real captures. Each page has decoys with the same text, which a search would mark instead."""

import json
from contextlib import closing

import pytest
from lxml import html

from scrapeline.datasets.rows import Row
from scrapeline.extract.marking import page_view
from scrapeline.operations import review
from scrapeline.operations.datasets import Export
from scrapeline.operations.evidence import Marker
from scrapeline.operations.forget import forget
from tests.support.rig_workspace import RigWorkspace
from tests.support.scraping import crawl
from tests.support.shelves import ROWS, shelf
from tests.support.site import Answer


def marked(rig, code=None, time_limit=10):
    workspace = RigWorkspace(rig, rig.worker())
    row = next(
        row for row in Export(workspace, "plants").rows() if json.loads(row.values).get("code") == code
    )
    with closing(Marker(workspace, time_limit)) as marker:
        return marker.of_record("plants", row, revision=rig.state().dataset)


def one_page(rig, body, fields, content_type="text/html", top=""):
    rig.site.pages["/"] = Answer(body, 200, {"Content-Type": content_type})
    crawl(rig, f"[pages.item]\n{top}\n[pages.item.fields]\n{fields}")


def value_of(found, name):
    return next(value for value in found.values if value.stored.name == name)


def marks(found, name, view=None):
    value = value_of(found, name)
    tree = html.fromstring(found.views[view or value.view])
    assert len(tree.xpath(f"//*[@id='{value.anchor}']")) == 1
    return tree.cssselect(f".marked.{value.anchor}")


def text(element):
    return "".join(element.xpath(".//text()[not(ancestor::*[contains(@class, 'label')])]")).strip()


def lines(found, name):
    """The line of the source that each mark is in."""
    return [text(next(mark.iterancestors("div"))) for mark in marks(found, name, "source")]


def test_of_twenty_records_with_one_price_only_this_ones_is_marked(rig):
    rig.site.pages["/"] = shelf(range(20), cost=lambda code: "5.20")
    crawl(rig, ROWS)
    found = marked(rig, 13)
    (price,) = marks(found, "price")
    assert (text(price), text(price.getparent()), price.getparent().get("class")) == (
        "5.20",
        "13Plant 135.20",
        "record",
    )
    assert value_of(found, "price")[1:5] == ("selector", 'css ".cost"', (), "page")


def test_lists_groups_attributes_fallbacks_and_xpath_strings_are_marked_where_they_were_read(local_rig):
    body = """<title>Fern</title><meta name="d" content="Fern"><p>Fern S M 7</p>
        <h1 data-id="7">Fern</h1><ul><li>S</li><li> </li><li>n/a</li><li>M</li></ul>
        <table><tr><td>pot</td><td>7</td></tr><tr><td>tray</td><td>7</td></tr></table>
        <div><b>Height:</b> 7 <b>Width:</b> 7 </div><script>var a = 7;  var   stock = 7;</script>"""
    fields = """
        name = { css = "h2", fallback = [{ css = "h1" }] }
        about = { css = "meta[name=d]", attr = "content" }
        id = { xpath = "//h1/@data-id" }
        sizes = { css = "li", many = true, map = { "n/a" = "" } }
        packs = { css = "tr", many = true, fields.count = { css = "td + td" } }
        width = { xpath = "normalize-space(//b[2]/following-sibling::text())" }
        stock = { css = "script", regex = 'var stock = (\\d+)' }
        rows = { xpath = "count(//tr)", type = "int" }
        unit = { default = "cm" }
        note = { css = ".note" }"""
    one_page(local_rig, body, fields)
    found = marked(local_rig)
    assert [mark.tag for mark in marks(found, "name")] == ["h1"]
    assert value_of(found, "name")[2:4] == ('fallback css "h1"', ('css "h2" matches nothing',))
    assert (value_of(found, "about").view, lines(found, "about")) == (
        "source",
        ['<meta name="d" content="Fern">'],
    )
    assert 'id · data-id="7"' in marks(found, "id")[0].text_content()
    assert [(mark.tag, text(mark)) for mark in marks(found, "sizes")] == [("li", "S"), ("li", "M")]
    assert [text(mark.getparent()) for mark in marks(found, "packs[1].count")] == ["tray7"]
    assert [mark.xpath("preceding-sibling::*[2]")[0].text for mark in marks(found, "width")] == ["Width:"]
    (stock,) = marks(found, "stock")
    assert (stock.text, stock.getprevious().getprevious().tail) == ("7", "var a = 7;  var   stock = ")
    others = [(value_of(found, name).basis, value_of(found, name).view) for name in ("rows", "unit", "note")]
    assert others == [("selector", None), ("default", None), ("absent", None)]


def test_in_json_the_place_is_found_even_among_equal_small_values(local_rig):
    item = {
        "old": 5,
        "n": 5,
        "gone": True,
        "sold": True,
        "was": "Maidenhair",
        "name": "Maidenhair",
        "tags": [1, 1],
    }
    body = json.dumps({"items": [item | {"code": code} for code in (1, 2)]})
    fields = """
        code = { json = "code", type = "int" }
        n.json = "n"
        sold.json = "sold"
        name.json = "name"
        tags = { json = "tags", many = true }"""
    one_page(local_rig, body, fields, "application/json", 'each.json = "items"')
    found = marked(local_rig, 2)
    assert list(found.views) == ["source"]
    assert [lines(found, name) for name in ("n", "sold", "name", "tags")] == [
        ['"n": 5,'],
        ['"sold": true,'],
        ['"name": "Maidenhair",'],
        ["1,", "1"],
    ]
    assert found.views["source"].index("&quot;code&quot;: </span>1") < found.views["source"].index(
        '<span class="label'
    )


def test_json_ld_and_a_scripts_state_are_marked_in_the_source(local_rig):
    body = """<p>Fern &amp; pot 4.5</p><script type="application/ld+json">
        {"@type": "Product", "isRelatedTo": {"@type": "Product", "alias": "Fern & pot"}, "name": "Fern &amp; pot"}
        </script><script>window.state = {was: 4.5, now: 4.5};</script>"""
    fields = 'name.jsonld = "Product.name"\nprice = { script = "script", after = "state", json = "now" }'
    one_page(local_rig, body, fields)
    found = marked(local_rig)
    assert (lines(found, "name"), lines(found, "price")) == (['"name": "Fern &amp; pot"'], ['"now": 4.5'])


def test_a_value_in_the_hidden_part_of_an_element_is_shown_in_the_source(local_rig):
    body = "<p>Loading <b hidden>No. 42</b></p>"
    one_page(local_rig, body, "number = { css = 'p', regex = '(\\d+)' }")
    found = marked(local_rig)
    assert value_of(found, "number").view == "source"
    assert lines(found, "number") == ["<p>", "Loading", '<b hidden="">No. 42</b>', "</p>"]


def test_xml_is_marked_with_its_prefixes(local_rig):
    body = '<rss xmlns:m="urn:m"><item><m:title>A</m:title><title>A</title><m:pic m:url="/a"/></item></rss>'
    fields = 'title.css = "title"\npicture = { css = "pic", attr = "m:url" }'
    one_page(local_rig, body, fields, "application/xml", 'each.css = "item"')
    found = marked(local_rig)
    assert (lines(found, "title"), text(marks(found, "picture")[0])) == (["<title>A</title>"], "/a")
    assert lines(found, "picture")[0].startswith("<m:pic")


def test_a_python_parsers_values_are_only_text_matches(local_rig):
    local_rig.site.pages["/"] = "<p>Ferns</p><h1>Fern</h1>"
    code = "def parse(page):\n    yield {'name': page.css('h1::text').get(), 'other': 'made up'}"
    crawl(local_rig, '[pages.item]\nparser = "code:parse"', code=code)
    found = marked(local_rig)
    assert [value.basis for value in found.values] == ["text", "unknown"]
    assert [mark.get("class") for mark in marks(found, "name")] == ["marked guess v0"]
    assert "Python" in found.why_unknown and "name · text match" in found.views["page"]


def test_after_an_edit_only_the_fields_that_are_defined_alike_have_a_source(local_rig):
    local_rig.site.pages["/"] = "<li><b>1</b><i>Fern</i><u>Fern</u></li>"
    crawl(local_rig, ROWS)
    local_rig.target(pages=ROWS.replace('css = "i"', 'css = "u"'))
    found = marked(local_rig, 1)
    assert (value_of(found, "code").basis, value_of(found, "name")[1:3]) == ("selector", ("text", None))
    assert "edited" in found.why_unknown


def test_a_bad_value_is_marked_in_quarantine_and_after_its_correction(local_rig):
    local_rig.site.pages["/"] = shelf([1, "one", 3], cost=lambda code: "5")
    crawl(local_rig, ROWS)
    workspace = RigWorkspace(local_rig, local_rig.worker())
    (case,) = review.cases(workspace, "plants")
    with closing(Marker(workspace)) as marker:
        found = marker.of_record("plants", Row.of(case.record), at_fault={"code": "one"})
    assert [(text(mark), "problem" in mark.classes) for mark in marks(found, "code")] == [("one", True)]
    review.decide(workspace, [case], approve=True, by="Ann", corrections={"code": "2"})
    local_rig.finish()
    found = marked(local_rig, 2)
    assert (text(marks(found, "code")[0]), found.correction.by) == ("one", "Ann")
    assert [value.stored.is_corrected for value in found.values] == [True, False, False]


HOSTILE = """<base href="/x"><meta http-equiv="refresh" content="600;url=/x"><link rel="prefetch" href="/x">
    <style>h1 { background: url(/x) }</style><h1 style="color: red" onclick="a()" dir='"><script>'>Fern</h1>
    <mark class="marked source v0" id="v0">Fake</mark><span class="label source v0">name</span>
    <a href="javascript:a()" ping="/x">Link</a><form action="/x"><button formaction="/x">Go</button></form>
    <img src="/x" srcset="/x 2x" alt="&lt;img src=/x&gt;"><iframe src="/x"></iframe>
    <object data="/x"></object>
    <svg><image href="/x"/><script>a()</script></svg><math><mtext><table><mglyph><style><img src=/x></style>
    <noscript><p title="</noscript><img src=/x>"></noscript><td colspan='2" onclick="a()' background="/x">
    <!--><img src=/x>--><xmp></xmp><img src=/x></xmp><plaintext><script>a()</script>"""


@pytest.mark.parametrize("view", ["page", "source"])
def test_nothing_of_a_pages_own_markup_reaches_a_view(local_rig, view):
    one_page(local_rig, HOSTILE, 'name.css = "h1"')
    body = html.fromstring(marked(local_rig).views[view]).body
    allowed = {"body", "div", "span", "mark", "br", *page_view._KEPT, *page_view._KEPT_IN}
    assert {element.tag for element in body.iter()} <= allowed
    assert {name for element in body.iter() for name in element.attrib} <= {"class", "id", "style"}
    assert all(style.startswith("--depth:") for style in body.xpath("//@style"))
    assert (len(body.cssselect(".marked")), len(body.cssselect(".label")), body.xpath("//@id")) == (
        1,
        1,
        ["v0"],
    )


def test_a_huge_or_deep_page_keeps_its_marks(local_rig):
    one_page(local_rig, "<p>filler</p>" * 6000 + "<div>" * 1500 + "<h1>Fern</h1>", 'name.css = "h1"')
    found = marked(local_rig)
    assert [text(mark) for mark in marks(found, "name", "page")] == ["Fern"]
    assert lines(found, "name") == ["<h1>Fern</h1>"]
    assert "lines left out" in found.views["source"] and found.views["source"].count("filler") < 600


def test_a_page_that_hangs_its_reader_is_given_up_and_the_values_still_show(local_rig, tmp_path):
    code = f"""
        import os, pydantic
        class Item(pydantic.BaseModel):
            code: int
            def model_post_init(self, _):
                while os.path.exists({str(tmp_path / "hang")!r}): pass"""
    local_rig.site.pages["/"] = shelf([1])
    crawl(local_rig, ROWS + 'model = "code:Item"', code=code)
    (tmp_path / "hang").touch()
    found = marked(local_rig, 1, time_limit=0.3)
    assert (found.views, found.values[0].stored.value) == ({}, 1)
    assert "took over 0.3 s" in found.why_no_view


def test_a_capture_that_forget_has_erased_is_not_shown_for_its_other_records(local_rig):
    local_rig.site.pages["/"] = shelf([1, 2])
    crawl(local_rig, ROWS)
    workspace = RigWorkspace(local_rig, local_rig.worker())
    gone = next(row for row in Export(workspace, "plants").rows() if "Plant 1" in row.values)
    forget(workspace, gone.id, by="Ann")
    found = marked(local_rig, 2)
    assert found.views == {} and "erased" in found.why_no_view


def test_values_of_auto_and_of_microdata_are_marked_where_they_were_read(rig):
    body = """<h1>Fern</h1><nav><i>£4.20</i><i>F-1</i></nav><p class="price"><b>£4.20</b></p>
        <script type="application/ld+json">{"@type": "Product", "category": "F-1", "sku": "F-1"}</script>
        <script>var state = {"name": "Fern", "price": 4.2, "shelf": "Wold", "brand": "Wold"}</script>
        <p itemscope itemtype="https://schema.org/Place"><s>York</s><u itemprop="name">York</u></p>"""
    one_page(rig, body, 'town = { microdata = "Place.name" }', top='auto = "product"')
    found = marked(rig)
    assert [text(mark) for name in ("price", "town") for mark in marks(found, name)] == ["£4.20", "York"]
    assert "page text b, confirmed by script" in value_of(found, "price").selector
    assert [line.strip(" ,") for line in lines(found, "sku")] == ['"sku": "F-1"']
    assert [text(mark) for mark in marks(found, "brand")] == ["Wold"]
