"""Runs and their jobs: `run`, `pause`, `resume`, `cancel`, `runs` and `jobs`."""

from typing import Annotated

from fastapi import Query
from pydantic import Field

from scrapeline.api.call import ApiCall
from scrapeline.api.following import (
    STARTS_WORK,
    WorkAnswer,
    accepted,
    may_start_work,
    outcome_after,
    work_answer,
)
from scrapeline.api.inputs import Count, Flag, IdInPath, Name, RequestBody, TargetName, Text, Wait
from scrapeline.api.paging import Listing, Pager, Paging
from scrapeline.api.routing import Routes
from scrapeline.jobs.states import State
from scrapeline.operations import runs
from scrapeline.operations.errors import Conflict, UsageError
from scrapeline.operations.views import (
    JobView,
    OutcomeView,
    PauseView,
    RunView,
    job_view,
    outcome_view,
    pause_view,
    run_view,
)
from scrapeline.runs.run import Run
from scrapeline.runs.states import RunState

routes = Routes()

JobStates = Annotated[list[State] | None, Query(description="Only jobs in one of these states.")]
RunStates = Annotated[list[RunState] | None, Query(description="Only those in one of these states.")]


class RunRequest(RequestBody):
    args: Annotated[dict[Name, Text], Field(max_length=50)] = Field(default_factory=dict)
    """For computed starts."""
    limit: Count | None = None
    """Makes it a trial of this many pages, which is never published."""
    partial: Flag = False
    """Adds and updates records, and removes none that it does not reach."""


class PauseRequest(RequestBody):
    reason: Annotated[Text, Field(min_length=1)] = "an operator asked for it."
    """It is shown wherever the pause is."""


@routes.post("/targets/{target}/runs", **STARTS_WORK)
def start_run(call: ApiCall, target: TargetName, body: RunRequest = RunRequest()) -> OutcomeView:
    """Start a run, or join the open one"""
    call.workspace.warm_up()
    run = runs.start(
        call.workspace, target, by=call.by, args=body.args, trial=body.limit, partial=body.partial
    )
    if run is None:
        raise Conflict(f"No run was started, because {target} is paused. Resume it first.")
    return outcome_view(accepted(call, run))


@routes.get("/runs/{id}")
async def get_run(call: ApiCall, id: IdInPath, wait: Wait = 0) -> OutcomeView:
    """Show how a run stands, or wait for its end"""
    return outcome_view(await outcome_after(call, lambda: runs.get(call.workspace, id), wait))


@routes.get("/targets/{target}/runs")
def list_runs(call: ApiCall, target: TargetName, paging: Paging, state: RunStates = None) -> Listing[RunView]:
    """List a target's runs, skipped ones too, newest first"""
    return paging.page(
        runs.newest_first(call.workspace, target, before=paging.last),
        key=lambda run: (run.id,),
        view=lambda run: run_view(run, run.ledger),
        keep=lambda run: not state or run.state in state,
    )


@routes.get("/runs/{id}/jobs")
def list_run_jobs(call: ApiCall, id: IdInPath, paging: Paging, state: JobStates = None) -> Listing[JobView]:
    """List a run's jobs"""
    return page_of_jobs(call, runs.get(call.workspace, id), paging, state)


@routes.get("/targets/{target}/jobs")
def list_jobs(call: ApiCall, target: TargetName, paging: Paging, state: JobStates = None) -> Listing[JobView]:
    """List the latest run's jobs

    A cursor stays on the run that it began with.
    """
    if paging.after:
        return page_of_jobs(call, runs.get(call.workspace, paging.after[0]), paging, state)
    latest = call.workspace.pipeline.states.get(call.workspace.known(target)).run
    return page_of_jobs(call, latest, paging, state) if latest else {"items": [], "next": None}


def page_of_jobs(call: ApiCall, run: Run, paging: Pager, states: list[State] | None) -> Listing[JobView]:
    if paging.last and not call.workspace.pipeline.backend.jobs.get([paging.last]):
        raise UsageError(f"That cursor has expired, since the jobs of {run.id} are no longer kept.")
    return paging.page(
        runs.jobs(call.workspace, run, after=paging.last),
        key=lambda job: (job.run, job.id),
        view=job_view,
        keep=lambda job: not states or job.state in states,
    )


@routes.post("/targets/{target}/pause")
def pause_target(call: ApiCall, target: TargetName, body: PauseRequest = PauseRequest()) -> PauseView:
    """Stop a target's requests within seconds"""
    runs.pause(call.workspace, target, body.reason, by=call.by)
    return pause_view(target, call.workspace.pipeline.states.get(target))


@routes.post("/targets/{target}/resume", **may_start_work(WorkAnswer))
def resume_target(call: ApiCall, target: TargetName) -> WorkAnswer:
    """Lift a pause, so that the open run goes on"""
    return work_answer(call, runs.resume(call.workspace, target, by=call.by))


@routes.post("/targets/{target}/cancel", **may_start_work(WorkAnswer))
def cancel_run(call: ApiCall, target: TargetName) -> WorkAnswer:
    """End the open run"""
    return work_answer(call, runs.cancel(call.workspace, target, by=call.by))
