"""An open tab keeps itself up to date, quietly."""

import threading

import pytest
from playwright.sync_api import expect

from scrapeline.console.frame.board import Rhythm
from scrapeline.operations import runs
from scrapeline.operations.workspace import open_workspace
from tests.support.console import console_of
from tests.support.nursery import index, plant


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


def test_any_page_of_a_target_stops_saying_that_it_runs(quick, own, site, open_tab):
    answered = threading.Event()
    site.pages |= {"/": lambda seen: answered.wait(60) and index([1]), "/plants/1": plant(1, cost="Ask")}
    runs.start(own.workspace, "plants", by="Joan")
    tab = open_tab(own)
    tab.goto("/targets/plants/try")
    expect(tab.locator("#masthead .badge")).to_have_text("Running")
    tab.get_by_label("Address of a page").fill("half an addr")
    answered.set()
    expect(tab.locator("[data-poll]")).to_have_count(0)
    expect(tab.locator("#tab-review")).to_have_text("Review 1")
    expect(tab.locator(".tabs [aria-current]")).to_have_text("Try a URL")
    expect(tab.get_by_label("Address of a page")).to_have_value("half an addr")


def test_a_hidden_tab_asks_nothing_until_it_is_shown(quick, own, open_tab):
    tab = open_tab(own)
    # A headless tab is never hidden, so the page is told that it is.
    hide = """hidden => { Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
        document.dispatchEvent(new Event("visibilitychange")) }"""
    with tab.expect_response(lambda answer: answer.status == 204):
        tab.goto("/")
    # Counted in the page, since Playwright may be late to tell of a request that was made before it was hidden.
    tab.evaluate("""() => { const ask = fetch; window.askedWhileHidden = [];
        window.fetch = (...request) => (askedWhileHidden.push(document.hidden), ask(...request)) }""")
    tab.evaluate(hide, True)
    runs.pause(own.workspace, "seeds", "Holidays", by="Joan")
    tab.wait_for_timeout(700)
    tab.evaluate(hide, False)
    expect(tab.get_by_text("Holidays")).to_be_visible()
    assert set(tab.evaluate("askedWhileHidden")) == {False}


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
