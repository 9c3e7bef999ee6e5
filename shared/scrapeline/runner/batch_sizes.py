"""How much fetch work a runner takes off its queue: enough to keep every host busy, and little more."""

import math
import threading
from collections import Counter
from collections.abc import Iterable

from scrapeline.jobs.message import Message
from scrapeline.ports import Clock
from scrapeline.targets import Target

LARGEST_BATCH = 256
_QUICK_BATCH = 0.5
"""Where a site proves quick, a batch grows to this many seconds' work."""
_SHARE_OF_WORK_DONE = 1 / 8
"""But to no more than this. Parsers wait for a batch, and a short run would end with the last one unparsed."""


class BatchSizes:
    """Thread-safe."""

    def __init__(self, target: Target, clock: Clock) -> None:
        self._clock, self.batch = clock, 0
        """About a second's work for a host: enough to share its writes, and little to keep an urgent job waiting."""
        self.fit(target)
        # In a batch of several hosts, a page that has been fetched is held until the slowest host's is.
        self._batches_in_hand = 2 if target.has_several_hosts else 1
        self._in_hand: Counter[str] = Counter()
        self._finished: Counter[str] = Counter()
        self._counted_since, self._done = clock.now(), 0
        self._lock = threading.Lock()

    def fit(self, target: Target) -> None:
        """A spider's pace is known only once its run has begun."""
        self.concurrency = target.fetch.concurrency
        self._largest = max(
            min(math.ceil(target.fetch.rate or LARGEST_BATCH), LARGEST_BATCH), self.concurrency
        )
        self._smallest = min(self._largest, max(16, 4 * self.concurrency))
        self.batch = min(max(self.batch, self._smallest), self._largest)

    def add(self, messages: Iterable[Message]) -> None:
        with self._lock:
            self._in_hand.update(message.host for message in messages)

    def remove(self, messages: Iterable[Message]) -> None:
        with self._lock:
            self._in_hand -= (finished := Counter(message.host for message in messages))
            self._finished += finished
            self._done += finished.total()
            if (seconds := abs(self._clock.now() - self._counted_since)) >= _QUICK_BATCH:
                pace = max(self._finished.values(), default=0) / seconds
                wanted = int(min(pace * _QUICK_BATCH, self._done * _SHARE_OF_WORK_DONE))
                self.batch = min(max(wanted, self._smallest), self._largest)
                self._finished, self._counted_since = Counter(), self._clock.now()

    @property
    def full_hosts(self) -> list[str]:
        """Each has its next batch in hand already."""
        with self._lock:
            return [host for host, jobs in self._in_hand.items() if jobs > self.batch * self._batches_in_hand]

    @property
    def hosts(self) -> set[str]:
        """Those of which it holds a job."""
        with self._lock:
            return set(self._in_hand)

    def is_full(self, most_threads: int) -> bool:
        with self._lock:
            threads = sum(min(jobs, self.concurrency) for jobs in self._in_hand.values())
        return threads > max(most_threads, self.concurrency)
