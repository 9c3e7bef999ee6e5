"""The child processes that a runner's targets share."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from scrapeline.pipeline.deadline import Deadline
from scrapeline.ports import Clock
from scrapeline.runner.slots import Slot, Slots
from scrapeline.sandbox import Sandbox, SandboxInterrupted

MOST_PROCESSES = 16
_SLOW_AFTER = 2.0
_WORTH_ANOTHER_PROCESS = 0.2
"""A thread waits this long for a running process before another is started."""
_CHECK_A_START_EVERY = 0.02


class SandboxPool:
    """Starts processes as they are needed: `size` of them, and more beside those that hang. Thread-safe."""

    def __init__(self, clock: Clock, size: int, first: Sandbox | None = None) -> None:
        self._clock, self._cores = clock, os.cpu_count() or 1
        self._slots = Slots(clock, size=size, most=MOST_PROCESSES, slow_after=_SLOW_AFTER)
        self._idle = [(first, clock.now())] if first else []
        self._lent: dict[Sandbox, Deadline] = {}
        self._changed = threading.Condition()

    @contextmanager
    def borrow(self, target: str, deadline: Deadline) -> Iterator[Sandbox]:
        """Raises `SandboxInterrupted` if the deadline passes while it waits."""
        sandbox, slot = self._lend(target, deadline)
        try:
            yield sandbox
        finally:
            with self._changed:
                self._slots.free(slot)
                if is_sound := self._lent.pop(sandbox, None) is not None:
                    self._idle.append((sandbox, self._clock.now()))
                self._changed.notify_all()
            if not is_sound:
                sandbox.close()

    def warm_up(self) -> None:
        """Lets the first process do its imports while the first page is still being fetched."""
        with self._changed:
            if not (self._idle or self._slots):
                self._start_another()

    def interrupt(self, deadline: Deadline) -> None:
        """Ends the processes that were borrowed with this deadline, which has passed."""
        with self._changed:
            for sandbox in [sandbox for sandbox, its in self._lent.items() if its is deadline]:
                del self._lent[sandbox]
                sandbox.interrupt()
            self._changed.notify_all()

    def close_idle(self, *, for_seconds: float = 0.0) -> None:
        with self._changed:
            while self._idle and abs(self._clock.now() - self._idle[0][1]) >= for_seconds:
                self._idle.pop(0)[0].close()

    def _start_another(self) -> None:
        (sandbox := Sandbox()).start()
        self._idle.append((sandbox, self._clock.now()))

    def _lend(self, target: str, deadline: Deadline) -> tuple[Sandbox, Slot]:
        began = self._clock.now()
        with self._changed:
            while not deadline.has_passed(now := self._clock.now()):
                has_waited = abs(now - began) >= _WORTH_ANOTHER_PROCESS
                # The runner needs a core too, and keeps one while a target's processes keep up with its work.
                # Another target's are not waited for: they may hang.
                leaves_a_core = not self._slots.held_by(target) or len(self._slots) + 1 < self._cores
                if self._slots.admit(target) and (has_waited or leaves_a_core):
                    if not self._idle and (has_waited or not self._slots):
                        self._start_another()
                    # While it does its imports, one that is at work may well become free.
                    if self._idle and (not self._slots or self._idle[-1][0].is_ready):
                        # The one that was used last, so that spare ones grow idle and are closed.
                        sandbox = self._idle.pop()[0]
                        self._lent[sandbox] = deadline
                        return sandbox, self._slots.take(target)
                self._changed.wait(_CHECK_A_START_EVERY if self._idle else _WORTH_ANOTHER_PROCESS)
        raise SandboxInterrupted("The work was stopped before a process was free.")
