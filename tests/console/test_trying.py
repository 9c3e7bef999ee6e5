"""The screen Try a URL."""

import time

from playwright.sync_api import expect

from scrapeline.operations import runs, submissions
from tests.support.console import Visitor, check_page, press
from tests.support.nursery import plant
from tests.support.shelves import ROWS, shelf


def test_a_url_waits_on_a_page_of_its_own_and_then_shows_how_each_field_was_found(workspace, own, open_tab):
    workspace.target(pages=ROWS.replace('css = ".cost"', 'css = ".now", fallback = [{ css = ".cost" }]'))
    workspace.site.pages["/"] = shelf([1, 2], cost=lambda code: "Ask" if code == 2 else "6.20")
    runs.pause(own.workspace, "plants", "For the night", by="Bo")
    tab = open_tab(own)
    tab.goto("/targets/plants/try")
    check_page(tab)
    tab.get_by_label("Address of a page").fill(f"{workspace.site.url}/")
    tab.keyboard.press("Enter")
    expect(tab.get_by_text("Waiting, since the target is paused")).to_be_visible()
    check_page(tab)
    runs.resume(own.workspace, "plants", by="Bo")
    submissions.join(own.workspace, tab.url.rpartition("/")[2])

    marks = tab.frame_locator("iframe").locator(".marked", has_text="price")
    expect(tab.get_by_text("“price” is not a price")).to_be_visible()
    expect(marks).to_contain_text("Ask")
    assert tab.locator("[data-poll]").count() == 0
    check_page(tab)
    press(tab, "Next")
    expect(marks).to_contain_text("6.20")
    expect(tab.locator(".how", has_text="fallback")).to_have_text(
        'fallback css ".cost" css ".now" matches nothing'
    )
    assert workspace.records() == []


def tried(visitor, url, **typed):
    page = visitor.submit(visitor.open("/targets/plants/try"), "Try it", url=url, **typed)
    give_up = time.monotonic() + 60
    while page.tree.cssselect("[data-poll]") and time.monotonic() < give_up:
        time.sleep(0.05)
        page = visitor.open(page.path)
    return page


def test_it_says_why_a_url_gave_no_record(workspace, nursery, own):
    workspace.target()
    nursery.pages["/other"] = "<p>Closed for the winter</p>"
    with Visitor(own) as visitor:
        page = tried(visitor, f"{nursery.url}/other")
        assert "not laid out as the page type “plant” expects. every required field is missing" in page.text
        assert 'css "h1" matches nothing' in page.texts(".how")
        assert "Closed for the winter" in visitor.open(page.tree.cssselect("iframe")[0].get("src")).text
        assert "The site has no such page" in tried(visitor, f"{nursery.url}/none").text
        assert "It has links to pages of type plant" in tried(visitor, f"{nursery.url}/", type="index").text
        assert len(visitor.open("/targets/plants/try").texts("tbody tr")) == 3

        refused = visitor.submit(
            visitor.open("/targets/plants/try"), "Try it", 422, url="javascript:alert(1)"
        )
        assert refused.tree.cssselect("[aria-invalid]")[0].get("value") == "javascript:alert(1)"
        assert len(list(submissions.history(own.workspace, "plants"))) == 3


def test_a_try_that_waits_can_be_cancelled(workspace, own):
    workspace.target()
    workspace.site.pages["/1"] = plant(1)
    runs.pause(own.workspace, "plants", "For the night", by="Bo")
    with Visitor(own) as visitor:
        page = visitor.submit(visitor.open("/targets/plants/try"), "Try it", url=f"{workspace.site.url}/1")
        visitor.submit(page, "Cancel")
        submissions.join(own.workspace, page.path.rpartition("/")[2]).wait(timeout=60)
        assert "It was cancelled: Ada asked for it" in visitor.open(page.path).text
