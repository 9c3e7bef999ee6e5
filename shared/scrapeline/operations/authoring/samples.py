"""The one page that `try` or `fixture add` works on: fetched, read from a file, or taken from the store."""

from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from scrapeline.extract import json_text
from scrapeline.extract.captures import saved_capture
from scrapeline.extract.results import RequestInfo
from scrapeline.extract.urls import identity, request_identity
from scrapeline.extras import require_scrapy
from scrapeline.jobs.ids import is_id, job_id
from scrapeline.jobs.job import Job
from scrapeline.jobs.states import PARSER_FAILURES, Failure
from scrapeline.operations.authoring.fixture_files import Fixture, SamplePage
from scrapeline.operations.errors import Unavailable, UsageError
from scrapeline.operations.evidence import trace
from scrapeline.operations.workspace import Workspace, open_workspace
from scrapeline.sandbox import ComputeStarts, Sandbox, Starts, asked_by
from scrapeline.storage.request_parts import RequestLost, WholeRequests
from scrapeline.targets import FILE, SITEMAP, Start, Target
from scrapeline.targets.errors import suggest
from scrapeline.targets.start import check_url

_REACHED_THE_PARSER = {None, Failure.INVALID, *PARSER_FAILURES}


@dataclass(frozen=True)
class SampleSource:
    source: str
    """A URL, a file, or the id of a job or a record."""
    page: str | None = None
    url: str | None = None
    """Where a file came from."""
    context: Mapping[str, str] = field(default_factory=dict)


def get_sample(project: Path, env: str | None, target: Target, wanted: SampleSource) -> SamplePage:
    """Gets the page that `wanted` names. Its page type is empty if nothing gives one.

    With `env`, a URL is looked up in the store and never requested, since this machine does not share that
    pacing.
    """
    if wanted.page and wanted.page not in (*target.pages, SITEMAP):
        raise UsageError(
            f'--page: there is no page type "{wanted.page}"; {suggest(wanted.page, target.pages)}'
        )
    is_url = wanted.source.lower().startswith(("http://", "https://"))
    if not (is_url or is_id(wanted.source)):
        sample = _read(target, wanted)
    elif wanted.url:
        raise UsageError("--url says where a saved file came from. Leave it out with a URL or an id.")
    else:
        with open_workspace(project, env) as workspace:
            sample = (
                _at_url(workspace, target, wanted) if is_url else _stored(workspace, target, wanted.source)
            )
    page = wanted.page or (sample.asked.page if target.has_page(sample.asked.page) else "")
    context = json_text.loads(sample.asked.context or "{}") | dict(wanted.context)
    asked = sample.asked._replace(page=page, context=json_text.dumps(context) if context else "")
    return sample._replace(asked=asked)


def checked_url(url: str) -> str:
    try:
        return check_url(url).partition("#")[0]
    except ValueError as error:
        raise UsageError(f"That URL cannot be used: {error}") from None


def _read(target: Target, wanted: SampleSource) -> SamplePage:
    path = Path(wanted.source)
    try:
        if not wanted.url and (fixture := Fixture.holding(path)):
            return fixture.sample()
        capture = saved_capture(path, "")
    except OSError as error:
        raise UsageError(
            f"{wanted.source} cannot be read ({error.strerror}). "
            "Give a saved page, a URL that begins with https://, or the id of a job or a record."
        ) from None
    homes = [*target.written_urls, *(f"https://{host}/" for host in target.hosts or ())]
    if not (wanted.url or homes):
        raise UsageError(f"Links need an address to be relative to. Say where {path} came from with --url.")
    url = checked_url(wanted.url or homes[0])
    asked = _as_started(target, url, wanted.page) if wanted.url else None
    return SamplePage(asked or RequestInfo("", url), replace(capture, url=url))


def _at_url(workspace: Workspace, target: Target, wanted: SampleSource) -> SamplePage:
    url = checked_url(wanted.source)
    started = _as_started(target, url, wanted.page)
    job = _latest_job(workspace, target, started or RequestInfo(wanted.page or "", url))
    if workspace.env:
        if job is None:
            raise Unavailable(
                f"The latest run of {target.name} in {workspace.env} has no job for {url}. "
                f"Give an id from `jobs {target.name}`, or leave out --env to fetch the page from here."
            )
        return _stored(workspace, target, job.id)
    # Imported here, so that work on a saved page does not wait for the HTTP stack.
    from scrapeline.operations.authoring.one_request import fetch_once

    asked = started or (_asked_by(workspace, job) if job else RequestInfo(wanted.page or "", url))
    if target.renders and not asked.page:
        if len(target.pages) > 1:
            raise UsageError(
                f"Whether the page is rendered depends on its type. Name one with --page: {', '.join(target.pages)}."
            )
        asked = asked._replace(page=next(iter(target.pages)))
    return SamplePage(asked, fetch_once(workspace, target, asked))


def _asked_by(workspace: Workspace, job: Job) -> RequestInfo:
    try:
        return asked_by(WholeRequests(workspace.pipeline.backend.blobs).of(job))
    except RequestLost as lost:
        raise Unavailable(f"Job {job.id}: {lost}") from None


def _as_started(target: Target, url: str, page: str | None) -> RequestInfo | None:
    """The request of the start entry with this URL, if any, which gives a page type and perhaps a body."""
    for start in target.start:
        if (
            target.spider
            and start.python is target.spider
            and (asked := _as_spider_starts(target, start, url))
        ):
            return asked._replace(page=page or asked.page)
        if start.sitemap == url and page in (None, SITEMAP):
            return RequestInfo(SITEMAP, url, context=json_text.dumps({"sitemap": url}))
        if start.url and identity(url) in (identity(start.url), identity(start.address(start.url))):
            context = json_text.dumps(start.context) if start.context else ""
            return RequestInfo(page or start.page, start.address(start.url), start.payload(), context)
    return None


def _as_spider_starts(target: Target, start: Start, url: str) -> RequestInfo | None:
    """It looks among the first few hundred requests."""
    require_scrapy()
    with closing(Sandbox()) as sandbox:
        first = next(sandbox.run(ComputeStarts(target, start, "", 0.0, {}, 0)), None)
    for link in first.links if isinstance(first, Starts) else ():
        if identity(link.url) == identity(url):
            return RequestInfo(link.page, link.url, *link.whole(), handling=link.handling)
    return None


def _latest_job(workspace: Workspace, target: Target, asked: RequestInfo) -> Job | None:
    if (run := workspace.pipeline.states.get(target.name).run) is None:
        return None
    if target.spider:  # Only the sandbox could work out the job's id.
        jobs = workspace.pipeline.backend.jobs.scan(run.id)
        return next((job for job in jobs if job.url == asked.url and asked.page in ("", job.page)), None)
    request = request_identity(asked.url, target.ignore_params, asked.payload)
    ids = [
        job_id(run.id, page, request) for page in ([asked.page] if asked.page else [*target.pages, SITEMAP])
    ]
    found = workspace.pipeline.backend.jobs.get(ids)
    return next((found[id] for id in ids if id in found), None)


def _stored(workspace: Workspace, target: Target, id: str) -> SamplePage:
    found = trace(workspace, id)
    asked = (
        _asked_by(workspace, found.job)
        if found.job
        else RequestInfo(found.rows[0].page, found.rows[0].meta["url"])
    )
    if found.target != target.name:
        raise UsageError(f"{id} belongs to the target {found.target}, not to {target.name}.")
    if asked.page == FILE:
        raise UsageError(f"{id} is a download, which is not parsed. Give the page that links to it.")
    if found.job and not found.rows and found.job.failure not in _REACHED_THE_PARSER:
        raise Unavailable(f"Job {id} has no page to parse: {found.job.failure}: {found.job.detail}")
    if found.capture is None:
        raise Unavailable(found.why_no_capture)
    return SamplePage(asked, found.capture)
