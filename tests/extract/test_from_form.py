"""`Request.from_form`. tests/extract/forms has which fields a form sends."""

from html import escape

import pytest

from scrapeline import Mismatch, Page, Request, secret
from scrapeline.extract.results import ParserFault
from tests.support.scraping import crawl, set_secret

URL = "https://shop.test/dir/list?old=1"
OPTIONS = escape(
    'WebForm_DoPostBackWithOptions(new WebForm_PostBackOptions("{}", "", true, "", "{}", false, {}))'
)
ASP_NET = f"""
<form id=other action=/search><input name=q><button>Search</button></form>
<form id=main method=post action="./list.aspx">
<input type=hidden name=__EVENTTARGET><input type=hidden name=__EVENTARGUMENT><input type=hidden name=S value=1>
<input type=submit name=find value=Find><button name=go value=next formaction=/next><b id=label>Next</b></button>
<input type=image id=picture name=map><input type=submit id=off name=off disabled>
<a id=pager href="javascript:__doPostBack(&#39;c$grid&#39;,&#39;Page$2&#39;)"><i id=icon>2</i></a>
<a id=escaped href="javascript:__doPostBack('a%24b',%20'it\\'s')">3</a>
<a id=options href="javascript:{OPTIONS.format("c$link", "", "true")}">4</a>
<input type=submit id=cross name=x value=X onclick="javascript:{OPTIONS.format("x", "other.aspx", "false")}">
<input type=button id=scripted name=b value=B onclick="__doPostBack('b','')">
<select id=auto onchange="javascript:setTimeout(&#39;__doPostBack(\\&#39;year\\&#39;,\\&#39;\\&#39;)&#39;, 0)"></select>
<table><tr onclick="__doPostBack('grid', 7)"><td id=cell><input type=submit id=inner name=inner value=I></table>
<a id=plain href=/plain>5</a>
</form><button id=outside form=main name=out value=1></button>
"""


@pytest.fixture
def page_of(tmp_path):
    def make(markup, **options):
        (tmp_path / "saved.html").write_bytes(markup.encode() if isinstance(markup, str) else markup)
        return Page.from_file(tmp_path / "saved.html", URL, **options)

    return make


@pytest.mark.parametrize("html", ["libxml2", "browser"])
@pytest.mark.parametrize(
    ("click", "path", "sent"),
    [
        ("#label", "/next", {"go": "next"}),
        ("#picture", "/dir/list.aspx", {"map.x": "0", "map.y": "0"}),
        ("#outside", "/dir/list.aspx", {"out": "1"}),
        ("#icon", "/dir/list.aspx", {"__EVENTTARGET": "c$grid", "__EVENTARGUMENT": "Page$2"}),
        ("#escaped", "/dir/list.aspx", {"__EVENTTARGET": "a$b", "__EVENTARGUMENT": "it's"}),
        ("#options", "/dir/list.aspx", {"__EVENTTARGET": "c$link"}),
        ("#cross", "/dir/other.aspx", {"x": "X"}),
        ("#scripted", "/dir/list.aspx", {"__EVENTTARGET": "b"}),
        ("#cell", "/dir/list.aspx", {"__EVENTTARGET": "grid", "__EVENTARGUMENT": "7"}),
        ("#inner", "/dir/list.aspx", {"inner": "I"}),
        ("#auto", "/dir/list.aspx", {"__EVENTTARGET": "year"}),
    ],
)
def test_a_click_finds_its_form_and_sends_what_a_browser_would(page_of, html, click, path, sent):
    page = page_of(ASP_NET, html=html)
    for request in (
        Request.from_form(page, click=click),
        Request.from_form(page, page.css("#main"), click=page.css(click)),
    ):
        assert (request.method, request.url) == ("POST", f"https://shop.test{path}")
        assert dict(request.form) == {"__EVENTTARGET": "", "__EVENTARGUMENT": "", "S": "1"} | sent


@pytest.mark.parametrize(
    ("options", "pressed"),
    [
        ({}, ["find"]),
        ({"click": False}, []),
        ({"form": {"__EVENTTARGET": "grid"}}, []),
        ({"form": {"go": "next"}}, ["go"]),
    ],
)
def test_enter_presses_the_first_button_unless_another_or_a_postback_is_given(page_of, options, pressed):
    assert list(Request.from_form(page_of(ASP_NET), "#main", **options).form)[3:] == pressed


@pytest.mark.parametrize(
    ("click", "form", "sent"),
    [
        ("#on", {}, {"kind": "b"}),
        ("#off", {}, {"kind": "b", "on": "on", "off": "on"}),
        ("#off", {"off": False}, {"kind": "b", "on": "on"}),
        ("#a", {}, {"kind": "a", "on": "on"}),
    ],
)
def test_a_checkbox_or_radio_button_that_posts_back_is_changed_by_its_click(page_of, click, form, sent):
    controls = "radio name=kind id=a value=a", "radio name=kind value=b checked"
    controls += "checkbox name=on id=on checked", "checkbox name=off id=off"
    inputs = "".join(f"""<input type={each} onclick="__doPostBack('t','')">""" for each in controls)
    request = Request.from_form(page_of(f"<form method=post>{inputs}"), click=click, form=form)
    assert dict(request.form) == sent | {"__EVENTTARGET": "t", "__EVENTARGUMENT": ""}


@pytest.mark.parametrize(("tick", "sent"), [(True, ["0", "1"]), (False, "0")])
def test_a_checkboxs_hidden_twin_is_sent_whether_it_is_ticked_or_cleared(page_of, tick, sent):
    page = page_of("<form method=post><input type=hidden name=a value=0><input type=checkbox name=a value=1>")
    assert dict(Request.from_form(page, form={"a": tick}).form) == {"a": sent}


def test_a_form_with_no_method_goes_into_the_query_in_the_pages_encoding(page_of):
    page = page_of(
        b"<meta charset=latin1><form><input name=q><input type=checkbox name=new value=y><input name=n value=1>"
    )
    request = Request.from_form(
        page, form={"q": "é", "new": True, "n": None, "key": secret("k")}, page="results"
    )
    assert (request.url, request.form, request.page) == (
        "https://shop.test/dir/list?q=%E9&new=y",
        None,
        "results",
    )
    assert (request.params, request.headers) == ({"key": secret("k")}, {"Referer": URL})


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"css": "#none"}, Mismatch, "matches nothing"),
        ({"click": "#none"}, Mismatch, "matches nothing"),
        ({"click": "#plain"}, Mismatch, "click=False"),
        ({"click": "#off"}, Mismatch, "disabled"),
        ({"click": 3}, ParserFault, "as CSS"),
        ({"form": {"a": object()}}, ParserFault, "form.a: must be text"),
    ],
)
def test_a_form_that_cannot_be_sent_says_why(page_of, options, error, words):
    with pytest.raises(error, match=words):
        Request.from_form(page_of(ASP_NET), **options)


def test_an_element_of_a_changed_tree_is_refused_and_not_taken_for_its_neighbour(page_of):
    page = page_of(ASP_NET)
    page.css("#pager").drop()
    with pytest.raises(ParserFault, match="changed tree"):
        Request.from_form(page, click=page.css("#escaped"))


def test_the_forms_encoding_order_and_secrets_reach_the_site(rig, site, monkeypatch):
    state = "x" * 20_000
    site.pages["/"] = f"""<form method=post action=/sent accept-charset=latin1>
        <input name=a value=é><input name=b value={state}><input name=a value=2>
        <button id=one></button><button id=two name=z formenctype=multipart/form-data></button>"""
    site.pages["/sent"] = "ok"
    code = """
    from scrapeline import Request, secret
    def parse(page):
        for button in page.css("button"):
            yield Request.from_form(page, click=button, form={"key": secret("key")})
    """
    set_secret(rig, monkeypatch, "key", "open-sesame")
    crawl(rig, '[pages.p]\nparser = "code:parse"', code=code, top='secrets = ["key"]')
    plain, multipart = sorted((seen for seen in site.log if seen.body), key=lambda seen: len(seen.body))
    assert plain.body.decode() == f"a=%E9&b={state}&a=2&key=open-sesame"
    assert (plain.headers["Origin"], plain.headers["Referer"]) == (site.url, f"{site.url}/")
    assert multipart.headers["Content-Type"].startswith("multipart/form-data; boundary=")
    assert b'name="a"\r\n\r\n\xe9\r\n' in multipart.body
