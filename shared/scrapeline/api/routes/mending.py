"""Mending stored data: `reparse`, `repair` and `forget`."""

from typing import Annotated

from fastapi import Query
from typing_extensions import TypedDict

from scrapeline.api.call import ApiCall
from scrapeline.api.following import WorkAnswer, may_start_work, work_answer
from scrapeline.api.inputs import (
    Count,
    Flag,
    IdInPath,
    ReasonRequest,
    RequestBody,
    TargetName,
    When,
    WhenInQuery,
)
from scrapeline.api.routing import RouteKind, Routes
from scrapeline.operations import reparse, runs
from scrapeline.operations.errors import Conflict
from scrapeline.operations.forget import forget
from scrapeline.operations.views import (
    BackfillView,
    ErasureView,
    RepairView,
    ShadowView,
    backfill_view,
    erasure_view,
    repair_view,
    shadow_view,
)

routes = Routes()


class PreviewRequest(RequestBody):
    limit: Count | None = None
    """Takes a sample of this many pages."""


class BackfillRequest(ReasonRequest):
    since: When
    accept: Flag = False
    """Store even what the gate would hold."""
    dry_run: Flag = False
    """Only show what would change."""


class ForgetRequest(ReasonRequest):
    dry_run: Flag = False
    """Only show what would be erased."""


class ReparseAnswer(WorkAnswer):
    """`expired` pages have lost their capture, and their records stay as they are."""

    pages: int
    expired: int


class BackfillAnswer(TypedDict):
    datasets: list[BackfillView]


class RepairAnswer(TypedDict):
    """The broken selectors. `pages` counts those that were compared, and `unchecked` says what was not."""

    run: str
    revision: str
    pages: dict[str, int]
    findings: list[RepairView]
    unchecked: list[str]


@routes.post("/targets/{target}/reparse", **may_start_work(ReparseAnswer))
def reparse_run(call: ApiCall, target: TargetName) -> ReparseAnswer:
    """Run today's parser over the latest run's captures"""
    done = reparse.reparse(call.workspace, target, by=call.by, stop=call.stop)
    return {"pages": done.pages, "expired": done.expired, **work_answer(call, done.run)}


@routes.post("/targets/{target}/reparse/dry-run")
def preview_reparse(call: ApiCall, target: TargetName, body: PreviewRequest = PreviewRequest()) -> ShadowView:
    """Show what that would change"""
    definition = call.workspace.target(target)
    return shadow_view(reparse.shadow_run(call.workspace, definition, limit=body.limit, stop=call.stop))


@routes.post("/targets/{target}/reparse/earlier")
def reparse_datasets(call: ApiCall, target: TargetName, body: BackfillRequest) -> BackfillAnswer:
    """Repair earlier datasets with today's parser, as new revisions

    Reparse the latest run first.
    """
    workspace, definition = call.workspace, call.workspace.target(target)
    revisions = reparse.revisions_since(workspace, target, body.since)
    if revisions and not (body.dry_run or runs.outcome_of(workspace, target).is_settled):
        raise Conflict(
            f"The latest run of {target} is open or held. Earlier datasets wait until it is published."
        )
    done = (
        reparse.backfill(
            workspace,
            definition,
            revision,
            store=not body.dry_run,
            by=call.by,
            accept=body.accept,
            reason=body.reason,
            stop=call.stop,
        )
        for revision in revisions
    )
    return {"datasets": list(map(backfill_view, done))}


@routes.get("/targets/{target}/repair", RouteKind.OPERATE)
def propose_repairs(
    call: ApiCall,
    target: TargetName,
    known_from: WhenInQuery = None,
    pages: Annotated[int, Query(ge=1, le=1000, description="How many of each type to compare.")] = 60,
) -> RepairAnswer:
    """Propose selectors that find the last published values in the latest captures"""
    from scrapeline.operations.repair import diagnose  # Only this route needs its imports.

    found = diagnose(call.workspace, call.workspace.target(target), known_from=known_from, pages=pages)
    return {
        "run": found.run,
        "revision": found.revision,
        "pages": found.pages,
        "findings": list(map(repair_view, found.findings)),
        "unchecked": found.unchecked,
    }


@routes.post("/records/{id}/forget")
def forget_record(call: ApiCall, id: IdInPath, body: ForgetRequest = ForgetRequest()) -> ErasureView:
    """Erase one record for good"""
    done = forget(call.workspace, id, by=call.by, reason=body.reason, dry_run=body.dry_run, stop=call.stop)
    return erasure_view(done, erased=not body.dry_run)
