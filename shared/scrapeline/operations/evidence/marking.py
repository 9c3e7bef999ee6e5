"""A record beside its capture, with the source of each value marked."""

import queue
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import NamedTuple

from scrapeline.datasets.rows import Row
from scrapeline.extract import json_text
from scrapeline.extract.captures import Capture, binary_kind, warc
from scrapeline.extract.results import RequestInfo
from scrapeline.extract.sourcing import Marked, SourcedValue, StoredValue, flattened
from scrapeline.jobs.ids import OWNER_LENGTH
from scrapeline.jobs.job import CaptureRef, Job
from scrapeline.jobs.states import Failure
from scrapeline.operations.evidence.tracing import read_capture
from scrapeline.operations.workspace import Workspace
from scrapeline.sandbox import MarkSources, Sandbox, Unparsed, asked_by
from scrapeline.storage.decisions import DECISIONS, ReviewDecision
from scrapeline.storage.request_parts import WholeRequests
from scrapeline.storage.revisions import DamagedRevision, Revisions
from scrapeline.targets import Target, TargetError

TIME_LIMIT = 10.0
_SANDBOXES = 2


class MarkedCapture(NamedTuple):
    values: list[SourcedValue]
    """All of the record's, even if there is no capture to show."""
    views: dict[str, str]
    """As in `Marked`. Show one only in a sandboxed frame, under `VIEW_POLICY`."""
    capture: Capture | None
    why_no_view: str = ""
    why_unknown: str = ""
    """Why the source of some value is not known."""
    correction: ReviewDecision | None = None


class Marker:
    """Pages may be hostile, so they are read in child processes. Keep one marker, for any threads, and close it."""

    def __init__(self, workspace: Workspace, time_limit: float = TIME_LIMIT) -> None:
        self._workspace = workspace
        self._sandboxes = [Sandbox(time_limit) for _ in range(_SANDBOXES)]
        self._idle = queue.LifoQueue[Sandbox]()
        for sandbox in self._sandboxes:
            self._idle.put(sandbox)

    def close(self) -> None:
        for sandbox in self._sandboxes:
            sandbox.interrupt()
        for _ in self._sandboxes:
            self._idle.get().close()

    def of_record(
        self, name: str, row: Row, *, revision: str = "", at_fault: Mapping[str, str | None] | None = None
    ) -> MarkedCapture:
        """`revision` is the dataset that it is of.

        For a quarantined record, `at_fault` names its bad values, with the text that was refused.
        """
        backend, values = self._workspace.pipeline.backend, json_text.loads(row.values)
        correction, ids = self._correction(name, row, values) if at_fault is None else (None, [row.id])
        corrected = dict(flattened(json_text.loads(correction.corrections))) if correction else {}
        alike, why_unknown = self._defined_alike(name, row, revision)
        faults = at_fault or {}
        stored = [
            StoredValue(
                path, value, field in alike, _is_among(path, faults), path in corrected, faults.get(path)
            )
            for field in values
            for path, value in flattened({field: values[field]})
        ]
        job = backend.jobs.get([row.meta["job"]]).get(row.meta["job"])
        asked = self._asked_by(job) if job else RequestInfo(row.page, row.meta["url"])
        marked = self._mark(name, row.capture, asked, stored, ids)
        return marked._replace(why_unknown=why_unknown, correction=correction)

    def of_job(self, job: Job) -> MarkedCapture:
        """With no marks. If the page did not match its type, the values are the required ones, which it lacks."""
        missing: list[StoredValue] = []
        with suppress(TargetError):
            page = self._workspace.target(job.target).pages.get(job.page)
            if page and not page.each and job.failure is Failure.PARSER_MISMATCH:
                missing = [
                    StoredValue(name, None, True) for name, field in page.fields.items() if field.required
                ]
        return self._mark(job.target, job.capture, self._asked_by(job), missing, [])

    def _asked_by(self, job: Job) -> RequestInfo:
        return asked_by(WholeRequests(self._workspace.pipeline.backend.blobs).if_kept(job))

    def _mark(
        self,
        name: str,
        stored_at: CaptureRef | None,
        asked: RequestInfo,
        values: list[StoredValue],
        ids: list[str],
    ) -> MarkedCapture:
        capture, _, why_not = read_capture(self._workspace.pipeline.backend.blobs, stored_at)
        unmarked = MarkedCapture([SourcedValue(value) for value in values], {}, capture, why_not)
        if capture is None:
            return unmarked
        if kind := binary_kind(capture.body):
            unmarked = unmarked._replace(why_no_view=f"The answer is {kind}, and not a page.")
            if not any(value.is_defined_alike for value in values):
                return unmarked
        try:
            task = MarkSources(self._workspace.target(name), asked, warc.encode(capture, {}), values, ids)
        except TargetError:
            return unmarked._replace(
                why_no_view="The target's file is needed to read it, and is broken or gone."
            )
        reply = self._run(task)
        if isinstance(reply, Unparsed):
            first, *rest = reply.detail.strip().splitlines()
            why = rest[-1] if first.startswith("Traceback") else first
            return unmarked._replace(why_no_view=f"It could not be read again. {why}")
        return unmarked._replace(values=reply.values, views=reply.views)

    def _run(self, task: MarkSources) -> Marked | Unparsed:
        sandbox = self._idle.get()
        try:
            reply, *_ = sandbox.run(task)
        finally:
            self._idle.put(sandbox)
        assert isinstance(reply, Marked | Unparsed)
        return reply

    def _correction(
        self, name: str, row: Row, values: dict[str, object]
    ) -> tuple[ReviewDecision | None, list[str]]:
        """The latest correction whose values the record has, and the ids that it had before a key was corrected."""
        decisions = DECISIONS.register(self._workspace.pipeline.backend.documents, name).all()
        for key, decision in sorted(decisions.items(), key=lambda pair: -pair[1].at):
            id = key.partition(" ")[0]
            if (decision.record or id)[OWNER_LENGTH:] == row.id[OWNER_LENGTH:] and decision.approved:
                corrected = json_text.loads(decision.corrections)
                if corrected and all(values.get(field) == value for field, value in corrected.items()):
                    return decision, [row.id, id]
        return None, [row.id]

    def _defined_alike(self, name: str, row: Row, revision: str) -> tuple[Collection[str], str]:
        """The fields whose selectors are as they were when the record was read, and why others' are not known."""
        target: Target | None = None
        with suppress(TargetError):
            target = self._workspace.target(name)
        if not (target and (page := target.pages.get(row.page))):
            return (), "The target no longer has this type of page."
        if page.parser:
            return (), "Python code read this record, and code does not say where it looks."
        if row.meta["parser_version"] == target.parser_version(row.page):
            return page.fields, "The project's Python may have changed the value." if page.model else ""
        then: dict[str, str] = {}
        with suppress(DamagedRevision):
            if revision:
                manifest = Revisions(self._workspace.pipeline.backend.blobs, name).manifest(revision)
                then = manifest.definitions.get(row.meta["parser_version"], {})
        alike = [field for field, digest in target.definition(row.page).items() if then.get(field) == digest]
        return alike, "The target has been edited since this record was read."


def _is_among(path: str, at_fault: Collection[str]) -> bool:
    """A fault may be of a whole group, or of one item of a list."""
    return any(
        path == name or path.startswith((f"{name}.", f"{name}[")) or name.startswith(f"{path}[")
        for name in at_fault
    )
