"""What every stage works with: a back end, a project, a clock, and the name of this worker."""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import dataclass, field
from random import Random
from typing import TYPE_CHECKING

from scrapeline.jobs.job import Change, Job
from scrapeline.jobs.message import messages_for
from scrapeline.pipeline.intervals import Intervals
from scrapeline.pipeline.version_cache import VersionCache
from scrapeline.ports import Backend, Clock
from scrapeline.runs.run import Lease, Run
from scrapeline.storage.runs import Runs
from scrapeline.storage.target_states import TargetStates
from scrapeline.targets import Project, Target
from scrapeline.targets.scope import Scope

if TYPE_CHECKING:
    from scrapeline.sandbox import Borrow

RUN_LEASE = 120.0
"""Seconds for which a worker has a run to itself, unless it renews the lease."""


@dataclass(kw_only=True)
class Pipeline:
    backend: Backend
    project: Project
    worker: str
    intervals: Intervals
    clock: Clock = field(default_factory=Clock)
    random: Random = field(default_factory=Random)
    most_active_targets: int | None = None
    submissions_borrow: bool = False
    """Whether submissions use the fetchers of one of those targets, for want of their own."""
    default_retention: float | None = None
    """In seconds, for a target that sets none. On one machine it is for ever."""
    schedules_fire: bool = True
    """Where they are switched off, no data is late."""
    is_alive: Callable[[str], bool] = lambda worker: True
    """Where a worker's death can be seen, its leases end at once. Elsewhere they run out."""
    observe: Callable[[Sequence[Job]], None] = lambda jobs: None
    """Called with the jobs that this worker has moved to another state, for logs and metrics."""
    borrow_sandbox: "Borrow | None" = None
    """For computing start URLs. Without it, that starts a process of its own."""

    def __post_init__(self) -> None:
        self.states = TargetStates(self.backend.documents, self.clock)
        self.runs = Runs(self.backend.documents, self.backend.jobs, self.states, self.clock)
        self.cache = VersionCache()

    def for_worker(self, worker: str, project: Project | None = None) -> "Pipeline":
        """The same stores for another worker of this process, which has its own leases and its own cache."""
        other = copy(self)
        other.worker, other.project, other.cache = worker, project or self.project, VersionCache()
        return other

    def target(self, name: str) -> Target | None:
        """None once the target has been removed from the project. It has the settings that it inherits."""
        if not (target := self.project.find(name)) or not target.spider:
            return target
        if not (settings := self.states.get(name, max_age=self.intervals.pause_check_seconds).inherited):
            return target
        # The entry keeps the target alive, so that no other gets its id.
        version = id(target), settings
        return self.cache.get(f"inheriting {name}", version, lambda: (target.inheriting(settings), target))[0]

    def scope(self, target: Target) -> Scope:
        # By identity, since a target that is loaded anew may have a new URL list. The scope keeps it alive.
        return self.cache.get(f"scope {target.name}", id(target), lambda: Scope(self.project.root, target))

    def lease_stands(self, worker: str | None, until: float) -> bool:
        return worker is not None and until > self.clock.now() and self.is_alive(worker)

    def new_lease(self) -> Lease:
        return Lease(self.worker, self.clock.now() + RUN_LEASE)

    def is_leased(self, run: Run) -> bool:
        return run.lease is not None and self.lease_stands(*run.lease)

    def commit(self, changes: Sequence[Change]) -> list[Job]:
        """Stores the changes, and sends the messages that the new states call for.

        A change that loses a race is dropped: whoever won it sends the job's next message.
        """
        jobs = self.backend.jobs.swap(changes)
        moved = {after.id for before, after in changes if after.transitions is not before.transitions}
        self.observe([job for job in jobs if job.id in moved])
        self.wake(jobs)
        return jobs

    def wake(self, jobs: Iterable[Job]) -> None:
        """Sends each job the message that its state calls for. One too many is harmless."""
        self.backend.queues.send(messages_for(jobs, self.clock.now()))
