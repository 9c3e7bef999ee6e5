"""Follows a run that others work on, by reading the store."""

from typing import Protocol

from scrapeline.pipeline.pipeline import Pipeline

_READ_EVERY = 0.5


class RunWatch(Protocol):
    def wait(self, seconds: float) -> bool:
        """Whether the run has ended or paused. If it has not, this waits up to `seconds` for that."""


class StoreWatch:
    def __init__(self, pipeline: Pipeline, run: str) -> None:
        self._pipeline, self._run = pipeline, run
        self._read_at, self._is_over = float("-inf"), False

    def wait(self, seconds: float) -> bool:
        pipeline = self._pipeline
        if not self._is_over and not (seconds and 0 <= pipeline.clock.now() - self._read_at < _READ_EVERY):
            self._is_over, self._read_at = self._read(), pipeline.clock.now()
        if not self._is_over:
            pipeline.clock.sleep(seconds)
        return self._is_over

    def _read(self) -> bool:
        run = self._pipeline.runs.get(self._run)
        if run is None or not run.is_open:
            return True
        return run.is_active and bool(self._pipeline.states.get(run.target, max_age=_READ_EVERY).paused)
