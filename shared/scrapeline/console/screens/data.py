"""Data: a dataset as a table, and as a download."""

from decimal import Decimal
from itertools import chain, zip_longest
from typing import Any

from starlette.responses import Response

from scrapeline.api import export_download
from scrapeline.console.frame import Screen, Visit
from scrapeline.operations.datasets import (
    FORMATS,
    Export,
    History,
    RecordQuery,
    UnusableCursor,
    browse,
    field_names,
)
from scrapeline.operations.errors import UsageError
from scrapeline.targets import Target

_PER_PAGE = 50
_MOST_COLUMNS = 100
_DOWNLOADS = {
    "CSV": {"format": "csv"},
    "Raw CSV, for programs": {"format": "csv", "raw": "1"},
    "JSON Lines": {"format": "jsonl"},
    "Parquet": {"format": "parquet"},
    "Excel": {"format": "xlsx"},
}

screen = Screen()


def _query(visit: Visit) -> RecordQuery:
    return RecordQuery(
        page=visit.query("type") or None,
        as_of=visit.query("as_of") or None,
        live=bool(visit.query("live")),
        search=visit.query("q"),
        sort=visit.query("sort") or None,
        descending=bool(visit.query("sort")) and visit.query("order") == "descending",
    )


@screen.get("/targets/{name}/data")
def table(visit: Visit, name: str) -> Response:
    target, query = visit.target(name), _query(visit)
    try:
        found = browse(visit.workspace, name, query, cursor=visit.query("cursor") or None, limit=_PER_PAGE)
    except UnusableCursor:
        return visit.start_over()
    records, definition = found.records, target.status.target
    columns = _columns(definition, query.page, records)
    events = History(visit.workspace, name).events if found.revision else ()
    return visit.page(
        "data/table.html",
        target=target,
        query=query,
        found=found,
        records=records,
        columns=columns[:_MOST_COLUMNS],
        left_out=len(columns[_MOST_COLUMNS:]),
        numbers={column for column in columns if _holds_numbers(records, column)},
        types=[kind for kind, page in definition.pages.items() if page.fields or page.parser]
        if definition
        else [],
        event=next((event for event in events if event.revision == found.revision), None),
        downloads=_DOWNLOADS,
    )


def _columns(target: Target | None, kind: str | None, records: list[dict[str, Any]]) -> list[str]:
    """The declared fields, so that they stay in place from page to page, and then any others.

    Page types take turns, or the rows of all but the first would begin with a screenful of blanks.
    """
    declared = (page.fields for name, page in target.pages.items() if kind in (None, name)) if target else ()
    names = chain(*zip_longest(*declared), *records)
    return [name for name in dict.fromkeys(names) if name not in (None, "_meta")]


def _holds_numbers(records: list[dict[str, Any]], column: str) -> bool:
    kinds = {type(record.get(column)) for record in records} - {type(None)}
    return bool(kinds) and kinds <= {int, Decimal}


@screen.get("/targets/{name}/data/download")
def download(visit: Visit, name: str) -> Response:
    query, kind = _query(visit), visit.query("format")
    if kind not in FORMATS:
        raise UsageError(f"A download's format is one of {', '.join(FORMATS)}.")
    export = Export(
        visit.workspace,
        name,
        page=query.page,
        live=query.live,
        as_of=query.as_of,
        search=query.search,
        stop=visit.stop,
    )

    fields = field_names(visit.query("fields")) if visit.query("fields") else None
    return export_download(export, kind, fields=fields, raw=bool(visit.query("raw")))
