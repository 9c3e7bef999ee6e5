"""The messages that a fetcher holds, in a line for each host, and which of them make the next batches. No I/O."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import chain

from scrapeline.jobs.message import Message
from scrapeline.monitoring.costs import BATCH_SIZE, LARGEST_BATCH
from scrapeline.pipeline.batches import in_batches


class HostLines:
    def __init__(self, *, batch_size: int, concurrency: int, most_requests: int) -> None:
        """The first two are for each host. `most_requests` is how many all hosts together may have in flight."""
        self._batch_size, self._concurrency, self._most_requests = batch_size, concurrency, most_requests
        self._waiting: dict[str, deque[Message]] = {}
        self._begun: Counter[str] = Counter()

    @property
    def has_room(self) -> bool:
        return sum(min(jobs, self._concurrency) for jobs in self._begun.values()) < self._most_requests

    def add(self, messages: Iterable[Message]) -> None:
        for message in messages:
            self._waiting.setdefault(message.host, deque()).append(message)

    def begin(self) -> Iterator[list[Message]]:
        """A batch for each host that has none, while there is room. Hosts with only a few jobs share one."""
        shared: list[Message] = []
        for host in [host for host in self._waiting if host not in self._begun]:
            if not self.has_room:
                break
            batch = self._take(host)
            if len(batch) >= BATCH_SIZE or host in self._waiting:
                yield batch
                continue
            if len(shared) + len(batch) > LARGEST_BATCH:
                yield shared
                shared = []
            shared += batch
        if shared:
            yield shared

    def finish(self, messages: Iterable[Message]) -> None:
        self._begun -= Counter(message.host for message in messages)

    def give_up(self) -> list[Message]:
        """Empties the lines."""
        lines, self._waiting = self._waiting, {}
        return list(chain.from_iterable(lines.values()))

    def _take(self, host: str) -> list[Message]:
        line = self._waiting.pop(host)
        batch = next(in_batches(line, self._batch_size))
        for _ in batch:
            line.popleft()
        if line:  # Behind the other hosts, so that they take turns when there is no room for all.
            self._waiting[host] = line
        self._begun[host] = len(batch)
        return batch
