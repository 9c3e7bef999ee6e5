"""Keeps libcurl's handles between requests, so that their connections are used again."""

import os
import resource
import threading
from dataclasses import dataclass, field
from typing import NamedTuple

import pycurl

MOST_IDLE = 64
"""In the whole process. Each has three open files, and under 1 MB if it has read the usual CA bundle."""
_OPEN_FILES = 4096


class Route(NamedTuple):
    origin: str
    proxy: str | None


@dataclass(eq=False)
class Handle:
    """Holds at most one connection, and serves one request at a time."""

    owner: object
    """No other may use it, since its connection passed this owner's address guard and CA bundle."""
    route: Route
    curl: pycurl.Curl
    addresses: list[str] = field(default_factory=list)
    """Those of the route's site, or of its proxy, when it was last connected to."""
    set_up_for: object = None
    """All that its options depend on, but for the path. A request that has the same needs no others."""

    def reset(self) -> None:
        """Lets go of the request and the response, and keeps the connection."""
        self.curl.reset()
        self.set_up_for = None


class HandlePool:
    """Thread-safe."""

    def __init__(self) -> None:
        self._idle: list[Handle] = []
        """The one that was used last comes last."""
        self._inherited: list[Handle] = []
        self._lock = threading.Lock()
        os.register_at_fork(after_in_child=self._disown)

    def take(self, owner: object, route: Route) -> Handle:
        return self._take_idle(owner, route) or Handle(owner, route, pycurl.Curl())

    def give_back(self, handle: Handle) -> None:
        with self._lock:
            self._idle.append(handle)
            spare = self._idle.pop(0) if len(self._idle) > MOST_IDLE else None
        if spare:
            spare.curl.close()

    def close(self, owner: object) -> None:
        with self._lock:
            owned = [handle for handle in self._idle if handle.owner is owner]
            self._idle = [handle for handle in self._idle if handle.owner is not owner]
        for handle in owned:
            handle.curl.close()

    def _take_idle(self, owner: object, route: Route) -> Handle | None:
        with self._lock:
            stalest = None
            for handle in reversed(self._idle):
                if handle.owner is owner:
                    if handle.route == route:
                        self._idle.remove(handle)
                        return handle
                    stalest = handle
            if stalest is None or len(self._idle) < MOST_IDLE:
                return None
            # A new handle would push this one out, and would have to read the CA bundle again.
            self._idle.remove(stalest)
            return Handle(owner, route, stalest.curl)

    def _disown(self) -> None:
        """A forked child shares its parent's sockets. To use or close a handle would write to one."""
        self._inherited += self._idle
        self._idle, self._lock = [], threading.Lock()


def raise_open_files_limit() -> None:
    """The usual soft limits, 1,024 on Linux and 256 on macOS, are too low for 256 handles at work."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < _OPEN_FILES:
        wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(_OPEN_FILES, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


POOL = HandlePool()
