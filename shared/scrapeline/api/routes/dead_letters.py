"""`dlq list`, `dlq replay` and `dlq discard`."""

from typing import Annotated

from fastapi import Query
from pydantic import Field

from scrapeline.api.call import ApiCall
from scrapeline.api.following import RevivalAnswer, may_start_work, revival_answer
from scrapeline.api.inputs import Count, Flag, Id, Ids, RequestBody, TargetName
from scrapeline.api.paging import Listing, Paging
from scrapeline.api.routing import Routes
from scrapeline.jobs.states import Failure
from scrapeline.operations import dlq
from scrapeline.operations.errors import UsageError
from scrapeline.operations.views import DiscardView, JobView, job_view

routes = Routes()


class _LetterSelection(RequestBody):
    # An empty list is refused, since it would select them all.
    failures: Annotated[list[Failure], Field(min_length=1, max_length=len(Failure))] | None = None
    """Only these classes of failure."""
    ids: Ids | None = None
    """Only these jobs."""
    limit: Count | None = None

    def selection(self) -> dlq.Selection:
        return dlq.Selection(self.failures or (), self.ids or (), self.limit)


class ReplayRequest(_LetterSelection):
    refetch: Flag = False
    """Fetch again, even where the capture could be parsed."""
    dry_run: Flag = False
    """Only count those that would be replayed."""


class DiscardRequest(_LetterSelection):
    all: Flag = False
    """It is needed if neither `failures` nor `ids` is given."""


class ReplayAnswer(RevivalAnswer):
    """`left` stay dead, because their submissions were cancelled."""

    replayed: int
    left: int


@routes.get("/targets/{target}/dead-letters")
def list_dead_letters(
    call: ApiCall,
    target: TargetName,
    paging: Paging,
    failure: Annotated[list[Failure] | None, Query(description="Only these classes of failure.")] = None,
    id: Annotated[list[Id] | None, Query(max_length=100, description="Only these jobs.")] = None,
) -> Listing[JobView]:
    """List the dead letters, oldest first"""
    return paging.page_by_time(
        lambda since: dlq.select(call.workspace, target, dlq.Selection(), since=since or 0),
        key=lambda job: (job.due, job.id),
        view=job_view,
        keep=dlq.Selection(failure or (), id or ()).matches,
    )


@routes.post("/targets/{target}/dead-letters/replay", **may_start_work(ReplayAnswer))
def replay_dead_letters(
    call: ApiCall, target: TargetName, body: ReplayRequest = ReplayRequest()
) -> ReplayAnswer:
    """Give dead letters fresh attempts"""
    if body.dry_run:
        selected = sum(1 for _ in dlq.select(call.workspace, target, body.selection()))
        return {"replayed": selected, "left": 0, "run": None, "submissions": []}
    done = dlq.replay(
        call.workspace, target, body.selection(), by=call.by, refetch=body.refetch, stop=call.stop
    )
    return {"replayed": done.jobs, "left": done.left, **revival_answer(call, done.run, done.submissions)}


@routes.post("/targets/{target}/dead-letters/discard")
def discard_dead_letters(call: ApiCall, target: TargetName, body: DiscardRequest) -> DiscardView:
    """Give dead letters up"""
    if not (body.all or body.failures or body.ids):
        raise UsageError("Say which dead letters to discard, with `failures`, `ids` or `all`.")
    discarded = dlq.discard(call.workspace, target, body.selection(), by=call.by, stop=call.stop)
    return {"target": target, "discarded": discarded}
