"""`logs`, on one machine and over CloudWatch Logs. The rehearsal's tests read what real handlers wrote."""

import threading

import pytest

from scrapeline.operations import logs as operation
from scrapeline.operations.workspace import open_workspace
from tests.support.nursery import PAGE_TYPES
from tests.support.site import Answer

JOB = "ab" * 16
HOSTILE = '\x1b[2J\r\n2030-01-01 fetcher INFO forged" ?"x'


@pytest.fixture
def logs(workspace, account, aws_rig):
    aws_rig.target()
    env = aws_rig.announce()
    return lambda *words: workspace("logs", *words, "--env", env)


def test_on_one_machine_the_lines_come_from_jobs_runs_and_events(workspace, nursery):
    nursery.pages["/plants/1"] = Answer(status=400)
    workspace.target()
    workspace.run(expect=3)
    lines = workspace("logs", "--json").rows
    assert [line["time"] for line in lines] == sorted(line["time"] for line in lines)
    messages = [line["message"] for line in lines]
    assert (messages[0], messages.count("job_done"), "run_finished" in messages) == ("run_opened", 3, True)
    assert "event" in {line["source"] for line in lines}
    (dead,) = workspace("logs", "--job", workspace.jobs()["/plants/1"]["id"], "--json").rows
    assert (dead["message"], dead["level"], dead["failure"]) == ("job_dead", "WARNING", "client_error")
    assert "Nothing was logged" in workspace("logs", "plants", "--since", "2999-01-01").err


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--since", "lately"], "not a duration"),
        (["--job", '" ?"'], "is not an id"),
        (["--job", JOB], "No job has the id"),
        (["plant"], "plants"),
    ],
)
def test_bad_input_names_its_cause(workspace, words, cause):
    workspace.target()
    assert cause in workspace("logs", *words, expect=2).err


def test_all_groups_are_merged_and_narrowed_to_a_target_a_job_or_a_time(logs, account):
    account.log("fetcher", {"message": "too_old", "target": "plants"}, ago=7000)
    account.log("render", {"message": "job_done", "target": "plants", "job_id": JOB}, ago=50)
    account.log("fetcher", {"message": "job_dead", "target": "seeds", "url": f"/plants/{JOB}"}, ago=40)
    account.log("parser", "[ERROR] KeyError: 'a'\rTraceback (most recent call last):\r  File", ago=30)
    account.log("scheduler", {"message": "invocation_failed", "level": "ERROR", "target": "seeds"}, ago=20)
    account.log("parser", "REPORT RequestId: 1\tDuration: 2.00 ms", ago=10)
    account.log("parser", {"_aws": {}, "target": "plants"})

    def messages(*words):
        return [line["message"] for line in logs(*words, "--json").rows]

    assert messages() == ["job_done", "job_dead", "KeyError: 'a'", "invocation_failed"]
    assert messages("plants", "--since", "2h") == ["too_old", "job_done", "KeyError: 'a'"]
    assert messages("--job", JOB) == ["job_done"]


def test_jobs_that_share_a_line_are_shown_with_one_each(logs, account):
    ids = {"job_ids": ["0" * 32, JOB], "trace_ids": ["first", "second"]}
    account.log("parser", {"message": "jobs_done", "target": "plants", **ids})
    assert [line["message"] for line in logs("plants", "--json").rows] == ["job_done"] * 2
    assert [line["trace_id"] for line in logs("--job", JOB, "--json").rows] == ["second"]


def test_a_target_that_renders_also_gets_the_traceback_of_a_crashed_container(workspace, account, aws_rig):
    aws_rig.target(pages=PAGE_TYPES.replace("[pages.index]", '[pages.index]\nrender = "always"'))
    account.log("render", "ModuleNotFoundError: No module named 'lxml'")
    account.log("render", {"message": "job_done", "target": "seeds"})
    (line,) = workspace("logs", "plants", "--env", aws_rig.announce()).out.splitlines()
    assert line.endswith("No module named 'lxml'")


def test_scraped_text_cannot_act_on_the_terminal_or_pass_for_a_line(logs, account):
    account.log("parser", {"message": "batch_failed", "detail": HOSTILE, "exception": HOSTILE})
    account.log("render", HOSTILE)
    shown = logs().out
    assert not {"\x1b", "\r"} & set(shown)
    assert len([line for line in shown.splitlines() if not line.startswith(" ")]) == 2
    assert logs("--json").rows[0]["detail"] == HOSTILE


def test_following_gives_each_line_once_even_one_that_arrives_late(logs, account, aws_rig, monkeypatch):
    monkeypatch.setattr(operation, "FOLLOW_EVERY", 0)
    account.log("fetcher", "first")
    with open_workspace(aws_rig.folder, aws_rig.names.env) as deployed:
        lines = operation.logs(deployed, follow_until=(stop := threading.Event()))
        assert next(lines).message == "first"
        account.log("parser", "late", ago=20)
        assert next(lines).message == "late"
        stop.set()
        assert list(lines) == []


def test_following_on_one_machine_sees_a_later_run(workspace, nursery, monkeypatch):
    monkeypatch.setattr(operation, "FOLLOW_EVERY", 0)
    workspace.target()
    workspace.run()
    with open_workspace(workspace.folder) as here:
        lines = operation.logs(here, follow_until=(stop := threading.Event()))
        seen = [next(lines) for _ in workspace("logs", "--json").rows]
        workspace.run()
        seen.append(next(lines))
        stop.set()
        seen += lines
    assert [line.message for line in seen].count("job_done") == 8
    assert len({line.id for line in seen}) == len(seen)
