"""A pass over every row of a run. It rescues lost jobs, carries out a cancellation, and closes the run.

One pass proves nothing: behind its cursor a page may have added a child, and then finished ahead of it.
Two passes in a row that find every row terminal, and the same number of them, do.
"""

from operator import attrgetter

from scrapeline.jobs import lifecycle
from scrapeline.jobs.job import Job
from scrapeline.jobs.ledger import Ledger
from scrapeline.jobs.states import LIVE, OPEN, State
from scrapeline.pipeline.batches import chunks
from scrapeline.pipeline.deadline import Deadline
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.pipeline.triage import crashed, holder_of
from scrapeline.runs import lifecycle as run_lifecycle
from scrapeline.runs.run import Audit, Run
from scrapeline.runs.states import RunState
from scrapeline.stages.sweep.late_jobs import close_and_plan_check

_STATE = attrgetter("state")
_ROWS_AT_ONCE = 500
_LONGEST_PARKED = 365 * 86400.0
"""After this long a parked job is written again, before its entry in the index of waiting jobs can expire."""


def audit(pipeline: Pipeline, run: Run, deadline: Deadline, *, stall_seconds: float) -> bool:
    """Returns whether it closed the run. A live job counts as lost once it is overdue by `stall_seconds`."""
    jobs = pipeline.backend.jobs
    progress = run.audit or Audit(moves=jobs.tally(run.id).moves)
    while True:
        # Only a second pass can close the run, so a first one need only count.
        note = progress.ledger.add_state if progress.settled_count is None else progress.ledger.add
        for rows in chunks(jobs.scan(run.id, after=progress.cursor), _ROWS_AT_ONCE):
            for job in _rescue_or_cancel(pipeline, run, rows, stall_seconds):
                note(job)
            progress.cursor = rows[-1].id
            if deadline.has_passed(pipeline.clock.now()):
                _save(pipeline, run, progress)
                return False
        ledger = progress.ledger
        if ledger.open or progress.settled_count == ledger.total:
            jobs.correct_tally(run.id, ledger.states, moves=progress.moves)
            if ledger.open:
                _save(pipeline, run, None)
            return not ledger.open and _close(pipeline, run, ledger)
        progress = Audit(moves=jobs.tally(run.id).moves, settled_count=ledger.total)


def _rescue_or_cancel(pipeline: Pipeline, run: Run, rows: list[Job], stall_seconds: float) -> list[Job]:
    if OPEN.isdisjoint(map(_STATE, rows)):
        return rows
    now = pipeline.clock.now()
    if run.state is RunState.CANCELLING:
        changes = [lifecycle.cancel(job, now, run.reason) for job in rows if job.state in OPEN]
    elif target := pipeline.target(run.target):
        # A page is not claimed for parsing, so one that may take long is not lost until that time has passed too.
        extra = {State.FETCHED: target.limits.extra_parse_time} if stall_seconds else {}
        live = (job for job in rows if job.state in LIVE)
        lost = [job for job in live if job.due + stall_seconds + extra.get(job.state, 0.0) <= now]
        changes = [
            crashed(pipeline, target, job) if holder_of(job) else lifecycle.postpone(job, now) for job in lost
        ]
        parked = (job for job in rows if job.state is State.PARKED)
        changes += (lifecycle.postpone(job, now) for job in parked if job.due + _LONGEST_PARKED <= now)
    else:
        changes = []
    changed = {job.id: job for job in pipeline.commit(changes)}
    if run.state is RunState.CANCELLING:
        # Another sweep or a fetcher may have been first. If its job were left open, nobody might close the run.
        missed = {job.id: job for job, _ in changes if job.id not in changed}
        moved = [job for job in pipeline.backend.jobs.get(missed).values() if job != missed[job.id]]
        changed |= {job.id: job for job in _rescue_or_cancel(pipeline, run, moved, stall_seconds)}
    return [changed.get(job.id, job) for job in rows]


def _is_unchanged(current: Run, run: Run) -> bool:
    return current.state is run.state and current.reopened == run.reopened


def _save(pipeline: Pipeline, run: Run, progress: Audit | None) -> None:
    pipeline.runs.change(
        run.id, lambda current: current.but(audit=progress) if _is_unchanged(current, run) else None
    )


def _close(pipeline: Pipeline, run: Run, ledger: Ledger) -> bool:
    def close(current: Run) -> Run | None:
        return (
            run_lifecycle.close(current, pipeline.clock.now(), ledger)
            if _is_unchanged(current, run)
            else None
        )

    return close_and_plan_check(pipeline, run, close) is not None
