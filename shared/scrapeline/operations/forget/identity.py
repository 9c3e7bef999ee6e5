"""Works out which record a quarantined one is a version of, when its key is invalid."""

from collections.abc import Iterator
from typing import NamedTuple

from scrapeline.datasets.removal import has_unreliable_id
from scrapeline.datasets.rows import Row
from scrapeline.jobs.ids import owned_by, request_of
from scrapeline.jobs.record import Record
from scrapeline.operations.workspace import Workspace
from scrapeline.storage.revisions import Revisions
from scrapeline.targets import Target


class Identity(NamedTuple):
    record: str
    candidates: list[str]
    """If that is uncertain, the records that its page used to give and no longer does."""


def holds_one_record(target: Target, page: str) -> bool:
    kind = target.pages.get(page)
    return kind is not None and not (kind.each or kind.parser)


def identify(workspace: Workspace, target: Target, waiting: Record) -> Identity:
    if not has_unreliable_id(target, waiting):
        return Identity(waiting.id, [])
    request = request_of(waiting.job)
    rows = [row for row in _valid_rows(workspace, target, waiting) if request_of(row.meta["job"]) == request]
    if rows and holds_one_record(target, waiting.page):
        last = max(rows, key=lambda row: row.meta["fetched_at"]).id
        newest = workspace.pipeline.backend.records.get([last]).get(last)
        # Otherwise the record has moved to another page.
        if newest is None or request_of(newest.job) == request:
            return Identity(last, [])
    still_given = {row.id for row in rows if row.capture == waiting.capture}
    return Identity(waiting.id, sorted({row.id for row in rows} - still_given - {waiting.id}))


def _valid_rows(workspace: Workspace, target: Target, waiting: Record) -> Iterator[Row]:
    """The newest records, the published ones, and those of the last dataset to which the page gave any."""
    pipeline, backend = workspace.pipeline, workspace.pipeline.backend
    yield from map(Row.of, backend.records.scan(target.name))
    published = {
        owned_by(run.id, waiting.job): run.publication.revision
        for run in pipeline.runs.history(target.name)
        if run.publication
    }
    with_records = (job for job in backend.jobs.get(published).values() if job.records)
    last = max(with_records, key=lambda job: job.run, default=None)
    revisions = Revisions(backend.blobs, target.name)
    for revision in {pipeline.states.get(target.name).dataset, published[last.id] if last else ""}:
        if revision and revisions.exists(revision):
            yield from revisions.rows(revision)
