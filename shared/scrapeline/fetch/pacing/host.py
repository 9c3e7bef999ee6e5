"""The document that all workers share for one host, and the rules for reserving requests on it. No I/O.

A reservation is some slots (requests in flight) and a block of start times. Blocks never overlap, and a
missed start time is lost, so the rate holds however late or many the workers are. Workers are served in the
order in which they came, but those of runs and those of submissions take turns. `host_queue` reads and writes it.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from scrapeline.fetch.pacing.health import Health, HostLimits
from scrapeline.ports.documents import DocumentKind

LATENESS = 0.03
"""How long after its time a request may still start. No thread wakes exactly on time."""
LIMITS_LIFETIME = 600.0
WAITER_LIFETIME = 30.0
SUBMITTER_LIFETIME = 60.0
_LEASE_MARGIN = 5.0


@dataclass
class StartTimes:
    """A reserved block of start times: from `next` to `last`, `interval` apart, each usable `slack` late."""

    next: float
    last: float
    interval: float
    slack: float
    granted_at: float
    probe: bool = False
    is_used: bool = False

    def is_spent(self, now: float) -> bool:
        return max(self.next, now - self.slack) > self.last + 1e-4

    def take(self, now: float) -> None:
        self.is_used = True
        self.next = float("inf") if self.probe else max(self.next, now - self.slack) + self.interval


@dataclass
class WorkerSlots:
    """One worker's entry in a host's document. It expires, so that a dead worker's slots are freed.

    `lanes` is the number of slots that the worker has. While it waits in line, `wants` is the number that it
    asked for, and `since` is when.
    """

    lanes: int = 0
    wants: int = 0
    since: float = 0.0
    expires: float = 0.0
    for_submissions: bool = False


class ReservationRequest(NamedTuple):
    worker: str
    in_flight: int
    waiting: int
    timeout: float
    longest_block: float
    lookahead: float
    """A block that starts later than this is not granted yet, so that no slot stands idle."""
    lead: float
    """How long the store takes to answer. The block starts that much later."""
    for_submissions: bool = False


class Reservation(NamedTuple):
    slots: int
    block: StartTimes | None
    opens_at: float


@dataclass
class Host:
    limits: dict[str, tuple[HostLimits, float]] = field(default_factory=dict)
    """The limits of each active target on this host, and when they expire."""
    seats: dict[str, WorkerSlots] = field(default_factory=dict)
    """The workers that have slots or wait for them, by worker and target."""
    next_free: float = 0.0
    health: Health = field(default_factory=Health)
    submissions_went_last: bool = False
    submitters: dict[str, float] = field(default_factory=dict)
    """The targets that have lately had submissions here, and until when that makes them count as active."""

    def drop_dead_workers(self, now: float, is_alive: Callable[[str], bool]) -> None:
        self.seats = {
            name: entry for name, entry in self.seats.items() if entry.expires > now and is_alive(name)
        }

    def declare(
        self,
        target: str,
        limits: HostLimits,
        now: float,
        is_active: Callable[[str], bool],
        *,
        for_submissions: bool = False,
    ) -> HostLimits:
        """Adds a target's limits, and returns the strictest."""
        self.submitters = {name: until for name, until in self.submitters.items() if until > now}
        if for_submissions and self.submitters.get(target, 0.0) < now + SUBMITTER_LIFETIME / 2:
            self.submitters[target] = round(now + SUBMITTER_LIFETIME + limits.interval)
        self.limits = {
            name: declared
            for name, declared in self.limits.items()
            if declared[1] > now and (name == target or name in self.submitters or is_active(name))
        }
        known, lapses = self.limits.get(target, (None, 0.0))
        if known != limits or lapses < now + LIMITS_LIFETIME / 2:
            self.limits[target] = (limits, round(now + LIMITS_LIFETIME + limits.interval))
        intervals, bursts, concurrencies = zip(
            *(declared[0] for declared in self.limits.values()), strict=True
        )
        return HostLimits(max(intervals), min(bursts), min(concurrencies))

    def closed_until(self) -> float:
        return max(self.health.held_until, self.health.next_probe)

    def reserve(self, request: ReservationRequest, limits: HostLimits, now: float) -> Reservation:
        entry = self.seats.setdefault(request.worker, WorkerSlots(for_submissions=request.for_submissions))
        down = self.health.down_since is not None
        place = self._place(entry.for_submissions, entry.since if entry.wants else now)
        ahead = [
            e for e in self.seats.values() if e.wants and self._place(e.for_submissions, e.since) < place
        ]
        slots = self._slots_for(request, limits, ahead)
        opens_at = max(self.next_free, self.closed_until())
        # Slots can be shared, but start times go to one worker at a time.
        must_give_way = limits.interval and any(e.for_submissions != entry.for_submissions for e in ahead)
        if opens_at > now + request.lookahead or slots <= request.in_flight or must_give_way:
            self._wait_in_line(entry, request, limits, now)
            return Reservation(entry.lanes, None, opens_at)
        block = self._next_block(request, limits, now, opens_at)
        entry.lanes, entry.wants, entry.since = request.in_flight + 1 if down else slots, 0, 0.0
        entry.expires = block.last + block.slack + request.timeout + _LEASE_MARGIN
        self.submissions_went_last = request.for_submissions
        if down:
            self.health.next_probe = block.last + request.timeout + self.health.cooldown()
        return Reservation(entry.lanes, block, opens_at)

    def is_wanted_by_the_others(self, for_submissions: bool, now: float) -> bool:
        """Whether a run waits while submissions hold the start times, or the other way round."""
        waiting = (entry for entry in self.seats.values() if entry.wants and entry.expires > now)
        return any(entry.for_submissions != for_submissions for entry in waiting)

    def top_up(self, request: ReservationRequest, limits: HostLimits) -> int:
        """Grants more slots to a worker whose block is running, ahead of those in line. Returns its total."""
        if (entry := self.seats.get(request.worker)) is None:
            return 0
        entry.lanes = max(entry.lanes, self._slots_for(request, limits, ahead=[]))
        return entry.lanes

    def release(self, worker: str, in_flight: int, unused: StartTimes | None) -> None:
        if unused and unused.interval and abs(self.next_free - unused.last - unused.interval) < 1e-4:
            self.next_free = min(self.next_free, unused.next)
        if not in_flight:
            self.seats.pop(worker, None)
        elif worker in self.seats:
            self.seats[worker] = replace(self.seats[worker], lanes=in_flight, wants=0, since=0.0)

    def _place(self, for_submissions: bool, since: float) -> tuple[bool, float]:
        return for_submissions == self.submissions_went_last, since

    def _slots_for(self, request: ReservationRequest, limits: HostLimits, ahead: list[WorkerSlots]) -> int:
        others = [entry for name, entry in self.seats.items() if name != request.worker]
        taken = sum(entry.lanes for entry in others) + sum(entry.wants for entry in ahead)
        return min(limits.concurrency - taken, request.in_flight + request.waiting)

    @staticmethod
    def _wait_in_line(
        entry: WorkerSlots, request: ReservationRequest, limits: HostLimits, now: float
    ) -> None:
        # A repeated request must leave the entry unchanged, so that polling causes no write.
        if not entry.wants:
            entry.since, entry.wants = now, min(request.waiting, limits.concurrency)
        if entry.lanes and not request.in_flight:
            entry.expires = 0.0
        if entry.expires < now + WAITER_LIFETIME / 2:
            entry.expires = now + WAITER_LIFETIME
        entry.lanes = request.in_flight

    def _next_block(
        self, request: ReservationRequest, limits: HostLimits, now: float, opens_at: float
    ) -> StartTimes:
        interval, probe = self.health.interval(limits, now), self.health.down_since is not None
        burst = 1 if probe or self.health.slowed_interval else limits.burst
        allowance = (burst - 1) * interval
        first = max(opens_at, now + (request.lead if interval else 0.0) - allowance)
        if not interval:
            return StartTimes(first, first + request.longest_block, 0.0, LATENESS, now, probe)
        starts = 1 if probe else min(request.waiting, burst + int(request.longest_block / interval))
        self.next_free = first + starts * interval
        # At one request an hour, a busy machine must not lose the hour by waking a moment late.
        lateness = max(LATENESS, interval / 100)
        return StartTimes(first, self.next_free - interval, interval, allowance + lateness, now, probe)


HOSTS = DocumentKind("host", Host)
