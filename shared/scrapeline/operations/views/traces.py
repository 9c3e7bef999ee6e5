"""The evidence behind a job or a record."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NotRequired

from typing_extensions import TypedDict

from scrapeline.extract import json_text
from scrapeline.extract.timestamps import iso
from scrapeline.jobs.states import State
from scrapeline.operations.views.datasets import RecordView
from scrapeline.operations.views.jobs import JobView, job_view

if TYPE_CHECKING:
    from scrapeline.operations.evidence import Reproduction, Trace


class TransitionView(TypedDict):
    state: State
    at: str
    note: str | None


class EvidenceView(TypedDict, total=False):
    """A capture. One that is gone has only `capture` and `unavailable`, which says why."""

    capture: str
    unavailable: str
    url: str
    status: int
    fetched_at: str
    worker: str | None
    size: int
    digest: str | None
    robots_permission: str | None
    rendered: bool | None
    screenshot: str | None
    screenshot_note: str | None
    """Why the one that `keep` asked for is missing, or what it leaves out."""
    pdf: str | None
    pdf_note: str | None
    headers: list[list[str]]


class QuarantinedView(TypedDict):
    record: dict[str, Any]
    problems: list[str]


class ReproductionView(TypedDict):
    """`differences` has, by field, the stored value and the one that the capture gives now."""

    id: str
    same_parser: bool
    differences: dict[str, list[Any]]
    failure: str | None


class TraceView(TypedDict):
    """A job's history, its capture and its records. `job` is null for a record that has outlived its job."""

    job: JobView | None
    transitions: list[TransitionView]
    evidence: EvidenceView | None
    record: RecordView | None
    selectors: dict[str, str | None] | None
    other_records: list[RecordView]
    standing: str | None
    quarantined: list[QuarantinedView]
    reproduced: NotRequired[bool]
    reproductions: NotRequired[list[ReproductionView]]


def trace_view(found: "Trace", again: Sequence["Reproduction"] = ()) -> TraceView:
    steps = found.job.transitions if found.job else ()
    records = [json_text.loads(row.line) for row in found.rows]
    view: TraceView = {
        "job": job_view(found.job) if found.job else None,
        "transitions": [{"state": s.state, "at": iso(s.at), "note": s.note or None} for s in steps],
        "evidence": _evidence_view(found),
        "record": next(iter(records), None),
        "selectors": next(iter(found.selectors), None),
        "other_records": records[1:],
        "standing": found.standing,
        "quarantined": [
            {"record": json_text.loads(record.values), "problems": list(record.problems)}
            for record in found.quarantined
        ],
    }
    if again:
        view["reproduced"] = all(result.holds for result in again)
        view["reproductions"] = [
            {
                "id": result.id,
                "same_parser": result.same_parser,
                "differences": {name: list(pair) for name, pair in result.differences.items()},
                "failure": result.failure,
            }
            for result in again
        ]
    return view


def _evidence_view(found: "Trace") -> EvidenceView | None:
    if found.stored_at is None:
        return None
    if (capture := found.capture) is None:
        return {"capture": str(found.stored_at), "unavailable": found.why_no_capture}
    return {
        "capture": str(found.stored_at),
        "url": capture.url,
        "status": capture.status,
        "fetched_at": iso(capture.fetched_at),
        "worker": found.warc_headers.get("Scrapeline-Worker"),
        "size": len(capture.body),
        "digest": found.warc_headers.get("WARC-Payload-Digest"),
        "robots_permission": found.warc_headers.get("Scrapeline-Robots-Permission"),
        "rendered": "Scrapeline-Rendered" in found.warc_headers or None,
        "screenshot": str(found.pictures.get("screenshot", "")) or None,
        "screenshot_note": found.picture_note("screenshot"),
        "pdf": str(found.pictures.get("pdf", "")) or None,
        "pdf_note": found.picture_note("pdf"),
        "headers": [list(header) for header in capture.headers],
    }
