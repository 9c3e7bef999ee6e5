"""A project's parsers, run in this process. tests/commands has what needs the sandbox."""

import pytest

from scrapeline.extract.results import Mismatch, ParserFault

URL = "https://shop.test/dir/page"


def values(extraction):
    return [item.values for item in extraction.items]


def test_parsels_selectors_work_as_in_scrapy(parse):
    code = """
    for row in page.css("li"):
        yield {"name": row.xpath("./a/text()").get(), "n": row.re_first(r"(\\d+) left"), **row.css("a").attrib}
    """
    found = parse(code, '<ul><li><a href="/a">Assam</a> 3 left</li></ul>')
    assert values(found) == ['{"name": "Assam", "n": "3", "href": "/a"}']


@pytest.mark.parametrize(
    "code",
    [
        'return {"a": 1}',
        'return [{"a": 1}, None]',
        'return {"x": {"a": 1}}.values()',
        'yield dataclasses.make_dataclass("Row", ["a"])(1)',
        'yield pydantic.create_model("Row", a=int)(a=1)',
    ],
)
def test_a_record_may_be_given_in_any_usual_way(parse, code):
    assert values(parse(code)) == ['{"a": 1}']


def test_a_parser_may_give_nothing(parse):
    assert parse("pass").items == []


def test_values_become_json(parse):
    code = """
    yield {"v": [decimal.Decimal("6.50"), float("nan"), datetime.date(2030, 1, 2), datetime.time(9), {2, 1},
                 enum.Enum("Size", {"S": "small"}).S, "\\ud800"]}
    """
    assert values(parse(code)) == ['{"v": [6.50, null, "2030-01-02", "09:00:00", [1, 2], "small", "\ufffd"]}']


def test_a_dict_that_is_reused_gives_distinct_records(parse):
    code = 'row = {"n": []}\nfor n in (1, 2):\n    row["n"].append(n)\n    yield row'
    assert values(parse(code)) == ['{"n": [1]}', '{"n": [1, 2]}']


def test_numbers_keep_their_digits_through_json_and_context(parse):
    code = 'yield {**page.json(), **page.context, "sum": page.json()["a"] + page.context["b"]}'
    found = parse(code, '{"a": 1.50}', context='{"b": 6.50, "c": 0.12345678901234567890}')
    assert values(found) == ['{"a": 1.50, "b": 6.50, "c": 0.12345678901234567890, "sum": 8.0}']


def test_an_integer_of_any_length_is_kept(parse):
    digits = "7" * 5000
    found = parse('yield {**page.json(), "b": 10**5000}', f'{{"a": {digits}}}')
    assert values(found) == [f'{{"a": {digits}, "b": 1{"0" * 5000}}}']


def test_requests_resolve_as_links_do_and_a_bad_one_costs_only_itself(parse):
    code = """
    for href in ("a#top", None, "mailto:x@shop.test", "a"):
        yield Request(href, context={"from": href})
    yield Request("/b?x=1", "other", params={"q": ["é", 2], "no": None}, priority="high")
    """
    found = parse(code, '<base href="/base/">')
    assert [(link.url, link.page, link.priority, link.context) for link in found.links] == [
        ("https://shop.test/base/a", "p", "normal", '{"from": "a#top"}'),
        ("https://shop.test/b?x=1&q=%C3%A9&q=2", "other", "high", ""),
    ]
    assert found.unusable == {"invalid URL": 1, "mailto:": 1}


def test_requests_differ_by_method_and_body(parse):
    code = """
    for keys in ({}, {"method": "post"}, {"form": {"a": 1}}, {"form": {"a": 2}}, {"json": {"a": 1}}):
        yield Request("/s", **keys)
        yield Request("/s", **keys, context={"again": True})
    """
    assert [link.payload and link.payload.body for link in parse(code).links] == [
        *(None, "", "a=1", "a=2", '{"a": 1}')
    ]


def test_scraped_data_in_a_request_cannot_call_up_a_secret(parse):
    code = 'yield Request("/s", json=page.json())\nyield Request("/s", form={"a": page.json()["b"]})'
    found = parse(code, '{"a": {"secret": "key"}, "b": "\ufdd0key\ufdd0"}', top='secrets = "key"')
    assert [link.payload.secret_names for link in found.links] == [set(), set()]


@pytest.mark.parametrize(
    ("code", "fix"),
    [
        ('yield "text"', "Yield a dict"),
        ('yield {"a": page.css("h1")}', r"a: .* \.get\(\)"),
        ('yield {"_meta": 1}', "another name"),
        ('yield {"a": secret("key")}', "can only go into a request"),
        ('yield Request(page.css("h1"))', r"\.get\(\)"),
        ('yield Request("/", page="othr")', '"other"'),
        ('yield Request("/", page=parse)', "name of a page type"),
        ('yield Request("/", priority=10)', '"high"'),
        ('yield Request("/", form={}, json={})', "one body"),
        ('yield Request("/", headers={"A": "x\\r\\nB: y"})', "line breaks"),
        ('yield Request("/", headers={"A": secret("key")})', r'secrets = \["key"\]'),
        ('yield Request("/", form={"a": {"secret": "key"}})', "json"),
        ('yield Request("/", context="Acme")', "context .* dict"),
        ('yield Request("/", context={"html": "x" * 5_300_000})', "bytes of context.* 5 MiB"),
        ('yield Request("/", form={"a": "é" * 2_700_000})', "bytes of body.* 5 MiB"),
    ],
)
def test_a_parsers_mistake_is_named_with_its_fix(parse, code, fix):
    with pytest.raises(ParserFault, match=fix):
        parse(code)


@pytest.mark.parametrize("code", ['raise Mismatch("no shop")', "yield page.json()"])
def test_a_page_that_is_not_recognised_is_a_mismatch(parse, code):
    with pytest.raises(Mismatch):
        parse(code)


def test_follow_works_beside_a_parser(parse):
    page = 'parser = "shop:parse"\nfollow = { css = "a", page = "other" }'
    found = parse('yield Request("/mine")', '<a href="/theirs">', page)
    assert [link.page for link in found.links] == ["p", "other"]


def test_a_model_converts_what_fits_and_quarantines_the_rest(parse):
    code = """
    yield {"name": "Assam", "price": "6.50", "link": "https://shop.test/a"}
    yield {"name": "Sencha", "price": -1}
    yield {"price": 2}
    """
    good, negative, nameless = parse(code, page='parser = "shop:parse"\nmodel = "shop:Tea"').items
    assert good[1:3] == ('{"name": "Assam", "price": 6.50, "link": "https://shop.test/a"}', ())
    assert negative.values == '{"name": "Sencha", "price": null}'
    assert negative.problems == ('price: Input should be greater than 0, not "-1"',)
    assert nameless.problems == ("name: Field required",)


def test_a_model_checks_selectors_records_too(parse):
    page = 'model = "shop:Tea"\nfields.name.css = "h1"\nfields.price = { css = "p", type = "price" }'
    (item,) = parse("pass", "<h1>Assam</h1><p>Free</p>", page).items
    assert item.problems[0].startswith("price: Input should be greater than 0")


def test_a_parser_sees_the_browsers_tree(parse):
    code = 'yield {"cell": page.css("table > tbody td").get()}'
    assert values(parse(code, "<table><td>a<br>", top='html = "browser"')) == ['{"cell": "<td>a<br></td>"}']


def test_a_parser_takes_names_and_links_in_xml_as_a_field_does(parse):
    feed = '<rss xmlns:m="urn:m"><item xml:base="/a/"><m:title>no</m:title><title>yes</title><m:by>b</m:by>'
    feed += "</item></rss>"
    code = """
    for item in page.css("item"):
        names = [item.css(f"{name}::text").get() for name in ("title", "m|title", "by")]
        yield {"names": names, "url": page.urljoin("c", item)}
    """
    assert values(parse(code, feed)) == ['{"names": ["yes", "no", "b"], "url": "https://shop.test/a/c"}']


def test_a_parser_has_the_bytes_of_a_file_but_no_tree(parse):
    code = 'yield {"size": len(page.body), "next": page.urljoin("b")}'
    assert values(parse(code, b"%PDF-1.7")) == ['{"size": 8, "next": "https://shop.test/dir/b"}']
    with pytest.raises(Mismatch, match="a PDF"):
        parse('yield {"text": page.css("body").get()}', b"%PDF-1.7")
