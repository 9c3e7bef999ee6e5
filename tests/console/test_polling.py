"""An open tab keeps itself up to date, quietly."""

import pytest
from playwright.sync_api import expect

from scrapeline.console.frame.board import Rhythm
from scrapeline.operations import runs
from scrapeline.operations.workspace import open_workspace
from tests.support.console import console_of


@pytest.fixture
def quick(workspace, monkeypatch):
    monkeypatch.setattr("scrapeline.console.frame.board.LOCAL_RHYTHM", Rhythm(0.1, 0.1, 0, 1e12))
    for name in ("plants", "seeds"):
        workspace.target(name)


def test_news_arrives_without_taking_the_focus_or_what_is_typed(quick, own, open_tab):
    tab = open_tab(own)
    tab.goto("/")
    tab.get_by_role("searchbox").fill("half a wo")
    seeds = tab.get_by_role("link", name="seeds")
    seeds.focus()
    runs.pause(own.workspace, "seeds", "Holidays", by="Joan")
    expect(tab.get_by_role("rowheader")).to_have_text(["seeds", "plants"])
    expect(seeds).to_be_focused()
    expect(tab.get_by_role("searchbox")).to_have_value("half a wo")

    tab.goto("/targets/seeds")
    tab.get_by_text("More", exact=True).click()
    runs.resume(own.workspace, "seeds", by="Joan")
    expect(tab.locator("#activity")).to_contain_text("Joan resumed it")
    expect(tab.get_by_role("link", name="with arguments")).to_be_visible()


def test_a_hidden_tab_asks_nothing_until_it_is_shown(quick, own, open_tab):
    tab, polls = open_tab(own), []
    tab.on("request", lambda request: "scrapeline-poll" in request.headers and polls.append(request))
    # A headless tab is never hidden, so the page is told that it is.
    hide = """hidden => { Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
        document.dispatchEvent(new Event("visibilitychange")) }"""
    with tab.expect_response(lambda answer: answer.status == 204):
        tab.goto("/")
    tab.evaluate(hide, True)
    tab.wait_for_timeout(100)
    asked = len(polls)
    runs.pause(own.workspace, "seeds", "Holidays", by="Joan")
    tab.wait_for_timeout(700)
    assert len(polls) == asked
    tab.evaluate(hide, False)
    expect(tab.get_by_text("Holidays")).to_be_visible()


def test_it_says_when_the_console_is_gone_and_when_it_is_signed_out(quick, workspace, open_tab):
    with open_workspace(workspace.folder) as opened:
        with console_of(opened) as console:
            tab = open_tab(console)
            tab.goto("/")
        expect(tab.get_by_text("The console does not answer")).to_be_visible()
        with console_of(opened, port=int(console.url.rpartition(":")[2])):
            expect(tab.get_by_text("You are signed out")).to_be_visible()
            expect(tab.get_by_text("The console does not answer")).to_be_hidden()


def test_a_poll_gets_a_fragment_and_then_nothing_until_something_changes(quick, visitor):
    page = visitor.open("/targets/teas")
    address = page.tree.get_element_by_id("poll").get("data-poll")
    first = visitor.open(address, headers={"Scrapeline-Poll": "first"})
    assert [part.get("id") for part in first.tree.cssselect("[data-part]")] == ["masthead", "now", "poll"]
    visitor.open(address, 204, headers={"Scrapeline-Poll": first.answer.headers["Scrapeline-Version"]})
    for path in ("runs", "dead-letters", "held"):
        assert visitor.open(f"/targets/teas/{path}").tree.cssselect("[data-poll]") == []
