"""Keeps the dead-letter queues in step with the rows, which say what is really dead."""

from collections.abc import Iterator

from scrapeline.jobs import lifecycle
from scrapeline.jobs.ids import owned_by
from scrapeline.jobs.job import Job
from scrapeline.jobs.message import Message, Queue
from scrapeline.jobs.states import LIVE, State
from scrapeline.pipeline.batches import chunks
from scrapeline.pipeline.deadline import Deadline
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.pipeline.triage import crashed, holder_of
from scrapeline.runs.run import Run

_AT_ONCE = 100
_REDRIVEN = "Its message was delivered again and again, and no worker finished with it."


def reconcile(pipeline: Pipeline, target: str | None, *, limit: int | None) -> None:
    """Deletes the messages of jobs that are no longer dead, and takes up what SQS has redriven.

    A redrive changes no row. Here it counts as a crash, so the job is retried alone, and ends `dead`
    only if that keeps happening.
    """

    def finished(messages: list[Message]) -> list[Message]:
        jobs = pipeline.backend.jobs.get({message.job for message in messages})
        redriven = {m.job: jobs[m.job] for m in messages if m.queue is not Queue.DEAD and m.job in jobs}
        changes, to_resend = [], []
        for job in redriven.values():
            if (owner := pipeline.target(job.target)) is None:
                continue
            waiting = job.state is State.RETRYING and job.due > pipeline.clock.now()
            if job.state in LIVE and not (waiting or pipeline.lease_stands(holder_of(job), job.due)):
                changes.append(crashed(pipeline, owner, job, _REDRIVEN))
            else:
                to_resend.append(job)
        pipeline.commit(changes)
        pipeline.wake(to_resend)
        dead = {job.id for job in jobs.values() if job.state is State.DEAD}
        return [message for message in messages if message.queue is not Queue.DEAD or message.job not in dead]

    pipeline.backend.queues.sift_dead(target, finished, limit=limit)


def current_dead_letters(
    pipeline: Pipeline, target: str, latest: Run | None, since: float = 0.0
) -> Iterator[Job]:
    """The dead letters of the latest run, the older ones whose request it has not made again, and submissions'."""
    return (job for job, superseded in _with_supersession(pipeline, target, latest, since) if not superseded)


def retire_superseded(pipeline: Pipeline, run: Run, deadline: Deadline) -> None:
    """Once a run has closed, cancels the older dead letters whose requests it has made again."""
    retired = 0
    for jobs in chunks(
        (job for job, superseded in _with_supersession(pipeline, run.target, run) if superseded), _AT_ONCE
    ):
        now = pipeline.clock.now()
        retired += len(
            pipeline.commit([lifecycle.cancel(job, now, f"superseded by {run.id}") for job in jobs])
        )
        if deadline.has_passed(now):
            return
    if retired:
        reconcile(pipeline, run.target, limit=min(retired + _AT_ONCE, 1000))


def _with_supersession(
    pipeline: Pipeline, target: str, latest: Run | None, since: float = 0.0
) -> Iterator[tuple[Job, bool]]:
    """Each dead letter, and whether the latest run has tried its request again. That does not serve a submission."""
    jobs = pipeline.backend.jobs
    for dead in chunks(jobs.dead(target, since=since), _AT_ONCE):
        retries = {
            job.id: owned_by(latest.id, job.id)
            for job in dead
            if latest and job.run < latest.id and not job.is_submitted
        }
        in_latest = jobs.get(retries.values())
        for job in dead:
            again = in_latest.get(retries.get(job.id, ""))
            yield job, again is not None and again.state is not State.CANCELLED
