"""A held run: its findings, and the ways out of it."""

import threading
from decimal import Decimal

import pytest
from playwright.sync_api import expect

from scrapeline.operations import datasets, repair, runs
from scrapeline.operations.actions import actions
from scrapeline.operations.demo import LAST_DAY
from scrapeline.operations.demo.stock import teas
from tests.support.console import Visitor, check_page, press
from tests.support.nursery import grow, index, restyled
from tests.support.site import eventually


def state_of(console, name="teas"):
    return console.workspace.pipeline.states.get(name)


def test_a_redesign_is_mended_by_keyboard_with_no_terminal(demo, tab):
    tab.goto("/")
    press(tab, "See why it is held")
    findings = tab.locator(".finding")
    expect(findings.filter(has_text="Values are missing").locator("td:last-child")).to_have_text(
        ["nothing"] * 3
    )
    prices = {tea.slug: tea.price[1:] for tea in teas(LAST_DAY - 1)}
    rows = findings.filter(has_text="the same value").locator("tbody tr").all_inner_texts()
    assert len(rows) == 3
    for path, old, new in map(str.split, rows):
        assert (old, new) == (prices[path.rpartition("/")[2]], "2.95")
    check_page(tab)
    press(tab, path)
    expect(tab.frame_locator("iframe").get_by_text("Postage")).to_be_visible()
    tab.go_back()

    press(tab, "See the proposed repair")
    expect(tab.locator("#diff del")).to_contain_text([".origin", ".price"])
    check_page(tab)
    press(tab, "Apply and parse again")
    expect(tab.get_by_role("heading", name="Change targets/teas.toml?")).to_be_visible()
    check_page(tab)
    press(tab, "Apply the repair")

    expect(tab.locator("#masthead .badge")).to_have_text("Healthy")
    published = datasets.browse(demo.workspace, "teas", datasets.RecordQuery()).records
    assert {each["sku"]: (each["price"], each["origin"]) for each in published} == {
        tea.sku: (Decimal(tea.price[1:]), tea.detail) for tea in teas(LAST_DAY)
    }
    assert [each[1:3] for each in actions(demo.workspace, "teas")[-2:]] == [
        ("Ada", "repair --write"),
        ("Ada", "reparse"),
    ]


def test_a_slow_proposal_shows_that_it_is_loading(tab, monkeypatch):
    ready, plan = threading.Event(), repair.plan
    monkeypatch.setattr("scrapeline.console.screens.repair._WAIT", 0)
    monkeypatch.setattr(repair, "plan", lambda *args: ready.wait(60) and plan(*args))
    tab.goto("/targets/teas/repair")
    expect(tab.get_by_text("Comparing the pages")).to_be_visible()
    ready.set()
    expect(tab.get_by_role("button", name="Apply and parse again")).to_be_visible()
    expect(tab.locator("[data-poll]")).to_have_count(0)


def test_a_repair_is_not_written_over_an_edit_made_since_it_was_shown(demo, visitor, monkeypatch):
    monkeypatch.setattr("scrapeline.console.screens.repair._WAIT", 60)
    file = demo.folder / "targets/teas.toml"
    question = visitor.submit(visitor.open("/targets/teas/repair"), "Apply and parse again")
    file.write_text(edited := file.read_text() + "# A colleague was here.\n")
    assert "nothing was written" in visitor.submit(question, "Apply the repair").text
    assert file.read_text() == edited


def test_accepting_needs_a_reason_and_works_with_no_script(demo, open_tab):
    tab, held = open_tab(demo, java_script_enabled=False), state_of(demo).held
    tab.goto("/targets/teas/held")
    tab.get_by_label("Why is it right?").fill("  ")
    tab.get_by_role("button", name="Accept and publish").click()
    expect(tab.get_by_text("Say why")).to_be_visible()
    tab.get_by_label("Why is it right?").fill("One price for all")
    tab.get_by_role("button", name="Accept and publish").click()
    expect(tab.get_by_role("link", name="Go back")).to_have_attribute("href", "/targets/teas/held")
    assert state_of(demo).held == held
    tab.get_by_role("button", name="Publish it").click()

    expect(tab.get_by_role("status")).to_have_text("The run is published, with 23 records.")
    event = datasets.History(demo.workspace, "teas").last_move
    assert (event.revision, event.by, event.reason) == (held.revision, "Ada", "One price for all")


def test_only_the_revision_that_was_seen_is_accepted(demo, visitor):
    page, before = visitor.open("/targets/teas/held"), state_of(demo)
    question = visitor.submit(page, "Accept and publish", reason="Fine")
    runs.start(demo.workspace, "teas", by="Joan").wait()
    assert state_of(demo).held != before.held
    assert "nothing was accepted" in visitor.submit(question, "Publish it", expect=409).text
    assert state_of(demo).dataset == before.dataset


def test_rolling_back_goes_to_the_chosen_dataset_unless_another_was_published_since(demo, visitor):
    first = datasets.History(demo.workspace, "teas").events[0].revision
    page = visitor.open("/targets/teas/rollback")
    assert len(page.texts("fieldset label")) == 4
    late = visitor.submit(page, "Roll back", reason="By default, the one before")
    done = visitor.submit(visitor.submit(page, "Roll back", to=first, reason="Bad prices"), "Roll back")
    assert "dataset, of 19 records" in done.text
    visitor.submit(late, "Roll back", expect=409)
    assert state_of(demo).dataset == first
    (notice,) = visitor.open("/targets/teas/held").texts("#content .notice")
    assert notice.startswith("Ada rolled back") and notice.endswith("Bad prices")


def test_a_shrunken_run_shows_what_is_gone_and_is_judged_again(own, workspace, site):
    grow(site, 12)
    workspace.target()
    runs.start(own.workspace, "plants", by="Ada").wait()
    site.pages["/"] = index(range(3))
    assert runs.start(own.workspace, "plants", by="Ada").wait().held
    with Visitor(own) as visitor:
        page = visitor.open("/targets/plants/held")
        assert page.texts("tbody td:last-child") == ["gone"] * 3
        workspace.target(top="gate.shrink = false")
        visitor.submit(page, "Judge again")
        eventually(lambda: "No run is held" in visitor.open("/targets/plants/held").text)


@pytest.mark.parametrize("broken", ["fields", "links"])
def test_a_redesign_that_pauses_the_target_or_hides_its_links_is_mended_too(
    own, workspace, site, monkeypatch, broken
):
    monkeypatch.setattr("scrapeline.console.screens.repair._WAIT", 60)
    grow(site, 24)
    workspace.target()
    runs.start(own.workspace, "plants", by="Ada").wait()
    grow(site, 25)
    if broken == "fields":
        site.pages |= {f"/plants/{code}": restyled(code) for code in range(25)}
    else:
        site.pages["/"] = site.pages["/"].replace("li>", "p>").replace("ul>", "nav>")
    runs.start(own.workspace, "plants", by="Ada").wait()
    with Visitor(own) as visitor:
        assert visitor.open("/targets/plants").tree.cssselect("#now a[href$=repair]")
        button = "Apply and parse again" if broken == "fields" else "Apply and run"
        done = visitor.submit(
            visitor.submit(visitor.open("/targets/plants/repair"), button), "Apply the repair"
        )
        if broken == "fields":
            assert "still paused" in done.text
            visitor.submit(done, "Resume")
        eventually(lambda: visitor.open("/").texts(".badge") == ["Healthy"])
    assert datasets.History(own.workspace, "plants").last_move.records == 25
