"""Try a URL: submits it, waits, and shows its records and how each value was found."""

from itertools import islice
from typing import Any, NamedTuple

from starlette.responses import Response

from scrapeline.console.frame import Screen, Visit, target_url
from scrapeline.console.screens.captures import capture_answer, capture_panel, marked_in_quarantine
from scrapeline.datasets.rows import Row
from scrapeline.extract import json_text
from scrapeline.jobs.job import Job
from scrapeline.jobs.record import Record
from scrapeline.operations import review, submissions
from scrapeline.operations.errors import NotFound, UsageError
from scrapeline.operations.evidence import MarkedCapture
from scrapeline.runs.run import Run
from scrapeline.storage.decisions import in_quarantine_of

_MOST_RECORDS = 200
_MOST_JOBS = 20
_RECENT = 8
_EAGER_SECONDS = 60
"""For this long, someone is likely to be watching."""

screen = Screen()


class TriedRow(NamedTuple):
    row: Row
    quarantined: Record | None = None

    @property
    def values(self) -> dict[str, object]:
        values: dict[str, object] = json_text.loads(self.row.values)
        return values


@screen.get("/targets/{name}/try")
def form(visit: Visit, name: str) -> Response:
    return _form_page(visit, name, visit.query("url"), visit.query("type"), "")


def _form_page(visit: Visit, name: str, url: str, kind: str, error: str) -> Response:
    target = visit.target(name)
    pages = target.status.target.pages if target.status.target else {}
    with_records = [each for each, page in pages.items() if page.fields or page.parser]
    recent = islice(submissions.history(visit.workspace, name), _RECENT)
    return visit.page(
        "try/form.html",
        status=422 if error else 200,
        target=target,
        url=url,
        error=error,
        kinds=list(pages),
        kind=kind or next(iter(with_records), ""),
        recent=[(run, next(submissions.jobs(visit.workspace, run.id), None)) for run in recent],
    )


@screen.post("/targets/{name}/try")
def submit(visit: Visit, name: str) -> Response:
    url, kind = visit.field("url"), visit.field("type")
    try:
        run = submissions.submit(visit.workspace, name, [url], by=visit.by, page=kind or None)
    except UsageError as error:
        return _form_page(visit, name, url, kind, str(error).removeprefix("URL 1: "))
    return visit.done(target_url(name, "try", run.id))


def _submission(visit: Visit, name: str, id: str) -> tuple[Run, list[Job]]:
    if (run := submissions.get(visit.workspace, id)).target != name:
        raise NotFound(f"That submission is not of {name}.")
    return run, list(islice(submissions.jobs(visit.workspace, id), _MOST_JOBS))


def _rows(visit: Visit, run: Run, jobs: list[Job]) -> list[TriedRow]:
    """Those with problems come first."""
    table = visit.workspace.pipeline.backend.records
    invalid = (TriedRow(Row.of(record), record) for job in jobs for record in in_quarantine_of(table, job))
    valid = (TriedRow(Row.from_line(line)) for line in submissions.records(visit.workspace, run.id))
    return [*islice(invalid, _MOST_RECORDS), *islice(valid, _MOST_RECORDS)]


def _marked(visit: Visit, rows: list[TriedRow], jobs: list[Job]) -> tuple[int, MarkedCapture | None]:
    """Of the record that the address names, with its place among them."""
    if not rows:
        return 0, visit.console.marker.of_job(jobs[0]) if jobs and jobs[0].capture else None
    at = next((at for at, each in enumerate(rows) if each.row.id == visit.query("record")), 0)
    if record := rows[at].quarantined:
        return at, marked_in_quarantine(visit, record)
    return at, visit.console.marker.of_record(jobs[0].target, rows[at].row)


@screen.get("/targets/{name}/try/{id}")
def result(visit: Visit, name: str, id: str) -> Response:
    target, (run, jobs) = visit.target(name), _submission(visit, name, id)
    context: dict[str, Any] = {"target": target, "run": run, "jobs": jobs}
    if run.is_open:
        rhythm = visit.console.board.rhythm
        every = rhythm.busy / 4 if visit.now - run.opened_at < _EAGER_SECONDS else rhythm.idle
        return visit.page("try/result.html", every=every, **context)
    rows = _rows(visit, run, jobs)
    at, marked = _marked(visit, rows, jobs)
    address, record = target_url(name, "try", id, "capture"), rows[at].quarantined if rows else None
    return visit.page(
        "try/result.html",
        rows=rows,
        at=at,
        problems=review.plain_problems(record) if record else [],
        panel=marked and capture_panel(visit, marked, address, record=rows[at].row.id if rows else None),
        **context,
    )


@screen.post("/targets/{name}/try/{id}")
def cancel(visit: Visit, name: str, id: str) -> Response:
    submissions.cancel(visit.workspace, _submission(visit, name, id)[0].id, by=visit.by)
    return visit.done(target_url(name, "try", id))


@screen.get("/targets/{name}/try/{id}/capture")
def capture(visit: Visit, name: str, id: str) -> Response:
    run, jobs = _submission(visit, name, id)
    if (marked := _marked(visit, _rows(visit, run, jobs), jobs)[1]) is None:
        raise NotFound("No answer was captured.")
    return capture_answer(visit, marked)
