"""Looking at what happened: a run's jobs, and the evidence behind a job or a record."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from scrapeline.datasets.rows import Row
from scrapeline.extract import json_text
from scrapeline.extract.captures import Capture, is_erased, warc
from scrapeline.extract.explain import explain_records
from scrapeline.extract.results import Mismatch, RequestInfo
from scrapeline.jobs.job import CaptureRef, Job
from scrapeline.jobs.record import Record
from scrapeline.operations.errors import Unavailable
from scrapeline.operations.evidence.lookup import look_up
from scrapeline.operations.workspace import Workspace
from scrapeline.ports import Blobs, MissingBlob
from scrapeline.sandbox import asked_by
from scrapeline.storage.captures import pictures_after, read_record
from scrapeline.storage.decisions import in_quarantine_of
from scrapeline.storage.request_parts import WholeRequests
from scrapeline.targets import Target, TargetError
from scrapeline.targets.render import PictureKind

Selectors = dict[str, str | None]
"""By field: the selector that gave its value, if one did."""


def latest_jobs(workspace: Workspace, name: str) -> Iterator[Job]:
    run = workspace.pipeline.states.get(workspace.known(name)).run
    return workspace.pipeline.backend.jobs.scan(run.id) if run else iter(())


@dataclass(frozen=True)
class Trace:
    target: str
    job: Job | None
    """A record may outlive the row of its job."""
    rows: tuple[Row, ...]
    standing: str | None
    selectors: list[Selectors | None]
    """The selectors of each row, or None where they cannot be worked out."""
    quarantined: list[Record]
    stored_at: CaptureRef | None
    capture: Capture | None
    warc_headers: dict[str, str]
    why_no_capture: str

    @property
    def pictures(self) -> dict[PictureKind, CaptureRef]:
        """Where the capture's screenshot and PDF lie, if it has them."""
        kept = pictures_after(self.stored_at, self.warc_headers) if self.stored_at else {}
        of_failure = self.job and self.job.screenshot
        # A record's job may have been fetched again since, and have failed then.
        if of_failure and self.stored_at and of_failure.key == self.stored_at.key:
            return {"screenshot": of_failure}
        return kept

    def picture_note(self, kind: PictureKind) -> str | None:
        """Why a picture that `keep` asked for is missing, or what it leaves out."""
        return warc.picture_note(self.warc_headers, kind)

    def body(self) -> bytes:
        if self.capture is None:
            raise Unavailable(self.why_no_capture)
        return self.capture.body


def trace(workspace: Workspace, what: str) -> Trace:
    """Gathers the evidence for a URL, or for the id of a job, a record or a case for review."""
    backend = workspace.pipeline.backend
    name, job, rows, standing = look_up(workspace, what)
    job = job and WholeRequests(backend.blobs).if_kept(job)
    quarantined = in_quarantine_of(backend.records, job) if job else []
    stored_at = job.capture if job else rows[0].capture
    capture, headers, why_not = read_capture(backend.blobs, stored_at)
    selectors: list[Selectors | None] = [None] * len(rows)
    if capture and rows:
        with suppress(TargetError, Mismatch):
            asked = asked_by(job) if job else RequestInfo(rows[0].page, capture.url)
            selectors = _selectors(workspace.target(name), capture, asked, rows)
    return Trace(name, job, rows, standing, selectors, quarantined, stored_at, capture, headers, why_not)


def read_capture(blobs: Blobs, stored_at: CaptureRef | None) -> tuple[Capture | None, dict[str, str], str]:
    """The capture and its WARC headers, or else why there is none."""
    if stored_at is None:
        return None, {}, "No response was captured for this job, or `forget` has erased it."
    try:
        if is_erased(record := read_record(blobs, stored_at)):
            return None, {}, "The capture was erased, because `forget` was used on a record of this page."
        return *warc.read(record), ""
    except MissingBlob as missing:
        lasts = "The target's `retention` says how long one lasts."
        return None, {}, f"The capture {missing} has expired or was deleted. {lasts}"
    except warc.DamagedCapture as damage:
        return None, {}, str(damage)


def _selectors(
    target: Target, capture: Capture, asked: RequestInfo, rows: tuple[Row, ...]
) -> list[Selectors | None]:
    """Works out each row's selectors by parsing again, so only if its parser version is still current."""
    if asked.page not in target.pages:
        return [None] * len(rows)
    records = explain_records(target, capture, asked)
    values = [
        {explanation.field: json_text.dumps(explanation.value) for explanation in record}
        for record in records
    ]

    def of_row(row: Row) -> Selectors | None:
        if not records or row.meta["parser_version"] != target.parser_version(asked.page):
            return None
        own = {name: json_text.dumps(value) for name, value in json_text.loads(row.values).items()}
        nearest = max(range(len(records)), key=lambda n: len(values[n].items() & own.items()))
        return {explanation.field: explanation.source for explanation in records[nearest]}

    return list(map(of_row, rows))
