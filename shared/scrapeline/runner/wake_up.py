"""How a runner's dispatcher and its callers wake each other."""

import threading
from contextlib import suppress


class WakeUp:
    """Wakes one thread. Ctrl-C in a method of `threading.Event` can leave that event's lock held for ever."""

    def __init__(self) -> None:
        self._asleep = threading.Lock()
        self.clear()

    def set(self) -> None:
        with suppress(RuntimeError):  # It has been set already.
            self._asleep.release()

    def clear(self) -> None:
        self._asleep.acquire(blocking=False)

    def wait(self, seconds: float) -> None:
        self._asleep.acquire(timeout=max(seconds, 0))
