"""A job, and a record of one that waits for review."""

from typing import TYPE_CHECKING, Any

from typing_extensions import TypedDict

from scrapeline.extract import json_text
from scrapeline.extract.timestamps import iso
from scrapeline.jobs.job import Job
from scrapeline.jobs.states import Failure, State
from scrapeline.targets import Priority

if TYPE_CHECKING:
    from scrapeline.operations.review import ReviewCase


class JobView(TypedDict):
    """One request of a run or a submission."""

    id: str
    url: str
    method: str
    context: dict[str, Any]
    page: str
    state: State
    attempts: int
    max_attempts: int
    failure: Failure | None
    detail: str | None
    target: str
    run: str
    priority: Priority
    depth: int
    parent: str | None
    scheduled_at: str
    proxy_group: str | None
    parser_version: str
    trace_id: str
    worker: str | None
    records: int
    invalid_records: int
    dropped_links: dict[str, int]


class CaseView(TypedDict):
    """A record in quarantine."""

    id: str
    url: str
    page: str
    job: str
    record: dict[str, Any]
    problems: list[str]


class DiscardView(TypedDict):
    """How many dead letters were given up."""

    target: str
    discarded: int


def job_view(job: Job) -> JobView:
    context = job.outline.abridged_context() if job.outline and job.outline.context else job.context
    return {
        "id": job.id,
        "url": job.url,
        "method": job.payload.method if job.payload else "GET",
        "context": json_text.loads(context or "{}"),
        "page": job.page,
        "state": job.state,
        "attempts": job.attempts,
        "max_attempts": job.max_attempts,
        "failure": job.failure,
        "detail": job.detail or None,
        "target": job.target,
        "run": job.run,
        "priority": job.priority,
        "depth": job.depth,
        "parent": job.parent,
        "scheduled_at": iso(job.scheduled_at),
        "proxy_group": job.proxy_group,
        "parser_version": job.parser_version,
        "trace_id": job.trace_id,
        "worker": job.worker,
        "records": job.records,
        "invalid_records": job.invalid_records,
        "dropped_links": job.dropped,
    }


def case_view(case: "ReviewCase") -> CaseView:
    record = case.record
    return {
        "id": case.id,
        "url": record.url,
        "page": record.page,
        "job": record.job,
        "record": json_text.loads(record.values),
        "problems": list(record.problems),
    }
