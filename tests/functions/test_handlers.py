"""The Lambda handlers, called as Lambda calls them, over moto."""

import importlib
import json
from dataclasses import replace
from types import SimpleNamespace

import pytest

from scrapeline.jobs import lifecycle
from scrapeline.jobs.message import Queue, pack
from scrapeline.jobs.states import State
from scrapeline.runs.states import RunState
from scrapeline.stages.schedule import open_run, seeding
from scrapeline.stages.sweep import cancel
from tests.support.nursery import grow
from tests.support.rigs import a_job
from tests.support.site import Answer

TICK = {"target": "plants", "scheduled_at": "2030-01-01T03:00:00Z"}


@pytest.fixture
def invoked(monkeypatch):
    """The functions that the handlers have started, each with its target."""
    calls = []
    monkeypatch.setattr("scrapeline.backends.aws.wiring.invoke", lambda *call: calls.append(call[2:]))
    return calls


@pytest.fixture
def invoke(aws_rig, site, handlers, invoked):
    grow(site, 2)
    aws_rig.target()
    aws_rig.target("seeds")

    def call(function, event, seconds=300):
        context = SimpleNamespace(
            aws_request_id="request",
            memory_limit_in_mb="512",
            get_remaining_time_in_millis=lambda: seconds * 1000,
        )
        return importlib.import_module(f"scrapeline.functions.{function}.handler").handle(event, context)

    return call


def batch(rig, queue, name="plants", extra=()):
    bodies = [*(message.body() for message in rig.take(queue, name)), *extra]
    source = "arn:aws:sqs:us-east-1:123456789012:" + rig.url(queue, name).rpartition("/")[2]
    received = {"attributes": {"ApproximateReceiveCount": "1"}, "eventSourceARN": source}
    return {"Records": [{"messageId": f"m{n}", "body": body, **received} for n, body in enumerate(bodies)]}


def test_the_five_handlers_see_a_run_through_with_logs_and_metrics(aws_rig, site, capsys, invoke):
    site.pages["/plants/1"] = Answer(status=400)
    for target in ("plants", "plants", "seeds"):
        invoke("scheduler", TICK | {"target": target})
    for _ in range(2):
        for name in ("plants", "seeds"):
            assert invoke("fetcher", batch(aws_rig, Queue.FETCH, name)) == {"batchItemFailures": []}
        capsys.readouterr()
        assert invoke("parser", batch(aws_rig, Queue.PARSE)) == {"batchItemFailures": []}
    lines = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    invoke("retry", {})
    invoke("publisher", {"target": "plants"})

    run, job = aws_rig.state().run, aws_rig.jobs()["/plants/0"]
    assert (run.id, run.state, aws_rig.codes()) == ("plants@20300101T030000.000Z", RunState.FINISHED, [0])
    (logged,) = (line for line in lines if job.id in line.get("job_ids", ()))
    assert (logged["message"], logged["trace_ids"]) == ("jobs_done", [job.trace_id])
    assert {line["target"]: line["PagesParsed"] for line in lines if "PagesParsed" in line} == {
        "plants": [1],
        "seeds": [1],
    }


def test_the_sweep_leaves_the_runs_beyond_its_share_to_invocations_of_their_own(
    aws_rig, invoke, invoked, monkeypatch
):
    def queued():
        return [name for name in ("plants", "seeds") if aws_rig.states(name) == {"/": State.QUEUED}]

    for name in ("plants", "seeds"):
        aws_rig.start(name)
        aws_rig.backend.jobs.swap([lifecycle.park(aws_rig.jobs(name)["/"], 0, "paused")])
    monkeypatch.setattr("scrapeline.stages.sweep.all_targets.RUNS_IN_ONE_SWEEP", 1)
    invoke("retry", {})
    ((function, name),) = invoked
    assert queued() == [other for other in ("plants", "seeds") if other != name]
    invoke(function, {"target": name})
    assert (queued(), len(invoked)) == (["plants", "seeds"], 1)


def test_a_run_ends_and_the_waiting_one_begins_with_no_scheduled_sweep(aws_rig, invoke, invoked, monkeypatch):
    def work(name):
        for _ in range(2):
            assert invoked == []
            invoke("fetcher", batch(aws_rig, Queue.FETCH, name))
            invoke("parser", batch(aws_rig, Queue.PARSE))
        follow_invocations()

    def follow_invocations():
        for _ in range(10):
            if invoked:
                function, target = invoked.pop(0)
                invoke(function, {"target": target})

    monkeypatch.setenv("SCRAPELINE_ACTIVE_TARGETS", "1")
    for target in ("plants", "seeds"):
        invoke("scheduler", TICK | {"target": target})
    follow_invocations()
    assert aws_rig.states("seeds") == {"/": State.PARKED}
    work("plants")
    assert (aws_rig.state().run.state, aws_rig.states("seeds")) == (RunState.FINISHED, {"/": State.QUEUED})
    work("seeds")
    assert (aws_rig.state("seeds").run.state, invoked) == (RunState.FINISHED, [])


def test_the_sweep_hands_unfinished_seeding_to_the_scheduler(aws_rig, invoke, invoked):
    open_run(aws_rig.worker(), aws_rig.worker().target("plants"))
    invoke("retry", {})
    assert (invoked, aws_rig.jobs()) == ([("scheduler", "plants")], {})


def test_a_run_that_is_cancelled_while_it_is_seeded_closes_with_no_scheduled_sweep(
    aws_rig, invoke, invoked, monkeypatch
):
    finish_seeding = seeding.finish_seeding

    def cancelled_first(pipeline, run):
        cancel(aws_rig.worker(), run, "for a test")
        return finish_seeding(pipeline, run)

    monkeypatch.setattr(seeding, "finish_seeding", cancelled_first)
    open_run(aws_rig.worker(), aws_rig.worker().target("plants"))
    aws_rig.worker().states.pause("plants", "No fetcher will ask for the sweep.")
    invoke("scheduler", {"target": "plants"})
    assert (aws_rig.state().run.state, invoked) == (RunState.CANCELLING, [("retry", "plants")])
    invoke("retry", {"target": "plants"})
    assert aws_rig.state().run.state is RunState.CANCELLED


def test_the_sweep_logs_that_a_pause_has_ended(aws_rig, capsys, invoke):
    aws_rig.worker().states.pause("plants", "Asked to.")
    invoke("retry", {})
    aws_rig.worker().states.update("plants", lambda state: setattr(state, "paused", None))
    invoke("retry", {})
    lines = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    vitals = [line for line in lines if line.get("message") == "target_vitals" and line["target"] == "plants"]
    assert [line["paused"] for line in vitals] == ["Asked to.", "no"]


def test_an_unreadable_message_reaches_the_dead_letter_queue_with_its_reason_and_its_batch_goes_on(
    aws_rig, invoke
):
    invoke("scheduler", TICK)
    unreadable = ["{broken", '{"format": 99}']
    assert invoke("fetcher", batch(aws_rig, Queue.FETCH, extra=unreadable)) == {"batchItemFailures": []}
    rejected = aws_rig.take_raw(aws_rig.url(Queue.DEAD))
    reasons = {entry["Body"]: entry["MessageAttributes"]["reason"]["StringValue"] for entry in rejected}
    assert "Not a scrapeline message" in reasons["{broken"]
    assert "format 99" in reasons['{"format": 99}']
    assert aws_rig.states() == {"/": State.FETCHED}


def test_a_secret_that_a_site_echoes_reaches_no_log_and_no_message(aws_rig, site, capsys, invoke):
    aws_rig.backend.secrets.put("key", "open-sesame-7")
    aws_rig.target(params='{ key.secret = "key" }')
    site.pages["/?key=open-sesame-7"] = Answer(status=302, headers={"Location": "http://[open-sesame-7"})
    invoke("scheduler", TICK | {"target": "plants"})
    invoke("fetcher", batch(aws_rig, Queue.FETCH))
    job, logs = aws_rig.jobs()["/"], repr(capsys.readouterr())
    letters = repr(aws_rig.take_raw(aws_rig.url(Queue.DEAD)))
    assert "REDACTED" in job.detail and job.id in logs and job.id in letters
    assert "sesame" not in logs + letters


def test_only_the_messages_that_were_not_finished_come_again(aws_rig, invoke):
    for name in ("plants", "seeds"):
        invoke("scheduler", TICK | {"target": name})
        invoke("fetcher", batch(aws_rig, Queue.FETCH, name))
    aws_rig.clients.sqs.delete_queue(QueueUrl=aws_rig.url(Queue.FETCH, "seeds"))
    event = batch(aws_rig, Queue.PARSE)
    aws_rig.clients.sqs.delete_queue(QueueUrl=aws_rig.url(Queue.PARSE))  # Or it would be sent again.
    failing = next(record["messageId"] for record in event["Records"] if "seeds" in record["body"])
    assert invoke("parser", event) == {"batchItemFailures": [{"itemIdentifier": failing}]}
    assert (aws_rig.states()["/"], aws_rig.states("seeds")["/"]) == (State.DONE, State.FETCHED)


def test_a_message_comes_again_if_any_job_that_it_names_was_not_finished(aws_rig, invoke):
    invoke("scheduler", TICK)
    invoke("fetcher", batch(aws_rig, Queue.FETCH))
    aws_rig.clients.sqs.delete_queue(QueueUrl=aws_rig.url(Queue.FETCH))
    (failing,) = aws_rig.take(Queue.PARSE)
    unknown = [replace(failing, job=a_job(number).id) for number in range(2)]
    event = batch(aws_rig, Queue.PARSE, extra=[pack(unknown), pack([*unknown, failing])])
    aws_rig.clients.sqs.delete_queue(QueueUrl=aws_rig.url(Queue.PARSE))
    assert invoke("parser", event) == {"batchItemFailures": [{"itemIdentifier": "m1"}]}


def test_a_fetcher_that_is_nearly_out_of_time_starts_nothing(aws_rig, site, invoke):
    invoke("scheduler", TICK)
    assert invoke("fetcher", batch(aws_rig, Queue.FETCH), seconds=30) == {"batchItemFailures": []}
    assert (site.log, len(aws_rig.take(Queue.FETCH))) == ([], 1)


def test_a_missing_variable_is_named_without_showing_the_others(invoke, monkeypatch):
    monkeypatch.delenv("SCRAPELINE_TABLE")
    with pytest.raises(ValueError, match="SCRAPELINE_TABLE") as raised:
        invoke("retry", {})
    assert "input_value" not in str(raised.value)
