"""Deletes the datasets, jobs and submissions that have outlived their retention, and abandoned drafts."""

from scrapeline.jobs import lifecycle
from scrapeline.jobs.ids import owner_prefix
from scrapeline.jobs.states import State
from scrapeline.pipeline.batches import chunks
from scrapeline.pipeline.deadline import Deadline
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.runs.ids import run_id, stamp_at
from scrapeline.runs.run import Run
from scrapeline.stages.deliver import events_of
from scrapeline.storage.decisions import DECISIONS
from scrapeline.storage.revisions import CURRENT, Revisions
from scrapeline.storage.submission_keys import SUBMISSION_KEYS
from scrapeline.targets import Target
from scrapeline.targets.units import DAY


def apply_retention(pipeline: Pipeline, target: Target, deadline: Deadline) -> None:
    now = pipeline.clock.now()
    _delete_datasets(pipeline, target, now)
    if target.retention.jobs:
        for run in pipeline.runs.history(target.name)[:-1]:
            if run.ended_at and run.ended_at < now - target.retention.jobs:
                pipeline.backend.jobs.expire(run.id)
    if kept_for := target.retention.jobs or pipeline.default_retention:
        oldest = now - kept_for
        for run in pipeline.runs.submissions(
            target.name, before=run_id(target.name, oldest), oldest_first=True
        ):
            if deadline.has_passed(pipeline.clock.now()):
                return  # Retention stays due.
            if run.ended_at and run.ended_at < oldest:
                _delete_submission(pipeline, run)
    pipeline.states.update(target.name, lambda state: setattr(state, "tidied_at", now))


def _delete_submission(pipeline: Pipeline, run: Run) -> None:
    """Its document goes last, so that a crash leaves nothing behind. Its captures expire with the target's others."""
    backend, now = pipeline.backend, pipeline.clock.now()
    if run.ledger is None or run.ledger.states.get(State.DEAD):  # A dead letter does not expire by itself.
        for dead in chunks((job for job in backend.jobs.scan(run.id) if job.state is State.DEAD), 100):
            backend.jobs.swap([lifecycle.cancel(job, now, "its submission has expired") for job in dead])
    backend.jobs.expire(run.id)
    backend.records.expire(run.id)
    prefix, decisions = owner_prefix(run.id), DECISIONS.register(backend.documents, run.target)
    for name in decisions.names_between(prefix, f"{prefix}~"):
        decisions.delete(name)
    keys = SUBMISSION_KEYS.register(backend.documents)
    if run.key and (key := keys.read(run.key)) and key.value.submission == run.id:
        keys.delete(run.key, only_if=key)
    pipeline.runs.delete_submission(run.id)


def _delete_datasets(pipeline: Pipeline, target: Target, now: float) -> None:
    blobs = pipeline.backend.blobs
    revisions = Revisions(blobs, target.name)
    # Listed before the state is read, so that whatever is made meanwhile is out of reach.
    keys = list(blobs.list(revisions.folder))
    oldest = now - target.retention.datasets if target.retention.datasets else 0.0
    # A revision's age counts from when it was replaced, since until then someone may have begun to read it.
    recent = (event for event in events_of(pipeline, target.name) if event.at >= oldest)
    kept = {name for event in recent for name in (event.revision, event.before)}
    state = pipeline.states.get(target.name)
    kept |= {
        CURRENT,
        state.dataset,
        *(name for event in state.outbox for name in (event.revision, event.before)),
    }
    if state.held:
        kept.add(state.held.revision)
    if run := state.run:
        kept |= {_folder_of(revisions.listed_folder(run.id)), run.draft and _folder_of(run.draft)}
        if run.is_open:
            kept.add(run.base)
    # A folder's name begins with when it was made. A young one may be a repair that is being written.
    doomed = [key for key in keys if _folder_of(key) not in kept and _folder_of(key) < stamp_at(now - DAY)]
    # Manifests go first, so that a revision is either whole or not there.
    blobs.delete([key for key in doomed if key.endswith("/manifest.json")])
    blobs.delete(doomed)


def _folder_of(key: str) -> str:
    return key.split("/")[2]
