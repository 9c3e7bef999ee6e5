"""The states of a run, and the moves between them."""

from enum import StrEnum


class RunState(StrEnum):
    SEEDING = "seeding"
    """Its start URLs are being turned into jobs, so it cannot close."""
    CRAWLING = "crawling"
    PUBLISHING = "publishing"
    """Every job has ended, and its records are being merged and judged."""
    CANCELLING = "cancelling"
    """The sweep is cancelling its open jobs."""
    FINISHED = "finished"
    CANCELLED = "cancelled"
    SKIPPED = "skipped"
    """A tick of the schedule that found a run open or the target paused. Or a submission whose key was taken."""


ACTIVE = frozenset({RunState.SEEDING, RunState.CRAWLING})
"""The states in which its jobs are fetched and parsed."""
OPEN = ACTIVE | {RunState.PUBLISHING, RunState.CANCELLING}

MOVES: dict[RunState, frozenset[RunState]] = {
    RunState.SEEDING: frozenset({RunState.CRAWLING, RunState.CANCELLING, RunState.SKIPPED}),
    RunState.CRAWLING: frozenset({RunState.PUBLISHING, RunState.FINISHED, RunState.CANCELLING}),
    RunState.PUBLISHING: frozenset({RunState.FINISHED, RunState.CRAWLING, RunState.CANCELLING}),
    RunState.CANCELLING: frozenset({RunState.CANCELLED}),
    RunState.FINISHED: frozenset({RunState.CRAWLING}),
    RunState.CANCELLED: frozenset(),
    RunState.SKIPPED: frozenset(),
}
