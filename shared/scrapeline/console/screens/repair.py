"""What `repair` proposes, and on one machine applying it."""

from functools import partial

from starlette.responses import Response

from scrapeline.console.frame import Screen, Visit, target_url
from scrapeline.errors import ScrapelineError
from scrapeline.operations import repair
from scrapeline.repair.editing import as_toml

_WAIT = 1.5

screen = Screen()


@screen.get("/targets/{name}/repair")
def proposal(visit: Visit, name: str) -> Response:
    target, plan, failure = visit.target(name), None, ""
    try:
        plan = _plan(visit, name, seconds=_WAIT)
    except ScrapelineError as error:
        failure = str(error)
    return visit.page(
        "held/repair.html",
        target=target,
        tab="held",
        plan=plan,
        failure=failure,
        needs_a_run=plan and plan.report.needs_a_run(is_paused=bool(target.status.state.paused)),
        as_toml=as_toml,
    )


@screen.post("/targets/{name}/repair")
def apply(visit: Visit, name: str) -> Response:
    visit.confirm(
        f"Change targets/{name}.toml?",
        "The file is rewritten as shown, and no copy is kept. What it then gives is published, if it passes the gate.",
        button="Apply the repair",
        is_dangerous=False,
    )
    by, plan = visit.by, _plan(visit, name, seconds=None)
    if not (plan and plan.fingerprint == visit.field("shown")):
        message = (
            "The file or the run has changed since you looked, so nothing was written. This is what fits now."
        )
        return visit.done(target_url(name, "repair"), message, "warn")
    visit.console.board.follow(repair.apply(visit.workspace, plan, by=by, stop=visit.stop))
    then = (
        " The target is still paused: resume it to go on." if visit.target(name).status.state.paused else ""
    )
    return visit.done(
        target_url(name), f"{plan.file.name} is repaired, and the new selectors are at work.{then}"
    )


def _plan(visit: Visit, name: str, *, seconds: float | None) -> repair.RepairPlan | None:
    workspace, status = visit.workspace, visit.target(name).status
    target, run = workspace.target(name), status.run
    file = repair.TargetFile(workspace.pipeline.project, name)
    version = (
        target,
        file.digest,
        status.state.dataset,
        run and (run.id, run.is_open, run.reopened),
        status.state.paused,
    )
    return visit.console.slow_answers.get(
        ("repair", name), version, partial(repair.plan, workspace, name), seconds=seconds
    )
