"""Erases one record.

The tombstone is written first and the stored record deleted last, so a retry can finish.
"""

from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from threading import Event
from typing import NamedTuple

from scrapeline.extract import json_text
from scrapeline.extract.captures import filler, is_erased, warc
from scrapeline.jobs import lifecycle
from scrapeline.jobs.ids import is_id, owned_by, request_of
from scrapeline.jobs.job import CaptureRef
from scrapeline.jobs.record import files_of
from scrapeline.jobs.states import OPEN
from scrapeline.operations import review
from scrapeline.operations.actions import record_action
from scrapeline.operations.errors import Conflict, NotFound
from scrapeline.operations.forget.footprint import Footprint, footprint_of, row_in
from scrapeline.operations.forget.identity import identify
from scrapeline.operations.workspace import Workspace
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.pipeline.tombstones import TOMBSTONES, Tombstone, forgotten
from scrapeline.ports import MissingBlob, StoreError
from scrapeline.runs.run import Run
from scrapeline.runs.target_state import TargetState
from scrapeline.stages.deliver import request_loads
from scrapeline.storage.captures import pictures_after
from scrapeline.storage.decisions import DECISIONS, in_quarantine_of
from scrapeline.storage.request_parts import keys_of
from scrapeline.storage.revisions import CHANGES, RECORDS, Revisions


class Forgotten(NamedTuple):
    target: str
    footprint: Footprint
    lookalikes: list[str]
    """Other records, one of which may be its earlier version. They are left alone."""


def forget(
    workspace: Workspace,
    id: str,
    *,
    by: str,
    reason: str = "",
    dry_run: bool = False,
    stop: Event | None = None,
) -> Forgotten:
    """`stop` ends only the search for the record. An erasure that has begun is finished."""
    pipeline = workspace.pipeline
    unknown = NotFound(
        f"No record has the id {id}. `export TARGET` gives records' as _meta.id; `trace URL` too."
    )
    if not is_id(id) or (name := workspace.owner_of(id) or _target_of_copy(workspace, id)) is None:
        raise unknown
    id = owned_by(name, id)
    if name not in pipeline.project.names():
        raise Conflict(
            f"The id is of {name}, whose file has been removed. It says which pages and files are a record's own, "
            f"so put targets/{name}.toml back, without its schedule{', and deploy' if workspace.env else ''}."
        )
    waiting = [case.record for case in review.find(workspace, name, [id])]
    target, tombstones = workspace.target(name), TOMBSTONES.register(pipeline.backend.documents, name)
    record, lookalikes = (
        identify(workspace, target, waiting[0]) if waiting else (tombstones.get(id).stands_for or id, [])
    )
    found = footprint_of(workspace, target, owned_by(name, record), waiting, stop)
    if not (found.captures or tombstones.get(found.record).at):
        raise unknown
    if dry_run:
        return Forgotten(name, found, lookalikes)
    _refuse_while_open(pipeline.states.get(name))
    for job in (job for job in found.jobs.values() if job.is_submitted and job.state in OPEN):
        raise Conflict(
            f"Submission {job.run} is at work on a page of the record. "
            f"Try again when it has ended, or after `submissions {name} --cancel {job.run}`."
        )

    def fill_in(tombstone: Tombstone) -> None:
        if not tombstone.at:
            tombstone.at, tombstone.by, tombstone.reason = pipeline.clock.now(), by, reason
        tombstone.requests = sorted(found.own_requests.union(tombstone.requests))

    def tell_workers(state: TargetState) -> None:
        _refuse_while_open(state)
        state.forgotten += 1

    for each in (found.record, *found.aliases):
        tombstones.update(each, fill_in)
    if id != found.record:
        tombstones.put(id, replace(tombstones.get(found.record), stands_for=found.record))
    pipeline.states.update(name, tell_workers)
    record_action(workspace, name, by, "forget", found.record)
    _erase_captures(pipeline, found.captures)
    pipeline.backend.blobs.delete(sorted(found.files | found.bodies))
    for alias in found.aliases:
        pipeline.backend.records.erase(name, alias, found.jobs, found.copies_of(alias))
    _erase_mentions(pipeline, name, found)
    _erase_datasets(pipeline, name, found)
    _erase_large_requests(pipeline, found)
    _erase_jobs(pipeline, found)
    for download in found.downloads:
        pipeline.backend.records.erase(
            files_of(name), download, (), [owned_by(files_of(run), download) for run in found.submissions]
        )
    pipeline.backend.records.erase(name, found.record, found.jobs, found.copies_of(found.record))
    if target.load and pipeline.states.get(name).dataset:
        request_loads(pipeline, target, target.load)
        workspace.deliver_events(name)
    if found.damaged:
        raise StoreError(
            f"The record is erased from all else, but may still be in what cannot be read: "
            f"{', '.join(sorted(found.damaged))}. Restore each from a backup, or delete its revision's folder, "
            "and run the command again."
        )
    return Forgotten(name, found, lookalikes)


def _target_of_copy(workspace: Workspace, id: str) -> str | None:
    """For a record's id in a submission. Once that copy is erased, its tombstone tells."""
    backend = workspace.pipeline.backend
    if copy := backend.records.get([id]).get(id):
        return copy.target
    erased = (name for name in workspace.names() if owned_by(name, id) in forgotten(workspace.pipeline, name))
    return next(erased, None)


def _refuse_while_open(state: TargetState) -> None:
    if (run := state.run) and run.is_open:
        raise Conflict(
            f"Run {run.id} is open, and may be writing the record just now. "
            f"Try again when it has ended, or after `cancel {run.target}`."
        )


def _erase_captures(pipeline: Pipeline, captures: set[CaptureRef]) -> None:
    blobs = pipeline.backend.blobs
    for capture in captures:
        with suppress(MissingBlob):
            content = bytearray(blobs.read(capture.key))
            if is_erased(record := bytes(content[capture.offset : capture.offset + capture.length])):
                continue
            places = [capture]
            with suppress(warc.DamagedCapture):
                places += pictures_after(capture, warc.headers_of(record)).values()
            for _, offset, length in places:
                content[offset : offset + length] = filler(length, pipeline.clock.now())
            blobs.put(capture.key, bytes(content))


def _erase_large_requests(pipeline: Pipeline, found: Footprint) -> None:
    """A part that other jobs share stays, as a shared file does."""
    own = {id: job for id, job in found.jobs.items() if job.outline and request_of(id) in found.own_requests}
    doomed = {key for job in own.values() for key in keys_of(job)}
    for run in {job.run for job in own.values()}:
        others = (job for job in pipeline.backend.jobs.scan(run) if job.id not in own)
        doomed.difference_update(key for job in others for key in keys_of(job))
    pipeline.backend.blobs.delete(sorted(doomed))


def _erase_jobs(pipeline: Pipeline, found: Footprint) -> None:
    changes, ids = [], {found.record, *found.aliases}
    for job in found.jobs.values():
        others = [
            record
            for record in in_quarantine_of(pipeline.backend.records, job)
            if owned_by(job.target, record.id) not in ids
        ]
        rejected = sum(record.rejected for record in others)
        is_own = request_of(job.id) in found.own_requests
        changes.append(
            lifecycle.erase(job, with_url=is_own, invalid=len(others) - rejected, rejected=rejected)
        )
    pipeline.backend.jobs.swap(changes)


def _erase_mentions(pipeline: Pipeline, name: str, found: Footprint) -> None:
    """Erases the record from reviewers' corrections, and from the examples in runs' ledgers."""
    decisions = DECISIONS.register(pipeline.backend.documents, name)
    for key in decisions.all():
        if owned_by(name, key.partition(" ")[0]) in (found.record, *found.aliases):
            decisions.delete(key)
    urls = {url[:300] for url in found.own_urls | found.shared_urls}

    def erase(run: Run) -> Run:
        ledger = deepcopy(run.ledger)
        for cause in ledger.causes.values() if ledger else ():
            if cause.url in urls:
                cause.url, cause.detail = lifecycle.ERASED_URL, ""
        if ledger and ledger.failed_start.partition(" ")[0] in urls:
            ledger.failed_start = ""
        return run.but(ledger=ledger)

    pipeline.runs.amend_history(name, erase)
    for submission in found.submissions:
        pipeline.runs.change(submission, erase)


def _erase_datasets(pipeline: Pipeline, name: str, found: Footprint) -> None:
    revisions = Revisions(pipeline.backend.blobs, name)
    # A run that has opened since will respect the tombstone, and what it is writing must be left alone.
    run = pipeline.states.get(name).run
    for revision in () if run and run.is_open else revisions.unfinished():
        revisions.delete(revision)
    for revision in found.revisions:
        manifest = revisions.manifest(revision)
        part = manifest.part_with(found.record)
        assert part
        for kind in (kind for kind in (RECORDS, CHANGES) if getattr(part, kind)):
            with found.past_damage():
                lines = revisions.lines(revision, kind, part)
                for line in [line for line in lines if found.record in line]:
                    if row_in(kind, line).id == found.record:
                        lines.remove(line)
                        if kind == CHANGES:
                            manifest.changes[json_text.loads(line)["change"]] -= 1
                revisions.write_lines(revision, kind, part, lines)
                setattr(part, kind, len(lines))
        manifest.changes = {kind: number for kind, number in manifest.changes.items() if number}
        manifest.findings = [
            replace(
                finding,
                examples=tuple(url for url in finding.examples if url not in found.own_urls),
                changes=tuple(change for change in finding.changes if found.record not in change.records),
            )
            for finding in manifest.findings
        ]
        revisions.write_manifest(manifest)
