"""Reading published data: `export`, `changes` and `datasets`."""

from typing import Annotated, Literal, cast

from fastapi import Query, Response
from pydantic import Field
from typing_extensions import TypedDict

from scrapeline.api.call import ApiCall
from scrapeline.api.downloads import DOWNLOAD, export_download
from scrapeline.api.inputs import Name, PageType, TargetName, Text, WhenInQuery
from scrapeline.api.paging import Listing, Paging
from scrapeline.api.routing import Routes
from scrapeline.operations.datasets import (
    ChangeQuery,
    Export,
    Format,
    History,
    RecordQuery,
    browse,
    browse_changes,
    field_names,
)
from scrapeline.operations.errors import UsageError
from scrapeline.operations.views import ChangeView, DatasetView, RecordView, dataset_view
from scrapeline.runs.events import EventKind

routes = Routes()

Live = Annotated[bool, Query(description="The newest valid records, published or not.")]
Search = Annotated[Text, Query(description="Text that some value holds, in any case.")]


class RecordListing(TypedDict):
    """A page of a dataset. `revision` is null for live records, and `total` where counting would be slow."""

    items: list[RecordView]
    next: str | None
    revision: str | None
    total: int | None


@routes.get("/targets/{target}/records")
def list_records(
    call: ApiCall,
    target: TargetName,
    paging: Paging,
    page: PageType = None,
    live: Live = False,
    as_of: WhenInQuery = None,
    search: Search = "",
    where: Annotated[
        list[Annotated[Text, Field(pattern="^[^=]+=")]] | None,
        Query(max_length=20, description="FIELD=VALUE. A record must pass all."),
    ] = None,
    sort: Annotated[
        Name | None, Query(description="A field. By default, records come in order of id.")
    ] = None,
    descending: bool = False,
) -> RecordListing:
    """List the published records

    A cursor stays on the dataset that it began with.
    """
    values = dict(each.split("=", 1) for each in where or ())
    if len(values) < len(where or ()):
        raise UsageError("`where` names a field twice. Give each field one value.")
    query = RecordQuery(page, as_of, live, search, values, sort, descending)
    found = paging.slice(
        lambda cursor, limit: browse(call.workspace, target, query, cursor=cursor, limit=limit)
    )
    return {
        "items": found.records,
        "next": found.next,
        "revision": found.revision or None,
        "total": found.total,
    }


@routes.get("/targets/{target}/export", **DOWNLOAD)
def download_export(
    call: ApiCall,
    target: TargetName,
    format: Format = "jsonl",
    page: PageType = None,
    live: Live = False,
    as_of: WhenInQuery = None,
    search: Search = "",
    fields: Annotated[
        list[Text] | None,
        Query(max_length=50, description="Only these columns, in this order. Commas part several."),
    ] = None,
    raw: Annotated[
        bool, Query(description="In CSV, put no ' before text that looks like a formula.")
    ] = False,
) -> Response:
    """Download all the published records as one file"""
    export = Export(call.workspace, target, page=page, live=live, as_of=as_of, search=search, stop=call.stop)
    columns = field_names(",".join(fields)) if fields else None
    return export_download(export, format, fields=columns, raw=raw, most_bytes=call.limits.answer_bytes)


@routes.get("/targets/{target}/changes")
def list_changes(
    call: ApiCall,
    target: TargetName,
    paging: Paging,
    start: WhenInQuery = None,
    end: WhenInQuery = None,
    change: Literal["new", "changed", "removed"] | None = None,
) -> Listing[ChangeView]:
    """List what changed between two datasets

    By default, what the last publication changed.
    """
    query = ChangeQuery(start, end, change)
    found = paging.slice(
        lambda cursor, limit: browse_changes(call.workspace, target, query, cursor=cursor, limit=limit)
    )
    return {"items": cast(list[ChangeView], found.records), "next": found.next}


@routes.get("/targets/{target}/datasets")
def list_datasets(
    call: ApiCall, target: TargetName, paging: Paging, action: EventKind | None = None
) -> Listing[DatasetView]:
    """List what was published, held and rolled back, oldest first"""
    history = History(call.workspace, target)
    return paging.page_of_all(
        history.events,
        key=lambda event: (f"{event.number:012}",),
        view=lambda event: dataset_view(history, event),
        keep=lambda event: action in (None, event.kind),
    )
