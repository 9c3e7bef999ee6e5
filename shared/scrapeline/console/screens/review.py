"""Review: the groups of quarantined records, and one record at a time beside its page."""

from collections.abc import Mapping
from typing import Any

from starlette.responses import Response

from scrapeline.console.frame import Screen, Visit, paged, target_url
from scrapeline.console.frame.cells import title_of
from scrapeline.console.frame.templating import count
from scrapeline.console.screens.captures import capture_answer, capture_panel, marked_in_quarantine
from scrapeline.console.screens.review_form import corrections_in, inputs_of
from scrapeline.extract import json_text
from scrapeline.jobs.ids import is_id
from scrapeline.operations import review
from scrapeline.operations.errors import NotFound, UsageError
from scrapeline.operations.review import ReviewCase, ReviewGroup
from scrapeline.operations.text import one_line

_PER_PAGE = 50
_MOST_AT_ONCE = 10_000
"""Their ids must fit a form."""
_DEFERRED = (
    " That takes effect with the next run, since this one's page is no longer kept, or it was cancelled."
)

screen = Screen()


def _listed(visit: Visit, name: str, template: str, cases: list[ReviewCase], **context: Any) -> Response:
    page = paged(cases, visit.page_number, _PER_PAGE)
    rows = [
        (case, json_text.loads(case.record.values), review.plain_problems(case.record)) for case in page.items
    ]
    return visit.page(template, target=visit.target(name), page=page, rows=rows, **context)


@screen.get("/targets/{name}/review")
def overview(visit: Visit, name: str) -> Response:
    target, groups = visit.target(name), review.groups(visit.workspace, name)
    return visit.page(
        "review/groups.html",
        target=target,
        waiting=sum(len(group.cases) for group in groups),
        page=paged(groups, visit.page_number, _PER_PAGE),
    )


@screen.get("/targets/{name}/review/rejected")
def rejected(visit: Visit, name: str) -> Response:
    cases = sorted(review.cases(visit.workspace, name, rejected=True), key=lambda case: case.id)
    return _listed(visit, name, "review/rejected.html", cases)


@screen.get("/targets/{name}/review/groups/{id}")
def show_group(visit: Visit, name: str, id: str) -> Response:
    if (
        group := next((each for each in review.groups(visit.workspace, name) if each.id == id), None)
    ) is None:
        return visit.done(target_url(name, "review"), "No record of that group is waiting any more.", "info")
    ids = [case.id for case in group.cases[:_MOST_AT_ONCE]]
    return _listed(visit, name, "review/group.html", group.cases, group=group, ids=ids)


@screen.post("/targets/{name}/review/groups/{id}")
def decide_group(visit: Visit, name: str, id: str) -> Response:
    """It acts on the records that the page listed, and on none that has come since."""
    seen, approve = set(visit.field("ids").split()), _approves(visit)
    verb, records = "Approve" if approve else "Reject", count(len(seen), "record")
    visit.confirm(
        f"{verb} {records}?",
        "They go into the dataset as they are, and a value that is invalid stays empty. That cannot be undone."
        if approve
        else "They stay out of the dataset, which keeps any earlier version. You can still approve one later.",
        button=f"{verb} {records}",
        is_dangerous=not approve,
    )
    by, groups = visit.by, review.groups(visit.workspace, name)
    chosen = [case for group in groups if group.id == id for case in group.cases if case.id in seen]
    made, note = 0, ""
    try:
        if chosen:
            done = review.decide(visit.workspace, chosen, approve=approve, by=by)
            made, note = len(chosen) - len(done.taken), _DEFERRED * bool(done.deferred)
    except review.AlreadyDecided:
        pass
    if left := len(seen) - made:
        others = {decision.by for decision in review.decisions_on(visit.workspace, name, seen).values()} - {
            by
        }
        why = f"{', '.join(sorted(others))} decided first" if others else "they were no longer waiting"
        note += f" Nothing was done to {count(left, 'other')}, since {why}."
    message = f"{'Approved' if approve else 'Rejected'} {count(made, 'record')}.{note}"
    return visit.done(target_url(name, "review"), message, "warn" if left else "good")


def _approves(visit: Visit) -> bool:
    if visit.field("verdict") not in ("approve", "reject"):
        raise UsageError("The form says neither approve nor reject. Go back, and press one of the two.")
    return visit.field("verdict") == "approve"


def _find(visit: Visit, name: str, id: str, groups: list[ReviewGroup]) -> ReviewCase | None:
    """A rejected record is offered only to someone who came from the list of those."""
    if visit.query("rejected"):
        cases = review.cases(visit.workspace, name, rejected=True)
    else:
        cases = (case for group in groups for case in group.cases)
    return next((case for case in cases if case.id == id), None)


def _after(name: str, id: str, groups: list[ReviewGroup]) -> str:
    """The address of the next record that waits, from the first again after the last."""
    ids = [case.id for group in groups for case in group.cases]
    at = ids.index(id) if id in ids else -1
    others = [*ids[at + 1 :], *ids[: max(at, 0)]]
    return target_url(name, "review", *others[:1])


@screen.get("/targets/{name}/review/{id}")
def show_case(visit: Visit, name: str, id: str) -> Response:
    groups = review.groups(visit.workspace, name)
    case = _find(visit, name, id, groups)
    return _case_page(visit, case, groups, {}) if case else _decided_page(visit, name, id, groups)


def _case_page(
    visit: Visit, case: ReviewCase, groups: list[ReviewGroup], errors: Mapping[str, str]
) -> Response:
    name, ids = case.record.target, [each.id for group in groups for each in group.cases]
    target, marked = visit.target(name), marked_in_quarantine(visit, case.record)
    address = target_url(name, "review", case.id, "capture")
    return visit.page(
        "review/case.html",
        status=422 if errors else 200,
        target=target,
        case=case,
        record=json_text.loads(case.record.values),
        problems=review.plain_problems(case.record),
        inputs=list(zip(inputs_of(target.status.target, case.record), marked.values, strict=True)),
        errors=errors,
        panel=capture_panel(visit, marked, address),
        group=next((group for group in groups if any(each.id == case.id for each in group.cases)), None),
        number=ids.index(case.id) + 1 if case.id in ids else 0,
        waiting=len(ids),
        next=_after(name, case.id, groups),
    )


def _decided_page(visit: Visit, name: str, id: str, groups: list[ReviewGroup]) -> Response:
    if not is_id(id):
        raise NotFound("That is not the address of a record in review.")
    decision, is_a_form = review.decisions_on(visit.workspace, name, [id]).get(id), bool(visit.form)
    return visit.page(
        "review/decided.html",
        status=409 if is_a_form else 200 if decision else 404,
        target=visit.target(name),
        id=id,
        decision=decision,
        verdict=decision and review.verdict_of(decision),
        is_too_late=is_a_form,
        next=_after(name, id, groups) if groups else None,
    )


@screen.post("/targets/{name}/review/{id}")
def decide_case(visit: Visit, name: str, id: str) -> Response:
    approve, by, groups = _approves(visit), visit.by, review.groups(visit.workspace, name)
    if (case := _find(visit, name, id, groups)) is None:
        return _decided_page(visit, name, id, groups)
    typed = (
        corrections_in(visit.form, inputs_of(visit.workspace.target(name), case.record)) if approve else {}
    )
    try:
        done = review.decide(
            visit.workspace,
            [case],
            approve=approve,
            by=by,
            corrections=typed,
            reason=visit.field("reason")[:500],
        )
    except review.RefusedCorrection as refusal:
        return _case_page(visit, case, groups, refusal.fields)
    except review.AlreadyDecided:
        return _decided_page(visit, name, id, groups)
    said = "Approved" if approve else "Rejected"
    title = one_line(title_of(json_text.loads(case.record.values)), 60).replace("`", "'") or "the record"
    changes = (
        f", with {one_line(', '.join(f'{field} = {text}' for field, text in typed.items()), 80)}"
        * bool(typed)
    )
    onward = target_url(name, "review", "rejected") if case.record.rejected else _after(name, id, groups)
    return visit.done(onward, f"{said} {title}{changes}.{_DEFERRED * done.deferred}")


@screen.get("/targets/{name}/review/{id}/capture")
def capture(visit: Visit, name: str, id: str) -> Response:
    if not (found := review.find(visit.workspace, name, [id])):
        raise NotFound("That record is no longer in review.")
    return capture_answer(visit, marked_in_quarantine(visit, found[0].record))
