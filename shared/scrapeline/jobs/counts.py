"""The counters that job transitions add to.

They are written with the run's tally, so they cost no extra write.
"""

from collections.abc import Mapping
from enum import StrEnum

from scrapeline.jobs.job import Job, Transition
from scrapeline.jobs.states import PARSED, Failure, State

Counts = Mapping[str, int]
"""By `Count`, by `Usage`, and by the outcome of a fetch. The names are short, since they are stored."""

OK, NOT_MODIFIED = "ok", "not_modified"
SUCCESSES = (OK, NOT_MODIFIED)
ERRORS = (
    Failure.TIMEOUT,
    Failure.CONNECTION,
    Failure.CLIENT_ERROR,
    Failure.SERVER_ERROR,
    Failure.RATE_LIMITED,
    Failure.BLOCKED,
    Failure.RENDER,
    Failure.PROXY,
    Failure.CRASHED,
    Failure.REDIRECT_LOOP,
    Failure.TOO_LARGE,
)
OUTCOMES = (*SUCCESSES, Failure.NOT_FOUND, *ERRORS)
"""Not-found is no error, since it is ordinary on the web.

Skipped pages are left out: they were never requested.
"""
_FAILURES = frozenset(Failure)


class Count(StrEnum):
    FETCHES = "fetches"
    RETRIES = "retries"
    """Fetches of a job that had failed before."""
    RETRIES_OK = "retries_ok"
    WAITS = "waits"
    WAIT_MS = "wait_ms"
    """From being queued to being claimed, not counting retry backoffs."""
    BYTES = "bytes"
    """The size of captures and their pictures, as stored."""
    RENDERS = "renders"
    RENDER_MS = "render_ms"
    RENDER_WAIT_MS = "render_wait_ms"
    PARSES = "parses"
    RECORDS = "records"
    INVALID = "invalid"
    MISMATCHES = "mismatches"
    TIMED = "timed"
    LATENCY_MS = "latency_ms"
    """From a job's first claim to the end of its first parse."""
    DEATHS = "deaths"


class Usage(StrEnum):
    """What AWS bills."""

    SQS_REQUESTS = "sqs"
    WRITE_UNITS = "wru"
    READ_UNITS = "rru"
    S3_PUTS = "puts"
    S3_GETS = "gets"
    INVOCATIONS = "calls"
    LAMBDA_GB_MS = "gb_ms"
    TASK_MS = "task_ms"


def outcome_of(before: Transition, after: Transition) -> str | None:
    """How a fetch ended, or None if this transition did not end one."""
    if before.state is State.FETCHING and (after.state is State.FETCHED or after.note in _FAILURES):
        return after.note or OK
    return None


def count_move(job: Job, counts: dict[str, int]) -> None:
    """Adds the job's latest transition to `counts`, in which a missing name must read as zero."""
    before, after = job.transitions[-2:]
    if (outcome := outcome_of(before, after)) in OUTCOMES and outcome:
        _count_fetch(job, outcome, counts)
    elif before.state is State.FETCHED and after.state is not State.CANCELLED:
        _count_parse(job, counts)
    if after.state is State.DEAD:
        counts[Count.DEATHS] += 1


def _count_fetch(job: Job, outcome: str, counts: dict[str, int]) -> None:
    *earlier, claimed, ended = job.transitions
    counts[Count.FETCHES] += 1
    counts[outcome] += 1
    if any(step.note in _FAILURES for step in earlier):
        counts[Count.RETRIES] += 1
        counts[Count.RETRIES_OK] += outcome in SUCCESSES
    if job.capture:
        counts[Count.BYTES] += job.stored_bytes + job.picture_bytes
    waited = 0
    if earlier and earlier[-1].state is State.QUEUED:
        waited = _milliseconds(earlier[-1], claimed)
        counts[Count.WAITS] += 1
        counts[Count.WAIT_MS] += waited
    if job.browser:
        counts[Count.RENDERS] += 1
        counts[Count.RENDER_MS] += _milliseconds(claimed, ended)
        counts[Count.RENDER_WAIT_MS] += waited


def _count_parse(job: Job, counts: dict[str, int]) -> None:
    counts[Count.PARSES] += 1
    counts[Count.MISMATCHES] += job.failure is Failure.PARSER_MISMATCH
    if job.state not in PARSED:
        return
    counts[Count.RECORDS] += job.records
    counts[Count.INVALID] += job.invalid_records
    claimed = next((step for step in job.transitions if step.state is State.FETCHING), None)
    if claimed and not job.generation:
        counts[Count.TIMED] += 1
        counts[Count.LATENCY_MS] += _milliseconds(claimed, job.transitions[-1])


def _milliseconds(start: Transition, end: Transition) -> int:
    return round(1000 * (end.at - start.at))
