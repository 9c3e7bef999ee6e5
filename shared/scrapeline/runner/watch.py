"""How a caller learns that the runner has done what it can for a run."""

from math import inf

from scrapeline.ports import Clock
from scrapeline.runner.wake_up import WakeUp


class Watch:
    def __init__(self, clock: Clock) -> None:
        self._clock, self._ends_at = clock, inf
        self._has_ended, self._woken = False, WakeUp()
        self._error: Exception | None = None

    def end(self, error: Exception | None = None) -> None:
        self._error, self._has_ended = error, True
        self._woken.set()

    def end_within(self, seconds: float) -> None:
        self._ends_at = self._clock.now() + seconds

    def wait(self, seconds: float) -> bool:
        """Whether the work is over. If an error ended it, that is raised, and the run is left open."""
        if seconds and not self._has_ended:
            self._woken.wait(seconds)  # Any other thread that waits sits out its seconds.
        if (has_ended := self._has_ended) and self._error:
            raise self._error
        return has_ended or self._clock.now() >= self._ends_at
