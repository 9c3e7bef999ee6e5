"""Has a Lambda function take up a target's work now, so that the sweep's next minute is only the fallback."""

import threading
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Literal, Protocol

from scrapeline.jobs.job import Job
from scrapeline.jobs.states import OPEN, State
from scrapeline.ports import Jobs, StoreError
from scrapeline.runs.ids import is_submission, target_of


class Invoke(Protocol):
    def __call__(
        self,
        function: Literal["scheduler", "retry", "publisher"],
        target: str,
        submissions: Sequence[str] = (),
        /,
    ) -> None:
        """Starts a function for a target, or the sweep for these submissions of it. It does not wait."""


class SweepPrompter:
    """Asks for a run's sweep as soon as the last of its jobs in hand has ended. Thread-safe."""

    def __init__(self, jobs: Jobs, invoke: Invoke) -> None:
        self._jobs, self._invoke = jobs, invoke
        self._runs: set[str] = set()
        self._lock = threading.Lock()

    def observe(self, moved: Iterable[Job]) -> None:
        # Not a job that was parked: a sweep might admit it, only for it to be parked again, and so on.
        with self._lock:
            self._runs.update(job.run for job in moved if job.state not in OPEN)

    def prompt(self, *also: str) -> None:
        """For the runs of which a job has ended since the last call, and any others that are named.

        Each worker reads the tally after its own write, so of several that end together, the last sees no job left.
        """
        with self._lock:
            runs, self._runs = self._runs.union(also), set()
        submissions: dict[str, list[str]] = {}
        for run in sorted(runs):
            with suppress(StoreError):
                tally = self._jobs.tally(run)
                if not is_submission(run):
                    if not tally.live:
                        self._invoke("retry", target_of(run))
                # Its window is short, so a job that waits to be retried must not hold back the parked ones.
                elif not tally.live or (tally.parked and not tally.count([State.QUEUED, State.FETCHING])):
                    submissions.setdefault(target_of(run), []).append(run)
        for target, ids in submissions.items():
            with suppress(StoreError):
                self._invoke("retry", target, ids)
