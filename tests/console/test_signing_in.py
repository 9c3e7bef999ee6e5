"""The link, the cookie, and the addresses that a browser may be sent to."""

import pytest
from playwright.sync_api import expect

from scrapeline.console.screens import SCREENS
from tests.support.api import TOKEN
from tests.support.console import Visitor, check_page, console_of, press


def test_the_link_signs_in_and_leaves_its_token_nowhere(own, open_tab):
    tab = open_tab(own, name=None)
    tab.context.clear_cookies()
    tab.goto(f"{own.link}&show=running")

    expect(tab.get_by_role("heading", name="no targets yet")).to_be_visible()
    visited = tab.context.new_cdp_session(tab).send("Page.getNavigationHistory")["entries"]
    assert [entry["url"] for entry in visited] == ["about:blank", f"{own.url}/?show=running"]
    (cookie,) = tab.context.cookies()
    assert (cookie["httpOnly"], cookie["sameSite"]) == (True, "Lax")
    assert TOKEN not in cookie["value"] + tab.content()
    assert tab.request.get("/api/targets").status == 401


def test_a_pasted_token_leads_to_the_page_that_was_wanted_until_signing_out(own, open_tab):
    tab = open_tab(own, name=None)
    tab.context.clear_cookies()
    tab.goto("/?q=tea")
    tab.get_by_label("Token").fill("a guess")
    press(tab, "Sign in")
    expect(tab.get_by_label("Token")).to_have_accessible_description(
        "That is not this console's token. Unless $SCRAPELINE_TOKEN is set, each start makes a new one."
    )
    check_page(tab)
    tab.get_by_label("Token").fill(f" {own.link} ")
    press(tab, "Sign in")
    expect(tab).to_have_url("/?q=tea")

    cookies = tab.context.cookies()
    press(tab, "Signed in")
    press(tab, "Sign out")
    expect(tab.get_by_text("You are signed out.", exact=True)).to_be_visible()
    tab.context.add_cookies(cookies)
    tab.goto("/")
    expect(tab.get_by_role("heading", name="Sign in")).to_be_visible()


def test_a_stranger_is_shown_nothing_by_any_route(own):
    with Visitor(own, signs_in=False) as stranger:
        for route in (route for screen in SCREENS for route in screen.routes):
            path = route.path_format.format_map(dict.fromkeys(route.param_convertors, "x"))
            answer = stranger.request(max(route.methods - {"HEAD"}), own.url + path, allow_redirects=False)
            assert (answer.status_code, answer.headers["Location"][:9]) == (303, "/sign-in?"), path
        page = stranger.open("/?token=wrong")
        assert "not for this console" in page.text
        assert "wrong" not in page.answer.url
        assert not stranger.cookies


def test_two_consoles_on_one_host_do_not_sign_each_other_out(own):
    with console_of(own.workspace) as other, Visitor(own) as visitor:
        visitor.get(other.link)
        assert (visitor.open("/").path, visitor.open(other.url + "/").path) == ("/", "/")
        visitor.submit(visitor.open(other.url), "Sign out")
        assert (visitor.open("/").path, visitor.open(other.url).path) == ("/", "/sign-in")


def test_it_redirects_only_to_itself(own):
    elsewhere = (
        "//other.example",
        "https://other.example",
        "/\\other.example",
        "/\t/other.example",
        "data:,",
    )
    with Visitor(own) as visitor:
        for address in elsewhere:
            options = {"url": f"{own.url}/sign-in", "allow_redirects": False}
            asked = visitor.get(params={"next": address}, **options)
            sent = visitor.post(data={"next": address, "token": TOKEN}, **options)
            assert (asked.headers["Location"], sent.headers["Location"]) == ("/", "/"), address


@pytest.mark.parametrize("token", [None, "", "anoth\xe9r"])
def test_a_form_needs_its_token_as_well_as_the_cookie(own, token):
    with Visitor(own) as visitor:
        refused = visitor.submit(visitor.open("/"), "Sign out", expect=403, _token=token)
        assert "nothing was changed" in refused.text
        assert visitor.open("/").path == "/"
