"""The event `submission.finished`. It bypasses the outbox and the log, which a flood of submissions would swamp."""

from scrapeline.jobs.ledger import Ledger
from scrapeline.monitoring.outcome import Outcome
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.runs.run import Run
from scrapeline.runs.states import RunState
from scrapeline.stages.deliver.deliveries import enqueue, wake
from scrapeline.storage.submission_keys import digest

TYPE = "submission.finished"


def announce_end(pipeline: Pipeline, run: Run) -> Run:
    """Stores the deliveries, if the target asks for the event. A repeat after a crash has the same id."""
    target = pipeline.target(run.target)
    if run.is_announced or target is None or run.state is RunState.SKIPPED:
        return run
    id, ledger = f"evt_{digest(run.id, str(run.reopened))[:24]}", run.ledger or Ledger()
    ended_at = run.ended_at or pipeline.clock.now()
    data = {
        "id": id,
        "target": target.name,
        "owner": target.about.owner,
        "submission": run.id,
        "state": run.state,
        "ok": Outcome(target.name, run, ledger, paused=None).ok,
        "jobs": ledger.states,
        "records": ledger.records,
        "by": run.by or None,
        "reason": run.reason or None,
    }
    # Listed after the dataset's events, whose place is their number.
    if not enqueue(pipeline, target, f"submission {ended_at:015.3f} {id}", TYPE, ended_at, data):
        return run
    wake(pipeline, target.name)

    def note(current: Run) -> Run | None:
        return current.but(is_announced=True) if current.reopened == run.reopened else None

    return pipeline.runs.change(run.id, note) or run
