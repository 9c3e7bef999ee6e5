"""Runs that read a part of the site, and what they must leave as it was."""

import pytest

from scrapeline.operations.workspace import open_workspace
from tests.support.chat import NOTIFY, chat_url, messages
from tests.support.nursery import PAGE_TYPES, grow, index, plant
from tests.support.shelves import log
from tests.support.site import Answer

pytestmark = pytest.mark.slow

STARTS = """
from scrapeline import Request

def some(run):
    if "plants" not in run.args:
        return ["{site}/"]
    return [Request(f"{site}/plants/{n}", page="plant") for n in range(*map(int, run.args["plants"].split("-")))]

def shelves(run):
    return [f"{site}/{name}" for name in run.args.get("shelves", "a b").split()]
"""
SHELF = """
[pages.shelf]
each = { css = "li" }
fields.code = { css = "b", type = "int" }
"""


def nursery(workspace, plants, pages=PAGE_TYPES, start="some", top=""):
    grow(workspace.site, plants)
    workspace.write("parsers/own.py", STARTS)
    hosts = f'hosts = ["{workspace.site.url.removeprefix("http://")}"]'
    workspace.target(pages=pages, start=f'{{ python = "own:{start}" }}', top=f"{hosts}\n{top}")


def run(workspace, plants, *more, expect=0):
    return workspace("run", "plants", "--arg", f"plants={plants}", *more, expect=expect)


def partial(workspace, plants, expect=0):
    return run(workspace, plants, "--partial", expect=expect)


def state_of(workspace):
    with open_workspace(workspace.folder) as opened:
        return opened.pipeline.states.get("plants")


def test_a_partial_run_adds_updates_and_removes_only_what_it_reached(anywhere, site):
    nursery(anywhere, 5)
    run(anywhere, "0-4")
    site.pages.update({"/plants/2": Answer(status=404), "/plants/3": plant(3, "€9.99")})
    said = partial(anywhere, "2-5", expect=3).said
    assert {r["code"]: r["price"] for r in anywhere.records()} == {0: 0.2, 1: 1.2, 3: 9.99, 4: 4.2}
    assert "A partial run" in said
    assert "Warning" not in said
    assert [each["partial"] for each in anywhere("runs", "plants", "--json").rows] == [False, True]
    assert [event["partial"] for event in log(anywhere)] == [False, True]


def test_it_neither_adds_to_a_records_doubt_nor_clears_it(workspace, site):
    nursery(workspace, 3)
    workspace.run()
    site.pages.update({"/": index([0, 1], following="/2"), "/2": Answer(status=404)})
    workspace.run()
    for _ in range(3):
        partial(workspace, "0-1")
    workspace.run()
    assert workspace.codes() == [0, 1, 2]
    workspace.run()
    assert workspace.codes() == [0, 1]


@pytest.mark.parametrize(
    ("key", "now", "left"),
    [
        ('key = ["code"]', [1, 2], [1, 2, 9]),
        ('key = ["code"]', [0, 1, 2], [0, 1, 2, 3, 9]),
        ("", [0, 1, 2], [0, 1, 2, 9]),
    ],
    ids=["shorter", "pushed off", "no key"],
)
def test_a_record_that_has_left_a_page_stays_only_if_it_may_have_moved(workspace, site, key, now, left):
    def shelf(codes):
        return "".join(f"<li><b>{code}</b></li>" for code in codes)

    nursery(workspace, 0, SHELF + key, start="shelves")
    site.pages.update({"/a": shelf([1, 2, 3]), "/b": shelf([9])})
    workspace.run()
    site.pages["/a"] = shelf(now)
    workspace("run", "plants", "--arg", "shelves=a", "--partial")
    assert workspace.codes() == left


def test_the_gate_judges_it_on_what_it_read(workspace, site):
    nursery(workspace, 60)
    workspace.run()
    site.pages.update({f"/plants/{code}": Answer(status=404) for code in range(4)})
    assert "would have 1 record, 80% fewer than the 5 that" in partial(workspace, "0-5", expect=3).out
    assert len(workspace.codes()) == 60


def test_an_accepted_partial_run_is_no_baseline_for_the_next_full_one(workspace, site):
    nursery(workspace, 30)
    site.pages.update({f"/plants/{code}": plant(code, note=f"Water {code}") for code in range(30)})
    workspace.run()
    site.pages.update({f"/plants/{code}": plant(code) for code in range(40)})
    assert "plant.note is filled in 0 of 10" in partial(workspace, "30-40", expect=3).out
    workspace("publish", "plants", "--accept")
    partial(workspace, "30-40")
    assert "plant.note is filled in 0 of 30" in workspace.run(expect=3).out


def test_later_runs_estimates_and_freshness_go_by_the_last_full_run(workspace, site):
    nursery(workspace, 4)
    workspace.run()
    full = state_of(workspace)
    for _ in range(2):
        partial(workspace, "0-1")
    workspace("rollback", "plants")
    state = state_of(workspace)
    assert (state.dataset_run, state.refreshed_at) == (full.run.id, full.refreshed_at)
    assert workspace("estimate", "plants", "--pages", "9", "--json").rows[0]["based_on"] == full.run.id
    workspace.run()
    assert (state_of(workspace).run.previous, state_of(workspace).run.expected_jobs) == (full.run.id, 5)


def test_a_page_that_it_started_at_stays_behind_its_known_listing(workspace):
    nursery(workspace, 3, PAGE_TYPES.replace("[pages.index]", '[pages.index]\nrefetch = "never"'))
    workspace.run()
    partial(workspace, "0-1")
    workspace.run()
    assert workspace.codes() == [0, 1, 2]


def test_the_next_full_run_does_not_stop_at_what_it_made_known(workspace, site):
    pages = PAGE_TYPES.replace("[pages.index]", "[pages.index]\nstop_at_known = true")
    nursery(workspace, 3, pages + 'remove = "never"')
    site.pages["/"] = index([0])
    workspace.run()
    site.pages.update({"/": index([2], following="/2"), "/2": index([1, 0])})
    partial(workspace, "2-3")
    workspace.run()
    assert workspace.codes() == [0, 1, 2]


def test_it_stays_partial_when_it_is_joined_replayed_or_reparsed(workspace, site):
    nursery(workspace, 4)
    run(workspace, "0-2")
    site.pages["/plants/3"] = Answer(status=500)
    run(workspace, "2-4", "--partial", "--no-wait")
    assert "It is partial" in workspace.run(expect=3).err
    site.pages["/plants/3"] = plant(3)
    workspace("dlq", "replay", "plants")
    workspace("reparse", "plants")
    assert workspace.codes() == [0, 1, 2, 3]
    assert [event["partial"] for event in log(workspace)] == [False, True, True, True]


def test_an_open_full_run_cannot_be_joined_as_partial_and_a_trial_is_never_published(workspace):
    nursery(workspace, 3)
    run(workspace, "0-3", "--partial", "--limit", "1")
    assert workspace.codes() == []
    workspace("run", "plants", "--no-wait")
    assert "is not partial" in workspace("run", "plants", "--partial", expect=2).err


def test_a_run_that_loses_records_to_another_arg_says_so(workspace, site):
    nursery(workspace, 12)
    run(workspace, "0-12")
    said = run(workspace, "0-11").out
    assert "has --arg plants=0-11, and the last published one had --arg plants=0-12" in said
    assert "removes 1 record that it did not reach. To keep such records, run with --partial" in said
    assert "Warning" not in run(workspace, "0-11").out
    [held] = run(workspace, "0-1", "--json", expect=3).rows
    assert held["publication"]["held"]
    assert "removes 10 records" in held["warnings"][0]
    assert "--partial" in log(workspace)[-1]["reason"]
    partial(workspace, "0-10")
    assert "that one was partial" in run(workspace, "0-10").out


def test_a_run_that_is_held_for_its_arg_points_to_partial_and_not_to_a_repair(workspace, site, monkeypatch):
    monkeypatch.setenv("SCRAPELINE_SECRET_CHAT", chat_url(site))
    nursery(workspace, 12, PAGE_TYPES + NOTIFY)
    run(workspace, "0-12")
    for said in (run(workspace, "0-1", expect=3).out, messages(site)[0]):
        assert "--partial" in said and "Next: scrapeline changes" in said and "repair" not in said


def test_it_also_says_so_where_the_records_are_only_in_doubt(workspace):
    nursery(workspace, 5, top="limits.pages = 3")
    run(workspace, "0-3")
    assert "counts towards removing 1 record" in run(workspace, "1-5", expect=3).out


def test_a_first_run_that_read_no_page_publishes_nothing_until_it_is_cured(anywhere, site):
    site.pages["/"] = Answer(status=500)
    anywhere.target(retry="attempts = 1")
    assert "Nothing was published, because the run read no page" in anywhere.run(expect=3).out
    assert log(anywhere) == []
    grow(site, 1)
    anywhere("dlq", "replay", "plants")
    assert anywhere.codes() == [0]
