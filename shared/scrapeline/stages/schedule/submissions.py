"""Opens a submission: a small run of given requests, beside the target's run and any other submissions."""

from collections.abc import Sequence

from scrapeline.errors import InputError
from scrapeline.extract.results import Link
from scrapeline.jobs.ids import job_id, request_of
from scrapeline.jobs.states import State
from scrapeline.pipeline.batches import chunks
from scrapeline.pipeline.frontier import Candidate, add_jobs
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.pipeline.tombstones import forgotten
from scrapeline.runs import lifecycle
from scrapeline.runs.ids import submission_id
from scrapeline.runs.run import Run
from scrapeline.runs.states import RunState
from scrapeline.storage.submission_keys import SUBMISSION_KEYS, SubmissionKey, digest
from scrapeline.targets import Target

ABANDONED = "its submitter stopped before all of its URLs were stored"


class KeyTaken(InputError):
    def __init__(self, submission: str) -> None:
        super().__init__(
            f"That key belongs to submission {submission}, which has other URLs or options. "
            "Repeat that request exactly, or use a new key."
        )


def open_submission(
    pipeline: Pipeline,
    target: Target,
    links: Sequence[Link],
    *,
    by: str = "",
    follow: bool = False,
    key: str | None = None,
) -> Run | None:
    """Returns once every link is a job, and the submission then survives any crash.

    Only the caller has the links. If it dies or stalls before they are stored, the sweep cancels the submission,
    and the answer is None. A call with the same key finishes storing them, or else takes the cancelled one's place.
    """
    now, erased = pipeline.clock.now(), forgotten(pipeline, target.name)
    requests = {request_of(job_id("", link.page, link.identity)): link for link in links}
    run = Run(
        id=submission_id(target.name, now),
        target=target.name,
        scheduled_at=round(now, 3),
        opened_at=now,
        state=RunState.SEEDING,
        by=by,
        page=links[0].page,
        follow=follow,
        urls=len(requests),
        hosts=len({link.host for link in links}),
        forgotten_urls=len(requests.keys() & erased),
        key="" if key is None else digest(target.name, key),
        lease=pipeline.new_lease(),
    )
    if run.key:
        run = _with_key(pipeline, run, digest(str(follow), *sorted(requests)))
    else:
        pipeline.runs.add_submission(run)
    if run.state is RunState.SEEDING:
        run = _seed(pipeline, target, run, [link for id, link in requests.items() if id not in erased])
    return None if run.reason == ABANDONED else run


def _with_key(pipeline: Pipeline, new: Run, request: str) -> Run:
    """The submission that the key names. Of callers that race, one stores the key, and the rest skip theirs."""

    def skip(run: Run) -> Run | None:
        is_seeding = run.state is RunState.SEEDING
        return lifecycle.skip(run, pipeline.clock.now(), "another took its key") if is_seeding else None

    keys = SUBMISSION_KEYS.register(pipeline.backend.documents)
    while True:
        found = keys.read(new.key)
        if found and (run := pipeline.runs.get(found.value.submission)) and run.reason != ABANDONED:
            if found.value.request != request:
                raise KeyTaken(run.id)
            return run
        pipeline.runs.add_submission(new)
        if keys.write(new.key, SubmissionKey(new.id, request), replaces=found):
            return new
        # A write that is repeated fails, although the first has landed.
        if (found := keys.read(new.key)) and found.value.submission == new.id:
            return new
        pipeline.runs.change(new.id, skip)
        new = new.but(id=submission_id(new.target, new.opened_at))


def _seed(pipeline: Pipeline, target: Target, run: Run, links: list[Link]) -> Run:
    """Callers with one key may do this side by side. They store the same jobs, so the first to end ends it."""

    def renew(current: Run) -> Run | None:
        return current.but(lease=pipeline.new_lease()) if current.state is RunState.SEEDING else None

    def finish(current: Run) -> Run | None:
        return lifecycle.finish_seeding(current) if current.state is RunState.SEEDING else None

    candidates = (Candidate(job_id(run.id, link.page, link.identity), link) for link in links)
    for number, batch in enumerate(chunks(candidates, pipeline.intervals.seeds_per_write)):
        if (number or not run.is_leased_by(pipeline.worker)) and not pipeline.runs.change(run.id, renew):
            break
        added = add_jobs(pipeline, target, run, batch)
        # The caller before may have died between storing these and sending them.
        pipeline.wake(job for job in added.existing if job.state is State.QUEUED)
    return pipeline.runs.change(run.id, finish) or pipeline.runs.get(run.id) or run
