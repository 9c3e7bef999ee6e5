import pytest

from scrapeline.extract.captures import Capture
from scrapeline.extract.page import Extractor
from scrapeline.extract.results import Link, RequestInfo
from scrapeline.extract.urls import host_of, hostname_of, identity, resolve
from scrapeline.targets import Target

FOLLOW = 'follow = { css = "a", page = "p" }'


def anchors(*hrefs):
    return "".join(f'<a href="{href}">link</a>' for href in hrefs)


def urls(result):
    return [link.url for link in result.links]


@pytest.mark.parametrize(
    ("href", "expected"),
    [
        ("next#top", "https://shop.test/dir/next"),
        (" \n../a\tb c ", "https://shop.test/ab%20c"),
        ("\\x\\y", "https://shop.test/x/y"),
        ("?a=1&copy=2", "https://shop.test/dir/page?a=1&copy=2"),
        ("//BÜCHER.test:443/é", "https://xn--bcher-kva.test/%C3%A9"),
        ("http://ann:pw@other.test/@ann", "http://other.test/@ann"),
    ],
)
def test_links_resolve_as_in_a_browser(extract, href, expected):
    assert urls(extract(anchors(href), FOLLOW)) == [expected]


@pytest.mark.parametrize(
    ("bases", "expected"),
    [
        ('<base target="_top"><base href="/v2/"><base href="/v3/">', "https://shop.test/v2/a"),
        ('<base href="http://[oops">', "https://shop.test/dir/a"),
        ('<base href="javascript:;">', "https://shop.test/dir/a"),
    ],
)
def test_the_first_usable_base_applies(extract, bases, expected):
    assert urls(extract(bases + anchors("a"), FOLLOW)) == [expected]


def test_a_query_is_sent_in_the_pages_encoding(extract):
    result = extract(anchors("/é?q=é").encode("cp1252"), FOLLOW, content_type="text/html; charset=latin1")
    assert urls(result) == ["https://shop.test/%C3%A9?q=%E9"]


def test_an_unusable_link_costs_only_itself(extract):
    page = anchors("mailto:a@b", "mailto:c@d", "JavaScript:;", "http://[oops", "/" + "x" * 8000, "/good")
    result = extract(page + "<a name=top></a>", FOLLOW)
    assert urls(result) == ["https://shop.test/good"]
    assert result.unusable == {"mailto:": 2, "javascript:": 1, "invalid URL": 1, "URL too long": 1}
    assert result.items == []


def test_a_link_appears_once_as_first_written_with_its_highest_priority(extract):
    page = anchors("/%7ea#1", "/~a#2") + '<a class="hot" href="/%7Ea">'
    follow = 'follow = [{ css = "a", page = "p" }, { css = ".hot", page = "p", priority = "high" }]'
    assert extract(page, follow).links == [
        Link("https://shop.test/%7ea", "https://shop.test/~a", "shop.test", "p", "high")
    ]


def test_one_url_can_be_of_two_page_types(extract):
    follow = 'follow = [{ css = "a", page = "p" }, { xpath = "//a/@href", page = "other" }]'
    assert [link.page for link in extract(anchors("/a"), follow).links] == ["p", "other"]


def test_match_searches_the_resolved_url(extract):
    follow = r"""follow = { css = "a", page = "p", match = 'test/dir/\d+$' }"""
    result = extract(anchors("1#reviews", "about", "mailto:a@b"), follow)
    assert (urls(result), result.unusable) == (["https://shop.test/dir/1"], {})


def test_a_link_can_be_cut_out_of_any_attribute(extract):
    follow = """follow = { css = "tr", attr = "onClick", regex = "'(.+)'", page = "p" }"""
    assert urls(extract("""<tr onClick="go('/7')">""", follow)) == ["https://shop.test/7"]


@pytest.mark.parametrize(("next_page", "count"), [('"?page=2"', 1), ("null", 0), ('""', 0), ("false", 0)])
def test_json_pagination_ends_at_an_empty_value(extract, next_page, count):
    result = extract(f'{{"next": {next_page}}}', 'follow = { json = "next", page = "p" }')
    assert urls(result) == ["https://shop.test/dir/page?page=2"] * count


def test_ignored_parameters_change_the_identity_but_not_the_request(extract):
    result = extract(
        anchors("/a?utm_id=1&b=2&f[]=3", "/a?b=2"), FOLLOW, top='ignore_params = ["utm_*", "f[]"]'
    )
    assert [link[:2] for link in result.links] == [
        ("https://shop.test/a?utm_id=1&b=2&f[]=3", "https://shop.test/a?b=2")
    ]


def test_identity_merges_only_equivalent_spellings():
    assert identity("http://a/%c3%a9%41%2f#x") == "http://a/%C3%A9A%2F"
    distinct = ["http://a/b", "http://a/B", "http://a/b/", "http://a/b?x=1&y=2", "http://a/b?y=2&x=1"]
    assert [identity(url) for url in distinct] == distinct


def test_hosts_with_and_without_their_port():
    assert (host_of("http://u:p@a:81/x@y"), hostname_of("http://a:81/")) == ("a:81", "a")
    assert (host_of("http://[::1]:81/"), hostname_of("http://[::1]/")) == ("[::1]:81", "[::1]")


def test_a_link_that_pages_share_is_resolved_from_each_page():
    follow = [{"css": "a", "page": "p", "match": "^(?!.*/b/skip)"}]
    target = Target.model_validate(
        {"name": "t", "start": "https://a.test/", "pages": {"p": {"follow": follow}}}
    )
    extractor, hrefs = Extractor(target, "p"), ["x", "/x", "//c.test/", "../up", "?q", "/?é", "skip"]

    def links_of(url, charset="utf-8", head=""):
        body = (head + "".join(f'<a href="{href}">.</a>' for href in hrefs)).encode(charset)
        capture = Capture(url, 200, (("Content-Type", f"text/html; charset={charset}"),), body, 0)
        return [link.url for link in extractor.extract(capture, RequestInfo("p", url)).links]

    for url, charset, base in [
        ("https://a.test/a/1", "utf-8", ""),
        ("https://a.test/a/2", "cp1252", ""),
        ("https://a.test/a/b/1", "utf-8", ""),
        ("http://a.test/a/1", "utf-8", ""),
        ("https://a.test/a/1", "utf-8", "https://b.test/c/"),
    ]:
        resolved = [resolve(href, base or url, charset) for href in hrefs]
        wanted = [link for link in resolved if "/b/skip" not in link]
        assert links_of(url, charset, base and f'<base href="{base}">') == wanted
