"""`submit` and `submissions`, and the other commands as they meet a submission."""

import json
import signal
import subprocess
import threading

import pytest

from tests.support.nursery import PAGE_TYPES, RESTYLED_PAGE_TYPES, grow, plant, restyled
from tests.support.site import Answer, eventually


def submit(workspace, *codes, options=(), expect=0):
    urls = [f"{workspace.site.url}/plants/{code}" for code in codes]
    return workspace("submit", "plants", "--page", "plant", *urls, "--json", *options, expect=expect)


def listed(workspace):
    return workspace("submissions", "plants", "--json").rows


def records(workspace, submission):
    return workspace("submissions", "plants", "--records", submission["id"]).rows


def test_a_known_page_is_fetched_afresh_and_the_dataset_learns_nothing(anywhere, nursery):
    anywhere.target(pages=PAGE_TYPES + 'refetch = "never"')
    nursery.pages["/plants/1"] = Answer(plant(1), headers={"ETag": '"1"'})
    anywhere.run()
    before = anywhere.records()
    nursery.pages |= {"/plants/1": plant(1, "€9"), "/plants/7": plant(7)}
    found = submit(anywhere, 1, 7).rows
    assert sorted(record["price"] for record in found) == [7.2, 9]
    assert not any("If-None-Match" in seen.headers for seen in nursery.log)
    assert anywhere.records() == anywhere.records("--live") == before
    (submission,) = listed(anywhere)
    assert (submission["ok"], submission["cost"] > 0, records(anywhere, submission)) == (True, True, found)
    grow(nursery, 8)
    anywhere.run()
    assert (nursery.visits("/plants/7"), len(anywhere("runs", "plants", "--json").rows)) == (2, 2)


def test_a_job_a_record_and_a_url_of_a_submission_can_be_traced(anywhere, nursery):
    anywhere.target()
    (meta,) = (record["_meta"] for record in submit(anywhere, 1).rows)
    assert {anywhere("trace", meta[key], "--body").out for key in ("id", "job", "url")} == {plant(1)}
    assert "trace its URL" in anywhere("trace", meta["job"]).out
    said = anywhere("trace", meta["id"], "--reproduce").out
    assert ("in a submission" in said, "Reproduced" in said) == (True, True)


def test_a_dead_letter_is_named_and_is_replayed_or_discarded_in_its_submission(anywhere, nursery):
    anywhere.target()
    anywhere.run()
    nursery.pages |= {"/plants/7": restyled(7), "/plants/8": Answer(status=400)}
    ran = submit(anywhere, 1, 7, 8, expect=3)
    assert ([record["code"] for record in ran.rows], "/plants/7 is dead, parser_mismatch" in ran.err) == (
        [1],
        True,
    )
    anywhere.target(pages=RESTYLED_PAGE_TYPES)
    (replayed,) = anywhere("dlq", "replay", "plants", "--failure", "parser_mismatch", "--json", expect=3).rows
    assert sorted(record["code"] for record in records(anywhere, replayed)) == [1, 7]
    anywhere("dlq", "discard", "plants", "--all")
    assert [each["jobs"] for each in listed(anywhere)] == [{"done": 2, "cancelled": 1}]
    assert (anywhere.codes(), len(anywhere("datasets", "plants", "--json").rows)) == ([0, 1, 2], 1)
    assert nursery.visits("/plants/7") == 1


def test_a_review_decision_stays_in_its_submission(anywhere, nursery):
    anywhere.target()
    nursery.pages["/plants/1"] = plant(1, "ask us")
    submit(anywhere, 1, expect=3)
    (case,) = anywhere("review", "list", "plants", "--json").rows
    (decided,) = anywhere(
        "review", "approve", case["id"], "--set", "price=4", "--set", "code=5", "--json"
    ).rows
    assert [(record["code"], record["price"]) for record in records(anywhere, decided)] == [(5, 4)]
    assert (anywhere.records("--live"), submit(anywhere, 1, expect=3).rows) == ([], [])
    anywhere("review", "reject", "plants", "--all")
    assert len(anywhere("review", "list", "plants", "--rejected", "--json").rows) == 1


@pytest.mark.parametrize("named_in", ["dataset", "submission"])
def test_forget_reaches_every_submission_by_either_id(anywhere, nursery, named_in):
    anywhere.target(pages=PAGE_TYPES + 'fields.photo = { css = "img", attr = "src", type = "file" }')
    nursery.pages |= {"/plants/1": plant(1, note="Private") + '<img src="/1.png">', "/1.png": "A picture"}
    anywhere.run()
    (copy,) = submit(anywhere, 1).rows
    assert (copy["photo"]["size"], len(submit(anywhere, 1, 2).rows)) == (9, 2)
    nursery.pages["/plants/1"] = plant(1, "ask us", note="Private")
    submit(anywhere, 1, expect=3)
    (published,) = (record for record in anywhere.records() if record["code"] == 1)
    for _ in range(2):
        anywhere("forget", (published if named_in == "dataset" else copy)["_meta"]["id"])
    assert [[record["code"] for record in records(anywhere, each)] for each in listed(anywhere)] == [
        [],
        [2],
        [],
    ]
    assert (anywhere.codes(), anywhere("review", "list", "plants", "--json").rows) == ([0, 2], [])
    assert "erased" in anywhere("trace", copy["_meta"]["job"], "--body", expect=1).err
    if rig := getattr(anywhere, "rig", None):
        stored = rig.table_text()
    else:
        stored = (anywhere.folder / ".scrapeline/store.db").read_text("latin-1")
    assert [text for text in ("Private", "/plants/1", "1.png") if text in stored] == []
    visits = nursery.visits("/plants/1")
    assert ("`forget` erased" in submit(anywhere, 1, expect=3).err, nursery.visits("/plants/1")) == (
        True,
        visits,
    )


def test_forgetting_a_submitted_record_spares_a_file_that_the_dataset_shares(workspace, nursery):
    workspace.target(pages=PAGE_TYPES + 'fields.photo = { css = "img", attr = "src", type = "file" }')
    nursery.pages |= {f"/plants/{code}": plant(code) + '<img src="/none.png">' for code in (1, 7)}
    nursery.pages["/none.png"] = "No picture yet"
    workspace.run()
    workspace("forget", submit(workspace, 7).rows[0]["_meta"]["id"])
    assert len(list(workspace.folder.glob(".scrapeline/files/plants/*"))) == 1


def test_a_paused_targets_submission_waits_and_resume_sees_it_through(anywhere, nursery):
    anywhere.target()
    anywhere("pause", "plants")
    assert ("the target is paused" in submit(anywhere, 1, expect=3).err, nursery.paths) == (True, [])
    anywhere("resume", "plants")
    assert [each["ok"] for each in listed(anywhere)] == [True]


def test_one_that_nobody_waited_for_is_joined_later_or_cancelled_even_without_its_target(workspace, nursery):
    workspace.target()
    first, _, third = (submit(workspace, code, options=["--no-wait"]).rows[0]["id"] for code in range(3))
    file = workspace.folder / "targets/plants.toml"
    file.rename(workspace.folder / "away")
    assert workspace("submissions", "plants", "--cancel", third, "--json").rows[0]["state"] == "cancelled"
    (workspace.folder / "away").rename(file)
    assert [
        record["code"] for record in workspace("submissions", "plants", "--wait", first, "--json").rows
    ] == [0]
    workspace("submissions", "plants", "--wait")
    assert ([each["ok"] for each in listed(workspace)], nursery.visits("/plants/2")) == (
        [False, True, True],
        0,
    )


def test_a_list_is_read_as_a_spreadsheet_saves_it(workspace, nursery):
    workspace.target()
    table = (
        f"Page;Source\r\n{nursery.url}/plants/1;{nursery.url}/\r\n{nursery.url}/plants/2;{nursery.url}/\r\n"
    )
    (file := workspace.folder / "wanted.csv").write_bytes(table.encode("utf-16"))
    assert "--column HEADING" in submit(workspace, options=["--file", str(file)], expect=2).err
    found = submit(workspace, 0, options=["--file", str(file), "--column", "Page"]).rows
    assert sorted(record["code"] for record in found) == [0, 1, 2]
    assert "cannot be read" in submit(workspace, options=["--file", "missing.txt"], expect=2).err
    assert "Give the URLs" in submit(workspace, expect=2).err


def test_a_list_without_end_is_refused(workspace, monkeypatch):
    monkeypatch.setattr("scrapeline.cli.submissions._MOST_MEGABYTES", 2)
    workspace.target()
    assert "over 2 MB" in workspace("submit", "plants", "--file", "/dev/zero", expect=2).err


def test_its_end_is_announced_only_to_a_webhook_that_asks(anywhere, nursery, monkeypatch):
    hook = '[webhook]\nurl = "{site}/hook"\nsigning_key = { secret = "hook" }\n'
    key = "whsec_" + "A" * 44
    monkeypatch.setenv("SCRAPELINE_SECRET_HOOK", key)
    if rig := getattr(anywhere, "rig", None):
        rig.clients.ssm.put_parameter(Name=rig.names.secret_parameter("hook"), Value=key, Type="SecureString")
    nursery.pages["/hook"] = "Thanks"
    anywhere.target(pages=PAGE_TYPES + hook)
    submit(anywhere, 1)
    anywhere.target(pages=PAGE_TYPES + hook + 'events = ["submission.finished"]')
    submit(anywhere, 1, 404, expect=3)
    (event,) = (json.loads(seen.body) for seen in nursery.log if seen.path == "/hook")
    data = event["data"]
    assert (event["type"], data["submission"]) == ("submission.finished", listed(anywhere)[0]["id"])
    assert (data["state"], data["ok"], data["jobs"]) == ("finished", False, {"done": 1, "gone": 1})


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_it_survives_its_process_and_the_same_command_finishes_it(workspace, nursery, stop):
    workspace.target()
    may_answer = threading.Event()
    nursery.pages["/plants/1"] = lambda seen: may_answer.wait(30) and plant(1)
    words = ["submit", "plants", "--page", "plant", "--file", "-", "--key", "k"]
    process = workspace.spawn(*words, stdin=subprocess.PIPE)
    process.stdin.write("".join(f"{nursery.url}/plants/{code}\n" for code in range(3)))
    process.stdin.close()
    eventually(lambda: nursery.visits("/plants/1"))
    process.send_signal(stop)
    assert ("submissions plants --wait plants@" in process.stdout.read()) == (stop == signal.SIGINT)
    process.wait()
    may_answer.set()
    assert (len(submit(workspace, 0, 1, 2, options=["--key", "k"]).rows), len(listed(workspace))) == (3, 1)
