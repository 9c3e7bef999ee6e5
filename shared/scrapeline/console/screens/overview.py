"""The overview: every target, with those that need someone first."""

from collections.abc import Callable

from starlette.responses import Response

from scrapeline.console.frame import Screen, TargetHealth, Visit, paged
from scrapeline.targets import TargetError
from scrapeline.targets.stewardship import About

_PER_PAGE = 50
_URGENCY = ("bad", "warn", "busy", "good", "plain")
_KINDS: dict[str, Callable[[TargetHealth], bool]] = {
    "": lambda target: True,
    "attention": lambda target: target.needs_someone,
    "running": lambda target: target.is_at_work,
}

screen = Screen()


@screen.get("/")
def overview(visit: Visit) -> Response:
    try:
        visit.workspace.pipeline.project.names()
    except TargetError:  # There is no targets/ folder.
        return visit.page("first_steps.html", is_a_project=False)
    if not (targets := visit.console.board.all(is_poll=visit.is_poll)):
        return visit.page("first_steps.html", is_a_project=True)
    words, kind = visit.query("q").casefold().split(), visit.query("show")
    kind = kind if kind in _KINDS else ""
    found = [target for target in targets if all(word in _searched(target) for word in words)]
    shown = sorted(filter(_KINDS[kind], found), key=_rank)
    return visit.page(
        "overview/live.html" if visit.is_poll else "overview/page.html",
        targets=targets,
        kind=kind,
        counts={name: sum(map(is_of_kind, found)) for name, is_of_kind in _KINDS.items()},
        page=paged(shown, visit.page_number, _PER_PAGE),
    )


def _searched(target: TargetHealth) -> str:
    about = target.status.target.about if target.status.target else About()
    texts = (target.name, target.standing.label, about.owner, about.purpose)
    return " ".join(filter(None, texts)).casefold()


def _rank(target: TargetHealth) -> tuple[bool, int, str]:
    return not target.needs_someone, _URGENCY.index(target.standing.tone), target.name
