"""How targets share a runner's fetching: which of them may take a batch off its queue now, and how large a one."""

from collections import Counter

from scrapeline.jobs.message import Message, Queue
from scrapeline.ports import Clock
from scrapeline.runner.queues import Ready, WorkQueues
from scrapeline.runner.slots import Slot, Slots
from scrapeline.runner.target_worker import TargetWorker

MOST_THREADS = 256
"""For requests. They are divided among the targets that are fetching, but each may have its `concurrency`."""
FETCH_BATCH = 128
_TARGETS_AT_ONCE, _MOST_TARGETS = 16, 256
_TARGETS_ON_ONE_HOST = 4


class FetchShares:
    def __init__(self, queues: WorkQueues, clock: Clock) -> None:
        self._queues = queues
        self._slots = Slots(clock, size=_TARGETS_AT_ONCE, most=_MOST_TARGETS)
        self._fetching: dict[TargetWorker, Slot] = {}
        self._targets_on: Counter[str] = Counter()
        self._threads_each = MOST_THREADS

    def divide(self, waiting: list[TargetWorker]) -> None:
        """Call it before each round of `take`, with the workers that have messages to fetch."""
        self._targets_on = Counter(
            host for each in self._fetching if each.batch_sizes for host in each.batch_sizes.hosts
        )
        self._threads_each = MOST_THREADS // max(len(self._fetching.keys() | waiting), 1)

    def take(self, worker: TargetWorker, ready: Ready) -> list[Message]:
        """One batch, for the hosts that want work. One host's backlog does not hide the others' jobs."""
        target, sizes, taken = worker.target, worker.batch_sizes, list[Message]()
        assert target and sizes
        if target.spider:
            sizes.fit(worker.pipeline.target(target.name) or target)
        if not (worker in self._fetching or self._slots.admit(worker)) or sizes.is_full(self._threads_each):
            return taken
        # More targets than a host has slots would only wait in line, and each would poll the store.
        most = max(sizes.concurrency, _TARGETS_ON_ONE_HOST)
        crowded, hosts_before = (
            [host for host, targets in self._targets_on.items() if targets >= most],
            sizes.hosts,
        )
        for queue in (Queue.URGENT, Queue.FETCH):
            not_for = [*sizes.full_hosts, *crowded]
            if (worker.name, queue) in ready and ready[worker.name, queue] not in not_for:
                messages = self._queues.receive(
                    worker.name,
                    queue,
                    holder=worker.pipeline.worker,
                    limit=max(min(FETCH_BATCH, self._threads_each), sizes.batch),
                    per_host=sizes.batch,
                    not_for=not_for,
                )
                sizes.add(messages)
                taken += messages
        self._targets_on.update(sizes.hosts - hosts_before)
        if taken and worker not in self._fetching:
            self._fetching[worker] = self._slots.take(worker)
        return taken

    def end_batch(self, worker: TargetWorker) -> None:
        if not worker.tasks["fetch"]:
            self._slots.free(self._fetching.pop(worker))
