"""The real stages as processes of the simulated world, run as Lambda runs them or by the real local runner."""

import itertools
import tempfile
from contextlib import nullcontext, suppress
from functools import cache
from pathlib import Path
from random import Random
from types import SimpleNamespace

from scrapeline.jobs.ids import submissions_of
from scrapeline.jobs.message import Queue
from scrapeline.operations.errors import Interrupted, Unavailable, UsageError
from scrapeline.operations.workspace import Workspace
from scrapeline.pipeline.deadline import Deadline
from scrapeline.pipeline.intervals import AWS_INTERVALS, LOCAL_INTERVALS
from scrapeline.pipeline.invoking import SweepPrompter
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.ports import StoreError
from scrapeline.sandbox import tasks as sandbox_tasks
from scrapeline.stages.fetch.fetcher import Fetcher
from scrapeline.stages.parse.parser import Parser
from scrapeline.stages.publish.pending import publish_and_deliver
from scrapeline.stages.schedule import tick
from scrapeline.stages.sweep import sweep_one, sweep_submissions
from scrapeline.stages.sweep.all_targets import sweep_all
from scrapeline.targets import Project
from tests.simulation.local_server import LocalServer
from tests.simulation.shop import ORIGIN
from tests.simulation.world import Process
from tests.support.nursery import PAGE_TYPES, RESTYLED_PAGE_TYPES, write_target

TARGET, RATE, CONCURRENCY, ATTEMPTS = "plants", 4, 2, 3
MOST_SKEW = 0.4
_PARSERS = {
    "first": PAGE_TYPES,
    "reworded": RESTYLED_PAGE_TYPES,
    "mistaken": PAGE_TYPES.replace('"#code"', '"#x"').replace('"h1"', '"h6"').replace('".cost"', '".x"'),
}
_projects = tempfile.TemporaryDirectory()


@cache
def project(parser):
    folder = Path(_projects.name, parser)
    settings = {"rate": f'"{RATE}/s"', "concurrency": CONCURRENCY, "timeout": '"5s"'}
    write_target(
        folder,
        SimpleNamespace(url=ORIGIN),
        pages=_PARSERS[parser],
        retry=f"attempts = {ATTEMPTS}",
        **settings,
    )
    return Project(folder)


class InProcess:
    """A sandbox without its child process."""

    start = interrupt = close = lambda self: None
    is_ready = True

    def parse(self, target, pages):
        for page in pages:
            # A real one lasts for one deployment.
            sandbox_tasks.extractors = _extractors.setdefault(target.parser_version("plant"), {})
            yield from sandbox_tasks.ParsePages(target, [page]).replies()


_extractors = {}


class Operator(Workspace):
    launch = work_on = default_actor = lambda *_: None

    def __init__(self, pipeline, deliver_events):
        super().__init__(pipeline, "simulated")
        self._tell = deliver_events

    def as_worker(self):
        return nullcontext(self.pipeline)

    def deliver_events(self, name, stop=None):
        self._tell(name)


class Cluster:
    def __init__(self, world, faults, broker, store, on_ack):
        self._world, self._faults, self._broker, self._store, self._on_ack = (
            world,
            faults,
            broker,
            store,
            on_ack,
        )
        self.is_cloud, self.parser, self.busy = world.random.random() < 0.7, "first", set()
        self._numbers, self._last_worked, self._alive = itertools.count(1), world.now, set()
        if not self.is_cloud:
            for _ in range(world.random.randint(1, 3)):
                self._start_server()
            return
        for queue, lane in (
            (Queue.FETCH, TARGET),
            (Queue.FETCH, submissions_of(TARGET)),
            (Queue.PARSE, None),
        ):
            for _ in range(world.random.randint(1, 3)):
                self._start_worker(queue, lane)
        world.spawn(self._schedule_sweeps)

    @property
    def is_busy(self):
        """On one machine, a late message for a closed run stays in its queue until the next run."""
        return bool(self.busy) or (self.is_cloud and self._broker.has_work())

    def _process(self, role):
        process = Process(self._world, f"{role}-{next(self._numbers)}")
        if self.is_cloud and "clock skew" in self._faults.kinds:
            process.skew = self._world.random.uniform(-MOST_SKEW, MOST_SKEW)
            self._faults.injected["clock skew"] += 1
        self._alive.add(process.name)
        return process

    def _pipeline(self, process):
        return Pipeline(
            backend=self._store.backend,
            project=project(self.parser),
            worker=process.name,
            intervals=AWS_INTERVALS if self.is_cloud else LOCAL_INTERVALS,
            clock=process,
            random=Random(self._world.random.random()),
            is_alive=lambda name: self.is_cloud or name in self._alive,
        )

    def _deadline(self, process, seconds):
        return Deadline(process.now() + seconds) if self.is_cloud else Deadline()

    def invoke(self, role, work, *, seconds=290, delay=0.0):
        """Runs `work(pipeline, deadline)` once, in a process of its own."""

        def run():
            with suppress(StoreError, UsageError, Unavailable, Interrupted):
                work(self._pipeline(process), self._deadline(process, seconds))
            process.is_dead = True
            after_death()

        def after_death():
            self.busy.discard(process)
            self._alive.discard(process.name)

        process = self._process(role)
        process.after_death = after_death
        self.busy.add(process)
        self._world.spawn(run, process, delay)

    def operate(self, command, delay=0.0):
        self.invoke(
            "operator", lambda pipeline, _: command(Operator(pipeline, self.invoke_publisher)), delay=delay
        )

    def invoke_publisher(self, name):
        seconds = self._world.random.choice((0.1, 240))
        self.invoke(
            "publisher",
            lambda pipeline, deadline: publish_and_deliver(pipeline, name, deadline),
            seconds=seconds,
        )

    def _invoke_function(self, function, name, submissions=()):
        def sweep_some(pipeline, deadline):
            runs = map(pipeline.runs.get, submissions)
            sweep_submissions(pipeline, name, runs, deadline, self._invoke_function)

        if submissions:
            self.invoke("sweep", sweep_some)
        elif function == "publisher":
            self.invoke_publisher(name)
        elif function == "scheduler":
            self.invoke("scheduler", lambda pipeline, deadline: tick(pipeline, name, None, deadline))
        else:
            self.invoke(
                "sweep", lambda pipeline, deadline: sweep_one(pipeline, name, deadline, self._invoke_function)
            )

    def _drift(self):
        if self._faults.pick("drifted counters", weight=12):
            self._store.drift()

    def _start_server(self, delay=0.0):
        """Several run side by side, as `run` can beside `serve`. One that dies is started again."""
        world, process = self._world, self._process("serve")

        def serve():
            local = LocalServer(
                world,
                process,
                self._pipeline(process),
                self._store,
                project=lambda: project(self.parser),
                workers=self._alive,
                acknowledge=self._acknowledge,
            )

            def after_death():
                self.busy.discard(process)
                local.end_workers()
                self._start_server(delay=1.0)

            process.after_death = after_death
            while True:
                self.busy.add(process)
                local.server.look()
                if local.server.is_idle:
                    self.busy.discard(process)
                else:
                    self._drift()
                world.sleep(world.random.uniform(0.1, 3) if world.now < self._last_worked + 30 else 20)

        world.spawn(serve, process, delay)

    def _schedule_sweeps(self):
        def sweep_once(pipeline, deadline):
            self._drift()
            sweep_all(pipeline, deadline, self._invoke_function)

        world, swept_at = self._world, 0.0
        while True:
            # Far more often than on AWS while there is work, so that sweeps race it.
            world.sleep(world.random.uniform(0.1, 3) if world.now < self._last_worked + 30 else 20)
            if world.now < self._last_worked + 5 or world.now > swept_at + 60:
                self.invoke("sweep", sweep_once, seconds=world.random.choice((0.1, 50, 50)))
                swept_at = world.now

    def _start_worker(self, queue, lane, delay=0.0):
        def after_death():
            self.busy.discard(process)
            self._start_worker(queue, lane, delay=1.0)

        process = self._process(queue.value)
        process.after_death = after_death
        self._world.spawn(lambda: self._work(queue, lane, process), process, delay)

    def _work(self, queue, lane, process):
        deployed = stage = None
        while True:
            messages = self._broker.receive(queue, self._world.random.choice((1, 3, 10)), lane)
            self.busy.add(process)
            if deployed != self.parser:
                process.name += "+" * bool(
                    deployed
                )  # A deploy makes new workers, while old requests may be in flight.
                deployed, pipeline = self.parser, self._pipeline(process)
                sweeps = SweepPrompter(pipeline.backend.jobs, self._invoke_function)
                pipeline.observe = sweeps.observe
                stage = (
                    Fetcher(pipeline)
                    if queue is Queue.FETCH
                    else Parser(pipeline, lambda: nullcontext(InProcess()))
                )
            finished = []
            with suppress(StoreError):
                for some in stage.handle(messages, self._deadline(process, 290)):
                    finished += some
            sweeps.prompt()
            self._acknowledge(finished)
            self.busy.discard(process)

    def _acknowledge(self, messages):
        self._broker.delete(messages)
        self._on_ack(messages)
        self._last_worked = self._world.now
