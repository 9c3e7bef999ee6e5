"""What a route is given: the workspace, who acts, and the limits of this one request."""

import threading
import time
from dataclasses import dataclass, field

from scrapeline.operations.workspace import Workspace


@dataclass(frozen=True)
class ApiLimits:
    request_bytes: int = 8 * 2**20
    page_bytes: int = 2 * 2**20
    """A page ends early once its items are this large. It always has one, if there is any."""
    answer_bytes: int | None = None
    """A larger answer is refused. Without it, a download may be of any size."""
    seconds: float | None = None
    """After this long a wait ends, a page is cut short, and a long action stops in good order."""


class CallStop(threading.Event):
    """It counts as set once the server is closing, or the request is out of time."""

    def __init__(self, closing: threading.Event, seconds: float | None) -> None:
        super().__init__()
        self._closing, self._at = closing, time.monotonic() + (seconds or threading.TIMEOUT_MAX / 2)

    def is_set(self) -> bool:
        return self._closing.is_set() or time.monotonic() >= self._at

    def wait(self, timeout: float | None = None) -> bool:
        left = max(self._at - time.monotonic(), 0)
        return self._closing.wait(left if timeout is None else min(left, timeout)) or self.is_set()


@dataclass(frozen=True)
class ApiCall:
    workspace: Workspace
    by: str
    limits: ApiLimits
    stop: threading.Event
    headers: dict[str, str] = field(default_factory=dict)
    """For the answer."""
