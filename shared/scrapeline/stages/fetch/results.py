"""The result of each fetch, collected so that a batch's results are stored together."""

import threading
from collections import deque
from typing import NamedTuple

from scrapeline.extract.captures import Capture
from scrapeline.jobs.job import BodyNote, Job, Validators

_FLUSH_BYTES = 32 * 1024 * 1024


class FetchResult(NamedTuple):
    job: Job
    at: float
    problem: Exception | None = None
    record: bytes = b""
    validators: Validators | None = None
    not_modified: bool = False
    screenshot: bytes = b""
    """A WARC record too."""
    pictures: bytes = b""
    """The WARC records that must follow `record`."""
    body: BodyNote | None = None
    to_encode: Capture | None = None
    """A small page, whose `record` is made as the batch is stored."""

    @property
    def size(self) -> int:
        page = self.to_encode.body if self.to_encode else self.record
        return len(page) + len(self.screenshot) + len(self.pictures)


class FetchResults:
    """Many threads add, and one takes. The taker is not woken for each page, which would cost more than the fetch."""

    def __init__(self, expected: int, longest_wait: float) -> None:
        self._missing, self._longest_wait = expected, longest_wait
        self._results: deque[FetchResult] = deque()
        self._bytes = 0
        self._changed = threading.Condition()

    def add(self, result: FetchResult) -> None:
        with self._changed:
            self._results.append(result)
            self._missing -= 1
            self._bytes += result.size
            if len(self._results) == 1 or self._is_full:
                self._changed.notify()

    def wait(self, now: float, timeout: float) -> bool:
        """Whether they should be stored now: all have come, or they should wait no longer for a slow page."""
        with self._changed:
            if self._results:
                timeout = min(timeout, self._results[0].at + self._longest_wait - now)
            if timeout > 0 and not self._is_full:
                self._changed.wait(timeout)
            return self._is_full or timeout <= 0

    def take(self) -> list[FetchResult]:
        """As many as belong in one object."""
        with self._changed:
            taken, before = [], self._bytes
            while self._results and before - self._bytes < _FLUSH_BYTES:
                taken.append(self._results.popleft())
                self._bytes -= taken[-1].size
            return taken

    @property
    def _is_full(self) -> bool:
        return not self._missing or self._bytes >= _FLUSH_BYTES
