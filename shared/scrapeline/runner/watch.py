"""How a caller learns that the runner has done what it can for a run."""

import threading
from math import inf

from scrapeline.ports import Clock


class Watch:
    def __init__(self, clock: Clock) -> None:
        self._clock, self._ends_at = clock, inf
        self._ended = threading.Event()
        self._error: Exception | None = None

    def end(self, error: Exception | None = None) -> None:
        self._error = error
        self._ended.set()

    def end_within(self, seconds: float) -> None:
        self._ends_at = self._clock.now() + seconds

    def wait(self, seconds: float) -> bool:
        """Whether the work is over. If an error ended it, that is raised, and the run is left open."""
        has_ended = self._ended.wait(seconds)
        if has_ended and self._error:
            raise self._error
        return has_ended or self._clock.now() >= self._ends_at
