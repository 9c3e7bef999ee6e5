"""What a checkup finds."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from scrapeline.runs.states import OPEN, RunState

SCHEDULER, FETCHER, PARSER, SWEEP, PUBLISHER = "scheduler", "fetcher", "parser", "retry", "publisher"
RENDER = "render"
NO_TARGET = "(probe)"
"""What a function is called for, to see that it starts. No target can have this name."""
SUBMISSIONS = "(submissions)"
"""In a target's place, for a fault that concerns every submission and no run."""

_NEEDED_IN = {SCHEDULER: {RunState.SEEDING}, PUBLISHER: {RunState.PUBLISHING}}


class Fault(NamedTuple):
    part: str
    """The name of a function, or `render`."""
    explanation: str
    target: str | None = None
    """None if it concerns all."""
    is_lasting: bool = True
    """False while the pipeline may yet get past it, as it does a page that crashes its worker."""

    def concerns(self, target: str) -> bool:
        return self.target in (None, target)

    def stops(self, state: RunState) -> bool:
        """Whether it is vain to wait for a run in this state."""
        return self.is_lasting and state in _NEEDED_IN.get(self.part, OPEN)


class Checkup(NamedTuple):
    faults: Sequence[Fault] = ()
    gaps: Collection[str] = ()
    """What could not be checked, and why."""


def named(part: str) -> str:
    return {SWEEP: "The sweep (the retry function)", RENDER: "The render service"}.get(part, f"The {part}")
