"""A held run, and the choice of what consumers get: accepting it, judging it again, or rolling back."""

from itertools import islice

from starlette.responses import Response

from scrapeline.console.frame import Screen, Visit, count, target_url
from scrapeline.operations import datasets
from scrapeline.operations.reparse import reparse

_LONGEST_REASON = 500
_DATASETS_OFFERED = 10
_NO_REASON = "Say why, for whoever looks at this later."

screen = Screen()


@screen.get("/targets/{name}/held")
def held(visit: Visit, name: str, error: str = "") -> Response:
    target, hold = visit.target(name), datasets.hold_of(visit.workspace, name)
    move = datasets.History(visit.workspace, name).last_move if hold and hold.held.was_rolled_back else None
    return visit.page(
        "held/page.html",
        status=422 if error else 200,
        target=target,
        tab="held",
        hold=hold,
        rollback=move,
        error=error,
    )


@screen.post("/targets/{name}/accept")
def accept(visit: Visit, name: str) -> Response:
    if not (reason := visit.field("reason")[:_LONGEST_REASON]):
        return held(visit, name, _NO_REASON)
    visit.confirm(
        f"Publish the held run of {name}?",
        "Consumers get its records at once, and the gate takes this kind of change as usual from now on.",
        button="Publish it",
    )
    revision = visit.field("revision")
    event = datasets.accept(visit.workspace, name, reason, by=visit.by, revision=revision, stop=visit.stop)
    if event is None:
        return visit.done(target_url(name), "That run is no longer held, so nothing was changed.", "warn")
    return visit.done(target_url(name), f"The run is published, with {count(event.records, 'record')}.")


@screen.post("/targets/{name}/judge")
def judge_again(visit: Visit, name: str) -> Response:
    visit.console.board.follow(run := datasets.judge_again(visit.workspace, name, by=visit.by))
    if run is None:
        return visit.done(target_url(name), "The latest run is not held, so nothing was judged.", "warn")
    return visit.done(target_url(name), "The run is before the gate again.")


@screen.post("/targets/{name}/reparse")
def parse_again(visit: Visit, name: str) -> Response:
    done = reparse(visit.workspace, name, by=visit.by, stop=visit.stop)
    visit.console.board.follow(done.run)
    expired = f" The capture has expired for {count(done.expired, 'more page')}." if done.expired else ""
    return visit.done(target_url(name), f"Parsing {count(done.pages, 'page')} again.{expired}")


@screen.get("/targets/{name}/rollback")
def earlier_datasets(visit: Visit, name: str, error: str = "") -> Response:
    history = datasets.History(visit.workspace, name)
    return visit.page(
        "held/rollback.html",
        status=422 if error else 200,
        target=visit.target(name),
        tab="rollback",
        current=history.last_move,
        earlier=list(islice(history.earlier(), _DATASETS_OFFERED)),
        error=error,
    )


@screen.post("/targets/{name}/rollback")
def roll_back(visit: Visit, name: str) -> Response:
    if not (reason := visit.field("reason")[:_LONGEST_REASON]):
        return earlier_datasets(visit, name, _NO_REASON)
    visit.confirm(
        f"Roll {name} back?",
        "Consumers get the earlier dataset at once. The next run is published as usual, if it passes the gate.",
        button="Roll back",
    )
    to, current = visit.field("to"), visit.field("current")
    event = datasets.rollback(
        visit.workspace, name, to, reason, by=visit.by, instead_of=current, stop=visit.stop
    )
    return visit.done(
        target_url(name), f"Consumers now get the earlier dataset, of {count(event.records, 'record')}."
    )
