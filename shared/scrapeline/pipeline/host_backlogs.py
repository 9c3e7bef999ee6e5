"""How much of each host's time its queued jobs will take, so that no host fills a window that all of them share.

It is only an estimate, and only decides which jobs stay parked. `fetch/pacing/` keeps the limits.
"""

import math
from collections import Counter
from dataclasses import dataclass

from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.ports.documents import DocumentKind
from scrapeline.runs.target_state import TargetState

_FEW_JOBS = 10
"""A worker queues so many of a host without asking, so a host with only a few pages needs no document."""
_HOSTS_COUNTED = 100_000


@dataclass
class Backlog:
    of: tuple[str, float] = ("", 0.0)
    """The run, and when it was last resumed. A cancel or a pause empties the queue."""
    until: float = 0.0


BACKLOGS = DocumentKind("backlog", Backlog)


class HostBacklogs:
    def __init__(self, pipeline: Pipeline, target: str, state: TargetState) -> None:
        self._backlogs, self._clock = BACKLOGS.register(pipeline.backend.documents), pipeline.clock
        self._target, self._of = target, (state.run.id if state.run else "", state.resumed_at)
        self._asked: Counter[str] = pipeline.cache.get(f"queued by host {target}", self._of, Counter)
        if len(self._asked) > _HOSTS_COUNTED:
            self._asked.clear()

    def add(self, host: str, jobs: int, *, rate: float, most_seconds: float) -> int:
        """Adds as many of the jobs as keep the backlog within about that time, and returns their number."""
        self._asked[host] += jobs
        if self._asked[host] <= _FEW_JOBS:
            return jobs

        def add(backlog: Backlog) -> int:
            now = self._clock.now()
            until = max(backlog.until if backlog.of == self._of else 0.0, now)
            # Jobs that come singly cost more.
            room = math.ceil((now + most_seconds - until) * rate / _FEW_JOBS) * _FEW_JOBS
            if (added := min(jobs, room)) > 0:
                backlog.of, backlog.until = self._of, round(until + added / rate, 3)
            return max(added, 0)

        return self._backlogs.update(f"{self._target}/{host}", add)

    def correct(self, host: str, seconds: float) -> None:
        """For a fetcher that finds a host slower than its rate."""
        self._backlogs.put(f"{self._target}/{host}", Backlog(self._of, round(self._clock.now() + seconds, 3)))
