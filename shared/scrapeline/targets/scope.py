"""Which hosts belong to a target."""

import threading
from collections.abc import Iterator
from pathlib import Path

from scrapeline.targets.start import host_of
from scrapeline.targets.target import Target
from scrapeline.targets.url_list import read_urls


class Scope:
    """The target's `hosts`, or else its start URLs' hosts with and without `www.`. Thread-safe."""

    def __init__(self, project_root: Path, target: Target) -> None:
        self._root = project_root
        self._target = target
        self._inline = frozenset(map(_site, target.written_urls))
        self._listed: set[str] = set()
        self._unread: Iterator[str] | None = None
        self._lock = threading.Lock()

    def allows(self, host: str) -> bool:
        """Whether a host is the target's. Raises TargetError if that needs a URL list that cannot be read."""
        if self._target.hosts is not None:
            return host in self._target.hosts
        if self._target.may_go_anywhere:
            return True
        site = host.removeprefix("www.")
        return site in self._inline or site in self._listed or self._is_listed(site)

    def _is_listed(self, site: str) -> bool:
        """Whether a URL list has this site.

        It reads only as far as it must, since a list may have millions.
        """
        with self._lock:
            lists = (start for start in self._target.start if start.file)
            # After an error the lists are read again from the top.
            unread, self._unread = (
                self._unread or (url for s in lists for url in read_urls(self._root, s)),
                None,
            )
            while site not in self._listed and (url := next(unread, None)):
                self._listed.add(_site(url))
            self._unread = unread
            return site in self._listed


def _site(url: str) -> str:
    return host_of(url).removeprefix("www.")
