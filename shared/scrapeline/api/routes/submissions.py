"""Scraping given URLs on demand: `submit` and `submissions`."""

from typing import Annotated

from fastapi import Header, Query
from pydantic import Field

from scrapeline.api.call import ApiCall
from scrapeline.api.following import STARTS_WORK, accepted, may_start_work, outcome_after
from scrapeline.api.inputs import Flag, IdInPath, Name, PageType, RequestBody, TargetName, Wait
from scrapeline.api.paging import Listing, ObjectListing, Paging
from scrapeline.api.routes.runs import JobStates, RunStates, page_of_jobs
from scrapeline.api.routing import RouteKind, Routes
from scrapeline.extract import json_text
from scrapeline.operations import runs, submissions
from scrapeline.operations.datasets import check_page_type
from scrapeline.operations.views import (
    JobView,
    ListedSubmissionView,
    SubmissionView,
    listed_submission_view,
    submission_view,
)
from scrapeline.runs.ids import target_of

routes = Routes()


class SubmissionRequest(RequestBody):
    # The operation holds it to these bounds, with a better message.
    urls: Annotated[
        list[str], Field(fail_fast=True, json_schema_extra={"minItems": 1, "maxItems": submissions.MOST_URLS})
    ]
    page: Name | None = None
    """Their page type. By default, the target's first."""
    follow: Flag = False
    """Whether to follow their links."""


@routes.post("/targets/{target}/submissions", RouteKind.SUBMIT, **STARTS_WORK)
def submit(
    call: ApiCall,
    target: TargetName,
    body: SubmissionRequest,
    key: Annotated[
        str | None,
        Header(alias="Idempotency-Key", description="A repeat with the same key gives the same submission."),
    ] = None,
) -> SubmissionView:
    """Scrape these URLs now"""
    call.workspace.warm_up()
    work = submissions.submit(
        call.workspace, target, body.urls, by=call.by, page=body.page, follow=body.follow, key=key
    )
    return submission_view(accepted(call, work))


@routes.get("/submissions/{id}")
async def get_submission(call: ApiCall, id: IdInPath, wait: Wait = 0) -> SubmissionView:
    """Show how a submission stands, or wait for its end"""
    return submission_view(await outcome_after(call, lambda: submissions.get(call.workspace, id), wait))


@routes.get("/submissions/{id}/records")
def list_submission_records(
    call: ApiCall,
    id: IdInPath,
    paging: Paging,
    page: PageType = None,
) -> ObjectListing:
    """List a submission's valid records so far"""
    found = paging.page(
        map(json_text.loads, submissions.records(call.workspace, id, after=paging.last)),
        key=lambda record: (record["_meta"]["id"],),
        view=lambda record: record,
        keep=lambda record: page in (None, record["_meta"]["page"]),
    )
    if page and not (found["items"] or found["next"] or paging.after):
        check_page_type(call.workspace, target_of(id), page)
    return found


@routes.get("/submissions/{id}/jobs")
def list_submission_jobs(
    call: ApiCall, id: IdInPath, paging: Paging, state: JobStates = None
) -> Listing[JobView]:
    """List what became of each of a submission's URLs"""
    return page_of_jobs(call, submissions.get(call.workspace, id), paging, state)


@routes.get("/targets/{target}/submissions")
def list_submissions(
    call: ApiCall,
    target: TargetName,
    paging: Paging,
    state: RunStates = None,
    by: Annotated[Name | None, Query(description="Only this actor's.")] = None,
) -> Listing[ListedSubmissionView]:
    """List a target's submissions, newest first"""
    return paging.page(
        submissions.history(call.workspace, target, before=paging.last),
        key=lambda run: (run.id,),
        view=lambda run: listed_submission_view(
            runs.outcome_so_far(call.workspace, run), submissions.cost(call.workspace, run)
        ),
        keep=lambda run: (not state or run.state in state) and by in (None, run.by),
    )


@routes.post("/submissions/{id}/cancel", RouteKind.SUBMIT, **may_start_work(SubmissionView))
def cancel_submission(call: ApiCall, id: IdInPath) -> SubmissionView:
    """End a submission, and keep the records that it has"""
    if work := submissions.cancel(call.workspace, id, by=call.by):
        return submission_view(accepted(call, work))
    return submission_view(runs.outcome_so_far(call.workspace, submissions.get(call.workspace, id)))
