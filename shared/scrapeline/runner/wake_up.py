"""How a runner's dispatcher and its callers wake each other."""

from contextlib import suppress
from queue import Empty, SimpleQueue


class WakeUp:
    """Wakes one thread. Ctrl-C in a method of `threading.Event` can leave that event's lock held for ever."""

    def __init__(self) -> None:
        self._calls = SimpleQueue[None]()

    def set(self) -> None:
        self._calls.put(None)

    def clear(self) -> None:
        for _ in range(self._calls.qsize()):
            self._calls.get()

    def wait(self, seconds: float) -> None:
        with suppress(Empty):
            self._calls.get(timeout=seconds)
