"""A thread pool for each host.

It has no more threads than the host has slots, since the rest would only wait. Where a host answers faster than
we can work, most of them rest: they would only pass the GIL around, and that slows every request. But those
that are left may then get slow pages. So a rest during which the process had little to do ends all resting for a while.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

Task = Callable[[], float]
"""Returns the seconds that the host took to begin its answer, or infinity if that is not known."""

_OWN_SECONDS = 0.0004
"""About the least processor time that a request takes. One more thread is of use for each such span of waiting."""
_REST_SECONDS = 0.1
_BUSY_SHARE_OF_A_CORE = 1 / 3
_NO_REST_SECONDS = 1.0


@dataclass
class _ThreadPool:
    tasks: deque[Task] = field(default_factory=deque)
    threads: int = 0
    resting: int = 0


class HostPools:
    def __init__(self, size: int) -> None:
        self._size = size
        self._pools: dict[str, _ThreadPool] = {}
        self._no_rest_until = 0.0
        self._lock = threading.Lock()

    @property
    def is_idle(self) -> bool:
        return not self._pools

    def assign(self, host: str, tasks: Sequence[Task]) -> None:
        """Runs tasks on the host's pool, in order and after its earlier ones. A task must not raise."""
        with self._lock:
            pool = self._pools.setdefault(host, _ThreadPool())
            pool.tasks += tasks
            added = min(len(tasks), self._size - pool.threads)
            pool.threads += added
        for started in range(added):
            try:
                # A daemon, so that a hung site cannot keep a process that was told to stop.
                threading.Thread(target=self._work, args=(host, pool), daemon=True).start()
            except RuntimeError:  # The system has no thread to give. The pool must still become idle.
                with self._lock:
                    self._lose_threads(host, pool, added - started)
                raise

    def _work(self, host: str, pool: _ThreadPool) -> None:
        while task := self._next(host, pool):
            began, host_seconds = time.monotonic(), task()
            # A host may also begin at once, and then take its time.
            is_quick = time.monotonic() - began < _REST_SECONDS / 2 and host_seconds < _REST_SECONDS
            if is_quick and began >= self._no_rest_until:
                self._rest_if_spare(pool, 1 + host_seconds // _OWN_SECONDS)

    def _rest_if_spare(self, pool: _ThreadPool, of_use: float) -> None:
        with self._lock:
            if not pool.tasks or pool.threads - pool.resting - 1 < of_use:
                return
            pool.resting += 1
        worked = time.process_time()
        time.sleep(_REST_SECONDS)
        if pool.tasks and time.process_time() - worked < _REST_SECONDS * _BUSY_SHARE_OF_A_CORE:
            self._no_rest_until = time.monotonic() + _NO_REST_SECONDS
        with self._lock:
            pool.resting -= 1

    def _next(self, host: str, pool: _ThreadPool) -> Task | None:
        with self._lock:
            if pool.tasks:
                return pool.tasks.popleft()
            self._lose_threads(host, pool, 1)
            return None

    def _lose_threads(self, host: str, pool: _ThreadPool, count: int) -> None:
        pool.threads -= count
        if not pool.threads:
            del self._pools[host]
