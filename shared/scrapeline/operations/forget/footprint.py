"""Everywhere that one record has left a trace."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from threading import Event
from typing import Any

from scrapeline.datasets.files import file_id
from scrapeline.datasets.removal import has_unreliable_id
from scrapeline.datasets.rows import Row
from scrapeline.extract import json_text
from scrapeline.extract.files import files_in
from scrapeline.jobs.ids import is_submission, owned_by, request_of, submissions_of
from scrapeline.jobs.job import CaptureRef, Job, files_prefix
from scrapeline.jobs.record import Record, files_of
from scrapeline.operations.errors import Interrupted
from scrapeline.operations.forget.identity import holds_one_record
from scrapeline.operations.workspace import Workspace
from scrapeline.stages.publish import rows_of
from scrapeline.storage.captures import shared_bodies
from scrapeline.storage.decisions import DECISIONS
from scrapeline.storage.revisions import CHANGES, RECORDS, DamagedRevision, Revisions
from scrapeline.targets import FILE, Target


@dataclass
class Footprint:
    record: str
    aliases: set[str] = field(default_factory=set)
    """The other ids that the record has had in quarantine, while its key was invalid."""
    revisions: list[str] = field(default_factory=list)
    damaged: set[str] = field(default_factory=set)
    """Files of revisions that may hold it, and cannot be read."""
    jobs: dict[str, Job] = field(default_factory=dict)
    """The jobs of every run for the pages that the record was on, and the files that it names."""
    captures: set[CaptureRef] = field(default_factory=set)
    bodies: set[str] = field(default_factory=set)
    """The keys of the bodies that those pages' captures share."""
    own_requests: set[str] = field(default_factory=set)
    """The requests for pages and files that held this record and nothing else."""
    own_urls: set[str] = field(default_factory=set)
    shared_urls: set[str] = field(default_factory=set)
    downloads: set[str] = field(default_factory=set)
    """The ids of the records that describe its files."""
    files: set[str] = field(default_factory=set)
    submissions: set[str] = field(default_factory=set)
    """Those that have it, or have fetched one of its pages."""

    def copies_of(self, id: str) -> list[str]:
        """The ids that a record has in those submissions."""
        return [owned_by(submission, id) for submission in self.submissions]

    @contextmanager
    def past_damage(self) -> Iterator[None]:
        """Notes a file that cannot be read, and carries on.

        A deleted file is not noted, since it holds nothing.
        """
        try:
            yield
        except DamagedRevision as damage:
            if not damage.is_deleted:
                self.damaged.add(damage.file)


def footprint_of(
    workspace: Workspace, target: Target, id: str, waiting: list[Record], stop: Event | None = None
) -> Footprint:
    """Finds every trace of a record. `waiting` is its versions in quarantine."""
    backend, found = workspace.pipeline.backend, Footprint(id)
    revisions = Revisions(backend.blobs, target.name)
    rows = [Row.of(record) for record in (*waiting, *backend.records.get([id]).values())]
    for revision in revisions.names():
        if stop and stop.is_set():
            raise Interrupted("It was stopped while it searched for the record, and nothing was erased.")
        if versions := _versions_in(revisions, revision, found):
            found.revisions.append(revision)
            rows += versions
    submissions = [run.id for run in workspace.pipeline.runs.submissions(target.name)]
    for copy in _copies(workspace, target, id, submissions):
        rows += rows_of(backend.records, target, [copy], owner=copy.run).values()
    pages = {request_of(row.meta["job"]): row for row in rows}
    files = [file for row in rows for file in files_in(json_text.loads(row.values))]
    files = _without_shared_files(workspace, target, id, files)
    found.downloads = {file_id(target, file["url"]) for file in files}
    found.submissions = {row.meta["run"] for row in rows if is_submission(row.meta["run"])}
    submitted = (owned_by(files_of(run), id) for run in found.submissions for id in found.downloads)
    downloads = [Row.of(record) for record in backend.records.get([*found.downloads, *submitted]).values()]
    locations = (file["location"] for file in (*files, *(json_text.loads(row.values) for row in downloads)))
    found.files = {
        files_prefix(target.name) + location.rpartition("/")[2] for location in locations if location
    }
    found.captures = {row.capture for row in (*rows, *downloads)}

    runs = [*(run.id for run in workspace.pipeline.runs.history(target.name)), *submissions]
    sources = {row.meta["job"] for row in (*pages.values(), *downloads)}
    found.jobs = backend.jobs.get({owned_by(run, job) for run in runs for job in sources})
    found.submissions |= {job.run for job in found.jobs.values() if job.is_submitted}
    found.captures |= {ref for job in found.jobs.values() for ref in (job.capture, job.screenshot) if ref}
    found.bodies = set(shared_bodies(backend.blobs, target.name, set(map(request_of, sources))))
    leading_on = {request_of(job.id) for job in found.jobs.values() if set(job.links_to) - {FILE}}
    for row in (*rows, *downloads):
        request = request_of(row.meta["job"])
        if row.page == FILE or (holds_one_record(target, row.page) and request not in leading_on):
            found.own_requests.add(request)
            found.own_urls.add(row.meta["url"])
        else:
            found.shared_urls.add(row.meta["url"])
    found.own_urls |= {job.url for job in found.jobs.values() if request_of(job.id) in found.own_requests}
    aliases = _aliases(workspace, target, found).union(record.id for record in waiting)
    found.aliases = {owned_by(target.name, alias) for alias in aliases} - {id}
    return found


def _copies(workspace: Workspace, target: Target, id: str, submissions: list[str]) -> Iterator[Record]:
    """The record as submissions have it, valid or in quarantine."""
    backend = workspace.pipeline.backend
    yield from backend.records.get([owned_by(submission, id) for submission in submissions]).values()
    for job in backend.jobs.quarantined(submissions_of(target.name)) if submissions else ():
        yield from (
            record for record in backend.records.quarantined(job.id) if record.id == owned_by(job.run, id)
        )


def _versions_in(revisions: Revisions, revision: str, found: Footprint) -> list[Row]:
    id, part, versions = found.record, None, list[Row]()
    with found.past_damage():
        part = revisions.manifest(revision).part_with(id)
    for kind in (RECORDS, CHANGES) if part else ():
        assert part
        with found.past_damage():
            lines = (line for line in revisions.lines(revision, kind, part) if id in line)
            versions += (row for line in lines if (row := row_in(kind, line)).id == id)
    return versions


def row_in(kind: str, line: str) -> Row:
    """The record that a line of a revision's records, or of its changes, is about."""
    return Row.from_line(line if kind == RECORDS else json_text.dumps(json_text.loads(line)["record"]))


def _aliases(workspace: Workspace, target: Target, found: Footprint) -> set[str]:
    backend = workspace.pipeline.backend
    decisions = DECISIONS.register(backend.documents, target.name).all()
    corrected = {
        name.partition(" ")[0]
        for name, decision in decisions.items()
        if decision.record and owned_by(target.name, decision.record) == found.record
    }
    own_jobs = (job.id for job in found.jobs.values() if holds_one_record(target, job.page))
    quarantined = (record for job in own_jobs for record in backend.records.quarantined(job))
    return corrected.union(record.id for record in quarantined if has_unreliable_id(target, record))


def _without_shared_files(
    workspace: Workspace, target: Target, id: str, files: list[dict[str, Any]]
) -> list[dict[str, Any]]:
    """Leaves out the files that other records have too, such as a placeholder picture."""
    current = workspace.pipeline.states.get(target.name).dataset
    for row in (
        Revisions(workspace.pipeline.backend.blobs, target.name).rows(current) if files and current else ()
    ):
        if row.id != id:
            shared = {file["url"] for file in files if file["sha256"] and file["sha256"] in row.values}
            files = [file for file in files if file["url"] not in shared]
    return files
