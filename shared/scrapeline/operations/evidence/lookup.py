"""Finds the job, and the records, that an id or a URL stands for."""

from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from scrapeline.datasets.rows import Row
from scrapeline.extract.urls import absolute, host_of, identity
from scrapeline.jobs.ids import ID_LENGTH, is_id, job_id, request_of
from scrapeline.jobs.job import Job
from scrapeline.operations import review
from scrapeline.operations.datasets import History
from scrapeline.operations.errors import NotFound, UsageError
from scrapeline.operations.reparse import job_behind
from scrapeline.operations.workspace import Workspace
from scrapeline.pipeline.tombstones import TOMBSTONES
from scrapeline.stages.publish import rows_of
from scrapeline.targets import SITEMAP, TargetError

PUBLISHED, UNPUBLISHED, REMOVED = "published", "not published", "no longer published"
SUBMITTED = "in a submission"
_SUBMISSIONS_SEARCHED = 500
_WHERE_TO_LOOK = "`jobs TARGET` lists jobs' ids, and `export TARGET` gives records' as _meta.id."


class Found(NamedTuple):
    target: str
    job: Job | None
    """A record may outlive the row of its job."""
    rows: tuple[Row, ...] = ()
    standing: str | None = None
    """Whether the rows are published, not published, no longer published, or in a submission."""


def look_up(workspace: Workspace, what: str) -> Found:
    if is_id(what):
        return _by_id(workspace, what)
    if (url := absolute(what)) is None:
        raise UsageError(
            f"{what!r} is not an id, which has {ID_LENGTH} hexadecimal digits, and not a URL. {_WHERE_TO_LOOK}"
        )
    found = list(filter(None, (_by_url(workspace, name, url) for name in workspace.names())))
    found = found or list(filter(None, (_submitted(workspace, name, url) for name in workspace.names())))
    if not found:
        raise NotFound(f"No target's latest run, dataset or recent submissions have {url}. {_WHERE_TO_LOOK}")
    return max(found, key=lambda each: (bool(each.rows), each.job.scheduled_at if each.job else 0))


def _by_id(workspace: Workspace, id: str) -> Found:
    if job := workspace.pipeline.backend.jobs.get([id]).get(id):
        return Found(job.target, job)
    if name := workspace.owner_of(id):
        history = History(workspace, name)
        if history.current and (row := history.revisions.row(history.current, id)):
            return _of_rows(workspace, name, (row,), PUBLISHED)
        if record := workspace.pipeline.backend.records.get([id]).get(id):
            return _of_rows(workspace, name, (Row.of(record),), UNPUBLISHED)
        if TOMBSTONES.register(workspace.pipeline.backend.documents, name).get(id).at:
            raise NotFound(f"Record {id} of {name} was erased by `forget`.")
        for case in review.find(workspace, name, [id]):
            return Found(name, case.job)
        for revision in reversed(history.revisions.names()):
            if row := history.revisions.row(revision, id):
                return _of_rows(workspace, name, (row,), REMOVED)
    elif record := workspace.pipeline.backend.records.get([id]).get(id):
        rows = {id: Row.of(record)}
        with suppress(TargetError):  # With its downloads, as its submission gives it.
            rows = rows_of(
                workspace.pipeline.backend.records,
                workspace.target(record.target),
                [record],
                owner=record.run,
            )
        return _of_rows(workspace, record.target, (rows[id],), SUBMITTED)
    raise NotFound(f"No job or record has the id {id}. {_WHERE_TO_LOOK}")


def _by_url(workspace: Workspace, name: str, url: str) -> Found | None:
    state, jobs = workspace.pipeline.states.get(name), workspace.pipeline.backend.jobs
    requests: set[str] = set()
    with suppress(TargetError):
        target = workspace.target(name)
        if state.run is None or not workspace.pipeline.scope(target).allows(host_of(url)):
            return None
        run, canonical = state.run.id, identity(url, target.ignore_params)
        requests = {job_id(run, page, canonical) for page in (*target.pages, SITEMAP)}
    job = next(iter(jobs.get(requests).values()), None)
    requests = set(map(request_of, requests))
    published = History(workspace, name).revisions.rows(state.dataset) if state.dataset else ()
    rows = tuple(
        row for row in published if row.meta["url"] == url or request_of(row.meta["job"]) in requests
    )
    if job is None and rows:
        return _of_rows(workspace, name, rows, PUBLISHED)
    if job is None and state.run:  # A request with a body cannot be found by its URL's id, so scan.
        job = next((job for job in jobs.scan(state.run.id) if job.url == url), None)
    return Found(name, job, rows, PUBLISHED if rows else None) if job else None


def _submitted(workspace: Workspace, name: str, url: str) -> Found | None:
    """The URL's job in the latest submission that has it."""
    pipeline = workspace.pipeline
    with suppress(TargetError):
        target = workspace.target(name)
        if pipeline.states.get(name).has_submissions and pipeline.scope(target).allows(host_of(url)):
            canonical = identity(url, target.ignore_params)
            runs = islice(pipeline.runs.submissions(name), _SUBMISSIONS_SEARCHED)
            pages = ((run, page) for run in runs for page in (target.pages if run.follow else [run.page]))
            if jobs := pipeline.backend.jobs.get([job_id(run.id, page, canonical) for run, page in pages]):
                return Found(name, max(jobs.values(), key=lambda job: job.run))
    return None


def _of_rows(workspace: Workspace, name: str, rows: tuple[Row, ...], standing: str) -> Found:
    return Found(
        name, job_behind(rows[0], workspace.pipeline.backend.jobs.get([rows[0].meta["job"]])), rows, standing
    )
