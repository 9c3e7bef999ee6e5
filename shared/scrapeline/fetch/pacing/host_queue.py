"""Where a process's threads wait for a slot on their host.

The process makes one reservation for all of them.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from typing import NamedTuple, TypeVar

from scrapeline.fetch.errors import Postponed
from scrapeline.fetch.pacing.health import Health, HostLimits, RequestOutcome
from scrapeline.fetch.pacing.host import Host, ReservationRequest, StartTimes
from scrapeline.jobs.ids import submissions_of
from scrapeline.ports import Clock
from scrapeline.ports.documents import Register

LONGEST_SLEEP = 10.0
"""If a host is backing off for longer, its jobs are parked, so that no worker is paid to wait."""
_REFRESHES_IN_A_TURN = 4
"""While a run and submissions both want a host, a worker gives up its start times after this many reads."""

R = TypeVar("R")


class Cadence(NamedTuple):
    """How often a worker reads or writes a host's document, in seconds."""

    poll: float
    """Between requests for a reservation, while it waits in line."""
    refresh: float
    """Between reads while it has a reservation, to see whether the host has begun to back off."""
    block: float
    """The longest block of start times that it may reserve."""
    in_line: float = 0.0
    """Between requests for a reservation, while the start times are another's for longer than this."""


class WaitLimit(NamedTuple):
    cutoff: float
    """No request may start later."""
    check: Callable[[], None]
    """Raises `Postponed` once the job should stop waiting."""


@dataclass
class Pacer:
    """What all of one target's host queues in one process share."""

    hosts: Register[Host]
    clock: Clock
    cadence: Cadence
    worker: str
    target: str
    timeout: float
    is_active: Callable[[str], bool]
    """Whether another target is still running, so that its limits apply."""
    is_alive: Callable[[str], bool]
    for_submissions: bool = False
    store_latency: float = 0.0


class HostQueue:
    def __init__(self, name: str, pacer: Pacer, limits: HostLimits) -> None:
        self.name, self._pacer, self._limits = name, pacer, limits
        self._worker_key = (
            f"{pacer.worker}/{submissions_of(pacer.target) if pacer.for_submissions else pacer.target}"
        )
        self._first_in_line = threading.Lock()
        self._changed = threading.Condition()
        self._tickets = 0
        self._in_flight = 0
        self._slots = 0
        self._asked_for = 0
        self._has_entry = False
        self._block: StartTimes | None = None
        self._read_at = 0.0
        self._longest_wait = pacer.cadence.refresh
        self._unreported: list[RequestOutcome] = []

    def arrive(self) -> None:
        with self._changed:
            self._tickets += 1

    def depart(self) -> None:
        with self._changed:
            self._tickets -= 1
            if not self._tickets:
                self._release()

    @property
    def is_idle(self) -> bool:
        return not self._tickets

    def slow_to(self, interval: float) -> None:
        with self._changed:
            if interval > self._limits.interval:
                self._limits = self._limits._replace(interval=interval, burst=1)
                self._release()

    def enter(self, wait_limit: WaitLimit) -> bool:
        """Waits until a request may start, and says whether it is a probe. `leave` must follow."""
        # Only the first thread in line talks to the store. The rest wait for this lock.
        with self._first_in_line:
            while True:
                wait_limit.check()
                with self._changed:
                    wait = self._wait_for_start(wait_limit.cutoff)
                    if wait <= 0 and self._block:
                        self._block.take(self._pacer.clock.now())
                        self._in_flight += 1
                        return self._block.probe
                    self._changed.wait(min(wait, self._longest_wait))

    def leave(self, outcome: RequestOutcome | None) -> Health | None:
        """Frees the slot. If the outcome is urgent, writes it at once and returns the host's health."""
        with self._changed:
            self._in_flight -= 1
            self._changed.notify()
            if outcome is None:
                return None
            self._unreported.append(outcome)
            if not outcome.is_urgent:
                return None
            host = self._update(lambda host, limits, now: host)
            self._release_if_closed(host)
            return host.health

    def release_idle_slots(self) -> None:
        """Releases slots that stand idle while a slow page is in flight."""
        with self._changed:
            idle = self._tickets == self._in_flight < self._slots
            if idle and self._pacer.clock.now() - self._read_at >= self._pacer.cadence.refresh:
                self._release()

    def _wait_for_start(self, cutoff: float) -> float:
        cadence, clock = self._pacer.cadence, self._pacer.clock
        stale = clock.now() - self._read_at >= cadence.refresh
        if self._block and stale:
            # Only the last read before a start matters, which at a slow rate saves most of them.
            early = self._block.next - clock.now() - cadence.refresh / 2
            if early > 0 and self._block.next <= min(self._block.last, cutoff):
                return early
            self._refresh()
        elif self._in_flight >= self._slots and self._slots_wanted() > self._asked_for:
            self._top_up()
        if self._block is None or self._block.is_spent(clock.now()):
            if 0 < self._slots <= self._in_flight and not stale:
                return cadence.refresh
            if wait := self._reserve(cutoff):
                return wait
        if self._block is None or self._in_flight >= self._slots:
            return cadence.refresh
        now = clock.now()
        if self._block.next > cutoff:
            raise Postponed("out of time")
        return cadence.poll if self._block.is_spent(now) else self._block.next - now

    def _reserve(self, cutoff: float) -> float:
        """Asks for a reservation.

        Returns zero if it is granted, or else the seconds to wait before asking again.
        """
        reservation, host = self._update(
            lambda host, limits, now: (host.reserve(self._reservation_request(), limits, now), host)
        )
        health, cadence = host.health, self._pacer.cadence
        # A run and submissions take turns, so their start times come free without notice.
        is_attentive = reservation.block or host.submitters
        self._longest_wait = cadence.refresh if is_attentive else max(cadence.in_line, cadence.refresh)
        self._slots, self._block, self._has_entry = reservation.slots, reservation.block, True
        self._asked_for = self._slots_wanted()
        if reservation.block:
            return 0.0
        now, poll = self._pacer.clock.now(), cadence.poll
        if health.down_since is not None and health.next_probe > now:
            raise Postponed("host down", min(health.next_probe, now + health.cooldown()))
        if health.held_until > now + LONGEST_SLEEP:
            raise Postponed("host held", health.held_until)
        if reservation.opens_at > max(cutoff, now + LONGEST_SLEEP):
            raise Postponed("no slot soon", reservation.opens_at)
        return max(reservation.opens_at - now - 1.5 * poll, poll)

    def _refresh(self) -> None:
        host = self._pacer.hosts.get(self.name)
        self._read_at = self._pacer.clock.now()
        self._release_if_closed(host)
        self._release_if_turn_is_over(host)
        taken = sum(entry.lanes for entry in host.seats.values())
        if taken < self._limits.concurrency:
            self._top_up()

    def _top_up(self) -> None:
        """Asks for more slots if more jobs have arrived since the reservation was made."""
        if self._block and not self._block.probe and self._slots < self._slots_wanted():
            self._slots = self._update(
                lambda host, limits, now: host.top_up(self._reservation_request(), limits)
            )
            self._asked_for = self._slots_wanted()

    def _slots_wanted(self) -> int:
        return min(self._tickets, self._limits.concurrency)

    def _release_if_closed(self, host: Host) -> None:
        block = self._block
        if (
            block
            and not block.probe
            and host.closed_until() > block.granted_at + 2 * self._pacer.cadence.poll
        ):
            self._release()

    def _release_if_turn_is_over(self, host: Host) -> None:
        block, pacer = self._block, self._pacer
        if not (block and block.is_used):
            return
        has_had_turn = self._read_at >= block.granted_at + _REFRESHES_IN_A_TURN * pacer.cadence.refresh
        if has_had_turn and host.is_wanted_by_the_others(pacer.for_submissions, self._read_at):
            self._release()

    def _release(self) -> None:
        block, self._block = self._block, None
        if self._has_entry or self._unreported:
            self._update(lambda host, limits, now: host.release(self._worker_key, self._in_flight, block))
        self._slots, self._has_entry = self._in_flight, bool(self._in_flight)

    def _reservation_request(self) -> ReservationRequest:
        pacer = self._pacer
        return ReservationRequest(
            self._worker_key,
            in_flight=self._in_flight,
            waiting=max(self._tickets - self._in_flight, 1),
            timeout=pacer.timeout,
            longest_block=pacer.cadence.block,
            lookahead=2 * pacer.cadence.poll,
            lead=pacer.store_latency,
            for_submissions=pacer.for_submissions,
        )

    def _update(self, change: Callable[[Host, HostLimits, float], R]) -> R:
        """Changes the host's document.

        The write also carries all unreported outcomes, so a success needs no write.
        """
        pacer = self._pacer

        def report_and_change(host: Host) -> R:
            now = pacer.clock.now()
            host.drop_dead_workers(
                now, lambda key: key == self._worker_key or pacer.is_alive(key.partition("/")[0])
            )
            limits = host.declare(
                pacer.target, self._limits, now, pacer.is_active, for_submissions=pacer.for_submissions
            )
            for outcome in self._unreported:
                host.health.observe(outcome, limits, now)
            return change(host, limits, now)

        began = pacer.clock.now()
        result = pacer.hosts.update(self.name, report_and_change)
        self._unreported.clear()
        self._read_at = pacer.clock.now()
        pacer.store_latency = min(self._read_at - began, 1.0)
        return result


class HostQueues:
    """A target's host queues, by host name. A queue exists while some job has a ticket for it."""

    def __init__(self, pacer: Pacer, limits: HostLimits) -> None:
        self._pacer, self._limits = pacer, limits
        self._queues: dict[str, HostQueue] = {}
        self._lock = threading.Lock()
        self._idle_checked_at = 0.0

    def __len__(self) -> int:
        return len(self._queues)

    def arrive(self, host: str) -> HostQueue:
        with self._lock:
            queue = self._queues.get(host) or self._queues.setdefault(
                host, HostQueue(host, self._pacer, self._limits)
            )
            queue.arrive()
            return queue

    def depart(self, queue: HostQueue) -> None:
        queue.depart()
        with self._lock:
            if queue.is_idle and self._queues.get(queue.name) is queue:
                del self._queues[queue.name]

    def release_idle_slots(self) -> None:
        """Releases idle slots on every host. Every waiting batch calls this, so most calls return at once."""
        if 0 <= self._pacer.clock.now() - self._idle_checked_at < self._pacer.cadence.refresh / 2:
            return
        self._idle_checked_at = self._pacer.clock.now()
        for queue in list(self._queues.values()):
            queue.release_idle_slots()


class HostTicket:
    """One job's place in a host's queue.

    A batch takes all its tickets first, so one reservation can cover them.
    """

    def __init__(self, host_queues: HostQueues, host: str) -> None:
        self._queues, self.first_host = host_queues, host
        self._queue: HostQueue | None = host_queues.arrive(host)
        self.requests = 0
        """How many its job has made, or is waiting to."""
        self.host_seconds = inf
        """How long the last of them waited for its answer to begin."""

    def at(self, host: str) -> HostQueue:
        self.requests += 1
        # Leaving one host before waiting for another keeps two workers from waiting on each other.
        if self._queue is None or self._queue.name != host:
            self.close()
            self._queue = self._queues.arrive(host)
        return self._queue

    def close(self) -> None:
        queue, self._queue = self._queue, None
        if queue:
            self._queues.depart(queue)
