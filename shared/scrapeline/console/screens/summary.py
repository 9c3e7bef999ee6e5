"""A target's first page: what it needs, how its run is doing, its charts, and what was done to it."""

import zlib
from itertools import islice

from starlette.responses import Response

from scrapeline.console.frame import Screen, TargetHealth, Visit, paged, target_url
from scrapeline.console.screens.advice import advice_for
from scrapeline.console.screens.charts import drawn
from scrapeline.operations import runs, submissions
from scrapeline.operations.actions import actions
from scrapeline.operations.report import plots_of, points_of

_RUNS_CHARTED = 20
_ROWS = 5
_ACTIONS_PER_PAGE = 50

screen = Screen()


@screen.get("/targets/{name}")
def summary(visit: Visit, name: str) -> Response:
    workspace, target = visit.workspace, visit.target(name)
    stage = _stage(visit, target)
    now = {"target": target, "tab": "", "advice": advice_for(target), "again": target_url(name, seen=stage)}
    if visit.is_poll and visit.query("seen") == stage:
        return visit.page("target/live.html", status=200, **now)
    history, definition = runs.history(workspace, name), target.status.target
    points = points_of(workspace, definition, history, _RUNS_CHARTED) if definition else []
    points = [point for point in points if not point.run.is_open]
    return visit.page(
        "target/summary.html",
        **now,
        status=200,
        points=points,
        charts=[drawn(plot) for plot in plots_of(points)] if len(points) > 1 else [],
        runs=history[::-1][:_ROWS],
        submissions=list(islice(submissions.history(workspace, name), _ROWS)),
        actions=actions(workspace, name)[::-1],
    )


def _stage(visit: Visit, target: TargetHealth) -> str:
    """Until this changes, a poll needs only the top of the page."""
    state, run = target.status.state, target.status.run
    of_events = state.events, len(state.outbox), state.deliver_at, state.resumed_at
    leaving = [table.state for table in target.status.loads], [each.attempts for each in target.deliveries]
    period = visit.now // visit.console.board.rhythm.kept
    of_run = run and (run.id, run.is_open, run.reopened)
    return str(zlib.crc32(repr((of_run, of_events, leaving, period)).encode()))


@screen.get("/targets/{name}/masthead")
def masthead(visit: Visit, name: str) -> Response:
    return visit.page("masthead_live.html", target=visit.target(name), tab=visit.query("tab"))


@screen.get("/targets/{name}/activity")
def activity(visit: Visit, name: str) -> Response:
    page = paged(actions(visit.workspace, name)[::-1], visit.page_number, _ACTIONS_PER_PAGE)
    return visit.page("target/activity.html", target=visit.target(name), tab="activity", page=page)
