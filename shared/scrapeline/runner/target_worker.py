"""All that a runner holds for one lane, a target's run or its submissions, while that has work."""

from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, closing
from functools import partial

from scrapeline.pipeline.deadline import Deadline
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.runner.batch_sizes import BatchSizes
from scrapeline.runner.sandbox_pool import SandboxPool
from scrapeline.runner.sweeps import SweepGroup
from scrapeline.runner.versions import VersionCheck
from scrapeline.stages.fetch import Fetcher
from scrapeline.stages.parse import Parser
from scrapeline.targets import Target

TICK = 0.05
"""The least time between two checks for what another process, or the passing of time, has brought."""
LONGEST_TICK = 1.0

NewWorker = Callable[[Target | None], AbstractContextManager[Pipeline]]
"""Gives a worker with a name of its own, which keeps to this version of the target.

Its leases end with it, and the messages that it holds go back to their queues.
"""


class TargetWorker:
    """To the store it is a worker of its own. So when it fails or is stopped, it leaves what a process would."""

    def __init__(
        self,
        name: str,
        target: Target | None,
        new_worker: NewWorker,
        *,
        parsers: SandboxPool,
        helpers: SandboxPool,
        versions: VersionCheck | None,
    ) -> None:
        """`name` is its lane's. Without a target, it only closes runs that are being cancelled."""
        self.name, self.target, self.deadline = name, target, Deadline()
        self.versions = versions
        self._parsers, self._helpers, self._resources = parsers, helpers, ExitStack()
        # A request in flight may finish after a stop, and its page may need a rule tried on it.
        self._until_closed = Deadline()
        # A copy, which the sandboxes take for a new target, and so import its modules afresh.
        self.pipeline = pipeline = self._resources.enter_context(new_worker(target and target.model_copy()))
        pipeline.borrow_sandbox = partial(helpers.borrow, f"{name} starts", self.deadline)
        fetcher = Fetcher(pipeline, borrow=partial(helpers.borrow, name, self._until_closed))
        self.fetcher = self._resources.enter_context(closing(fetcher))
        self.parser = Parser(pipeline, partial(parsers.borrow, name, self.deadline))
        self.batch_sizes = BatchSizes(target, pipeline.clock) if target else None
        self.tasks: Counter[str] = Counter()
        """How many of its threads are running, by stage."""
        self.served: Counter[str] = Counter()
        """By stage, the number of the runner's task that it last got. The lowest goes next."""
        self.has_messages = False
        self.active_at = pipeline.clock.now()
        """When it last finished a batch."""

    @property
    def tick(self) -> float:
        """The longer it has had no work, the less often it needs a check."""
        return min(max((self.pipeline.clock.now() - self.active_at) / 20, TICK), LONGEST_TICK)

    @property
    def is_stopped(self) -> bool:
        return self.deadline.stop.is_set()

    @property
    def has_ended(self) -> bool:
        """A request that a batch gave up on still counts, or the next worker would exceed its host's limits."""
        return self.is_stopped and not self.tasks.total() and self.fetcher.is_idle

    def stop(self) -> None:
        """Its threads store what they have, hand back the rest, and end."""
        self.deadline.stop.set()
        self._parsers.interrupt(self.deadline)
        self._helpers.interrupt(self.deadline)

    def close(self) -> None:
        self._until_closed.stop.set()
        self._helpers.interrupt(self._until_closed)
        self._resources.close()


class Assignment:
    """What a runner has been asked to do for one lane. It outlasts a worker that an edit makes obsolete."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.target: Target | None = None
        self.runs, self.chores = SweepGroup(), SweepGroup()
        self.worker: TargetWorker | None = None

    @property
    def groups(self) -> tuple[SweepGroup, SweepGroup]:
        return self.runs, self.chores

    @property
    def has_runs(self) -> bool:
        return any(group.runs for group in self.groups)

    def fail(self, error: Exception) -> None:
        """Gives up all of its runs, which stay open."""
        for group in self.groups:
            for followed in group.runs.values():
                for watch in followed.watches:
                    watch.end(error)
            group.runs.clear()
        if self.worker:
            self.worker.stop()
