"""Runs the real handlers in the rehearsal through a stretch from the middle of a large crawl.

moto cannot hold a million rows, so the rest of that crawl is a backdrop: rows for the pages that are already
known, and a tally that says that the queue's window is full. Every job is therefore parked, and a sweep finds
room for one minute's work. The closing audit and the publication see only the pages that were really crawled.
"""

import copy
import json
import logging
import os
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import boto3
import psutil
from botocore.config import Config
from moto.dynamodb.models import dynamodb_backends

from benchmarks.aws_cost_ledger import Ledger
from benchmarks.aws_cost_shop import RATE, Shop
from scrapeline.backends.aws import shards
from scrapeline.backends.aws.clients import Clients
from scrapeline.backends.aws.table import Table, attributes
from scrapeline.backends.aws.tallies import Tallies
from scrapeline.backends.aws.wiring import AwsStore, Resources
from scrapeline.extract.urls import identity
from scrapeline.infra.bundling.platforms import this_machine, uv
from scrapeline.infra.rehearsal.assembly import Assembly, queue_url, synthesize
from scrapeline.infra.rehearsal.calls import ACCOUNT, REGION
from scrapeline.infra.rehearsal.cloud import rehearse
from scrapeline.jobs import stored
from scrapeline.jobs.counts import Counts
from scrapeline.jobs.ids import job_id
from scrapeline.jobs.job import Job, Transition
from scrapeline.jobs.states import State
from scrapeline.pipeline.frontier import window
from scrapeline.pipeline.intervals import AWS_INTERVALS
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.runs.ids import run_id
from scrapeline.runs.states import RunState
from scrapeline.targets import Project

A_MINUTES_PAGES = 60 * RATE
_NAME = "garden-shop"
_BYTES_PER_LOG_EVENT = 26
_LONGEST_WAIT = 300


@dataclass
class Measured:
    assembly: Assembly
    minute: Counter[tuple[str, str, str]]
    """The second minute of the crawl, by when the workers are warm."""
    seconds: float
    metered: Counts
    """What the workers themselves charged the run in that minute."""
    cpu_seconds: Counter[str]
    memory: Counter[str]
    """The largest process of each function, with its children, in bytes."""
    ending: Counter[tuple[str, str, str]]
    """The closing audit and the publication of all the pages."""


def measure(shop: Shop, scratch: Path) -> Measured:
    ledger = Ledger()
    with shop.serve() as origin:
        shop.write_project(scratch / "project", origin)
        with deployed(scratch, ledger) as assembly:
            return _Crawl(shop, origin, assembly, Project(scratch / "project"), ledger).run()


@contextmanager
def deployed(scratch: Path, ledger: Ledger) -> Iterator[Assembly]:
    """Rehearses the project in `scratch`. The caller sets off the sweeps."""
    context = {"env": "dev", "project": str(scratch / "project"), "rehearsal": "true"}
    if synthesize(scratch / "cdk.out", context).wait():
        sys.exit(2)
    uv("venv", "--quiet", "--no-project", "--python", str(this_machine().interpreter), scratch / "python")
    assembly = Assembly(scratch / "cdk.out")
    for schedule in assembly.of_type("AWS::Scheduler::Schedule"):
        schedule.properties["State"] = "DISABLED"  # The rehearsal would sweep sixty times as often as AWS.

    class CountLines(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            name, _, line = record.getMessage().partition("] ")
            ledger.add(name.rpartition("-")[2], "logs", log_bytes=len(line) + _BYTES_PER_LOG_EVENT)

    output = logging.getLogger("scrapeline.infra.rehearsal.processes")
    output.setLevel(logging.INFO)
    output.addHandler(CountLines())
    with rehearse(assembly, scratch / "python/bin/python", 0, threading.Event(), ledger.observe):
        os.environ["AWS_ACCESS_KEY_ID"] = "benchmark"
        yield assembly


def pipeline_of(assembly: Assembly, project: Project) -> Pipeline:
    table = assembly.of_type("AWS::DynamoDB::Table")[0].name
    resources = Resources("dev", table, "", queue_url("").rstrip("/"), 3, 30)
    backend = AwsStore(Clients(), resources, project).backend
    return Pipeline(backend=backend, project=project, worker="benchmark", intervals=AWS_INTERVALS)


class _Crawl:
    def __init__(self, shop: Shop, origin: str, assembly: Assembly, project: Project, ledger: Ledger) -> None:
        self._shop, self._origin, self._assembly, self._ledger = shop, origin, assembly, ledger
        self._clients, self._window = Clients(), window(project.target(_NAME))
        self._table = assembly.of_type("AWS::DynamoDB::Table")[0].name
        self._pipeline = pipeline_of(assembly, project)
        self._tallies = Tallies(Table(self._clients, self._table))
        self._functions = boto3.client("lambda", config=Config(read_timeout=_LONGEST_WAIT))
        self._scheduled_at = int(time.time())
        self._run = run_id(_NAME, self._scheduled_at)

    def run(self) -> Measured:
        self._pretend_known()
        self._pretend_queued(self._window)
        self._invoke("scheduler", {"target": _NAME, "scheduled_at": self._scheduled_at})
        self._crawl_a_minute()

        self._ledger.take()
        charged, cpu, began = Counter(self._tallies.get(self._run).counts), _processes()[0], time.monotonic()
        self._crawl_a_minute()
        seconds, minute = time.monotonic() - began, self._ledger.take()
        metered, (cpu_after, memory) = Counter(self._tallies.get(self._run).counts) - charged, _processes()

        # One stays for now, or the last page would close the run before the closing is measured.
        self._pretend_queued(1 - self._window)
        self._invoke("retry", {})
        self._wait_until_done(self._shop.pages)
        self._ledger.take()
        self._pretend_queued(-1)
        self._invoke("retry", {})
        _wait(lambda: self._pipeline.states.get(_NAME).run.state is RunState.FINISHED)
        published = self._pipeline.states.get(_NAME).run.publication
        if published.is_held or published.records != self._shop.pages:
            sys.exit(f"The crawl did not publish every page's record: {published}")
        time.sleep(2)  # The publisher goes on to announce the dataset and to tidy.
        return Measured(
            self._assembly, minute, seconds, metered, cpu_after - cpu, memory, self._ledger.take()
        )

    def _crawl_a_minute(self) -> None:
        done = self._tallies.get(self._run).count([State.DONE])
        self._pretend_queued(-A_MINUTES_PAGES)
        self._invoke("retry", {})
        # The window is full again before any link is found, so that all are parked, as behind a large backlog.
        self._pretend_queued(A_MINUTES_PAGES)
        self._wait_until_done(done + A_MINUTES_PAGES)

    def _wait_until_done(self, pages: int) -> None:
        def is_done() -> bool:
            tally = self._tallies.get(self._run)
            if tally.total - tally.open > tally.count([State.DONE]):
                sys.exit(f"Some pages have failed: {tally}")
            return tally.count([State.DONE]) >= pages

        _wait(is_done)
        print(f"{pages} of {self._shop.pages} pages", file=sys.stderr)
        time.sleep(0.5)  # For the last batch's logs, and Lambda's delete.

    def _pretend_queued(self, jobs: int) -> None:
        self._clients.dynamodb.update_item(
            TableName=self._table,
            Key=attributes({"pk": f"tally#{self._run}", "sk": "tally"}),
            UpdateExpression="ADD n_queued :jobs",
            ExpressionAttributeValues=attributes({":jobs": jobs}),
        )

    def _invoke(self, function: str, event: object) -> None:
        reply = self._functions.invoke(FunctionName=f"scrapeline-dev-{function}", Payload=json.dumps(event))
        if "FunctionError" in reply:
            sys.exit(f"The {function} function failed: {reply['Payload'].read().decode()}")
        self._ledger.add(function, "lambda Invoke", calls=1, invocations=1)

    def _pretend_known(self) -> None:
        """They are found by key alone, since each of moto's queries goes through all that its table holds."""
        table = dynamodb_backends[ACCOUNT][REGION].tables[self._table]
        backdrop, get_item = copy.deepcopy(table), table.get_item
        table.get_item = lambda *key, **options: (
            get_item(*key, **options) or backdrop.get_item(*key, **options)
        )
        linked = {link for turn in range(self._shop.pages) for link in self._shop.links(turn)}
        for number in linked.difference(range(self._shop.pages)):
            url = self._origin + self._shop.path(number)
            job = Job(
                id=job_id(self._run, "product", identity(url)),
                run=self._run,
                target=_NAME,
                page="product",
                url=url,
                scheduled_at=0,
                trace_id="",
                parser_version="",
                state=State.DONE,
                token="",
                due=0,
                transitions=(Transition(State.DONE, 0),),
                max_attempts=1,
            )
            pk, sk = shards.key_of("job", job.id)
            backdrop.put_item(attributes({"pk": pk, "sk": sk, "body": stored.dump(job)}))


def _wait(is_so: Callable[[], bool]) -> None:
    deadline = time.monotonic() + _LONGEST_WAIT
    while not is_so():
        if time.monotonic() > deadline:
            sys.exit(f"The crawl has not got any further in {_LONGEST_WAIT} s.")
        time.sleep(0.5)


def _processes() -> tuple[Counter[str], Counter[str]]:
    """The processor time and the memory of the functions."""
    cpu, memory = Counter[str](), Counter[str]()
    for process in psutil.Process().children():
        with suppress(psutil.Error, KeyError):
            name, family = process.environ()["POWERTOOLS_SERVICE_NAME"], [process, *process.children()]
            cpu[name] += sum(sum(member.cpu_times()[:2]) for member in family)
            memory[name] = max(memory[name], sum(member.memory_info().rss for member in family))
    return cpu, memory
