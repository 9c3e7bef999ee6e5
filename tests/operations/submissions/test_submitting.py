"""Submissions through the operations that the command, the client and the API share."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from scrapeline.jobs.states import State
from scrapeline.operations import runs, submissions
from scrapeline.operations.errors import Conflict, NotFound, UsageError
from scrapeline.operations.workspace import open_workspace
from scrapeline.runs.states import RunState
from scrapeline.stages.deliver.deliveries import enqueue, wake
from tests.support.nursery import RESTYLED_PAGE_TYPES, grow, plant, restyled
from tests.support.site import eventually

HOOK = 'webhook.url = "{site}/hook"\nwebhook.signing_key = { secret = "hook" }'


@pytest.fixture
def opened(workspace, nursery):
    workspace.target()
    with open_workspace(workspace.folder) as made:
        yield made


@pytest.fixture
def submit(opened, site):
    def submitted(*paths, page="plant", **options):
        urls = [site.url + path for path in paths]
        return submissions.submit(opened, "plants", urls, by="ada", page=page, **options)

    return submitted


def codes(opened, handle):
    return sorted(json.loads(line)["code"] for line in submissions.records(opened, handle.id))


def test_each_page_is_fetched_once_however_it_is_spelled(opened, submit, site):
    site.pages["/plants/a%20b"] = plant(7)
    handle = submit("/plants/1", "/plants/1#top", "/plants/1 ", "/plants/a b")
    outcome = handle.wait(timeout=30)
    assert (outcome.concerns, outcome.run.urls, outcome.run.by) == ([], 2, "ada")
    assert (codes(opened, handle), site.visits("/plants/1")) == ([1, 7], 1)


def test_links_are_followed_only_when_asked_and_only_within_the_limits(opened, submit, workspace):
    assert submit("/", page=None).wait(timeout=30).ledger.total == 1
    assert submit("/", page=None, follow=True).wait(timeout=30).ledger.records == 3
    workspace.target(top="limits.pages = 2")
    outcome = submit("/", page=None, follow=True).wait(timeout=30)
    assert (outcome.ledger.total, "limits.pages" in outcome.concerns[0].cause) == (2, True)


def test_a_page_that_is_not_done_is_a_concern(submit):
    outcome = submit("/plants/1", "/plants/404").wait(timeout=30)
    assert outcome.ledger.states == {State.DONE: 1, State.GONE: 1}
    assert [concern.cause for concern in outcome.concerns] == ["Pages that the site does not have: 1."]


@pytest.mark.parametrize(
    ("urls", "options", "said"),
    [
        ([], {}, "at least one URL"),
        ("{site}/", {}, "must be a list"),
        (["{site}/", "plants/1"], {}, "URL 2: .*not a web address"),
        ([None], {}, "URL 1: it is not text"),
        (["{site}/\ud800"], {}, "URL 1"),
        (["{site}/", "http://127.0.0.1:1/"], {}, "outside the hosts of plants"),
        (["{site}/"], {"page": "plnt"}, 'did you mean "plant"'),
        (["{site}/"], {"key": " "}, "1 to 255 characters"),
        (["{site}/"] * 10_001, {}, "up to 10,000 URLs"),
    ],
)
def test_bad_input_is_refused_before_anything_is_stored(opened, site, urls, options, said):
    if isinstance(urls, list):
        urls = [url and url.replace("{site}", site.url) for url in urls]
    with pytest.raises(UsageError, match=said):
        submissions.submit(opened, "plants", urls, by="ada", **options)
    assert (list(submissions.history(opened, "plants")), site.paths) == ([], [])


def test_one_key_gives_one_submission_whoever_comes_first(opened, submit, site):
    together = threading.Barrier(4)

    def race(_):
        together.wait()
        return submit("/plants/1", "/plants/2", key="order-7")

    with ThreadPoolExecutor(4) as pool:
        handles = list(pool.map(race, range(4)))
    assert [handle.wait(timeout=30).ledger.records for handle in handles] == [2] * 4
    later = submit("/plants/2", "/plants/1", key="order-7")
    assert {handle.id for handle in handles} == {run.id for run in submissions.history(opened, "plants")}
    assert (later.id, site.visits("/plants/1")) == (handles[0].id, 1)
    with pytest.raises(Conflict, match="other URLs or options"):
        submit("/plants/1", key="order-7")


def test_lists_go_on_after_any_of_their_ids(opened, submit):
    handles = [submit("/plants/0", "/plants/1", "/plants/2") for _ in range(3)]
    assert all(handle.wait(timeout=30).ledger.records == 3 for handle in handles)
    ids = sorted((handle.id for handle in handles), reverse=True)
    assert [run.id for run in submissions.history(opened, "plants", before=ids[0])] == ids[1:]
    first, *rest = submissions.records(opened, ids[0])
    assert list(submissions.records(opened, ids[0], after=json.loads(first)["_meta"]["id"])) == rest
    first, *rest = submissions.jobs(opened, ids[0])
    assert list(submissions.jobs(opened, ids[0], after=first.id)) == rest
    with pytest.raises(UsageError, match="not the id of a job or a record"):
        submissions.records(opened, ids[1], after=first.id)
    for unknown in ("", "@-", "plants", ids[0][:-1] + "g", ids[0].replace("plants", "seeds")):
        with pytest.raises(NotFound):
            submissions.get(opened, unknown)


def test_a_submission_that_waits_for_a_paused_target_says_so_and_can_be_cancelled(opened, submit, site):
    opened.pipeline.states.pause("plants", "for a test")
    handle = submit("/plants/1")
    assert "the target is paused" in handle.wait(timeout=30).concerns[0].cause
    outcome = submissions.cancel(opened, handle.id, by="bob").wait(timeout=30)
    assert (outcome.run.state, outcome.run.reason) == (RunState.CANCELLED, "bob asked for it")
    assert (submissions.cancel(opened, handle.id, by="bob"), site.paths) == (None, [])


def test_it_does_not_wait_for_the_delivery_of_a_runs_event(opened, submit, workspace, site, monkeypatch):
    monkeypatch.setenv("SCRAPELINE_SECRET_HOOK", "whsec_" + "A" * 44)
    workspace.target(top=HOOK)
    site.pages["/hook"] = "Thanks"
    runs.start(opened, "plants", by="ada").wait(timeout=30)
    (event,) = (json.loads(seen.body) for seen in site.log if seen.path == "/hook")
    # As a killed process leaves it.
    assert enqueue(opened.pipeline, opened.target("plants"), "again", event["type"], 0.0, event["data"])
    wake(opened.pipeline, "plants")
    assert (submit("/plants/1").wait(timeout=30).ok, site.visits("/hook")) == (True, 1)


def test_a_webhook_that_hangs_delays_it_only_briefly(submit, workspace, site, monkeypatch):
    monkeypatch.setattr("scrapeline.runner.sweep_shares.LONGEST_WAIT_FOR_AN_EVENT", 0.1)
    monkeypatch.setenv("SCRAPELINE_SECRET_HOOK", "whsec_" + "A" * 44)
    workspace.target(top=f'{HOOK}\nwebhook.events = ["submission.finished"]')
    may_answer = threading.Event()
    site.pages["/hook"] = lambda seen: may_answer.wait(60) and "Thanks"
    handle = submit("/plants/1")
    eventually(lambda: site.visits("/hook"))
    eventually(handle.is_done, within=5)
    may_answer.set()


def test_two_submissions_of_one_url_each_get_its_record(opened, submit):
    handles = [submit("/plants/1"), submit("/plants/1")]
    assert [handle.wait(timeout=30).concerns or codes(opened, handle) for handle in handles] == [[1], [1]]


def test_a_submission_uses_todays_target_and_an_open_run_keeps_its_own(opened, submit, workspace, site):
    may_answer = threading.Event()
    site.pages |= {"/plants/0": lambda seen: may_answer.wait(30) and restyled(0), "/plants/7": restyled(7)}
    run = runs.start(opened, "plants", by="ada")
    eventually(lambda: site.visits("/plants/0"))
    workspace.target(pages=RESTYLED_PAGE_TYPES)
    assert submit("/plants/7").wait(timeout=30).ledger.records == 1
    may_answer.set()
    assert run.wait(timeout=30).ledger.mismatches == 1


@pytest.mark.slow
def test_a_run_and_a_flood_of_submissions_take_turns_within_the_rate(opened, submit, workspace, site):
    grow(site, 100)
    site.pages |= {f"/extra/{code}": plant(code) for code in range(100)}
    workspace.target(rate='"40/s"')
    run = runs.start(opened, "plants", by="ada")
    eventually(lambda: len(site.log) > 5)
    flood = [submit(*(f"/extra/{code}" for code in range(first, first + 10))) for first in range(0, 100, 10)]
    assert sum(handle.wait(timeout=60).ledger.records for handle in [run, *flood]) == 200
    kinds = [path.split("/")[1] for path in site.paths]
    assert all(kinds[:120].count(kind) > 15 for kind in ("plants", "extra"))


@pytest.mark.slow
def test_those_from_before_a_restart_are_taken_up_with_the_open_run_and_a_later_run_is_not(
    workspace, opened, site
):
    workspace.target("seeds")
    with open_workspace(workspace.folder, works=False) as before:
        run = runs.start(before, "plants", by="ada")
        first = submissions.submit(before, "plants", [f"{site.url}/plants/1"], by="ada", page="plant")
        stop = threading.Event()
        taker = threading.Thread(target=runs.take_up_open_work, args=[opened, lambda *_: None, stop])
        taker.start()
        try:
            assert (run.wait(timeout=60).ok, first.wait(timeout=60).ledger.records) == (True, 1)
            later = runs.start(before, "seeds", by="ada")
            second = submissions.submit(before, "seeds", [f"{site.url}/plants/1"], by="ada", page="plant")
            assert (second.wait(timeout=60).ok, later.state()) == (True, "seeding")
        finally:
            stop.set()
            taker.join()
