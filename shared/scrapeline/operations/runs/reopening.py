"""Holds a target's latest run, or a submission, open while some of its jobs are revived."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial

from scrapeline.jobs.job import Job
from scrapeline.operations.errors import Conflict, NeverRun
from scrapeline.operations.workspace import Workspace
from scrapeline.pipeline.triage import reopen_for_revived_jobs
from scrapeline.ports import Blobs, blob_exists
from scrapeline.runs import lifecycle
from scrapeline.runs.run import Run
from scrapeline.runs.states import RunState
from scrapeline.storage.captures import body_key


class CaptureCheck:
    """A job that is parsed anew without its capture would end dead, so ask first."""

    def __init__(self, blobs: Blobs) -> None:
        self._exists = cache(partial(blob_exists, blobs))

    def has(self, job: Job) -> bool:
        if job.body and job.body.shared_length and not self._exists(body_key(job, job.body)):
            return False
        return job.capture is not None and self._exists(job.capture.key)


@contextmanager
def reopened(
    workspace: Workspace, name: str, *, as_new_edition: bool = False, submission: str = ""
) -> Iterator[Callable[[], Run]]:
    """Gives a function that renews the lease; call it before each batch. A whole run is then published again."""

    def reopen(run: Run, editions: int) -> Run:
        if submission and not run.can_reopen:
            raise Conflict(
                f"Submission {submission} was cancelled, and does not reopen. Submit its URLs again."
            )
        if not run.can_reopen:
            raise Conflict(
                f"The latest run of {name} was cancelled, and does not reopen. Start one with `run {name}`: "
                "it fetches these pages again, and any that it does not reach can be replayed afterwards."
            )
        run = lifecycle.reopen(run, pipeline.clock.now()).but(edition=run.edition + editions)
        return run.but(lease=pipeline.new_lease()) if run.state is RunState.CRAWLING else run

    def reopen_latest(editions: int = 0) -> Run:
        while latest := pipeline.runs.get(submission) if submission else pipeline.states.get(name).run:
            if run := pipeline.runs.change(latest.id, partial(reopen, editions=editions)):
                return run
        raise NeverRun(name)

    with workspace.as_worker() as pipeline:
        run = reopen_latest(as_new_edition)
        try:
            yield reopen_latest
        finally:
            reopen_for_revived_jobs(pipeline, run.id)
            pipeline.runs.release(run.id, pipeline.worker)
