"""The panel that shows a capture beside a record's values. Data, Review and Try a URL all have it."""

from typing import NamedTuple

from starlette.responses import HTMLResponse, Response

from scrapeline.console.frame import Visit
from scrapeline.console.frame.addresses import with_query
from scrapeline.datasets.rows import Row
from scrapeline.extract.sourcing import VIEW_POLICY, Basis, SourcedValue
from scrapeline.jobs.record import Record
from scrapeline.operations import review
from scrapeline.operations.errors import Unavailable
from scrapeline.operations.evidence import MarkedCapture

_BYTES = "bytes"


class CapturePanel(NamedTuple):
    marked: MarkedCapture
    address: str
    """Of the route that answers with `capture_answer`."""
    chosen: SourcedValue | None
    view: str

    def frame(self, view: str | None, value: SourcedValue | None = None) -> str:
        joiner = "&" if "?" in self.address else "?"
        return f"{self.address}{joiner}view={view}" + (f"#{value.anchor}" if value else "")

    @property
    def download(self) -> str:
        return self.frame(_BYTES)


def capture_panel(visit: Visit, marked: MarkedCapture, path: str, **query: object) -> CapturePanel:
    """It opens at the value that the address names, or else at a bad one, or else at the first."""

    def rank(value: SourcedValue) -> tuple[bool, ...]:
        is_named, is_sure = value.anchor == visit.query("at"), value.basis is Basis.SELECTOR
        return is_named, value.stored.has_problem, is_sure, value.view == "page"

    chosen = max((value for value in marked.values if value.view), key=rank, default=None)
    views = (visit.query("view"), chosen and chosen.view, *marked.views)
    view = next((view for view in views if isinstance(view, str) and view in marked.views), "")
    return CapturePanel(marked, with_query(path, **query), chosen, view)


def marked_in_quarantine(visit: Visit, record: Record) -> MarkedCapture:
    at_fault = {name: problem.found for problem in review.plain_problems(record) for name in problem.fields}
    return visit.console.marker.of_record(record.target, Row.of(record), at_fault=at_fault)


def capture_answer(visit: Visit, marked: MarkedCapture) -> Response:
    view = visit.query("view")
    if view == _BYTES and marked.capture:
        headers = {"Content-Disposition": 'attachment; filename="capture.txt"'}
        return Response(marked.capture.body, headers=headers, media_type="application/octet-stream")
    if view not in marked.views:
        raise Unavailable(marked.why_no_view or "The capture has no such view.")
    policy = f"sandbox; {VIEW_POLICY}; frame-ancestors 'self'"
    return HTMLResponse(marked.views[view], headers={"Content-Security-Policy": policy})
