"""A target's runs and submissions, the page of each, and the page of one job."""

from itertools import islice

from starlette.responses import Response

from scrapeline.console.frame import Screen, Visit, paged, target_url
from scrapeline.console.screens.captures import capture_answer, capture_panel
from scrapeline.jobs.ids import is_id
from scrapeline.jobs.job import Job
from scrapeline.jobs.states import State
from scrapeline.operations import evidence, runs, submissions
from scrapeline.operations.errors import NotFound
from scrapeline.operations.report import points_of

_PER_PAGE = 50
_JOBS_SEARCHED = 10_000
"""For one page of a run's jobs in some state, since a run may have millions and none in that state."""

screen = Screen()


@screen.get("/targets/{name}/runs")
def list_runs(visit: Visit, name: str) -> Response:
    target = visit.target(name)
    if visit.is_poll and target.is_open:
        return visit.page("target/waiting.html", target=target, tab="runs")
    page = paged(runs.history(visit.workspace, name)[::-1], visit.page_number, _PER_PAGE)
    return visit.page("target/runs.html", target=target, tab="runs", page=page)


@screen.get("/targets/{name}/submissions")
def list_submissions(visit: Visit, name: str) -> Response:
    history = submissions.history(visit.workspace, name, before=visit.query("before") or None)
    found = list(islice(history, _PER_PAGE + 1))
    return visit.page(
        "target/submissions.html",
        target=visit.target(name),
        tab="runs",
        submissions=found[:_PER_PAGE],
        older=visit.url(before=found[-2].id) if len(found) > _PER_PAGE else None,
    )


@screen.get("/targets/{name}/runs/{id}")
def show_run(visit: Visit, name: str, id: str) -> Response:
    target, run = visit.target(name), runs.get(visit.workspace, id)
    if run.target != name:
        raise NotFound(f"That run is one of {run.target}, and not of {name}.")
    definition = target.status.target
    points = points_of(visit.workspace, definition, [run], 1) if definition else []
    context = {
        "target": target,
        "tab": "runs",
        "run": run,
        "signals": points[0].signals if points else None,
        "tally": runs.tally(visit.workspace, run),
    }
    if visit.is_poll and run.is_open:
        return visit.page("target/run_live.html", status=200, **context)
    state, after = visit.query("state"), visit.query("after")
    jobs: list[Job] = []
    goes_on_after = None
    for seen, job in enumerate(runs.jobs(visit.workspace, run, after=after if is_id(after) else "")):
        if len(jobs) == _PER_PAGE or seen == _JOBS_SEARCHED:
            goes_on_after = after
            break
        after = job.id
        if state in ("", job.state):
            jobs.append(job)
    more = goes_on_after and visit.url(after=goes_on_after)
    return visit.page("target/run.html", status=200, **context, jobs=jobs, state=state, more=more)


@screen.post("/targets/{name}/runs/{id}/cancel")
def cancel_submission(visit: Visit, name: str, id: str) -> Response:
    consequence = "Its other URLs are never requested. It keeps the records that it has."
    visit.confirm("Cancel this submission?", consequence, button="Cancel the submission")
    was_open = submissions.cancel(visit.workspace, id, by=visit.by)
    message = "The submission is cancelled." if was_open else "It had ended already."
    return visit.done(target_url(name, "runs", id), message)


@screen.get("/targets/{name}/jobs/{id}")
def show_job(visit: Visit, name: str, id: str) -> Response:
    trace = _trace(visit, name, id)
    is_a_dead_letter = trace.job and trace.job.state is State.DEAD
    marked, address = _marked(visit, trace), target_url(name, "jobs", id, "capture")
    return visit.page(
        "target/job.html",
        target=visit.target(name),
        tab="dead-letters" if is_a_dead_letter else "runs",
        is_a_dead_letter=is_a_dead_letter,
        trace=trace,
        panel=capture_panel(visit, marked, address),
    )


@screen.get("/targets/{name}/jobs/{id}/capture")
def capture(visit: Visit, name: str, id: str) -> Response:
    return capture_answer(visit, _marked(visit, _trace(visit, name, id)))


def _marked(visit: Visit, trace: evidence.Trace) -> evidence.MarkedCapture:
    assert trace.job
    return visit.console.marker.of_job(trace.job)


@screen.get("/targets/{name}/jobs/{id}/screenshot")
def screenshot(visit: Visit, name: str, id: str) -> Response:
    return Response(evidence.screenshot(visit.workspace, _trace(visit, name, id)), media_type="image/png")


@screen.get("/targets/{name}/jobs/{id}/pdf")
def pdf(visit: Visit, name: str, id: str) -> Response:
    headers = {"Content-Disposition": 'attachment; filename="page.pdf"'}
    content = evidence.pdf(visit.workspace, _trace(visit, name, id))
    return Response(content, headers=headers, media_type="application/octet-stream")


def _trace(visit: Visit, name: str, id: str) -> evidence.Trace:
    trace = evidence.trace(visit.workspace, id) if is_id(id) else None
    if not (trace and trace.job and trace.target == name):
        raise NotFound(f"{name} has no such job. It may have expired with the target's `retention`.")
    return trace
