"""Takes a batch of fetch messages. Each job ends up with a capture, a retry, or a final state."""

import threading
from collections.abc import Generator, Iterator, Sequence
from functools import partial
from math import inf
from typing import TYPE_CHECKING

from scrapeline.fetch.client import PoliteClient
from scrapeline.fetch.http import AddressGuard, Resolver, system_resolver
from scrapeline.fetch.pacing import HOSTS, Cadence, HostPools, Pacer
from scrapeline.jobs import lifecycle
from scrapeline.jobs.job import Job
from scrapeline.jobs.message import Message
from scrapeline.jobs.states import AWAITING_FETCH
from scrapeline.jobs.stored import Unreadable
from scrapeline.pipeline.batches import answered, by_target
from scrapeline.pipeline.deadline import Deadline
from scrapeline.pipeline.frontier import standstill
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.pipeline.triage import triage
from scrapeline.ports import MissingSecret
from scrapeline.runs.run import Run
from scrapeline.runs.target_state import TargetState
from scrapeline.sandbox import Borrow, Sandbox, SandboxedRules
from scrapeline.stages.fetch.batch import LONGEST_BATCH, FetchBatch
from scrapeline.stages.fetch.own_errors import OWN_ERRORS, retry_after_own_error
from scrapeline.stages.fetch.render_needs import RenderNeeds
from scrapeline.stages.fetch.rendering import LONGEST_JOB, fetch_or_render
from scrapeline.stages.fetch.spared import pass_on_spared
from scrapeline.targets import Target

if TYPE_CHECKING:
    from scrapeline.renderer.client import FindRenderer

_OTHER_TARGETS_READ_EVERY = 2.0


class Fetcher:
    """One for each worker. Any number of threads may call `handle` at once."""

    def __init__(
        self, pipeline: Pipeline, resolver: Resolver = system_resolver, *, borrow: Borrow | None = None
    ) -> None:
        """Rules are tried on pages in a sandbox. Without `borrow`, it starts one of its own when it needs one."""
        self._pipeline, self._resolver = pipeline, resolver
        self._clients: dict[tuple[str, bool], tuple[PoliteClient, tuple[str, float]]] = {}
        self._clients_lock = threading.Lock()
        self._alone = threading.Lock()
        self._own_sandbox = Sandbox()
        borrow = borrow or self._own_sandbox.borrow
        self._rules = SandboxedRules(borrow)
        self.needs = RenderNeeds(pipeline, self._rules, borrow)

    def handle(
        self, messages: Sequence[Message], deadline: Deadline, renderer: "FindRenderer | None" = None
    ) -> Generator[list[Message], None, None]:
        """Yields the messages that it has finished with, which the caller then deletes.

        The reader of the render queue passes a `renderer`. Without one, jobs that need a browser are sent there.
        """
        for name, group in by_target(messages).items():
            ready, finished, state = triage(self._pipeline, name, group, AWAITING_FETCH)
            yield finished
            if target := self._pipeline.target(name):
                for run, jobs in _batches(ready):
                    for fetched in self._fetch(target, state, run, jobs, deadline, renderer):
                        yield answered(group, fetched)

    @property
    def is_idle(self) -> bool:
        """False while any plain request is waiting or in flight."""
        with self._clients_lock:
            return all(client.pools.is_idle for client, _ in self._clients.values())

    def close(self) -> None:
        self._own_sandbox.close()
        for client, _ in self._clients.values():
            client.close()

    def _fetch(
        self,
        target: Target,
        state: TargetState,
        run: Run,
        jobs: list[Job],
        deadline: Deadline,
        renderer: "FindRenderer | None",
    ) -> Iterator[list[Job]]:
        pipeline = self._pipeline
        if why := standstill(target, state, run, pipeline.clock.now()):
            yield self._park(jobs, why)
            return
        if spared := [job for job in jobs if job.earlier and job.earlier.stands]:
            pass_on_spared(pipeline, spared)
            yield spared
            if not (jobs := [job for job in jobs if not job.is_spared]):
                return
        may_render = target.renders or renderer is not None
        if may_render and (misplaced := self.needs.misplaced(target, run, jobs, has_browser=bool(renderer))):
            now = pipeline.clock.now()
            pipeline.commit([lifecycle.reroute(job, now, browser=not renderer) for job in misplaced])
            yield misplaced
            if not (jobs := [job for job in jobs if job not in misplaced]):
                return
        try:
            client = self._client(
                target, run.is_submission, (state.run.id if state.run else "", state.resumed_at)
            )
        except MissingSecret as error:
            pipeline.states.pause(target.name, str(error))
            yield self._park(jobs, "paused")
            return
        except OWN_ERRORS as error:
            retry_after_own_error(pipeline, jobs, error)
            yield jobs
            raise
        batch = partial(
            FetchBatch,
            pipeline,
            target,
            run,
            client,
            deadline,
            get_page=partial(fetch_or_render, target, client, self.needs, renderer)
            if may_render
            else client.fetch,
            longest=LONGEST_JOB if renderer else LONGEST_BATCH,
            patience=pipeline.intervals.submission_wait_seconds
            if run.is_submission and not renderer
            else inf,
            # A page in a browser has no request in flight for most of its time, so it gets a thread of its own.
            pools=HostPools(len(jobs)) if renderer else client.pools,
        )
        yield from batch().run([job for job in jobs if not job.crashes])
        for suspect in (job for job in jobs if job.crashes):
            # If this process dies too, only one job is to blame.
            with self._alone:
                yield from batch().run([suspect])

    def _park(self, jobs: list[Job], why: str) -> list[Job]:
        self._pipeline.commit([lifecycle.park(job, self._pipeline.clock.now(), why) for job in jobs])
        return jobs

    def _client(self, target: Target, for_submissions: bool, epoch: tuple[str, float]) -> PoliteClient:
        """A new run, or a resume, gets a new client, which reads the secrets again.

        Submissions have a client of their own, so that they do not queue behind the run's requests.
        """
        with self._clients_lock:
            client, made_for = self._clients.get((target.name, for_submissions), (None, None))
            if client is None or (
                (made_for != epoch or client.settings != target.fetch) and not len(client.host_queues)
            ):
                if client:
                    client.close()
                client = self.new_client(target, for_submissions=for_submissions)
                self._clients[target.name, for_submissions] = client, epoch
            return client

    def new_client(self, target: Target, *, for_submissions: bool = False) -> PoliteClient:
        pipeline, intervals = self._pipeline, self._pipeline.intervals
        pacer = Pacer(
            HOSTS.register(pipeline.backend.documents),
            pipeline.clock,
            Cadence(
                intervals.host_poll_seconds,
                intervals.pause_check_seconds,
                intervals.reservation_seconds,
                intervals.in_line_seconds,
            ),
            worker=pipeline.worker,
            target=target.name,
            timeout=target.fetch.timeout,
            is_active=self._is_active,
            is_alive=pipeline.is_alive,
            for_submissions=for_submissions,
        )
        guard = AddressGuard(allow_private=target.allow_private, resolver=self._resolver)
        holds = partial(self._rules.holds, target)
        return PoliteClient(target, pipeline.scope(target), pipeline.backend, pacer, guard, holds)

    def _is_active(self, target: str) -> bool:
        """Whether its run is. A host's own document says which targets have submissions there."""
        try:
            state = self._pipeline.states.get(target, max_age=_OTHER_TARGETS_READ_EVERY)
            # Dropping the limits of a target that has only just started would be impolite, so make sure.
            return _is_running(state) or _is_running(self._pipeline.states.get(target))
        except Unreadable:
            return True  # Its damage must not stop the targets that share its host.


def _batches(ready: list[tuple[Run, list[Job]]]) -> list[tuple[Run, list[Job]]]:
    """A target's submissions are fetched alike, so their jobs make one batch, for which any of them can stand."""
    submissions = [run for run, _ in ready if run.is_submission]
    submitted = [job for run, jobs in ready if run.is_submission for job in jobs]
    return [(run, submitted) for run in submissions[:1]] + [
        each for each in ready if not each[0].is_submission
    ]


def _is_running(state: TargetState) -> bool:
    return state.run is not None and state.run.is_active and not state.paused
