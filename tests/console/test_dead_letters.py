"""Dead letters: by cause, each with its evidence, and replayed or discarded."""

from collections import Counter

from playwright.sync_api import expect

from scrapeline.jobs.job import Transition
from scrapeline.jobs.states import Failure, State
from scrapeline.operations import dlq, runs, submissions
from tests.support.console import Visitor, check_page, press
from tests.support.nursery import plant
from tests.support.rigs import a_job
from tests.support.site import Answer, eventually, in_turn


def left(console, name="recipes"):
    return Counter(job.failure for job in dlq.select(console.workspace, name, dlq.Selection()))


def test_a_cause_is_replayed_and_a_selection_discarded_by_keyboard(demo, tab):
    tab.goto("/targets/recipes/dead-letters")
    causes = tab.get_by_role("navigation", name="Causes")
    expect(causes.locator(".count")).to_have_text(["7", "3", "2", "1", "1"])
    check_page(tab)
    press(tab, "Server error")
    expect(tab.locator("tbody tr")).to_have_count(3)
    press(tab, "Replay all 3")
    expect(tab.get_by_role("status")).to_contain_text("Replaying 3 dead letters")
    expect(tab.locator("[data-poll]")).to_have_count(0)
    expect(causes).not_to_contain_text("Server error")
    assert runs.outcome_of(demo.workspace, "recipes").ledger.records == 29

    press(tab, "Select all on this page", "Space")
    press(tab, f"Select {demo.origin}/recipes/bubble-tea", "Space")
    press(tab, "Discard the selected")
    expect(tab.get_by_role("heading", name="Discard 3 dead letters of recipes?")).to_be_visible()
    assert left(demo).total() == 4
    press(tab, "Discard")
    expect(tab.get_by_role("status")).to_have_text("Discarded 3 dead letters.")
    assert left(demo) == {Failure.PARSER_MISMATCH: 1}
    tab.go_back()
    expect(tab.get_by_role("heading", name="That has been answered")).to_be_visible()
    tab.go_back()
    expect(tab.locator("tbody tr")).to_have_count(1)


def test_each_has_its_timeline_answer_and_screenshot(tab):
    tab.goto("/targets/recipes/dead-letters")
    tab.get_by_role("link", name="kombucha").click()
    expect(tab.locator("#timeline li b")).to_have_text(["Queued", "Fetching", "Retrying", "Fetching", "Dead"])
    for words in ("HTTP 500", "text/html; charset=utf-8"):
        expect(tab.locator("#answer")).to_contain_text(words)
    expect(tab.frame_locator("iframe").get_by_role("heading")).to_have_text("Something went wrong")
    tab.get_by_role("link", name="Source").click()
    expect(tab.frame_locator("iframe").locator("body")).to_contain_text("<h1>Something went wrong</h1>")

    tab.goto("/targets/gifts/dead-letters")
    tab.get_by_role("link", name="year-of-tea").click()
    expect(tab.get_by_role("img", name="in the browser")).to_have_js_property("naturalWidth", 1280)
    check_page(tab)


def test_the_second_of_two_people_is_told_and_an_empty_selection_changes_nothing(demo, visitor):
    page = visitor.open("/targets/recipes/dead-letters?failure=client_error")
    assert "Tick the dead letters first" in visitor.submit(page, "Discard the selected").text
    id = page.tree.cssselect("[name=id]")[0].get("value")
    dlq.discard(demo.workspace, "recipes", dlq.Selection(ids=[id]), by="Joan")
    assert "meanwhile" in visitor.submit(page, "Replay the selected", expect=409, id=id).text
    assert left(demo).total() == 6


def test_a_submissions_dead_letter_is_replayed_from_its_own_page(own, workspace, site):
    workspace.target()
    site.pages["/plants/1"] = in_turn(Answer(status=400), plant(1))
    sent = submissions.submit(own.workspace, "plants", [f"{site.url}/plants/1"], page="plant", by="Joan")
    sent.wait()
    with Visitor(own) as visitor:
        (link,) = visitor.open("/targets/plants/dead-letters").tree.cssselect("tbody a")
        assert "Replaying 1 dead letter" in visitor.submit(visitor.open(link.get("href")), "Replay").text
    eventually(lambda: list(submissions.records(own.workspace, sent.id)))


def test_thousands_are_paged_and_a_whole_cause_is_only_those_that_were_seen(own, workspace, nursery):
    workspace.target()
    run = runs.start(own.workspace, "plants", by="Ada").wait().run
    jobs = own.workspace.pipeline.backend.jobs

    def dead(number, status, **fields):
        return a_job(
            number, run.id, State.DEAD, failure=Failure.CLIENT_ERROR, detail=f"HTTP {status}", **fields
        )

    jobs.add([dead(number, 403 if number % 10 else 401) for number in range(2000)], limit=3000)
    with Visitor(own) as visitor:
        first = visitor.open("/targets/plants/dead-letters")
        assert first.texts(".causes .count") == ["2,000", "1,800", "200"]
        last = visitor.open(first.tree.cssselect(".causes a")[2].get("href") + "&page=4")
        assert (len(last.texts("tbody tr")), last.texts(".pager > span")[0]) == (50, "151 to 200 of 200")
        died = Transition(State.DEAD, own.workspace.pipeline.clock.now() + 1)
        jobs.add([dead(2000, 401, transitions=(died,))], limit=3000)
        done = visitor.submit(visitor.submit(last, "Discard all 200"), "Discard")
    assert done.texts(".causes .count") == ["1,801", "1,800", "1"]
