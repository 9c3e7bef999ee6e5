"""One seeded schedule: a day or two of a shop. Each has a run under faults, a calm, and an operator's mending."""

import os
import time
from contextlib import ExitStack
from functools import partial
from itertools import islice
from random import Random
from types import SimpleNamespace
from unittest.mock import patch

from scrapeline.jobs.ledger import NOT_FOLLOWED
from scrapeline.jobs.states import OPEN, State
from scrapeline.operations import dlq
from scrapeline.operations.reparse.latest import reparse
from scrapeline.operations.runs import control
from scrapeline.pipeline.batches import chunks
from scrapeline.runs.states import RunState
from scrapeline.stages.schedule import open_submission
from scrapeline.stages.schedule.opening import tick
from scrapeline.stages.sweep import cancel
from tests.simulation import world as simulated
from tests.simulation.broker import Broker
from tests.simulation.cluster import TARGET, Cluster, InProcess, project
from tests.simulation.faults import Faults
from tests.simulation.invariants import Invariants
from tests.simulation.shop import FLOOD, HOPELESS, ORIGIN, UNLISTED, Shop
from tests.support.nursery import links_to_plants

_LONGEST_STORM = 600.0
_MOST_SUBMISSIONS = 4
"""In a day. More make a schedule slower, and show nothing new."""
_LONGEST_CALM = 24 * 3600.0


class Schedule:
    def __init__(self, seed, store_kind):
        self.world = world = simulated.World(seed)
        self.faults = Faults(world)
        self._seed, self._store_kind, self._shop, self._broker = (
            seed,
            store_kind,
            Shop(world),
            Broker(world, self.faults),
        )

    def run(self):
        """Returns what went wrong, if anything did."""
        with ExitStack() as stack:
            for name, stand_in in self._stand_ins().items():
                stack.enter_context(patch(f"scrapeline.{name}", stand_in))
            self._store = store = stack.enter_context(
                self._store_kind(self.faults, self._broker, project("first"))
            )
            self._judge = Invariants(self.world, self.faults, self._broker, store, self._shop)
            store.on_state_written = self._judge.when_state_is_written
            store.on_submission_written = self._judge.when_submission_is_written
            store.on_jobs_written = self._judge.when_jobs_are_written
            return self.world.run(self._days)

    def _stand_ins(self):
        """For threads, chance and the network. Small batches let a small shop take a large one's paths."""
        noise, random = Random(self._seed), self.world.random
        threads = (
            "stages.deliver.lines",
            "stages.fetch.fetcher",
            "stages.fetch.results",
            "fetch.pacing.pools",
            "fetch.pacing.host_queue",
            "fetch.robots.cache",
            "runner.runner",
            "runner.sandbox_pool",
        )
        return {f"{module}.threading": simulated for module in threads} | {
            **{f"runner.{module}.WakeUp": simulated.Event for module in ("runner", "watch")},
            "stages.sweep.all_targets.ThreadPoolExecutor": simulated.ThreadPoolExecutor,
            "fetch.client.Transport": lambda *args, **kwargs: self._shop,
            "runner.sandbox_pool.Sandbox": InProcess,
            "runner.runner.PARSER_PROCESSES": 2,
            # A schedule lasts hours, which the runner's usual checks would fill with idle calls.
            **{f"runner.{module}.TICK": 0.4 for module in ("runner", "sweep_shares", "target_worker")},
            **{f"runner.{module}.BUSY_SWEEP_EVERY": 2.0 for module in ("runner", "sweep_shares")},
            "runner.target_worker.LONGEST_TICK": 60.0,
            "operations.runs.server._IDLE_LOOK_EVERY": 60.0,
            "jobs.ids._random": noise,
            "extract.captures.warc._random": noise,
            "backends.aws.clients.time": SimpleNamespace(
                sleep=lambda _: self.world.sleep(0.05), time=time.time
            ),
            # The shop is too small to park many jobs at once.
            "backends.aws.cohorts._SMALLEST": 1,
            "backends.local.blobs.os": SimpleNamespace(**vars(os) | {"fsync": lambda _: None}),
            "backends.local.database.PAGE_OF_ROWS": 2,
            "stages.sweep.audit._ROWS_AT_ONCE": random.choice((2, 500)),
            "stages.sweep.submissions.MOST_IN_A_SWEEP": random.choice((3, 200)),
            "pipeline.frontier.LARGEST_SUBMISSION_WINDOW": random.choice((1, 100)),
            "pipeline.frontier.LARGEST_WINDOW": random.choice((2, 20_000)),
            "stages.publish.merge._AT_ONCE": random.choice((2, 100)),
            "stages.publish.parts.PART_CHARACTERS": random.choice((1, 10**6)),
        }

    def _days(self):
        self._cluster = Cluster(
            self.world, self.faults, self._broker, self._store, self._judge.when_acknowledged
        )
        for _ in range(self.world.random.randint(1, 2)):
            self._shop.next_day()
            self._storm()
            self._settle()
            self._judge.when_settled()
            self._mend()
            self._judge.when_mended()
        self._judge.at_the_end()

    def _tick(self, at, delay=0.0):
        self._cluster.invoke(
            "scheduler", lambda pipeline, deadline: tick(pipeline, TARGET, at, deadline), delay=delay
        )

    def _storm(self):
        world, faults, cluster, random = self.world, self.faults, self._cluster, self.world.random
        faults.is_on, self._began = True, world.now
        self._tick(round(self._began, 3))
        if faults.pick("double tick", weight=100):
            self._tick(round(self._began, 3), delay=random.choice((0, 0.01, 2, 30)))
        if faults.pick("flood", weight=10):
            for codes in chunks(FLOOD, 4):
                cluster.operate(partial(self._submit, codes, None), random.choice((0, 0.3)))
        submissions_left = iter(range(_MOST_SUBMISSIONS))
        lingers_until = world.now + random.choice((5, 20))
        while world.now < lingers_until or (self._is_open() and world.now < self._began + _LONGEST_STORM):
            world.sleep(random.uniform(0, 2 if world.now < lingers_until else 60))
            match faults.pick("pause", "cancel", "replay", "reparse", "redeploy", weight=5):
                case "pause":
                    cluster.operate(
                        lambda workspace: control.pause(workspace, TARGET, "simulated", by="a test")
                    )
                    cluster.operate(
                        lambda workspace: control.resume(workspace, TARGET, by="a test"),
                        random.choice((1, 10, 200)),
                    )
                case "cancel":
                    cluster.operate(_cancel)
                case "replay":
                    cluster.operate(_replay)
                case "reparse":
                    cluster.operate(lambda workspace: reparse(workspace, TARGET, by="a test"))
                case "redeploy":
                    cluster.parser = random.choice(("first", "reworded", "mistaken"))
            if world.now > faults.refused_until and faults.pick("lasting refusal", weight=5):
                faults.refused_until = world.now + random.choice((20, 500))
            match faults.pick("submit", "cancel a submission", weight=8):
                case "submit":
                    for number in islice(submissions_left, random.randint(1, 3)):
                        codes = random.sample([*self._shop.habits, UNLISTED], random.randint(1, 3))
                        repeats = random.randint(1, 2) if faults.pick("repeat a key", weight=30) else 0
                        key = f"{self._began} {number}" if repeats else None
                        for _ in range(1 + repeats):
                            cluster.operate(partial(self._submit, codes, key), random.choice((0, 0.01, 1, 5)))
                case "cancel a submission":
                    cluster.operate(_cancel_a_submission)
        faults.is_on = False
        world.note("The faults end.")

    def _submit(self, codes, key, workspace):
        pipeline = workspace.pipeline
        if run := open_submission(pipeline, pipeline.target(TARGET), links_to_plants(ORIGIN, codes), key=key):
            self._judge.when_submitted(run, codes, key)

    def _is_open(self):
        run = self._judge.state.run
        return run is not None and run.is_open

    def _has_open_work(self):
        """A submission that is open, or a late job that awaits its run's check."""
        submissions = list(self._judge.runs.open_submissions())
        unchecked = [*self._judge.state.last_looks, *(run.id for run in submissions)]
        return any(run.is_open or not run.late_job_check for run in submissions) or any(
            job.state in OPEN for run in unchecked for job in self._store.real.jobs.scan(run)
        )

    def _settle(self):
        """Until nothing more happens. Late messages and stalled workers have then all had their say."""
        world, give_up, wait = self.world, self.world.now + _LONGEST_CALM, 0.5
        quiet_since = give_up
        while True:
            world.sleep(wait := min(wait * 1.3, 120))
            state = self._judge.state
            if state.paused:
                self._cluster.operate(lambda workspace: control.resume(workspace, TARGET, by="a test"))
            elif not (state.run and state.run.scheduled_at > self._began - 1):
                self._tick(round(self._began, 3))  # As EventBridge and Lambda try a failed start again.
            elif not (state.run.is_open or self._cluster.is_busy or self._has_open_work()):
                # Time for a sweep to notice what is left.
                quiet_since = min(quiet_since, world.now)
                if world.now > quiet_since + 90 and not state.outbox and state.deliver_at is None:
                    return
            else:
                quiet_since = give_up
            world.require(world.now < give_up, f"the run stayed open, or its events waiting: {state}")

    def _mend(self):
        """What an operator would do: deploy a good parser, and replay; or run again after a cancellation."""
        self.world.note("Mending.")
        self._cluster.parser, run = "first", self._judge.state.run
        jobs = self._judge.jobs(run)
        if run.state is RunState.CANCELLED or any(NOT_FOLLOWED in job.dropped for job in jobs.values()):
            self._began = self.world.now + 2
            self._tick(round(self._began, 3), delay=2)
            self.world.sleep(3)
        elif any(
            job.state is State.DEAD and self._shop.habit_at(path) not in HOPELESS
            for path, job in jobs.items()
        ):
            self._cluster.operate(_replay)
        else:
            return
        self._settle()


def _cancel_a_submission(workspace):
    for run in islice(workspace.pipeline.runs.open_submissions(), 1):
        cancel(workspace.pipeline, run, "simulated")


def _replay(workspace):
    dlq.replay(workspace, TARGET, dlq.Selection(), by="a test")


def _cancel(workspace):
    if run := workspace.pipeline.states.get(TARGET).run:
        cancel(workspace.pipeline, run, "simulated")
