"""A target's dead letters by cause, and replaying or discarding them."""

from collections.abc import Callable
from dataclasses import replace

from starlette.responses import Response

from scrapeline.console.frame import Screen, Visit, count, paged, target_url
from scrapeline.jobs.states import Failure
from scrapeline.operations import dlq
from scrapeline.operations.errors import Conflict, NotFound, UsageError

_PER_PAGE = 50
_CAUSES_SHOWN = 15
_NONE_TICKED = "Tick the dead letters first. Nothing was changed."
_TAKEN = (
    "Some of those have been replayed or discarded meanwhile, so nothing was changed. Load the list again."
)

screen = Screen()


@screen.get("/targets/{name}/dead-letters")
def dead_letters(visit: Visit, name: str) -> Response:
    target, seen_at = visit.target(name), visit.now
    if visit.is_poll and target.is_open:
        return visit.page("target/waiting.html", target=target, tab="dead-letters")
    selection = _of_cause(visit.query)
    survey = dlq.survey(visit.workspace, name, selection)
    return visit.page(
        "dead_letters.html",
        target=target,
        tab="dead-letters",
        causes=survey.causes.most_common(_CAUSES_SHOWN),
        unlisted=max(len(survey.causes) - _CAUSES_SHOWN, 0),
        total=survey.causes.total(),
        is_cut=survey.causes.total() == dlq.MOST_SURVEYED,
        selection=selection,
        seen_at=seen_at,
        page=paged(sorted(survey.jobs, key=lambda job: job.url), visit.page_number, _PER_PAGE),
    )


@screen.post("/targets/{name}/dead-letters/replay")
def replay(visit: Visit, name: str) -> Response:
    if (selection := _selection(visit)) is None:
        return visit.done(visit.back, _NONE_TICKED, "warn")
    by, refetch = visit.by, "refetch" in visit.form
    _check(visit, name, selection)
    replayed = dlq.replay(visit.workspace, name, selection, by=by, refetch=refetch, stop=visit.stop)
    visit.console.board.follow(replayed.run)
    message = f"Replaying {count(replayed.jobs, 'dead letter')}. Any that fail again come back to this list."
    if replayed.left:
        message += f" Left, since a cancelled submission does not reopen: {replayed.left:,}."
    return visit.done(target_url(name, "dead-letters"), message, "warn" if replayed.left else "good")


@screen.post("/targets/{name}/dead-letters/discard")
def discard(visit: Visit, name: str) -> Response:
    if (selection := _selection(visit)) is None:
        return visit.done(visit.back, _NONE_TICKED, "warn")
    visit.confirm(
        f"Discard {count(_check(visit, name, selection), 'dead letter')} of {name}?",
        "A discarded page cannot be replayed. Its history is kept, and the next run requests it if it is still linked.",
        button="Discard",
    )
    discarded = dlq.discard(visit.workspace, name, selection, by=visit.by)
    return visit.done(target_url(name, "dead-letters"), f"Discarded {count(discarded, 'dead letter')}.")


def _of_cause(given: Callable[[str], str]) -> dlq.Selection:
    failure = given("failure")
    if failure and failure not in set(Failure):
        raise NotFound(f"There is no class of failure {failure[:80]!r}.")
    return dlq.Selection([Failure(failure)] if failure else (), cause=given("cause") or None)


def _selection(visit: Visit) -> dlq.Selection | None:
    """The ticked ones, or all of a cause that were there when its page was made."""
    if "seen_at" not in visit.form:
        return dlq.Selection(ids=ids) if (ids := visit.form.getlist("id")) else None
    try:
        return replace(_of_cause(visit.field), died_by=float(visit.field("seen_at")) + 0.001)
    except ValueError:
        raise UsageError("The form is damaged. Load its page again.") from None


def _check(visit: Visit, name: str, selection: dlq.Selection) -> int:
    """How many it stands for. It is refused if someone else has been quicker."""
    found = sum(1 for _ in dlq.select(visit.workspace, name, selection))
    if found < max(len(set(selection.ids)), 1):
        raise Conflict(_TAKEN)
    return found
