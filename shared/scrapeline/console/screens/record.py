"""Data: one record, with its history, beside the capture that it came from."""

from starlette.responses import Response

from scrapeline.console.frame import Screen, Visit, target_url
from scrapeline.console.screens.captures import capture_answer, capture_panel
from scrapeline.extract import json_text
from scrapeline.operations.datasets import FoundRecord, find_record, record_history

screen = Screen()


def _found(visit: Visit, name: str, id: str) -> FoundRecord:
    as_of, live = visit.query("as_of") or None, bool(visit.query("live"))
    return find_record(visit.workspace, name, id, as_of=as_of, live=live)


@screen.get("/targets/{name}/data/records/{id}")
def record(visit: Visit, name: str, id: str) -> Response:
    target, (row, revision) = visit.target(name), _found(visit, name, id)
    marked, before = visit.console.marker.of_record(name, row, revision=revision), visit.query("before")
    address, definition = target_url(name, "data", "records", id, "capture"), target.status.target
    return visit.page(
        "data/record.html",
        target=target,
        row=row,
        record=json_text.loads(row.values),
        key=definition.pages[row.page].key if definition and row.page in definition.pages else (),
        revision=revision,
        panel=capture_panel(visit, marked, address, as_of=revision, live=None if revision else 1),
        history=record_history(
            visit.workspace, name, id, before=int(before) if before.isdecimal() and len(before) < 10 else None
        ),
    )


@screen.get("/targets/{name}/data/records/{id}/capture")
def capture(visit: Visit, name: str, id: str) -> Response:
    row, revision = _found(visit, name, id)
    return capture_answer(visit, visit.console.marker.of_record(name, row, revision=revision))
