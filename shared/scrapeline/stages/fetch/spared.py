"""Gives a page that needs no request the capture that it last had, so that its links are still followed."""

from scrapeline.extract.captures import is_erased
from scrapeline.jobs import lifecycle
from scrapeline.jobs.job import Job
from scrapeline.jobs.states import State
from scrapeline.pipeline.batches import chunks
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.storage.captures import read_records

_AT_ONCE = 16


def pass_on_spared(pipeline: Pipeline, jobs: list[Job]) -> None:
    """Sends them to the parser. One whose capture is gone comes again as any other job, and is requested."""
    earlier = pipeline.backend.jobs.get({job.earlier.job for job in jobs if job.earlier})
    sources = {
        job.id: source
        for job in jobs
        if job.earlier and _is_untried(job) and (source := earlier.get(job.earlier.job))
    }
    kept = set()
    for captures in chunks(sorted({job.capture for job in sources.values() if job.capture}), _AT_ONCE):
        records = read_records(pipeline.backend.blobs, captures)
        kept |= {capture for capture, record in records.items() if not is_erased(record)}
    now = pipeline.clock.now()
    pipeline.commit(
        [
            lifecycle.spare(job, now, sources[job.id])
            if job.id in sources and sources[job.id].capture in kept
            else lifecycle.unspare(job)
            for job in jobs
        ]
    )


def _is_untried(job: Job) -> bool:
    """A replay that asks for a request must get one."""
    return all(step.state in (State.QUEUED, State.PARKED) for step in job.transitions)
