"""Parses stored captures on this machine, and stores no record."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, suppress
from threading import Event

from scrapeline.datasets.rows import Row
from scrapeline.extract.captures import is_erased
from scrapeline.jobs.job import Job
from scrapeline.jobs.lifecycle import can_reparse
from scrapeline.jobs.record import Record
from scrapeline.jobs.states import PARSED, State
from scrapeline.operations.errors import Interrupted
from scrapeline.operations.workspace import Workspace
from scrapeline.pipeline.batches import chunks
from scrapeline.runs.run import Run
from scrapeline.sandbox import Parsed, Sandbox, Unparsed, asked_by
from scrapeline.stages.parse import EXPIRED, note_models, records_to_keep
from scrapeline.storage.captures import read_records
from scrapeline.storage.request_parts import RequestLost, WholeRequests
from scrapeline.targets import Target

_SORTED_AT_ONCE = 10_000
_READ_AT_ONCE = 32


def is_parseable(target: Target, job: Job) -> bool:
    """Whether its capture is its own, and a page of the site: not an error or a block."""
    has_page = job.state in PARSED or (job.state is State.DEAD and can_reparse(job))
    return has_page and job.capture is not None and not job.is_spared and job.page in target.pages


def job_behind(row: Row, jobs: Mapping[str, Job]) -> Job | None:
    """The job that gave a row, with that row's capture, even if the job has been fetched again since."""
    job = jobs.get(row.meta["job"])
    return job and job.but(capture=row.capture)


def parse_stored(
    workspace: Workspace, target: Target, run: Run, jobs: Iterable[Job], stop: Event | None = None
) -> Iterator[tuple[Job, list[Record] | Unparsed]]:
    """Parses each job's stored capture. The outcome is `damaged` where the capture is no longer there."""
    pipeline = workspace.pipeline
    with closing(Sandbox()) as sandbox:
        note_models(pipeline, target, sandbox)
        for many in chunks(jobs, _SORTED_AT_ONCE):
            # Sort them, so that captures in one object share a read.
            for batch in chunks(sorted(many, key=lambda job: str(job.capture)), _READ_AT_ONCE):
                if stop and stop.is_set():
                    raise Interrupted("Stopped. Run the command again to start over.")
                stored = read_records(pipeline.backend.blobs, (job.capture for job in batch if job.capture))
                kept = {
                    job.id: record
                    for job in batch
                    if job.capture and (record := stored.get(job.capture)) and not is_erased(record)
                }
                pages = {
                    job.id: (asked_by(job), kept[job.id])
                    for job in batch
                    if job.id in kept and not job.outline
                }
                outcomes = dict(zip(pages, sandbox.parse(target, list(pages.values())), strict=True))
                for job in (
                    job for job in batch if job.id in kept and job.outline
                ):  # Singly, to spare memory.
                    with suppress(RequestLost):
                        asked = asked_by(WholeRequests(pipeline.backend.blobs).of(job))
                        (outcomes[job.id],) = sandbox.parse(target, [(asked, kept[job.id])])
                for job in batch:
                    page = outcomes.get(job.id, EXPIRED)
                    if isinstance(page, Parsed) and page.extraction.fault and not page.extraction.items:
                        page = Unparsed(page.extraction.fault)
                    yield (
                        job,
                        records_to_keep(pipeline, target, run, job, page)
                        if isinstance(page, Parsed)
                        else page,
                    )
