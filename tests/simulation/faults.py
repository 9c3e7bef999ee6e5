"""What can go wrong with a call to the store. Every call is also a point where other workers get their turn."""

from collections import Counter
from collections.abc import Iterator

KINDS = (
    "death before",
    "death after",
    "reply lost",
    "repeated by the SDK",
    "stall",
    "throttled",
    "lasting refusal",
    "partial batch",
    "stale index",
    "drifted counters",
    "message doubled",
    "message late",
    "message lost",
    "clock skew",
    "double tick",
    "pause",
    "cancel",
    "replay",
    "reparse",
    "redeploy",
    "submit",
    "cancel a submission",
    "repeat a key",
    "flood",
)
SLOW_SCAN = "slow scan"
"""A stall between two rows, for a schedule that is to have no other."""
_OF_ANY_CALL = ("death before", "death after", "stall", "throttled")
_OF_A_WRITE = (*_OF_ANY_CALL, "reply lost", "repeated by the SDK")
_STALLS = (0.5, 5, 40, 150, 400, 2000)


class Faults:
    """Each schedule has only some kinds, so that the rare ones are not drowned by the rest."""

    def __init__(self, world):
        self.world, self.injected, self.is_on = world, Counter(), False
        self.refused_until = 0.0
        share = world.random.choice((0.0, 0.15, 0.3, 0.3, 0.3, 0.6, 0.6, 1.0))
        self.kinds = [kind for kind in KINDS if world.random.random() < share]
        self._chance = world.random.choice((0.01, 0.03, 0.08))

    def concentrate_on(self, kinds):
        self.kinds, self._chance = kinds, 0.1

    def pick(self, *kinds, weight=1.0):
        random, possible = self.world.random, [kind for kind in kinds if kind in self.kinds]
        if not (self.is_on and possible and random.random() < self._chance * weight):
            return None
        kind = random.choice(possible)
        self.injected[kind] += 1
        self.world.note(f"FAULT {kind}")
        return kind

    def call(self, what, real, *, is_write, error, in_part=None):
        """`in_part` does only some of a batch."""
        world = self.world
        world.sleep(world.random.expovariate(200))
        if self.is_on and world.now < self.refused_until and what.startswith(("blobs.put", "put_object")):
            world.note(f"{what} is refused")
            raise error
        kinds = (*_OF_A_WRITE, *["partial batch"] * bool(in_part)) if is_write else _OF_ANY_CALL
        # Trouble comes in twos: a worker that has stalled is then likelier to die.
        weight = (1.0 if is_write else 0.15) * (5 if world.process.frozen_until else 1)
        fault = self.pick(*kinds, weight=weight)
        if fault == "stall":
            world.process.frozen_until = world.now + world.random.choice(_STALLS)
            world.sleep(0)
        if fault == "death before":
            world.kill()
        if fault == "throttled":
            raise error
        if fault == "partial batch":
            in_part()
            if world.random.random() < 0.5:
                world.kill()
            raise error
        if is_write or fault:
            world.note(what)
        result = real()
        if fault == "death after":
            world.kill()
        if fault == "reply lost":
            raise error
        if fault == "repeated by the SDK":
            world.sleep(world.random.choice((0.05, 1, 5)))
            result = real()
        if isinstance(result, Iterator):
            return self._row_by_row(result)
        world.sleep(world.random.expovariate(200))
        return result

    def _row_by_row(self, rows):
        pause = self.world.random.choice((0.002, 0.002, 0.05, 0.5))
        for row in rows:
            yield row
            self.world.sleep(
                self.world.random.choice((2, 5, 40)) if self.pick("stall", SLOW_SCAN, weight=4) else pause
            )

    def some_of(self, items):
        return [item for item in items if self.world.random.random() < 0.5]
