"""Data: a target's datasets, and what changed between any two."""

from starlette.responses import Response

from scrapeline.console.frame import Screen, Visit, paged
from scrapeline.operations.datasets import ChangeQuery, History, UnusableCursor, browse_changes

_PER_PAGE = 50
_MOST_CHOICES = 200

screen = Screen()


@screen.get("/targets/{name}/data/datasets")
def listing(visit: Visit, name: str) -> Response:
    target, history = visit.target(name), History(visit.workspace, name)
    return visit.page(
        "data/datasets.html",
        target=target,
        page=paged(history.events[::-1], visit.page_number, _PER_PAGE),
        current=history.last_move,
        kept=set(history.revisions.names()),
    )


@screen.get("/targets/{name}/data/changes")
def changes(visit: Visit, name: str) -> Response:
    target, history = visit.target(name), History(visit.workspace, name)
    query = ChangeQuery(*(visit.query(word) or None for word in ("from", "to", "kind")))
    try:
        found = browse_changes(
            visit.workspace, name, query, cursor=visit.query("cursor") or None, limit=_PER_PAGE
        )
    except UnusableCursor:
        return visit.start_over()
    kept, shown = set(history.revisions.names()), (found.revision, found.compared_with)
    made = {event.revision: event for event in reversed(history.events) if event.revision in kept}
    newest_first = sorted(made.values(), key=lambda event: -event.number)
    definition = target.status.target
    return visit.page(
        "data/changes.html",
        target=target,
        query=query,
        found=found,
        choices=[e for n, e in enumerate(newest_first) if n < _MOST_CHOICES or e.revision in shown],
        keys={kind: page.key for kind, page in definition.pages.items()} if definition else {},
    )
