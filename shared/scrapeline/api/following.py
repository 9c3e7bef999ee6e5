"""Answers about work that goes on: where to follow it, and waiting for its end."""

import time
from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import quote

import anyio
from starlette.concurrency import run_in_threadpool
from typing_extensions import TypedDict

from scrapeline.api.call import ApiCall
from scrapeline.api.routing import PREFIX
from scrapeline.operations import runs
from scrapeline.operations.runs import Outcome, RunHandle
from scrapeline.operations.views import OutcomeView, outcome_view
from scrapeline.runs.ids import is_submission
from scrapeline.runs.run import Run

_LOOK_AT_MOST_EVERY, _LOOK_AT_LEAST_EVERY = 0.02, 1.0
_ACCEPTED = {
    "description": "The work goes on",
    "headers": {
        "Location": {"description": "Where to follow it", "required": True, "schema": {"type": "string"}}
    },
}

STARTS_WORK: dict[str, Any] = {"status_code": 202, "responses": {202: _ACCEPTED}}
"""The options of a route that always does."""


def may_start_work(answer: type) -> dict[str, Any]:
    """The options of a route that answers with 200 if there is no work to follow."""
    return {"responses": {202: _ACCEPTED | {"model": answer}}}


class WorkAnswer(TypedDict):
    """`run` is null if there was nothing to do."""

    run: OutcomeView | None


class RevivalAnswer(WorkAnswer):
    """`submissions` has the ids of those that were reopened."""

    submissions: list[str]


def accepted(call: ApiCall, work: RunHandle) -> Outcome:
    """Makes the answer a 202, and returns how the work stands."""
    kind = "submissions" if is_submission(work.id) else "runs"
    call.headers["Location"] = f"{PREFIX}/{kind}/{quote(work.id, safe='@')}"
    return runs.outcome_so_far(call.workspace, work.run())


def work_answer(call: ApiCall, work: RunHandle | None) -> WorkAnswer:
    return {"run": outcome_view(accepted(call, work)) if work else None}


def revival_answer(call: ApiCall, run: RunHandle | None, submissions: Sequence[RunHandle]) -> RevivalAnswer:
    if submissions and not run:
        accepted(call, submissions[0])
    return {**work_answer(call, run), "submissions": [each.id for each in submissions]}


async def outcome_after(call: ApiCall, read: Callable[[], Run], wait: float) -> Outcome:
    """It holds no thread between two looks, so any number of requests can wait."""
    began = time.monotonic()

    def look() -> Outcome | None:
        run = read()
        is_time = time.monotonic() >= began + wait or call.stop.is_set()
        return (
            runs.outcome_so_far(call.workspace, run)
            if is_time or runs.is_at_rest(call.workspace, run)
            else None
        )

    while (outcome := await run_in_threadpool(look)) is None:
        waited = time.monotonic() - began
        # Short work is seen to end at once, and long work costs few reads.
        await anyio.sleep(
            min(max(waited / 8, _LOOK_AT_MOST_EVERY), _LOOK_AT_LEAST_EVERY, max(wait - waited, 0))
        )
    return outcome
