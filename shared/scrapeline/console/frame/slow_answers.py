"""Work that may outlast a request. Its page says that it is loading, and asks again."""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

T = TypeVar("T")


class SlowAnswers:
    def __init__(self) -> None:
        self._latest: dict[Hashable, tuple[object, Future[Any]]] = {}
        self._lock = threading.Lock()

    def get(
        self, key: Hashable, version: object, work: Callable[[], T], *, seconds: float | None
    ) -> T | None:
        """None if it is not ready in time. An answer is kept until its version changes, and an error is raised once."""
        with self._lock:
            if key not in self._latest or self._latest[key][0] != version:
                self._latest[key] = version, _started(work)
            future: Future[T] = self._latest[key][1]
        if not wait([future], seconds).done:
            return None
        if future.exception():
            with self._lock:
                self._latest.pop(key, None)
        return future.result()


def _started(work: Callable[[], T]) -> Future[T]:
    """Not in a pool, whose threads would keep the process from ending."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
