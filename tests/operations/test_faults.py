"""A deployment that cannot work does not look well, and one that only waits does not look dead."""

import importlib
from types import SimpleNamespace

import pytest

from scrapeline.backends.aws.clients import Clients
from scrapeline.backends.aws.notifying import invoke
from scrapeline.jobs.message import Queue
from scrapeline.operations.faults import check_up
from scrapeline.operations.workspace import open_workspace
from scrapeline.pipeline.deadline import Deadline
from scrapeline.pipeline.intervals import AWS_INTERVALS
from scrapeline.ports import MissingPermission
from scrapeline.runs.states import RunState
from scrapeline.stages.sweep import close_if_over, sweep
from scrapeline.storage.revisions import Revisions
from tests.support.nursery import PAGE_TYPES

NO_IMPORT = {"errorType": "Runtime.ImportModuleError", "errorMessage": "No module named 'lxml'"}
REPORT = "REPORT RequestId: 1\tDuration: 9.10 ms\tBilled Duration: 10 ms\tMemory Size: 256 MB\t"
OUT_OF_MEMORY, TIMED_OUT = (
    f"{REPORT}Status: error\tError Type: Runtime.OutOfMemory",
    f"{REPORT}Status: timeout",
)


@pytest.fixture
def ask(workspace, account, aws_rig, nursery):
    aws_rig.target()
    workspace.target()
    env = aws_rig.announce()
    return lambda *words, expect=0: workspace(*words, "--env", env, expect=expect)


@pytest.fixture
def faults(ask, aws_rig):
    def found():
        with open_workspace(aws_rig.folder, aws_rig.names.env) as deployed:
            return check_up(deployed).faults

    return found


def crawl(rig):
    run = rig.start()
    for _ in range(2):
        rig.fetch()
        rig.parse()
    return run


def test_with_every_import_broken_all_three_commands_show_the_error(ask, account):
    account.dead = dict.fromkeys(("scheduler", "fetcher", "parser", "retry", "publisher"), NO_IMPORT)
    error = "Runtime.ImportModuleError: No module named 'lxml'"
    assert f"The parser fails whenever it is called: {error}" in ask("doctor", expect=3).out
    assert error in ask("status").out
    said = ask("run", "plants", expect=1).err
    assert (error in said, "It stays open" in said, account.rig.clock.ahead < 180) == (True, True, True)
    shown = ask("status", "plants").out
    assert (error in shown, "Nothing needs attention" in shown) == (True, False)


@pytest.mark.parametrize("function", ["scheduler", "fetcher", "parser", "publisher"])
def test_one_dead_function_is_found_while_the_deployment_is_idle(faults, account, function):
    account.dead = {function: NO_IMPORT}
    assert [fault.part for fault in faults()] == [function]


def test_a_dead_sweep_is_found_by_its_log_and_a_silent_one_by_its_silence(faults, account):
    account.sweeps = False
    account.wait(360)
    assert "has not finished once" in faults()[0].explanation
    for ago in (70, 10):
        account.log("retry", "[ERROR] KeyError: 'table'\rTraceback (most recent call last):\r  File", ago)
    assert [fault.explanation.rpartition(": KeyError")[2] for fault in faults()] == [": 'table'"]


def test_a_schedule_or_a_mapping_that_is_switched_off_is_named(faults, account):
    account.off = {"sweep", account.names.parse_queue, account.names.fetch_queue("plants")}
    found = {fault.part: fault for fault in faults()}
    assert {part: fault.target for part, fault in found.items()} == {
        "fetcher": "plants",
        "parser": None,
        "retry": None,
    }
    assert found["parser"].explanation.endswith("update-event-source-mapping --uuid u-1 --enabled")


def test_the_mapping_of_submissions_concerns_no_run(faults, account):
    account.off = {account.names.submissions_queue}
    assert [(fault.part, fault.concerns("plants")) for fault in faults()] == [("fetcher", False)]


@pytest.mark.parametrize(("line", "words"), [(OUT_OF_MEMORY, "ran out of memory"), (TIMED_OUT, "timed out")])
def test_a_function_that_dies_on_real_work_is_found_until_it_is_deployed_again(faults, account, line, words):
    account.rig.start()
    account.log("fetcher", line)
    assert faults() == []
    account.wait(130)
    assert [(words in fault.explanation, fault.is_lasting) for fault in faults()] == [(True, False)]
    account.log("fetcher", line)
    assert [fault.is_lasting for fault in faults()] == [True]
    account.wait(5)
    account.deployed_at = account.rig.clock.now()
    assert faults() == []


def test_a_page_that_crashes_its_worker_does_not_end_the_wait_and_later_work_clears_it(faults, account):
    work = {"message": "work", "target": "plants", "n": {"fetches": 3}}
    account.rig.start()
    for line in (work, OUT_OF_MEMORY, OUT_OF_MEMORY):
        account.wait(5)
        account.log("fetcher", line)
    assert [fault.is_lasting for fault in faults()] == [False]
    account.wait(5)
    account.log("fetcher", work)
    assert faults() == []


def test_a_publisher_that_fails_on_a_damaged_dataset_ends_the_wait(
    ask, account, aws_rig, handlers, capsysbinary
):
    crawl(aws_rig)
    aws_rig.sweep()
    account.wait(5)
    close_if_over(aws_rig.worker(), crawl(aws_rig).id, Deadline())
    blobs = aws_rig.backend.blobs
    part = next(key for key in blobs.list(Revisions(blobs, "plants").folder) if "/records/" in key)
    blobs.put(part, b"damaged")
    publisher = importlib.import_module("scrapeline.functions.publisher.handler")
    context = SimpleNamespace(
        aws_request_id="1", memory_limit_in_mb=512, get_remaining_time_in_millis=lambda: 99_000
    )
    for _ in range(2):
        with pytest.raises(Exception, match=part):
            publisher.handle({"target": "plants"}, context)
    for line in capsysbinary.readouterr().out.decode().splitlines():
        account.log("publisher", line)

    said = ask("run", "plants", expect=1).err
    assert "The publisher has failed 2 times" in said
    assert (part in said, "Traceback" in said, aws_rig.state().run.state) == (
        True,
        False,
        RunState.PUBLISHING,
    )


def test_a_publisher_that_dies_over_a_targets_events_is_found_with_no_run_open(faults, account, aws_rig):
    for _ in range(2):
        account.log("publisher", OUT_OF_MEMORY)
    assert faults() == []
    aws_rig.worker().states.pause("plants", "It leaves an event to deliver.")
    assert [(fault.part, fault.target) for fault in faults()] == [("publisher", "plants")]


def test_a_scheduler_that_fails_on_a_targets_starts_is_found_until_it_seeds_a_run(faults, account):
    for _ in range(2):
        account.log("scheduler", TIMED_OUT)
        account.wait(60)
    assert [(fault.part, fault.stops(RunState.CRAWLING)) for fault in faults()] == [("scheduler", False)]
    account.log("scheduler", {"message": "run_seeded", "target": "plants"})
    assert faults() == []


def test_a_render_service_gets_time_to_start_unless_its_tasks_keep_stopping(faults, account, aws_rig):
    aws_rig.target(pages=PAGE_TYPES.replace("[pages.index]", '[pages.index]\nrender = "always"'))
    aws_rig.clients.ssm.delete_parameter(Name=aws_rig.names.deployment_parameter)
    aws_rig.announce()
    aws_rig.start()
    aws_rig.fetch()
    account.stopped_tasks = [
        {"stopCode": "ServiceSchedulerInitiated", "stoppedReason": "Scaling activity"}
    ] * 2
    account.wait(240)
    assert faults() == []
    account.stopped_tasks = [
        {"stopCode": "TaskFailedToStart", "stoppedReason": "CannotPullContainerError"}
    ] * 2
    assert "CannotPullContainerError" in faults()[0].explanation
    account.stopped_tasks = []
    account.wait(180)
    assert "unable to place a task" in faults()[0].explanation
    aws_rig.clients.sqs.receive_message(QueueUrl=aws_rig.url(Queue.RENDER))
    assert faults() == []


@pytest.mark.parametrize("is_the_release", [False, True])
def test_a_deployment_that_is_new_idle_waiting_or_paused_has_no_fault(
    faults, account, aws_rig, is_the_release
):
    def after_an_hour():
        account.wait(3600)
        sweep(aws_rig.worker(intervals=AWS_INTERVALS), "plants", Deadline())
        return faults()

    account.is_the_release = is_the_release
    assert (faults(), after_an_hour()) == ([], [])
    run, pipeline = aws_rig.start(), aws_rig.worker()
    assert faults() == []
    pipeline.runs.change(run.id, lambda run: run.but(waiting_since=1.0))
    assert after_an_hour() == []
    pipeline.runs.change(run.id, lambda run: run.but(waiting_since=None))
    pipeline.states.pause("plants", "For a while.")
    assert after_an_hour() == []


def test_the_releases_deployment_is_judged_by_what_its_policy_lets_one_see(ask, faults, account, aws_rig):
    account.is_the_release = True
    warnings = {row["check"] for row in ask("doctor", "--json").rows if row["verdict"] == "warning"}
    assert warnings == {"version", "functions"}
    run = aws_rig.start()
    account.wait(300)
    assert {fault.part for fault in faults()} == {"fetcher", "retry"}
    aws_rig.fetch()
    aws_rig.sweep()
    assert faults() == []
    account.wait(250)
    assert {fault.part for fault in faults()} == {"parser"}
    aws_rig.parse()
    aws_rig.fetch()
    aws_rig.parse()
    close_if_over(aws_rig.worker(), run.id, Deadline())
    account.publisher = lambda target: target == "plants" and {"errorMessage": "A part is damaged."}
    assert [fault.explanation for fault in faults()] == ["The publisher fails: A part is damaged."]


def test_only_a_command_blames_a_denied_call_on_the_operators_policy(ask, account):
    account.is_the_release = True
    assert "operator policy" in ask("logs", expect=1).err
    with pytest.raises(MissingPermission, match=r"for Invoke: The caller is not authorized\.$"):
        invoke(Clients(), account.names, "retry", "plants")


def test_doctor_counts_the_failed_starts(ask, aws_rig):
    url = f"{aws_rig.resources.queue_url_base}/{aws_rig.names.failed_starts_queue}"
    aws_rig.clients.sqs.send_message(QueueUrl=url, MessageBody="{}")
    assert "failed-starts holds 1." in ask("doctor", expect=3).out


def test_when_aws_stops_answering_run_says_that_the_run_goes_on(ask, account):
    account.wait = lambda seconds: setattr(account, "is_unreachable", True)
    assert (
        "goes on in the cloud. To take it up again: scrapeline run plants"
        in ask("run", "plants", expect=1).err
    )
