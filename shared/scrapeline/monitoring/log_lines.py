"""A line of the log, and which of a job's moves get one."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from scrapeline.jobs.job import Transition
from scrapeline.jobs.states import Failure, State

INFO, WARNING, ERROR = "INFO", "WARNING", "ERROR"
JOBS_DONE = "jobs_done"
"""On AWS, the one line of all the jobs of a batch that went well. A line for each would be five times the bytes."""

_UNREMARKABLE = (State.QUEUED, State.PARKED, State.FETCHING, State.FETCHED, State.CANCELLED)
"""These move by the thousand, and logs are billed by the byte. `trace` has them."""
_FAILURES = frozenset(Failure)


class LogLine(NamedTuple):
    at: float
    id: str
    """The same however often the line is read."""
    source: str
    """The function that wrote it, or `render`. On one machine: `job`, `run` or `event`."""
    level: str
    message: str
    fields: Mapping[str, Any]

    @property
    def target(self) -> str | None:
        return self.fields.get("target")

    def by_job(self) -> Iterator["LogLine"]:
        """This line, or one for each of the jobs that share it."""
        if self.message != JOBS_DONE:
            yield self
            return
        shared = dict(self.fields)
        for job, trace in zip(shared.pop("job_ids"), shared.pop("trace_ids"), strict=True):
            fields = shared | {"job_id": job, "trace_id": trace}
            yield self._replace(id=f"{self.id} {job}", message="job_done", fields=fields)


def level_of(move: Transition) -> str | None:
    """The level at which a job's move is logged. None if it is not."""
    if move.note in _FAILURES:
        return WARNING
    return None if move.state in _UNREMARKABLE else INFO
