"""Choosing what consumers get: `publish`, `rollback`, `deliveries` and `load`."""

from typing import Annotated

from fastapi import Query
from typing_extensions import TypedDict

from scrapeline.api.call import ApiCall
from scrapeline.api.following import WorkAnswer, may_start_work, work_answer
from scrapeline.api.inputs import Flag, Name, ReasonRequest, RequestBody, TargetName
from scrapeline.api.paging import Listing, Paging
from scrapeline.api.routing import Routes
from scrapeline.operations import datasets
from scrapeline.operations.errors import Conflict
from scrapeline.operations.messages import send_test_message
from scrapeline.operations.views import (
    ChannelView,
    DeliveryView,
    EventView,
    LoadView,
    channel_view,
    delivery_view,
    event_view,
    load_view,
)

routes = Routes()


class RollbackRequest(ReasonRequest):
    to: Name | None = None
    """A date, a time, a run, a revision, or `none`. By default, the dataset before."""


class LoadTablesRequest(RequestBody):
    table: Name | None = None
    """Only this one, as its `[[load]]` names it."""
    from_scratch: Flag = False
    """Writes every row again, and changes the columns whose type no longer fits."""
    take_over: Flag = False
    """Writes over a table that another target, page type, project or environment loads."""


class LoadAnswer(TypedDict):
    """On AWS the tables are loaded in the background, so their `state` is still `loading`."""

    loads: list[LoadView]


class RetryAnswer(TypedDict):
    """How many events have still not arrived. On AWS they are sent in the background."""

    undelivered: int


class ChannelsAnswer(TypedDict):
    channels: list[ChannelView]


@routes.post("/targets/{target}/publish", **may_start_work(WorkAnswer))
def publish_held_run(call: ApiCall, target: TargetName) -> WorkAnswer:
    """Put a held run before the gate again"""
    return work_answer(call, datasets.judge_again(call.workspace, target, by=call.by))


@routes.post("/targets/{target}/accept")
def accept_held_run(call: ApiCall, target: TargetName, body: ReasonRequest = ReasonRequest()) -> EventView:
    """Release a held run, and make it the gate's baseline"""
    if (event := datasets.accept(call.workspace, target, body.reason, by=call.by, stop=call.stop)) is None:
        raise Conflict(f"{target} has no held run to accept, so nothing was changed.")
    return event_view(event)


@routes.post("/targets/{target}/rollback")
def roll_back(call: ApiCall, target: TargetName, body: RollbackRequest = RollbackRequest()) -> EventView:
    """Make an earlier dataset the current one"""
    return event_view(
        datasets.rollback(call.workspace, target, body.to, body.reason, by=call.by, stop=call.stop)
    )


@routes.get("/targets/{target}/deliveries")
def list_deliveries(
    call: ApiCall,
    target: TargetName,
    paging: Paging,
    destination: Annotated[Name | None, Query(description="Only those to this receiver.")] = None,
) -> Listing[DeliveryView]:
    """List the events that have not arrived"""
    return paging.page_of_all(
        datasets.deliveries(call.workspace, target),
        key=lambda delivery: (delivery.id, delivery.channel, delivery.destination),
        view=delivery_view,
        keep=lambda delivery: destination in (None, delivery.destination),
    )


@routes.post("/targets/{target}/deliveries/retry")
def retry_deliveries(call: ApiCall, target: TargetName) -> RetryAnswer:
    """Send those events now, also the ones that were given up"""
    datasets.retry_deliveries(call.workspace, target, by=call.by)
    return {"undelivered": len(datasets.deliveries(call.workspace, target))}


@routes.post("/targets/{target}/test-message")
def test_message(call: ApiCall, target: TargetName) -> ChannelsAnswer:
    """Send a test message to each channel"""
    return {"channels": list(map(channel_view, send_test_message(call.workspace, target, by=call.by)))}


@routes.get("/targets/{target}/loads")
def list_loads(
    call: ApiCall, target: TargetName, paging: Paging, state: datasets.TableState | None = None
) -> Listing[LoadView]:
    """List the target's tables, and how far each is"""
    return paging.page_of_all(
        datasets.loads(call.workspace, target),
        key=lambda each: (each.load.name,),
        view=load_view,
        keep=lambda each: state in (None, each.state),
    )


@routes.post("/targets/{target}/loads")
def load_tables(
    call: ApiCall, target: TargetName, body: LoadTablesRequest = LoadTablesRequest()
) -> LoadAnswer:
    """Take the target's tables to the current dataset"""
    standings = datasets.load(
        call.workspace,
        target,
        by=call.by,
        table=body.table,
        from_scratch=body.from_scratch,
        take_over=body.take_over,
        wait=False,
        stop=call.stop,
    )
    return {"loads": list(map(load_view, standings))}
