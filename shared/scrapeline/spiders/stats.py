"""A spider's stats. Each page begins with those of the open spider, and the run adds up what pages count."""

from datetime import UTC, datetime
from typing import Any

from scrapy.statscollectors import StatsCollector

_MOST_COUNTS = 30
_SCRAPYS_OWN = ("request_depth_", "depth/", "httperror/", "urllength/", "retry/")
START_TIME = "start_time"


class _NotedStats(dict[str, Any]):
    """Only a collector's `get_value` calls `get`."""

    def __init__(self, stats: dict[str, Any], read: set[str]) -> None:
        super().__init__(stats)
        self._read = read

    def get(self, key: str, default: Any = None, /) -> Any:
        if isinstance(super().get(key), int | None):
            self._read.add(key)
        return super().get(key, default)


class PageStats:
    def __init__(self, collector: StatsCollector) -> None:
        self._collector = collector
        self._at_opening = {START_TIME: datetime.now(UTC)} | collector.get_stats()
        self.read: set[str] = set()
        """The keys that the project has asked for on this page, and that other pages may count too."""

    def reset(self) -> None:
        self.read.clear()
        self._collector.set_stats(_NotedStats(self._at_opening, self.read))

    def counts(self) -> dict[str, int]:
        counts = [
            (str(name)[:100], value - before)
            for name, value in self._collector.get_stats().items()
            if type(value) is int and not str(name).startswith(_SCRAPYS_OWN)
            if type(before := self._at_opening.get(name, 0)) is int and value != before
        ]
        return dict(counts[:_MOST_COUNTS])
