"""How targets share a runner's sweeping: whose runs are due for a sweep, and what follows from its verdict."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from scrapeline.ports import Clock
from scrapeline.runner.queues import WorkQueues
from scrapeline.runner.slots import Slots
from scrapeline.runner.sweeps import Followed, SweepGroup, leaves_chores, sweep_cancelled_run, sweep_run
from scrapeline.runner.target_worker import TICK, Assignment, TargetWorker
from scrapeline.runner.watch import Watch
from scrapeline.runs.ids import is_submission

BUSY_SWEEP_EVERY = 0.25
"""A sweep can do little for a run that has work in hand, and takes time from that work."""
LONGEST_WAIT_FOR_AN_EVENT = 5.0
"""Of a submission. While more keep coming and their webhook is down, the deliveries never come to an end."""
_SWEEPS_AT_ONCE = 4


class Sweep(NamedTuple):
    worker: TargetWorker
    work: Callable[[], None]
    """For a thread of its own."""
    end: Callable[[], None]
    """For the dispatcher, afterwards."""


class SweepShares:
    def __init__(self, queues: WorkQueues, clock: Clock, post: Callable[[Callable[[], None]], None]) -> None:
        """`post` has the dispatcher call a function."""
        self._queues, self._clock, self._post = queues, clock, post
        self._slots = Slots(clock, size=_SWEEPS_AT_ONCE, most=256)

    def take(self, at_work: Sequence[tuple[Assignment, TargetWorker]]) -> Iterator[Sweep]:
        """The sweeps to start now. The group that has waited longest is first."""
        due = [
            (group, assignment, worker)
            for assignment, worker in at_work
            for group in assignment.groups
            if group.runs and not group.is_sweeping and self._is_due(group, worker, len(at_work))
        ]
        for group, assignment, worker in sorted(due, key=lambda each: each[0].swept_at):
            if self._slots.admit(group):
                yield self._begin(group, assignment, worker)

    def _is_due(self, group: SweepGroup, worker: TargetWorker, targets: int) -> bool:
        is_busy = worker.has_messages or worker.tasks.total() > worker.tasks["sweep"]
        if group.is_urgent or (group.is_prompted and not is_busy):
            return True
        # The more targets there are, the longer each waits, so that sweeping takes the same share of the time.
        rest = (BUSY_SWEEP_EVERY if is_busy else TICK) * max(targets / _SWEEPS_AT_ONCE, 1)
        return not 0 <= self._clock.now() - group.swept_at < max(rest, worker.tick)

    def _begin(self, group: SweepGroup, assignment: Assignment, worker: TargetWorker) -> Sweep:
        runs = [(followed, list(followed.watches)) for followed in group.take_next()]
        slot, group.is_sweeping = self._slots.take(group), True

        def sweep_each() -> None:
            for followed, watches in runs:
                try:
                    if not worker.is_stopped and self._sweep(worker, followed.id):
                        has_chores = worker.target is not None and leaves_chores(worker.pipeline, followed.id)
                        self._post(partial(settle, followed, watches, None, has_chores))
                except Exception as error:
                    self._post(partial(settle, followed, watches, error))

        def settle(
            followed: Followed, watches: list[Watch], error: Exception | None, has_chores: bool = False
        ) -> None:
            if worker.is_stopped:  # The sweep may have been cut short. The next worker makes another.
                return
            followed.watches.difference_update(watches)
            if has_chores:
                assignment.chores.ask("").watches.update(watches)
                for watch in watches if is_submission(followed.id) else ():
                    watch.end_within(LONGEST_WAIT_FOR_AN_EVENT)
            else:
                for watch in watches:
                    watch.end(error)
            if not followed.is_asked_again:
                del group.runs[followed.id]

        def end() -> None:
            self._slots.free(slot)
            group.is_sweeping, group.swept_at = False, self._clock.now()

        return Sweep(worker, sweep_each, end)

    def _sweep(self, worker: TargetWorker, run: str) -> bool:
        if worker.target is None:
            return sweep_cancelled_run(worker.pipeline, run, worker.deadline)
        return sweep_run(worker.pipeline, self._queues, worker.name, run, worker.deadline)
