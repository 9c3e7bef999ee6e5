"""How targets and their environment are doing: `status`, `actions`, `logs`, `estimate`, `doctor` and `report`."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from fastapi import Query, Response

from scrapeline.api.call import ApiCall
from scrapeline.api.downloads import DOWNLOAD, download
from scrapeline.api.inputs import Name, TargetName
from scrapeline.api.paging import Listing, ObjectListing, Paging
from scrapeline.api.routing import RouteKind, Routes
from scrapeline.extract.timestamps import iso
from scrapeline.monitoring.log_lines import LogLine
from scrapeline.operations import health
from scrapeline.operations.actions import actions
from scrapeline.operations.command_lines import pastable_command
from scrapeline.operations.logs import logs
from scrapeline.operations.views import (
    ActionView,
    DoctorView,
    StatusView,
    action_view,
    doctor_view,
    log_view,
    status_view,
)
from scrapeline.pipeline.batches import chunks

routes = Routes()


@routes.get("/targets")
def list_targets(
    call: ApiCall,
    paging: Paging,
    search: Annotated[Name | None, Query(description="Text that the name holds.")] = None,
    needs_attention: Annotated[bool | None, Query(description="Whether there is a diagnosis.")] = None,
) -> Listing[StatusView]:
    """List the targets, each with its status"""
    last, wanted = paging.last, (search or "").casefold()
    names = (
        name for name in call.workspace.pipeline.project.names() if name > last and wanted in name.casefold()
    )
    found = (each for some in chunks(names, paging.limit + 1) for each in _statuses(call, some))
    return paging.page(
        found,
        key=lambda status: (status["target"],),
        view=lambda status: status,
        keep=lambda status: needs_attention in (None, bool(status["diagnosis"])),
    )


@routes.get("/targets/{target}")
def get_target(call: ApiCall, target: TargetName) -> StatusView:
    """Show a target's status, and what to do about it"""
    return _statuses(call, [target])[0]


def _statuses(call: ApiCall, names: list[str]) -> list[StatusView]:
    env = call.workspace.env
    return [
        status_view(
            found, health.diagnose(found, is_deployed=bool(env)), partial(pastable_command, Path(), env)
        )
        for found in health.status(call.workspace, names)
    ]


@routes.get("/targets/{target}/actions")
def list_actions(
    call: ApiCall,
    target: TargetName,
    paging: Paging,
    by: Annotated[Name | None, Query(description="Only this actor's.")] = None,
) -> Listing[ActionView]:
    """List who did what to a target lately, oldest first"""
    return paging.page_of_all(
        actions(call.workspace, target),
        key=lambda action: (f"{action.at:018.6f}", action.verb),
        view=action_view,
        keep=lambda action: by in (None, action.by),
    )


@routes.get("/targets/{target}/estimate")
def estimate_run(
    call: ApiCall,
    target: TargetName,
    pages: Annotated[int, Query(ge=1, le=10**12, description="The size of the run.")],
    hosts: Annotated[
        int | None, Query(ge=1, le=10**12, description="How many hosts share the pages.")
    ] = None,
    response: Annotated[
        float | None, Query(ge=0.001, le=86_400, description="How many seconds an answer takes.")
    ] = None,
) -> health.Estimate:
    """Work out a run's duration, and its cost on AWS"""
    return health.estimate(call.workspace, target, pages, hosts=hosts, response=response)


# The next three only read, but on AWS they read the functions' logs and settings.
@routes.get("/logs", RouteKind.OPERATE)
def list_logs(
    call: ApiCall,
    paging: Paging,
    target: Name | None = None,
    job: Annotated[Name | None, Query(description="A job's id.")] = None,
    since: Annotated[
        Name | None,
        Query(description="A duration such as 30min, or a time. By default 1h, or the job's start."),
    ] = None,
    level: Literal["INFO", "WARNING", "ERROR"] | None = None,
) -> ObjectListing:
    """List what has happened lately, oldest first"""

    def lines(start: float | None) -> Iterator[LogLine]:
        return logs(call.workspace, target, job=job, since=since if start is None else iso(start))

    return paging.page_by_time(
        lines,
        key=lambda line: (line.at, line.id),
        view=log_view,
        keep=lambda line: level in (None, line.level),
    )


@routes.get("/doctor", RouteKind.OPERATE)
def list_checks(call: ApiCall, paging: Paging, verdict: health.Severity | None = None) -> Listing[DoctorView]:
    """Check credentials, quotas, secrets, schedules and functions"""
    env = call.workspace.env
    return paging.page_of_all(
        enumerate(health.examine(None if env else call.workspace.pipeline.project.root, env)),
        key=lambda numbered: (f"{numbered[0]:06}",),
        view=lambda numbered: doctor_view(numbered[1]),
        keep=lambda numbered: verdict in (None, numbered[1].verdict),
    )


@routes.get("/report", RouteKind.OPERATE, **DOWNLOAD)
def download_report(
    call: ApiCall,
    target: Annotated[list[Name] | None, Query(max_length=200, description="By default, all.")] = None,
    runs: Annotated[int, Query(ge=1, le=1000, description="How many of each target.")] = 30,
) -> Response:
    """Download a page of charts over the latest runs"""
    from scrapeline.operations.report import gather, render  # Its charts are slow to import.

    pastable = partial(pastable_command, Path(), call.workspace.env)
    return download(render(gather(call.workspace, target or (), runs=runs), pastable).encode(), "report.html")
