"""The loop that gives every target's work its turn.

One thread, the dispatcher, makes all decisions and owns all state. It starts a short-lived thread for each
batch and each sweep, within limits that all targets share. Other threads speak to it only through `_post`.
A target's run and its submissions are two lanes, each with a worker and queues of its own, which take turns as
targets do.
"""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import cached_property, partial
from itertools import count
from typing import TYPE_CHECKING

from scrapeline.errors import OperationalError
from scrapeline.jobs.ids import submissions_of, target_in
from scrapeline.jobs.job import Job
from scrapeline.jobs.message import Message, Queue
from scrapeline.jobs.states import OPEN
from scrapeline.pipeline.deadline import Deadline
from scrapeline.ports import Clock
from scrapeline.runner.fetch_shares import FetchShares
from scrapeline.runner.queues import Ready, WorkQueues
from scrapeline.runner.sandbox_pool import MOST_PROCESSES, SandboxPool
from scrapeline.runner.slots import Slots
from scrapeline.runner.sweep_shares import BUSY_SWEEP_EVERY, SweepShares
from scrapeline.runner.target_worker import TICK, Assignment, NewWorker, TargetWorker
from scrapeline.runner.versions import VersionCheck
from scrapeline.runner.wake_up import WakeUp
from scrapeline.runner.watch import Watch
from scrapeline.runs.ids import is_submission
from scrapeline.sandbox import Sandbox
from scrapeline.targets import Target

if TYPE_CHECKING:
    from scrapeline.renderer.child import ChildRenderer

PARSE_BATCH = 64
"""It grows with the batches of a long, quick crawl, up to twice this."""
PARSER_PROCESSES = min(os.cpu_count() or 1, 4)
CLOSE_IDLE_AFTER = 60.0
TIME_TO_STOP = 3.5

Handler = Callable[[list[Message], Deadline], Generator[list[Message], None, None]]


class RunnerClosed(OperationalError):
    def __init__(self) -> None:
        super().__init__("The work was stopped, and nothing is lost.")


class Runner:
    """Works in the background on the runs that it is given. Other processes may work on them too. Thread-safe."""

    def __init__(
        self,
        queues: WorkQueues,
        new_worker: NewWorker,
        release_the_dead: Callable[[], None],
        clock: Clock,
        warm: Sandbox | None = None,
        new_check: Callable[[Target, bool], VersionCheck] | None = None,
    ) -> None:
        """`warm` is a sandbox that has been started already. Without `new_check`, only `work_on` brings an edit."""
        self._queues, self._new_worker, self._release_the_dead = queues, new_worker, release_the_dead
        self._clock, self._new_check = clock, new_check
        self._parsers, self._helpers = SandboxPool(clock, PARSER_PROCESSES, warm), SandboxPool(clock, 1)
        self._sweep_shares = SweepShares(queues, clock, self._post)
        self._fetch_shares = FetchShares(queues, clock)
        # The spare threads keep the processes busy while jobs are being read and results stored.
        self._parse_slots = Slots(clock, size=PARSER_PROCESSES + 2, most=MOST_PROCESSES + 2, slow_after=2.0)
        self._assignments: dict[str, Assignment] = {}
        self._task_numbers = count(1)
        self._released_at = self._rendered_at = float("-inf")
        self._renders = 0
        self._has_browser = False
        self._posted: deque[Callable[[], None]] = deque()
        self._lock, self._woken, self._ended = threading.Lock(), WakeUp(), threading.Event()
        self._is_closing = False
        queues.on_send = self._woken.set
        threading.Thread(target=self._dispatch, daemon=True).start()

    def work_on(self, name: str, run: str, target: Target | None) -> Watch:
        """Returns at once. The work goes on until the run ends or pauses, whether or not the watch is kept.

        From now on the run's lane uses this version of the target. A run that is being cancelled needs none.
        """
        watch = Watch(self._clock)
        with self._lock:
            if self._is_closing:
                watch.end(RunnerClosed())
            else:
                self._post(partial(self._follow, name, run, target, watch))
        return watch

    def close(self) -> None:
        """Stops all work, and leaves each run as a later runner can take it up.

        A thread that is still waiting after `TIME_TO_STOP`, as for a webhook, is left behind. The stages survive
        that as they survive a kill.
        """
        with self._lock:
            self._is_closing = True
        self._woken.set()
        self._ended.wait()

    def _post(self, action: Callable[[], None]) -> None:
        self._posted.append(action)
        self._woken.set()

    def _dispatch(self) -> None:
        _schedule_as_batch_work()
        while not self._is_closing:
            try:
                self._take_posts()
                self._turn()
            except Exception as error:  # It is no one target's, as when the store cannot be read.
                for assignment in self._assignments.values():
                    assignment.fail(error)
            if not self._is_closing:  # `_take_posts` may have cleared the signal of `close`.
                self._woken.wait(self._tick())
        try:
            self._shut_down()
        finally:
            self._ended.set()

    def _take_posts(self) -> None:
        self._woken.clear()
        while self._posted:
            self._posted.popleft()()

    def _tick(self) -> float:
        """A runner whose runs are all waiting looks less and less often."""
        workers = [each.worker for each in self._assignments.values() if each.worker]
        if not self._assignments:
            return CLOSE_IDLE_AFTER / 4
        return min((worker.tick for worker in workers), default=TICK)

    def _turn(self) -> None:
        for assignment in list(self._assignments.values()):
            self._staff(assignment)
        self._close_what_is_idle()
        workers = [
            each.worker for each in self._assignments.values() if each.worker and not each.worker.is_stopped
        ]
        if not workers:
            return
        if not 0 <= self._clock.now() - self._released_at < BUSY_SWEEP_EVERY:
            self._released_at = self._clock.now()
            self._release_the_dead()
        ready = self._queues.ready([worker.name for worker in workers if worker.target])
        with_messages = {name for name, _ in ready}
        for worker in workers:
            worker.has_messages = worker.name in with_messages
        self._start_fetches(workers, ready)
        self._start_parses(workers, ready)
        self._start_renders(workers, ready)
        self._start_sweeps(workers)

    def _follow(self, name: str, run: str, target: Target | None, watch: Watch) -> None:
        # Deliveries take the latest version of the target, as submissions do, and an open run keeps its own.
        lane = submissions_of(name) if is_submission(run) or not run else name
        assignment = self._assignments.setdefault(lane, Assignment(lane))
        assignment.target = target or assignment.target
        (assignment.runs if run else assignment.chores).ask(run).watches.add(watch)

    def _note_ends(self, worker: TargetWorker, moved: Sequence[Job]) -> None:
        """Has their submissions swept at once, those that another process opened included."""

        def ask() -> None:
            for id in () if worker.is_stopped else ids:
                self._assignments[worker.name].runs.ask(id)

        if ids := dict.fromkeys(job.run for job in moved if job.state not in OPEN):
            self._post(ask)

    def _staff(self, assignment: Assignment) -> None:
        """Gives a target a worker while it has runs. The one before must have ended first."""
        with self._trouble_of(assignment.name):
            if worker := assignment.worker:
                is_needed = assignment.has_runs and worker.target is assignment.target
                if not (is_needed or worker.is_stopped):
                    worker.stop()
                if not worker.has_ended:
                    return
                assignment.worker = None
                worker.close()
            if assignment.has_runs:
                target, for_submissions = assignment.target, assignment.name != target_in(assignment.name)
                assignment.worker = worker = TargetWorker(
                    assignment.name,
                    target,
                    self._new_worker,
                    parsers=self._parsers,
                    helpers=self._helpers,
                    versions=self._new_check(target, for_submissions) if target and self._new_check else None,
                )
                if for_submissions:
                    worker.pipeline.observe = partial(self._note_ends, worker)
            else:
                del self._assignments[assignment.name]

    @contextmanager
    def _trouble_of(self, name: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._assignments[name].fail(error)

    def _in_turn(
        self, stage: str, workers: list[TargetWorker], ready: Ready, *queues: Queue
    ) -> list[TargetWorker]:
        """Those with messages on these queues. The one that has waited longest for this stage is first."""
        waiting = (worker for worker in workers if any((worker.name, queue) in ready for queue in queues))
        return sorted(waiting, key=lambda worker: worker.served[stage])

    def _start(
        self, worker: TargetWorker, stage: str, work: Callable[[], None], then: Callable[[], None]
    ) -> None:
        """Runs `work` in a thread of its own, and afterwards `then` in the dispatcher's."""

        def run() -> None:
            try:
                work()
            except Exception as error:
                self._post(partial(end, error))
            else:
                self._post(partial(end, None))

        def end(error: Exception | None) -> None:
            worker.tasks[stage] -= 1
            then()
            assignment = self._assignments[worker.name]
            if error and not worker.is_stopped:
                assignment.fail(error)
            if stage != "sweep":
                worker.active_at = self._clock.now()
                for group in assignment.groups:
                    group.is_prompted = True

        worker.tasks[stage] += 1
        worker.served[stage] = next(self._task_numbers)
        try:
            threading.Thread(target=run, daemon=True).start()
        except RuntimeError as error:  # The system has no thread to give.
            end(error)

    def _consume(
        self,
        worker: TargetWorker,
        handle: Handler,
        messages: list[Message],
        on_finished: Callable[[list[Message]], None] | None = None,
    ) -> None:
        if newer := worker.versions and worker.versions.newer():
            self._post(partial(self._replace, worker, newer))
            return
        # After an error the stage must hand its jobs back now, and not when the traceback is dropped.
        with closing(handle(messages, worker.deadline)) as batches:
            for finished in batches:
                self._queues.delete(finished)
                if finished and on_finished:
                    on_finished(finished)

    def _replace(self, worker: TargetWorker, newer: Target) -> None:
        """The messages that it holds go back to their queues as it ends."""
        assignment = self._assignments[worker.name]
        if assignment.target is worker.target:
            assignment.target = newer
        worker.stop()

    def _start_fetches(self, workers: list[TargetWorker], ready: Ready) -> None:
        waiting = self._in_turn("fetch", workers, ready, Queue.URGENT, Queue.FETCH)
        self._fetch_shares.divide(waiting)
        for worker in waiting:
            with self._trouble_of(worker.name):
                if messages := self._fetch_shares.take(worker, ready):
                    end = partial(self._fetch_shares.end_batch, worker)
                    self._start(worker, "fetch", partial(self._fetch, worker, messages), end)
                    self._parsers.warm_up()
                    self._woken.set()  # It may have room for another batch.

    def _fetch(self, worker: TargetWorker, messages: list[Message]) -> None:
        def make_room(finished: list[Message]) -> None:
            assert worker.batch_sizes
            worker.batch_sizes.remove(finished)
            self._woken.set()

        self._consume(worker, worker.fetcher.handle, messages, make_room)

    def _start_parses(self, workers: list[TargetWorker], ready: Ready) -> None:
        for worker in self._in_turn("parse", workers, ready, Queue.PARSE):
            limit = min(
                max(worker.batch_sizes.batch if worker.batch_sizes else 0, PARSE_BATCH), 2 * PARSE_BATCH
            )
            if self._parse_slots.admit(worker.name) and (
                messages := self._receive(worker, Queue.PARSE, limit)
            ):
                free = partial(self._parse_slots.free, self._parse_slots.take(worker.name))
                self._start(
                    worker, "parse", partial(self._consume, worker, worker.parser.handle, messages), free
                )

    def _start_renders(self, workers: list[TargetWorker], ready: Ready) -> None:
        def end() -> None:
            self._renders, self._rendered_at = self._renders - 1, self._clock.now()

        for worker in self._in_turn("render", workers, ready, Queue.RENDER):
            with self._trouble_of(worker.name):
                if self._renders < self._renderer.browsers and (
                    messages := self._receive(worker, Queue.RENDER, 1)
                ):
                    self._renders, self._has_browser = self._renders + 1, True
                    handle = partial(worker.fetcher.handle, renderer=self._renderer.endpoint)
                    self._start(worker, "render", partial(self._consume, worker, handle, messages), end)

    @cached_property
    def _renderer(self) -> "ChildRenderer":
        from scrapeline.renderer.child import ChildRenderer
        from scrapeline.renderer.settings import RendererSettings

        return ChildRenderer(RendererSettings.load())

    def _receive(self, worker: TargetWorker, queue: Queue, limit: int) -> list[Message]:
        messages = []
        with self._trouble_of(worker.name):
            messages = self._queues.receive(worker.name, queue, holder=worker.pipeline.worker, limit=limit)
        if len(messages) == limit:
            self._woken.set()  # There may be more.
        return messages

    def _start_sweeps(self, workers: list[TargetWorker]) -> None:
        for worker, work, end in self._sweep_shares.take([(self._assignments[w.name], w) for w in workers]):
            self._start(worker, "sweep", work, end)

    def _close_what_is_idle(self) -> None:
        for pool in (self._parsers, self._helpers):
            pool.close_idle(for_seconds=CLOSE_IDLE_AFTER)
        if (
            self._has_browser
            and not self._renders
            and self._clock.now() > self._rendered_at + CLOSE_IDLE_AFTER
        ):
            self._has_browser = False
            self._renderer.close()

    def _shut_down(self) -> None:
        self._take_posts()
        for assignment in self._assignments.values():
            assignment.fail(RunnerClosed())
        workers = [each.worker for each in self._assignments.values() if each.worker]
        give_up_at = self._clock.now() + TIME_TO_STOP
        while any(worker.tasks.total() for worker in workers) and self._clock.now() < give_up_at:
            self._woken.wait(TICK)
            self._take_posts()
        for worker in workers:
            with suppress(OperationalError):  # The next worker tidies up after it.
                worker.close()
        self._parsers.close_idle()
        self._helpers.close_idle()
        if self._has_browser:
            self._renderer.close()


def _schedule_as_batch_work() -> None:
    """This thread, and those that it starts, will not push another off its core as they wake.

    Most that wake find the GIL taken and sleep again, and a parser has been interrupted for nothing.
    """
    if sys.platform == "linux":
        with suppress(OSError):  # A container may forbid it.
            if os.sched_getscheduler(0) == os.SCHED_OTHER:
                os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
