"""`serve`, and `doctor` on one machine. The rehearsal's tests have `doctor --env`."""

import signal
import threading

import pytest

from scrapeline.operations.runs.server import Server
from scrapeline.operations.workspace import open_workspace
from tests.support.chat import chat_url, messages
from tests.support.nursery import grow, plant
from tests.support.rigs import SkippingClock
from tests.support.site import Answer, eventually

HOURLY = 'schedule = "0 * * * *"'


class Serving:
    def __init__(self, workspace):
        self.clock, self.said = SkippingClock(), []
        self.clock.ahead = 3600 - self.clock.now() % 3600 + 60
        workspace.pipeline.clock = self.clock
        self.server = Server(workspace, lambda *words: self.said.append(" ".join(words)))

    def after(self, hours):
        self.clock.ahead += 3600 * hours
        self.server.look()

    def finish(self):
        eventually(lambda: self.server.look() or self.server.is_idle)


@pytest.fixture
def serving(workspace):
    with open_workspace(workspace.folder) as opened:
        yield Serving(opened)


def endings(workspace, name="plants"):
    return [(run["scheduled_at"][14:19], run["state"]) for run in workspace("runs", name, "--json").rows]


def test_a_schedule_starts_one_run_when_it_is_due_however_many_firings_were_slept_through(
    workspace, site, serving
):
    grow(site, 2)
    workspace.target(top=HOURLY)
    workspace.target("manual")
    serving.after(0.5)
    assert endings(workspace) == []
    for hours in (3, 0):
        serving.after(hours)
        serving.finish()
    assert (endings(workspace), workspace.codes()) == ([("00:00", "finished")], [0, 1])
    assert endings(workspace, "manual") == []
    assert "plants finished, with 3 jobs and 2 records." in serving.said


def test_a_tick_that_finds_a_run_open_is_skipped(workspace, site, serving):
    grow(site, 1)
    may_answer = threading.Event()
    site.pages["/plants/0"] = lambda seen: may_answer.wait(60) and plant(0)
    workspace.target(top=HOURLY)
    serving.after(1)
    eventually(lambda: site.visits("/plants/0"))
    serving.after(1)
    may_answer.set()
    serving.finish()
    assert (endings(workspace), site.visits("/")) == ([("00:00", "finished"), ("00:00", "skipped")], 1)


def test_a_target_in_trouble_is_reported_once_and_holds_up_no_other(workspace, site, serving):
    grow(site, 1)
    workspace.target(top=HOURLY)
    workspace.target("locked", top=HOURLY, headers='{ X-Key = { secret = "unset" } }')
    workspace.write("targets/broken.toml", "start = 3")
    for hours in (1, 0):
        serving.after(hours)
        serving.finish()
    assert workspace.codes() == [0]
    assert [
        sum(cause in line for line in serving.said) for cause in ("broken is left out", "SECRET_UNSET")
    ] == [1, 1]


def test_it_outlasts_the_replacing_of_the_targets_folder(workspace, site, serving):
    grow(site, 1)
    workspace.target(top=HOURLY)
    aside = (workspace.folder / "targets").rename(workspace.folder / "aside")
    for _ in range(2):
        serving.after(0.1)
    aside.rename(workspace.folder / "targets")
    serving.after(1)
    serving.finish()
    assert (workspace.codes(), sum("no targets/ folder" in line for line in serving.said)) == ([0], 1)


def test_the_command_takes_up_an_open_run_admits_no_second_and_ends_well_on_sigterm(workspace, site):
    grow(site, 2)
    workspace.target()
    workspace("run", "plants", "--no-wait")
    server = workspace.spawn("serve")
    assert any("plants finished" in line for line in server.stdout)
    assert "Another `serve` is running" in workspace("serve", expect=2).err
    server.send_signal(signal.SIGTERM)
    assert (server.wait(), workspace.codes()) == (0, [0, 1])
    assert "EventBridge fires the schedules" in workspace("serve", "--env", "dev", expect=2).err


def test_doctor_names_a_broken_target_and_an_unset_secret(workspace, monkeypatch):
    workspace.target(headers='{ X-Key = { secret = "acme" } }')
    workspace.write("targets/broken.toml", "start = 3")
    problems = [row for row in workspace("doctor", "--json", expect=3).rows if row["verdict"] == "problem"]
    assert {row["check"] for row in problems} == {"targets", "secrets"}
    assert "SCRAPELINE_SECRET_ACME" in problems[-1]["detail"]

    (workspace.folder / "targets/broken.toml").unlink()
    monkeypatch.setenv("SCRAPELINE_SECRET_ACME", "a-long-enough-value")
    assert "a-long-enough-value" not in workspace("doctor").said


def test_doctor_tells_missing_credentials_from_a_missing_environment(workspace, moto_url, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", moto_url)
    assert "environment: There is no environment" in workspace("doctor", "--env", "nowhere", expect=3).out
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    assert (
        "credentials: There are no AWS credentials" in workspace("doctor", "--env", "nowhere", expect=3).out
    )


def test_a_webhook_and_computed_starts_that_hang_do_not_keep_a_stopped_server(workspace, site, monkeypatch):
    monkeypatch.setenv("SCRAPELINE_SECRET_HOOK", "whsec_" + "A" * 32)
    grow(site, 1)
    site.pages["/hook"] = Answer(after=100)
    workspace.target(top='webhook = { url = "{site}/hook", signing_key = { secret = "hook" } }')
    marker = workspace.folder / "hangs"
    code = f"import time\ndef starts(run):\n    open({str(marker)!r}, 'w')\n    time.sleep(600)"
    workspace.write("parsers/code.py", code)
    workspace.target("seeds", start='{ python = "code:starts" }', top='hosts = ["127.0.0.1"]')
    for name in ("plants", "seeds"):
        workspace("run", name, "--no-wait")
    server = workspace.spawn("serve")
    eventually(lambda: site.visits("/hook") and marker.exists())
    server.terminate()
    said = server.communicate()[0]
    assert (server.returncode, "Traceback" in said) == (0, False)
    # Had it waited for them to time out, the one would have an error and the other would be paused.
    assert [row["error"] for row in workspace("deliveries", "plants", "--json").rows] == [""]
    assert [row["paused"] for row in workspace("status", "--json", expect=None).rows] == [None, None]


def test_late_data_is_told_once_even_while_a_run_hangs_and_so_is_its_recovery(
    workspace, site, serving, monkeypatch
):
    monkeypatch.setenv("SCRAPELINE_SECRET_CHAT", chat_url(site))
    grow(site, 1)
    may_answer = threading.Event()
    site.pages["/plants/0"] = lambda seen: may_answer.wait(60) and plant(0)
    workspace.target(top=HOURLY + '\nnotify.url.secret = "chat"')
    serving.after(0)
    serving.after(1)
    eventually(lambda: site.visits("/plants/0"))
    serving.after(1.1)
    assert not [line for line in serving.said if "late" in line]
    for _ in range(3):
        serving.after(0.2)
    eventually(lambda: serving.server.look() or messages(site))
    may_answer.set()
    eventually(lambda: serving.server.look() or len(messages(site)) > 1)
    serving.finish()
    late, recovered = messages(site)
    assert late.startswith("plants: the data is late\nBy its schedule, new data was due 19 minutes ago.")
    assert recovered.startswith("plants: the data is up to date again")


def test_a_destination_that_hangs_holds_up_no_next_run(workspace, site, serving, monkeypatch):
    monkeypatch.setenv("SCRAPELINE_SECRET_CHAT", chat_url(site))
    grow(site, 1)
    may_answer, answered = threading.Event(), []
    site.pages["/chat"] = lambda seen: answered.append(may_answer.wait(10)) or "ok"
    workspace.target(top=HOURLY + '\nnotify = { url.secret = "chat", events = "published" }')
    serving.after(1)
    eventually(lambda: site.visits("/chat"))
    serving.after(1)
    eventually(lambda: serving.server.look() or endings(workspace) == [("00:00", "finished")] * 2)
    assert answered == []
    may_answer.set()
    serving.finish()
