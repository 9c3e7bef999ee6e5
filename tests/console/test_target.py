"""A target's page, its buttons, and the pages of its runs."""

import re
import threading

import pytest
from playwright.sync_api import expect

from scrapeline.operations import runs, submissions
from tests.support.console import Visitor, check_page, press
from tests.support.nursery import PAGE_TYPES, grow, plant
from tests.support.site import eventually


@pytest.fixture
def gate(workspace, nursery):
    """The nursery's last plant is not answered until this is set."""
    opened = threading.Event()
    nursery.pages["/plants/2"] = lambda seen: opened.wait(60) and plant(2)
    workspace.target()
    yield opened
    opened.set()


def test_a_run_is_started_followed_paused_and_resumed_by_keyboard(own, gate, open_tab):
    tab = open_tab(own, name=None)
    tab.goto("/targets/plants")
    expect(tab.get_by_text("plants has not run yet")).to_be_visible()
    press(tab, "Run now")
    expect(tab.get_by_label("Your name")).to_be_focused()
    assert runs.history(own.workspace, "plants") == []
    tab.keyboard.type("Grace Hopper\n")

    expect(tab.get_by_role("progressbar")).to_have_attribute("aria-valuemax", "4")
    check_page(tab)
    press(tab, "Pause")
    expect(tab.get_by_label("Reason")).to_be_focused()
    tab.keyboard.type("The site is moving\n")
    expect(tab.locator("#advice")).to_contain_text("The target is paused: The site is moving")
    gate.set()
    press(tab, "Resume")

    expect(tab.get_by_role("status")).to_be_visible()
    expect(tab.locator("#masthead .badge")).to_have_text("Healthy")
    expect(tab.locator("#runs")).to_contain_text("3 new")
    expect(tab.locator("#activity li > div")).to_have_text(
        [
            "Grace Hopper resumed it",
            "Grace Hopper paused it The site is moving",
            "Grace Hopper started a run",
        ],
        use_inner_text=True,
    )


def test_the_charts_have_the_runs_figures_and_the_advice_is_a_button(tab):
    tab.goto("/targets/teas")
    expect(tab.locator("#charts figcaption")).to_have_text(
        ["Volume", "Fetches by outcome", "Retries", "Completeness by field", "Freshness", "Cost on AWS"]
    )
    heights = (
        tab.locator("#charts figure")
        .first.locator(".series-0 rect")
        .evaluate_all("bars => bars.map(bar => parseFloat(bar.getAttribute('height')))")
    )
    assert [round(height * 30 / 100) for height in heights] == [21, 22, 23, 23, 24, 25]
    press(tab, "The charts as a table")
    expect(tab.get_by_role("row", name="tea.origin").get_by_role("cell")).to_have_text([*["100%"] * 5, "0%"])
    check_page(tab)
    press(tab, "See the proposed repair")
    expect(tab).to_have_url("/targets/teas/repair")


def test_cancelling_asks_first_and_ends_only_the_run_that_was_shown(own, gate):
    with Visitor(own) as visitor:
        first = visitor.submit(visitor.open("/targets/plants"), "Run now")
        late, question = (visitor.submit(first, "Cancel the run") for _ in range(2))
        assert runs.history(own.workspace, "plants")[-1].is_active
        visitor.submit(question, "Cancel the run")
        eventually(lambda: runs.history(own.workspace, "plants")[-1].state == "cancelled")

        visitor.submit(visitor.open("/targets/plants"), "Run again")
        assert "nothing was cancelled" in visitor.submit(late, "Cancel the run").text
        assert runs.history(own.workspace, "plants")[-1].is_active


def test_a_trial_takes_arguments_and_a_bad_one_is_refused_at_its_field(own, workspace, nursery):
    workspace.target()
    with Visitor(own) as visitor:
        form = visitor.open("/targets/plants/run")
        refused = visitor.submit(form, "Start", expect=422, trial="0", args="a=b\r\nno value")
        assert [each.name for each in refused.tree.cssselect("[aria-invalid]")] == ["trial", "args"]
        assert refused.texts("textarea") == ["a=b no value"]
        started = visitor.submit(refused, "Start", trial="2", args=" town = Bath=Spa \r\n", partial="yes")
        (run,) = runs.history(own.workspace, "plants")
        runs.join(own.workspace, run.id).wait()
        page = visitor.open(f"/targets/plants/runs/{run.id}")
    assert (run.trial, run.args, run.partial) == (2, {"town": "Bath=Spa"}, True)
    assert "--arg town changes nothing" in started.text
    assert "At most 2 pages, and never published" in page.text


def test_a_run_and_a_submission_each_have_a_page_with_their_jobs(own, workspace, site, open_tab):
    grow(site, 55)
    site.pages["/plants/7"] = plant(7, cost="Ask")
    workspace.target()
    runs.start(own.workspace, "plants", by="Ada").wait()
    submissions.submit(own.workspace, "plants", [f"{site.url}/plants/1"], page="plant", by="Joan").wait()
    tab = open_tab(own)
    tab.goto("/targets/plants/runs")
    tab.get_by_role("rowheader").get_by_role("link").click()

    expect(tab.locator("#jobs tbody tr")).to_have_count(50)
    tab.get_by_role("link", name="Next").click()
    expect(tab.locator("#jobs tbody tr")).to_have_count(6)
    press(tab, "1 quarantined")
    expect(tab.locator("#jobs tbody a")).to_have_text([f"{site.url}/plants/7"])
    check_page(tab)
    tab.goto("/targets/plants")
    expect(tab.locator("#submissions")).to_contain_text("Joan")
    press(tab, "All submissions")
    tab.get_by_role("rowheader").get_by_role("link").click()
    expect(tab.locator("#jobs tbody a")).to_have_text([f"{site.url}/plants/1"])


def test_a_broken_file_gets_its_command_and_leaves_every_page_working(demo, visitor):
    (demo.folder / "targets/teas.toml").write_text("start = ")
    page = visitor.open("/targets/teas")
    assert page.texts("#advice code") == [f"scrapeline check teas --project {demo.folder}"]
    assert "Run now" not in page.text
    run = runs.history(demo.workspace, "teas")[0].id
    for path in ("runs", f"runs/{run}", "held", "rollback", "dead-letters", "activity", "submissions"):
        visitor.open(f"/targets/teas/{path}")
    assert "targets/teas.toml" in visitor.open("/targets/teas/repair").texts(".state")[0]


def test_work_that_an_error_stopped_is_not_shown_as_running(own, workspace, nursery, monkeypatch):
    workspace.target(pages=PAGE_TYPES)
    with Visitor(own) as visitor:
        with monkeypatch.context() as patch:
            patch.setattr("scrapeline.stages.parse.parser.Parser.handle", lambda *_: 1 / 0)
            visitor.submit(visitor.open("/targets/plants"), "Run now")
            eventually(lambda: "Work stopped" in visitor.open("/targets/plants").text)
        visitor.submit(visitor.open("/targets/plants"), "Go on with the run")
        eventually(lambda: visitor.open("/").texts(".badge") == ["Healthy"])


def test_an_unknown_address_says_so_and_names_the_nearest_target(visitor):
    assert 'did you mean "teas"?' in visitor.open("/targets/tees", 404).text
    odd = ("runs/nothing", "runs/teas@%00", "jobs/1", f"jobs/{'0' * 32}/screenshot", "dead-letters?failure=x")
    for path in (
        *(f"/targets/teas/{each}" for each in odd),
        "/targets/..%2F..",
        "/targets/%ff",
        "/static/none",
    ):
        assert "Go to the overview" in visitor.open(path, 404).text
    assert "only takes a form" in visitor.open("/targets/teas/accept", 405).text


def test_the_summary_says_what_adaptive_refetching_saves(own, workspace, nursery, open_tab):
    workspace.target(pages=PAGE_TYPES + 'refetch = "adaptive"')
    workspace.run()
    workspace.run()
    tab = open_tab(own)
    tab.goto("/targets/plants")
    expect(tab.locator(".stats").first).to_contain_text(
        re.compile(r"Requests saved\s*2\s*expected staleness \d")
    )
