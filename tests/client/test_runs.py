"""Runs and submissions through the client, and what their results say."""

import asyncio
import pickle
import threading
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

import scrapeline
from tests.support.nursery import grow, index, plant
from tests.support.site import Answer, moved


def verdict(result):
    return result.ok, result.published, result.held


def test_a_clean_run_is_published_and_prints_nothing(client, capsysbinary):
    result = client.run("plants")
    assert (verdict(result), result.valid_records, result.changes) == ((True, True, False), 3, {"new": 3})
    assert [run["id"] for run in client.runs("plants")] == [result.id]
    assert pickle.loads(pickle.dumps(result)) == result == client.result(result.id)
    assert capsysbinary.readouterr() == (b"", b"")


def test_a_held_run_differs_from_a_published_one_with_quarantined_records(client, site):
    grow(site, 30)
    site.pages["/plants/1"] = plant(1, "ask us")
    first = client.run("plants")
    assert (verdict(first), first.quarantined_records, first.findings) == ((False, True, False), 1, [])

    site.pages["/"] = index([0, 2])
    second = client.run("plants")
    assert (verdict(second), second.findings[0]["rule"]) == ((False, False, True), "shrink")
    assert len(list(client.records("plants"))) == 29
    assert verdict(client.publish("plants")) == (False, False, True)

    assert client.accept("plants", reason="A sale")["by"] == "Ada"
    assert verdict(client.result(second.id)) == (True, True, False)
    assert client.rollback("plants")["revision"] == first.revision


def test_a_trial_is_ok_and_not_published(client):
    assert verdict(client.run("plants", limit=2)) == (True, False, False)
    assert (len(list(client.records("plants", live=True))), list(client.records("plants"))) == (1, [])


def test_a_paused_targets_last_run_does_not_pass_for_a_new_one(client):
    client.run("plants")
    client.pause("plants", reason="Moving house")
    result = client.run("plants")
    assert (verdict(result), result.id, result.paused) == ((False, False, False), None, "Moving house")
    assert client.resume("plants") is None


def test_a_timeout_or_a_stop_ends_only_the_wait(client, site):
    gate = threading.Event()
    site.pages["/"] = lambda seen: gate.wait(30) and index([0])
    with pytest.raises(TimeoutError):
        client.run("plants", timeout=0.05)
    started = client.run("plants", wait=False)
    assert verdict(started) == (None, False, False)
    stop, seen = threading.Event(), []
    with pytest.raises(scrapeline.Interrupted):
        client.wait(started.id, stop=stop, on_progress=lambda progress: (seen.append(progress), stop.set()))
    gate.set()
    assert (seen[0]["id"], client.wait(started.id).published) == (started.id, True)


def test_a_timeout_names_what_to_wait_for_again(client, site):
    gate = threading.Event()
    site.pages["/plants/1"] = lambda seen: gate.wait(30) and plant(1)
    with pytest.raises(scrapeline.WaitTimeout, match=r"^Submission") as raised:
        client.submit("plants", [f"{site.url}/plants/1"], page="plant", timeout=0.05)
    gate.set()
    assert client.wait(pickle.loads(pickle.dumps(raised.value)).id).valid_records == 1


def test_what_has_ended_never_times_out(client, site):
    for ended in (client.run("plants"), client.submit("plants", [site.url])):
        assert client.wait(ended.id, timeout=0).ok


def test_resume_sees_waiting_submissions_through(client, site):
    client.pause("plants")
    waiting = client.submit("plants", [f"{site.url}/plants/1"], page="plant")
    client.resume("plants")
    assert client.result(waiting.id).valid_records == 1


def test_submitted_pages_that_give_one_record_are_warned_of(client, workspace, site):
    site.pages["/old"] = moved("/plants/1")
    urls = [f"{site.url}/old", f"{site.url}/plants/1"]
    result = client.submit("plants", urls, page="plant")
    assert (result.ok, len(result.records), "of which 1 are given" in result.warnings[0]) == (True, 1, True)
    assert result.warnings[0] in workspace("submit", "plants", *urls, "--page", "plant").err
    assert list(client.submissions.list("plants")) == workspace("submissions", "plants", "--json").rows


def test_it_works_inside_a_running_event_loop_as_in_a_notebook(client, site):
    async def cell():
        beside = asyncio.create_task(asyncio.to_thread(client.submit, "plants", [site.url]))
        return client.run("plants").ok, (await beside).ok

    assert asyncio.run(cell()) == (True, True)


def test_another_client_takes_up_a_run_that_was_left_open(workspace, nursery):
    workspace.target()
    first_has_left = threading.Event()
    nursery.pages["/plants/2"] = lambda _: first_has_left.wait(60) and plant(2)
    with scrapeline.connect(workspace.folder) as first:
        id = first.run("plants", wait=False).id
    first_has_left.set()
    with scrapeline.connect(workspace.folder) as second:
        assert second.result(id).ok is None
        assert second.wait(id).valid_records == 3


def test_a_run_can_be_cancelled(client, workspace):
    workspace.target(rate='"1/min"')
    client.run("plants", wait=False)
    assert (client.cancel("plants").state, client.cancel("plants")) == ("cancelled", None)


def test_a_submission_gives_its_records_and_its_failures(client, site):
    site.pages["/plants/2"] = Answer(status=404)
    urls = (f"{site.url}/plants/{code}" for code in (1, 2))
    result = client.submit("plants", urls, page="plant")
    client.close()
    assert [record["price"] for record in result.records] == [Decimal("1.20")]
    assert (result.ok, [(job["url"][-1], job["state"]) for job in result.failures]) == (
        False,
        [("2", "gone")],
    )


def test_threads_share_a_client_and_a_key_makes_their_submissions_one(client, site):
    def submit(code):
        return client.submit("plants", [f"{site.url}/plants/{code}"], page="plant", key=f"order {code}")

    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(submit, [0, 1, 2] * 2))
    assert [result.records[0]["code"] for result in results] == [0, 1, 2] * 2
    listed = list(client.submissions.list("plants"))
    assert sorted(each["id"] for each in listed) == sorted({result.id for result in results})
    assert {(each["by"], each["ok"]) for each in listed} == {("Ada", True)}


def test_a_submission_that_waits_for_a_paused_target_says_so_and_can_be_cancelled(client, site):
    client.pause("plants")
    result = client.submit("plants", [site.url])
    assert (result.ok, result.records, "paused" in result.attention[0]) == (False, [], True)
    assert client.submissions.cancel(result.id).state == "cancelled"
