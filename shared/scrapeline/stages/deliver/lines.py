"""Sends deliveries until they arrive. Each destination has a line and a thread, so none waits for another."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from scrapeline.errors import ScrapelineError
from scrapeline.pipeline.deadline import Deadline
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.runs.target_state import TargetState
from scrapeline.stages.deliver.deliveries import is_being_sent
from scrapeline.stages.deliver.destination import DELIVERIES, Delivery, Destination, GivenUp, Unfinished
from scrapeline.stages.deliver.destinations import destination_for, destinations_of
from scrapeline.targets import Target
from scrapeline.targets.units import DAY

GIVE_UP_AFTER = 3 * DAY
_LONGEST_WAIT = 3600.0
_WAITED_OUT = 5.0
"""A retry that is due this soon is not left for the next worker."""
_PATIENCE = 20.0
"""Once its failures have taken this many seconds, a line rests, and the rest of it is left for the next worker."""
_REST = 60.0
_LOOK_EVERY = 0.5


def deliver(pipeline: Pipeline, target: Target, deadline: Deadline) -> None:
    """Attempts the deliveries that are due, and notes on the target when the next one is."""
    clock, a_line_ended, lock = pipeline.clock, threading.Event(), threading.Lock()
    destinations = destinations_of(pipeline, target)
    lines = [_Line(pipeline, each, deadline, a_line_ended, lock) for each in destinations]
    while (hint := pipeline.states.get(target.name).deliver_at) is not None or _any_busy(lines):
        with lock:
            a_line_ended.clear()
            idle = [line for line in lines if not line.is_busy]
        waiting, strays_due = _sort_into_lines(pipeline, target.name, destinations)
        dues = [line.start_if_due(waiting[id(line.destination)]) for line in idle]
        due = min((each for each in (*dues, strays_due) if each is not None), default=None)
        with lock:
            is_settled = not (_any_busy(lines) or a_line_ended.is_set())
        if not is_settled:
            # A new event, or a retry, need not wait for the lines that are busy.
            while not a_line_ended.wait(_LOOK_EVERY):
                if deadline.stop.is_set():
                    return  # The line is left behind, as by a kill.
                is_due = due is not None and due <= clock.now() and not deadline.has_passed(clock.now())
                if is_due or pipeline.states.get(target.name).deliver_at != hint:
                    break
            continue

        def note(state: TargetState, hint: float | None = hint, due: float | None = due) -> None:
            if state.deliver_at == hint:  # Or there is a new event, which was not seen here.
                state.deliver_at = due

        pipeline.states.update(target.name, note)
        if due is None or due > clock.now() + _WAITED_OUT or deadline.has_passed(max(due, clock.now())):
            break
        clock.sleep(max(due - clock.now(), 0.0))
    for line in lines:
        if line.crash:
            raise line.crash


def _any_busy(lines: Sequence["_Line"]) -> bool:
    return any(line.is_busy for line in lines)


def _sort_into_lines(
    pipeline: Pipeline, target: str, destinations: Sequence[Destination]
) -> tuple[dict[int, dict[str, Delivery]], float | None]:
    """By the `id` of each destination, and when to look again at the deliveries that have none.

    Those are kept for a while, since this worker's version of the target may be an old one.
    """
    register, now = DELIVERIES.register(pipeline.backend.documents, target), pipeline.clock.now()
    lines: dict[int, dict[str, Delivery]] = {id(each): {} for each in destinations}
    strays_due = None
    for name, delivery in register.all().items():
        if destination := destination_for(delivery, destinations):
            lines[id(destination)][name] = delivery
        elif now - delivery.since > GIVE_UP_AFTER:
            register.delete(name)
        else:
            strays_due = now + _LONGEST_WAIT
    return lines, strays_due


@dataclass
class _Line:
    """One destination's deliveries, which are sent one at a time. One that has failed goes behind the others."""

    pipeline: Pipeline
    destination: Destination
    deadline: Deadline
    ended: threading.Event
    lock: threading.Lock
    is_busy: bool = False
    crash: BaseException | None = None
    _rests_until: float = field(default=0.0, init=False)
    _wasted: float = field(default=0.0, init=False)

    def start_if_due(self, waiting: dict[str, Delivery]) -> float | None:
        """Returns when it is due, unless it has started or has nothing to send."""
        pipeline, now = self.pipeline, self.pipeline.clock.now()
        leases = [each.due or now for each in waiting.values() if is_being_sent(pipeline, each)]
        dues = {name: _due(pipeline, each) for name, each in waiting.items() if each.due is not None}
        if not dues:
            return None
        due = max(min(dues.values()), *leases, self._rests_until)
        if due > now or self.deadline.has_passed(now):
            return due
        names = sorted((name for name in dues if dues[name] <= now), key=dues.__getitem__)
        self.is_busy = True
        threading.Thread(target=self._send_all, args=(names,), daemon=True).start()
        return None

    def _send_all(self, names: list[str]) -> None:
        clock = self.pipeline.clock
        try:
            for name in names:
                if self.deadline.has_passed(clock.now()) or not self._attempt(name):
                    break
                if self._wasted >= _PATIENCE:
                    self._rests_until, self._wasted = clock.now() + _REST, 0.0
                    break
        except BaseException as error:  # The thread that waits raises it.
            self.crash, self._rests_until = error, clock.now() + _REST
        finally:
            with self.lock:
                self.is_busy = False
                self.ended.set()

    def _attempt(self, name: str) -> bool:
        """False if the line cannot go on for now."""
        pipeline, began = self.pipeline, self.pipeline.clock.now()
        register = DELIVERIES.register(pipeline.backend.documents, self.destination.target.name)
        if (found := register.read(name)) is None or found.value.due is None:
            return True
        before = found.value
        until = began + self.destination.lease_seconds
        claim = replace(before, due=until, sender=pipeline.worker, attempts=before.attempts + 1)
        if _due(pipeline, before) > began or not register.write(name, claim, replaces=found):
            return False
        try:
            self.destination.send(pipeline, claim, self.deadline)
        except Unfinished as unfinished:
            after = replace(before, due=pipeline.clock.now() + unfinished.wait, sender=None, error="")
        except GivenUp as error:
            after = replace(claim, due=None, sender=None, error=str(error))
        except ScrapelineError as error:
            self._wasted += pipeline.clock.now() - began
            after = _after_failure(pipeline, self.destination, claim, str(error)[:500])
        else:
            register.delete(name)
            return True
        if (claimed := register.read(name)) and claimed.value.sender == pipeline.worker:
            register.write(name, after, replaces=claimed)
        return bool(after.error)


def _due(pipeline: Pipeline, delivery: Delivery) -> float:
    """One whose sender has died is due at once."""
    is_abandoned = delivery.sender and not is_being_sent(pipeline, delivery)
    return 0.0 if is_abandoned else delivery.due or 0.0


def _after_failure(pipeline: Pipeline, destination: Destination, delivery: Delivery, error: str) -> Delivery:
    now = pipeline.clock.now()
    wait = min(2.0 ** min(2 * (delivery.attempts - 1), 20), _LONGEST_WAIT) * pipeline.random.uniform(0.5, 1)
    due = None if destination.is_ever_given_up and now - delivery.since > GIVE_UP_AFTER else now + wait
    return replace(delivery, due=due, sender=None, error=error)
