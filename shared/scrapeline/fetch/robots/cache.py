"""Caches each origin's robots.txt. One worker downloads it, and all share the copy."""

import hashlib
import threading
from collections.abc import Callable
from dataclasses import dataclass

from scrapeline.extract.captures import Capture, warc
from scrapeline.fetch.robots.rules import Robots
from scrapeline.jobs.job import CaptureRef
from scrapeline.ports import Backend, Clock, MissingBlob
from scrapeline.ports.documents import DocumentKind

LIFETIME = 24 * 3600.0
_WAIT_FOR_ANOTHER_WORKER = 5.0
_ORIGINS_KEPT = 1000


@dataclass
class RobotsFile:
    fetched_at: float = 0.0
    capture: CaptureRef | None = None
    """None if the site has no such file.

    The content is in a blob, since it may be too large for a document.
    """
    claimed_until: float = 0.0


ROBOTS_FILES = DocumentKind("robots", RobotsFile)


@dataclass
class _Known:
    lock: threading.Lock
    rules: Robots | None = None
    fetched_at: float = 0.0


class RobotsCache:
    def __init__(self, backend: Backend, clock: Clock, *, key_prefix: str, poll: float) -> None:
        self._files = ROBOTS_FILES.register(backend.documents)
        self._blobs, self._clock, self._key_prefix, self._poll = backend.blobs, clock, key_prefix, poll
        self._known: dict[str, _Known] = {}

    def rules(self, origin: str, *, since: float, download: Callable[[], Capture | None]) -> Robots:
        """The origin's rules, fetched no earlier than `since`. A failed download is not cached."""
        if len(self._known) > _ORIGINS_KEPT:
            self._known = {}
        known = self._known.get(origin) or self._known.setdefault(origin, _Known(threading.Lock()))
        with known.lock:
            since = max(since, self._clock.now() - LIFETIME)
            if known.rules is None or known.fetched_at < since:
                known.rules, known.fetched_at = self._shared(origin, since) or self._download(
                    origin, download
                )
                # `since` may come from a clock that is ahead of ours. What was just read counts as fresh
                # anyway.
                known.fetched_at = max(known.fetched_at, since)
            return known.rules

    def _shared(self, origin: str, since: float) -> tuple[Robots, float] | None:
        """Waits for a fresh copy from another worker. None means that this worker must download the file."""

        def claim_unless_fresh(file: RobotsFile) -> RobotsFile | bool:
            now = self._clock.now()
            if file.fetched_at >= since:
                return file
            if file.claimed_until > now:
                return False
            file.claimed_until = now + _WAIT_FOR_ANOTHER_WORKER
            return True

        while (file := self._files.update(origin, claim_unless_fresh)) is False:
            self._clock.sleep(self._poll)
        if file is True:
            return None
        try:
            content = warc.decode(self._blobs.get(*file.capture)).body if file.capture else b""
        except (MissingBlob, warc.DamagedCapture):
            return None
        return Robots(content), file.fetched_at

    def _download(self, origin: str, download: Callable[[], Capture | None]) -> tuple[Robots, float]:
        try:
            capture = download()
            stored = self._store(capture) if capture else None
        except Exception:
            self._files.update(origin, lambda file: setattr(file, "claimed_until", 0.0))
            raise
        now = self._clock.now()

        def publish(file: RobotsFile) -> None:
            file.fetched_at, file.capture, file.claimed_until = now, stored, 0.0

        self._files.update(origin, publish)
        return Robots(capture.body if capture else b""), now

    def _store(self, capture: Capture) -> CaptureRef:
        record = warc.encode(capture, {})
        key = f"{self._key_prefix}robots/{hashlib.sha256(record).hexdigest()[:16]}.warc.gz"
        self._blobs.put(key, record)
        return CaptureRef(key, 0, len(record))
