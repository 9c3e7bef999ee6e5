"""Where a record came from, and what happened to a job: `trace`."""

from typing import Annotated

from fastapi import Path, Query, Response

from scrapeline.api.call import ApiCall
from scrapeline.api.downloads import DOWNLOAD, download
from scrapeline.api.routing import Routes
from scrapeline.jobs.ids import ID_LENGTH, is_id
from scrapeline.operations import evidence
from scrapeline.operations.errors import NotFound
from scrapeline.operations.views import TraceView, trace_view

routes = Routes()

AnyId = Annotated[str, Path(max_length=200, description="The id of a job, a record or a case for review.")]


@routes.get("/jobs/{id}")
def trace(call: ApiCall, id: AnyId) -> TraceView:
    """Show the history and evidence of a job or a record"""
    return trace_view(_found(call, id))


@routes.get("/trace")
def trace_url(call: ApiCall, url: Annotated[str, Query(min_length=1, max_length=8000)]) -> TraceView:
    """Show the history and evidence of a URL"""
    return trace_view(evidence.trace(call.workspace, url))


@routes.get("/jobs/{id}/body", **DOWNLOAD)
def download_body(call: ApiCall, id: AnyId) -> Response:
    """Download the captured bytes"""
    return download(_found(call, id).body(), f"{id}.txt")


@routes.get("/jobs/{id}/screenshot", **DOWNLOAD)
def download_screenshot(call: ApiCall, id: AnyId) -> Response:
    """Download a rendered page's screenshot"""
    return download(evidence.screenshot(call.workspace, _found(call, id)), f"{id}.png")


@routes.get("/jobs/{id}/pdf", **DOWNLOAD)
def download_pdf(call: ApiCall, id: AnyId) -> Response:
    """Download a rendered page's PDF"""
    return download(evidence.pdf(call.workspace, _found(call, id)), f"{id}.pdf")


@routes.post("/records/{id}/reproduce")
def reproduce_record(call: ApiCall, id: AnyId) -> TraceView:
    """Parse a record's capture again, and compare

    It changes nothing, but runs the project's parser.
    """
    found = _found(call, id)
    return trace_view(found, evidence.reproduce(call.workspace, found))


def _found(call: ApiCall, id: str) -> evidence.Trace:
    if not is_id(id):
        raise NotFound(f"{id!r} is not an id, which has {ID_LENGTH} hexadecimal digits.")
    return evidence.trace(call.workspace, id)
