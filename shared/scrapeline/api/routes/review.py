"""`review list`, `show`, `approve` and `reject`."""

from typing import Annotated

from fastapi import Query
from pydantic import Field

from scrapeline.api.call import ApiCall
from scrapeline.api.following import RevivalAnswer, may_start_work, revival_answer
from scrapeline.api.inputs import Flag, IdInPath, Ids, Name, ReasonRequest, TargetName, Text
from scrapeline.api.paging import Listing, Paging
from scrapeline.api.routing import Routes
from scrapeline.operations import review
from scrapeline.operations.errors import NotFound, UsageError
from scrapeline.operations.views import CaseView, case_view

routes = Routes()


class RejectionRequest(ReasonRequest):
    """It needs one of `ids`, `problem` and `all`."""

    ids: Ids | None = None
    problem: Annotated[Text, Field(min_length=1)] | None = None
    """The waiting records whose problem mentions this."""
    all: Flag = False


class ApprovalRequest(RejectionRequest):
    """It needs one of `ids`, `problem` and `all`. A value that is invalid, and not corrected, becomes null."""

    corrections: Annotated[dict[Name, Annotated[str, Field(max_length=10_000)]], Field(max_length=50)] = (
        Field(default_factory=dict)
    )
    """By field: its value, as text."""


class DecisionAnswer(RevivalAnswer):
    """`left` wait on, for their other problems. Others had decided on `taken` first, and that stands.

    For `deferred`, the decision takes effect with the next run.
    """

    decided: int
    left: int
    taken: int
    deferred: int


@routes.get("/targets/{target}/review")
def list_cases(
    call: ApiCall,
    target: TargetName,
    paging: Paging,
    problem: Annotated[Text, Query(description="Only records whose problem mentions this.")] = "",
    rejected: Annotated[bool, Query(description="Those that were rejected instead.")] = False,
) -> Listing[CaseView]:
    """List the records that wait for review"""
    if rejected:  # No index lists these.
        return paging.page_of_all(
            review.cases(call.workspace, target, problem=problem, rejected=True),
            key=lambda case: (case.job.id, case.id),
            view=case_view,
        )
    return paging.page_by_time(
        lambda since: review.cases(call.workspace, target, problem=problem, since=since or 0),
        key=lambda case: (case.job.due, case.job.id + case.id),
        view=case_view,
    )


@routes.get("/review/{id}")
def get_case(call: ApiCall, id: IdInPath) -> CaseView:
    """Show a waiting record and its problems"""
    return case_view(review.named(call.workspace, [id])[0])


@routes.post("/targets/{target}/review/approve", **may_start_work(DecisionAnswer))
def approve_cases(call: ApiCall, target: TargetName, body: ApprovalRequest) -> DecisionAnswer:
    """Publish waiting records, with any corrections"""
    return _decide(call, target, body, approve=True, corrections=body.corrections)


@routes.post("/targets/{target}/review/reject", **may_start_work(DecisionAnswer))
def reject_cases(call: ApiCall, target: TargetName, body: RejectionRequest) -> DecisionAnswer:
    """Drop waiting records"""
    return _decide(call, target, body, approve=False, corrections={})


def _decide(
    call: ApiCall, name: str, body: RejectionRequest, *, approve: bool, corrections: dict[str, str]
) -> DecisionAnswer:
    workspace = call.workspace
    if sum(map(bool, (body.ids, body.problem, body.all))) != 1:
        raise UsageError("Say which records to decide, with one of `ids`, `problem` and `all`.")
    if not body.ids:
        chosen, left = review.with_problem(workspace, name, body.problem or "", approve=approve)
    elif workspace.known(name) == workspace.owner_of(body.ids[0]):
        chosen, left = review.named(workspace, body.ids), 0
    else:
        raise NotFound(f"No record of {name} waits for review as {body.ids[0]}.")
    if not chosen:
        return {"decided": 0, "left": left, "taken": 0, "deferred": 0, "run": None, "submissions": []}
    done = review.decide(
        workspace, chosen, approve=approve, by=call.by, corrections=corrections, reason=body.reason
    )
    return {
        "decided": len(chosen) - len(done.taken),
        "left": left,
        "taken": len(done.taken),
        "deferred": done.deferred,
        **revival_answer(call, done.run, done.submissions),
    }
