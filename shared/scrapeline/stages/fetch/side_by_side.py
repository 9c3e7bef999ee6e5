"""Fetches a target's hosts side by side from a queue that cannot pass over a busy host, as SQS cannot.

The fetcher does that itself. It gives each host one batch at a time, holds that host's other messages, and takes more
from the queue while it has room for another host. Holding a message costs nothing, since its job is not yet claimed.
"""

import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Protocol

from scrapeline.jobs.message import Message
from scrapeline.monitoring.costs import BATCH_SIZE, jobs_per_fetch_batch, requests_to_a_host
from scrapeline.pipeline.deadline import Deadline
from scrapeline.pipeline.frontier import WINDOW_SECONDS
from scrapeline.pipeline.host_backlogs import HostBacklogs
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.stages.fetch.batch import TIME_TO_STORE
from scrapeline.stages.fetch.host_lines import HostLines
from scrapeline.targets import Target

_LOOK_EVERY = 2.0
"""An invocation that is over sooner, as that of a pagination is, never looks at the queue."""
_TIME_FOR_LAST_BATCHES = 25.0
_UNTIL_THE_NEXT_CORRECTION = 300.0
_MOST_HELD = 2500
"""SQS messages: more than a full window takes in batches, and few enough to hand back in some seconds."""


class Inbox(Protocol):
    """A target's fetch queue."""

    def receive(self) -> list[Message]:
        """Some of its messages. It may wait a moment for them."""

    def delete(self, receipts: Sequence[str]) -> None: ...


class SideBySide:
    """One invocation's work."""

    def __init__(
        self,
        pipeline: Pipeline,
        target: Target,
        fetch: Callable[[Sequence[Message], Deadline], Iterator[list[Message]]],
        inbox: Inbox,
        *,
        most_requests: int,
    ) -> None:
        self._pipeline, self._target, self._fetch, self._inbox = pipeline, target, fetch, inbox
        self._batch_size = jobs_per_fetch_batch(target)
        self._lines = HostLines(
            batch_size=self._batch_size, concurrency=requests_to_a_host(target), most_requests=most_requests
        )
        self._changed = threading.Condition()
        self._batches = 0
        self._held: dict[str, list[Message]] = {}
        """What it has taken from the queue and not yet deleted, by receipt."""
        self._finished: set[Message] = set()
        self._first_begun: dict[str, float] = {}
        self._errors: list[Exception] = []

    def handle(self, messages: Sequence[Message], deadline: Deadline) -> Iterator[list[Message]]:
        """Yields those of the given messages that it has finished with. It deletes the others that it took."""
        last_begin = deadline.at - self._target.fetch.timeout - TIME_TO_STORE - _TIME_FOR_LAST_BATCHES
        self._add(messages, deadline)
        try:
            self._take_more_until(last_begin, deadline)
            self._hand_back_the_rest()
            self._delete_finished()
        finally:
            with self._changed:
                self._lines.give_up()
                self._changed.wait_for(lambda: not self._batches)
            yield [message for message in messages if message in self._finished]
            self._delete_finished()
        if self._errors:
            raise self._errors[0]

    def _take_more_until(self, moment: float, deadline: Deadline) -> None:
        received: list[Message] = []
        while True:
            with self._changed:
                if not (received and self._lines.has_room):
                    self._changed.wait_for(lambda: not self._batches or self._errors, _LOOK_EVERY)
                if not self._batches or self._errors or self._pipeline.clock.now() >= moment:
                    return
                has_room = self._lines.has_room
            received = self._inbox.receive() if has_room and len(self._held) < _MOST_HELD else []
            for message in received:
                self._held.setdefault(message.receipt, []).append(message)
            self._add(received, deadline)
            self._delete_finished(at_least=BATCH_SIZE)

    def _delete_finished(self, *, at_least: int = 1) -> None:
        with self._changed:
            receipts = [receipt for receipt, jobs in self._held.items() if self._finished.issuperset(jobs)]
        if len(receipts) >= at_least:
            self._inbox.delete(receipts)
            for receipt in receipts:
                del self._held[receipt]

    def _add(self, messages: Sequence[Message], deadline: Deadline) -> None:
        with self._changed:
            self._lines.add(messages)
            self._begin(deadline)

    def _begin(self, deadline: Deadline) -> None:
        for batch in () if self._errors else self._lines.begin():
            for message in batch:
                self._first_begun.setdefault(message.host, self._pipeline.clock.now())
            threading.Thread(target=self._work, args=(batch, deadline), daemon=True).start()
            self._batches += 1

    def _work(self, batch: list[Message], deadline: Deadline) -> None:
        try:
            for finished in self._fetch(batch, deadline):
                with self._changed:
                    self._finished.update(finished)
                    self._lines.finish(finished)
                    self._begin(deadline)
        except Exception as error:
            self._errors.append(error)
        finally:
            with self._changed:
                self._batches -= 1
                self._changed.notify()

    def _hand_back_the_rest(self) -> None:
        """Sends them anew, since a message that comes back five times is a dead letter."""
        with self._changed:
            rest = self._lines.give_up()
            done = Counter(message.host for message in self._finished)
        # A full body may be a cohort, and stays as it is. The others are packed anew.
        sizes = Counter(message.receipt for message in rest)
        again = {m.job: replace(m, cohort=m.receipt) if sizes[m.receipt] >= BATCH_SIZE else m for m in rest}
        self._pipeline.backend.queues.send(list(again.values()))
        with self._changed:
            self._finished.update(rest)
        self._report_slow_hosts(Counter(message.host for message in rest), done)

    def _report_slow_hosts(self, left: Counter[str], done: Counter[str]) -> None:
        pipeline, name = self._pipeline, self._target.name
        for host, jobs in left.items():
            spent = pipeline.clock.now() - self._first_begun.get(host, float("inf"))
            if jobs > self._batch_size and jobs * spent / max(done[host], 1) > WINDOW_SECONDS:
                backlogs = HostBacklogs(pipeline, name, pipeline.states.get(name))
                backlogs.correct(host, WINDOW_SECONDS + _UNTIL_THE_NEXT_CORRECTION)
