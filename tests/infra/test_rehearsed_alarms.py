"""The real handlers meet a redesign, an outage and a stopped schedule, and the real alarms read their metrics."""

import re
import time
from contextlib import ExitStack
from functools import partial
from types import SimpleNamespace

import pytest

from scrapeline.extract.urls import hostname_of
from scrapeline.fetch.pacing.host import HOSTS
from scrapeline.functions.metrics import TARGET
from scrapeline.infra.rehearsal.assembly import Assembly
from scrapeline.infra.stacks.log_queries import SAVED
from scrapeline.operations.runs import control as runs
from scrapeline.operations.workspace import open_workspace
from scrapeline.targets.units import DAY
from tests.infra.cloudwatch import logged, periods_in, read_by, shown_by, states
from tests.infra.projects import write
from tests.infra.rehearsing import command, edited, eventually, rehearsal, rows
from tests.infra.synthesis import named, synthesize_here
from tests.support.nursery import grow, plant, restyled, write_target
from tests.support.site import Answer, Site, in_turn

PREFIX = "scrapeline-dev-"
MOST_SWEEPS = 100
IN_HALF_A_YEAR = f'schedule = "0 3 1 {(time.gmtime().tm_mon + 5) % 12 + 1} *"'
SETTINGS = {
    "healthy": {"top": IN_HALF_A_YEAR},
    "redesigned": {},
    "down": {"retry": "attempts = 10", "concurrency": 1},
    "stopped": {"top": 'schedule = "0 3 * * *"'},
    "idle": {"top": IN_HALF_A_YEAR, "headers": '{ X-Key = { secret = "unset" } }'},
}


def stop_the_schedule(type, id, properties):
    if properties.get("Name") == "run.stopped.1":
        properties["State"] = "DISABLED"


def end_the_cooldown(session, site):
    """A sweep stands for five minutes here, and on AWS a host that is down is probed at least that often."""
    hosts = HOSTS.register(session.pipeline.backend.documents)
    hosts.update(hostname_of(site.url), lambda host: setattr(host.health, "next_probe", 0.0))


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    folder = tmp_path_factory.mktemp("story")
    with ExitStack() as stack:
        sites = {name: stack.enter_context(Site(f"127.0.0.{n}")) for n, name in enumerate(SETTINGS, start=1)}
        project = write(
            folder / "project", {"environments.toml": "[dev]\narm_schedules = true\nactive_targets = 4"}
        )
        for name, settings in SETTINGS.items():
            write_target(project, sites[name], name, **settings)
        synthesized = synthesize_here(project, folder / "synthesized", rehearsal="true")
        assembly = edited(synthesized, folder / "cdk.out", stop_the_schedule)
        cloud = stack.enter_context(rehearsal(folder / "log", "--assembly", assembly))
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("AWS_ENDPOINT_URL", cloud.endpoint)
            with open_workspace(project, "dev") as session:
                told = Story(cloud, Assembly(assembly), project)
                told.unfold(session, sites)
        yield told


class Story:
    def __init__(self, cloud, assembly, project):
        self.cloud, self.assembly, self.project = cloud, assembly, project
        self.alarms = {
            alarm["AlarmName"]: alarm for alarm in named(assembly, "AWS::CloudWatch::Alarm").values()
        }
        self.scrapeline = partial(command, cloud, project)

    def unfold(self, session, sites):
        for name, plants in {"healthy": 3, "redesigned": 10, "down": 20, "stopped": 1}.items():
            grow(sites[name], plants)
        sites["healthy"].pages["/plants/0"] = in_turn(Answer(status=503), plant(0))
        sites["redesigned"].pages |= {f"/plants/{n}": plant(n, note=f"Note {n}") for n in range(10)}
        sites["down"].pages |= {f"/plants/{n}": Answer(status=500) for n in range(20)}
        self._finish(session, "healthy", "redesigned", "stopped")
        self.before_the_trouble = self.fired()

        grow(sites["redesigned"], 10)
        sites["redesigned"].pages["/plants/0"] = restyled(0)
        # Two days pass, in which its schedule never fires.
        session.pipeline.states.update(
            "stopped", lambda state: setattr(state, "refreshed_at", state.refreshed_at - 2 * DAY)
        )
        for name in ("down", "redesigned"):
            runs.start(session, name, by="a test")
        self._wait(lambda: "error-rate-down" in self.fired() or end_the_cooldown(session, sites["down"]))
        runs.pause(session, "down", "It is down.", by="a test")
        self._wait(lambda: {"paused-down", "held-redesigned", "stale-stopped"} <= self.fired())

    def _finish(self, session, *names):
        for run in [runs.start(session, name, by="a test") for name in names]:
            self._wait(lambda run=run: not session.pipeline.states.get(run.target).run.is_open)

    def _wait(self, condition):
        """Its patience is counted in sweeps, which a busy machine slows down along with everything else."""
        for _ in range(MOST_SWEEPS):
            sweeps = len(self.periods)
            if self._until_the_next_sweep(condition, sweeps) == "met":
                return
        pytest.fail(f"Only {self.fired()} fired:\n{self.cloud.output[-3000:]}")

    def _until_the_next_sweep(self, condition, sweeps):
        def look():
            time.sleep(0.2)
            return "met" if condition() else len(self.periods) > sweeps

        return eventually(look, lambda: f"a sweep:\n{self.cloud.output[-3000:]}")

    @property
    def periods(self):
        return periods_in(logged(self.cloud.output))

    @property
    def emitted(self):
        return {metric for period in self.periods for metric in period}

    def fired(self, periods=None):
        """At any time."""
        periods = periods or self.periods
        return {
            name.removeprefix(PREFIX) for name, alarm in self.alarms.items() if any(states(alarm, periods))
        }


def test_a_healthy_run_with_a_flaky_page_fires_nothing(story):
    assert story.before_the_trouble == set()


def test_each_trouble_fires_its_own_alarms_and_no_others(story):
    assert story.fired() - {"retry-storm-down"} == {
        "dead-letters-redesigned",
        "held-redesigned",
        "error-rate-down",
        "paused-down",
        "stale-stopped",
    }


def test_an_old_dead_letter_keeps_no_alarm_red(story):
    alarm = story.alarms[f"{PREFIX}dead-letters-redesigned"]
    eventually(lambda: not states(alarm, story.periods)[-1], lambda: "the alarm to clear")
    assert len(rows(story.scrapeline("dlq list redesigned --json"))) == 1


def test_a_sweep_that_falls_silent_fires_its_alarm(story):
    periods = story.periods
    assert story.fired([*periods, {}, {}]) - story.fired(periods) == {"silent-sweep"}


def test_every_custom_metric_that_is_watched_is_emitted_with_exactly_those_dimensions(story):
    (dashboard,) = named(story.assembly, "AWS::CloudWatch::Dashboard").values()
    wanted = list(shown_by(dashboard, SETTINGS))
    for alarm in story.alarms.values():
        for (namespace, name, dimensions), _ in read_by(alarm).values():
            # No one target has every trouble, so another's metric stands for its own.
            wanted.append(
                {
                    (namespace, name, frozenset((k, target if k == TARGET else v) for k, v in dimensions))
                    for target in SETTINGS
                }
            )
    custom = [choices for choices in wanted if not any(metric[0].startswith("AWS/") for metric in choices)]
    emitted = story.emitted
    assert [choices for choices in custom if not choices & emitted] == []
    assert emitted - set().union(*custom) == set(), "billed, and never looked at"


def test_an_idle_target_and_a_finished_one_send_no_metric(story):
    def targets(metrics):
        return {dict(dimensions).get(TARGET) for _, _, dimensions in metrics}

    assert "idle" not in targets(story.emitted)
    assert "healthy" in targets(story.emitted) - targets(story.periods[-1])


@pytest.mark.parametrize(
    "query", [query for query in SAVED if "message = " in query.where], ids=lambda q: q.title
)
def test_the_saved_queries_name_messages_and_fields_that_are_logged(story, query):
    message = re.search(r'message = "(\w+)"', query.where)[1]
    fields = {key for line in logged(story.cloud.output) if line.get("message") == message for key in line}
    text = " ".join(query.steps)
    assert fields
    assert {*re.findall(r"latest\((\w+)\)", text), *re.findall(r"sum\((\w+)\.", text)} <= fields


def test_an_operator_gets_the_diagnosis_and_the_counted_cost(story):
    found = {row["target"]: SimpleNamespace(**row) for row in rows(story.scrapeline("status --json"))}
    first = {name: row.diagnosis[0]["pattern"] for name, row in found.items() if row.diagnosis}
    assert first == {"redesigned": "parser drift", "down": "failing site", "stopped": "schedule not firing"}
    signals = found["healthy"].signals
    assert signals["cost_is_counted"]
    assert [service for service, cost in signals["cost_by_service"].items() if not cost] == ["fargate"]
    story.scrapeline("report")
    assert "plant.note" in (story.project / "report.html").read_text()


def test_the_operator_reads_the_handlers_logs(story):
    lines = rows(story.scrapeline("logs healthy --json"))
    assert {line["target"] for line in lines} == {"healthy"}
    assert {line["source"] for line in lines} >= {"scheduler", "fetcher", "parser", "retry"}
    retried = next(line["job_id"] for line in lines if line["message"] == "job_retrying")
    of_the_job = rows(story.scrapeline(f"logs --job {retried} --json"))
    assert [line["message"] for line in of_the_job] == ["job_retrying", "job_done"]


def test_doctor_finds_the_quota_the_secret_the_schedule_and_the_undeployed_edit(story):
    with (story.project / "targets/healthy.toml").open("a") as file:
        file.write("# edited\n")
    findings = rows(story.scrapeline("doctor --json", status=3))
    problems = {row["check"]: row["detail"] for row in findings if row["verdict"] == "problem"}
    assert problems.keys() == {"deployment", "secrets", "lambda quota", "schedules"}
    assert {row["check"] for row in findings if row["verdict"] == "ok"} >= {"version", "functions"}
    assert problems["deployment"].startswith("targets/healthy.toml differs. ")
    assert problems["deployment"].endswith(f"-c project={story.project.resolve()}")
    assert "secret set unset" in problems["secrets"]
    assert "may run 10 functions at once, and the environment runs up to 13" in problems["lambda quota"]
    assert "The schedule of stopped is switched off" in problems["schedules"]
    assert not re.search("^(REFUSED|FAILED)", story.cloud.output, re.MULTILINE)
