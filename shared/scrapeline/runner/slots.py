"""The rule by which targets share a limited thing, such as threads or parser processes."""

from collections.abc import Hashable
from typing import NamedTuple

from scrapeline.ports import Clock


class Slot(NamedTuple):
    owner: Hashable
    taken_at: float


class Slots:
    """Normally `size` are in use at most. The caller does the locking.

    A slot that has been held for `slow_after` seconds no longer keeps out an owner that has none, up to `most`
    slots in all. So quick work stays within `size`, and work that hangs or waits holds up nobody else.
    """

    def __init__(self, clock: Clock, *, size: int, most: int, slow_after: float = 1.0) -> None:
        self._clock, self._size, self._most, self._slow_after = clock, size, most, slow_after
        self._taken: list[Slot] = []

    def __len__(self) -> int:
        return len(self._taken)

    def held_by(self, owner: Hashable) -> int:
        return sum(slot.owner == owner for slot in self._taken)

    def admit(self, owner: Hashable) -> bool:
        """Whether the owner may take one now."""
        if len(self._taken) < self._size:
            return True
        # They are in order of age, so this one is the last that must be slow to leave room.
        is_room = abs(self._clock.now() - self._taken[-self._size].taken_at) >= self._slow_after
        return is_room and len(self._taken) < self._most and not self.held_by(owner)

    def take(self, owner: Hashable) -> Slot:
        self._taken.append(slot := Slot(owner, self._clock.now()))
        return slot

    def free(self, slot: Slot) -> None:
        self._taken.remove(slot)
