"""Queues on the virtual clock, which keep no more promises than SQS does, and also lose messages."""

import itertools
from dataclasses import dataclass, replace

from scrapeline.jobs.message import Message, Queue

VISIBILITY_TIMEOUT = 1800.0
MOST_RECEIVES = 5


@dataclass(eq=False)
class _Entry:
    message: Message
    queue: Queue
    visible_at: float
    receives: int = 0
    holder: object = None

    def is_in(self, queue, lane):
        return self.queue is queue and lane in (None, self.message.lane)


def _is_from_a_shared_queue(message):
    return message.queue is Queue.PARSE or message.is_submitted


class Broker:
    def __init__(self, world, faults):
        self._world, self._faults, self._entries, self._waiters = world, faults, {}, []
        self._receipts = itertools.count()
        self.lost = set()

    def send(self, messages):
        random = self._world.random
        for message in messages:
            fault = self._faults.pick("message doubled", "message late", "message lost", weight=4)
            if fault == "message lost":
                self.lost.add(message.job)
                continue
            delays = [random.choice((3, 100, 3000)) if fault == "message late" else random.expovariate(20)]
            delays += [random.choice((0, 0.5, 100, 3000))] * (fault == "message doubled")
            for delay in delays:
                entry = _Entry(message, message.queue, self._world.now + message.delay + delay)
                self._entries[str(next(self._receipts))] = entry
        self._world.notify(self._waiters)
        if self._world.process.on_send:
            self._world.process.on_send()

    def receive(self, queue, most, lane=None):
        """Waits for some, as Lambda's poller does."""
        world = self._world
        while not (batch := self.take(queue, most, lane=lane)):
            soonest = min(
                (each.visible_at for each in self._entries.values() if each.is_in(queue, lane)), default=None
            )
            world.wait(self._waiters, soonest and soonest - world.now)
        return batch

    def ready(self, queue, lane=None):
        return [
            receipt
            for receipt, entry in self._entries.items()
            if entry.is_in(queue, lane) and entry.visible_at <= self._world.now
        ]

    def take(self, queue, most, holder=None, lane=None):
        """Gives them in any order. As in SQLite, a `holder` keeps them until it deletes them or ends."""
        world, ready, batch = self._world, self.ready(queue, lane), []
        for receipt in world.random.sample(ready, min(most, len(ready))):
            entry = self._entries[receipt]
            if entry.receives >= MOST_RECEIVES:
                entry.queue = Queue.DEAD
                continue
            entry.receives, entry.holder = entry.receives + 1, holder
            entry.visible_at = float("inf") if holder else world.now + VISIBILITY_TIMEOUT
            batch.append(replace(entry.message, receives=entry.receives, receipt=receipt))
        return batch

    def delete(self, messages):
        for message in messages:
            self._entries.pop(message.receipt, None)

    def release(self, holder):
        for entry in self._entries.values():
            if entry.holder == holder:
                entry.visible_at, entry.holder = self._world.now, None
        self._world.notify(self._waiters)

    def sift_dead(self, target, finished, *, limit):
        dead = [
            replace(entry.message, receipt=receipt)
            for receipt, entry in self._entries.items()
            if entry.queue is Queue.DEAD and _is_from_a_shared_queue(entry.message) == (target is None)
        ]
        if dead:
            self.delete(finished(dead[:limit]))

    def has_message_for(self, job):
        return any(entry.message.job == job for entry in self._entries.values())

    def has_work(self, lane=None, *, delayed=True):
        return any(
            entry.queue is not Queue.DEAD
            and lane in (None, entry.message.lane)
            and (delayed or entry.holder or entry.visible_at <= self._world.now)
            for entry in self._entries.values()
        )
