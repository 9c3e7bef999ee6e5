"""Every move of a run from one state to another. Each returns the new run, and `Runs.change` stores it."""

from dataclasses import replace
from typing import Any

from scrapeline.jobs.ledger import Ledger
from scrapeline.jobs.lifecycle import IllegalMove
from scrapeline.runs.run import Publication, Run
from scrapeline.runs.states import MOVES, RunState


def _move(run: Run, state: RunState, /, **fields: Any) -> Run:
    if state not in MOVES[run.state]:
        raise IllegalMove(f"run {run.id} cannot go from {run.state} to {state}")
    return replace(run, state=state, **fields)


def _end(run: Run, state: RunState, now: float) -> Run:
    return _move(run, state, ended_at=now, first_ended_at=run.first_ended_at or now, lease=None, draft="")


def skip(run: Run, now: float, reason: str) -> Run:
    """For a tick of the schedule that could not open its run, or a submission that lost its key to another."""
    return _move(run, RunState.SKIPPED, reason=reason, ended_at=now, waiting_since=None)


def finish_seeding(run: Run) -> Run:
    return _move(run, RunState.CRAWLING, lease=None)


def begin_cancelling(run: Run, reason: str) -> Run:
    """It must wait for whoever may still add jobs, but not for a publisher, whose next write fails."""
    lease = None if run.state is RunState.PUBLISHING else run.lease
    return _move(run, RunState.CANCELLING, reason=reason, audit=None, lease=lease)


def close(run: Run, now: float, ledger: Ledger) -> Run:
    """For a run whose jobs have all ended. A trial and a submission are not published.

    Nor is a first run that read no page: consumers would take its empty dataset for an empty site.
    """
    run = run.but(ledger=ledger, audit=None, lease=None, waiting_since=None)
    if run.state is RunState.CANCELLING:
        return _end(run, RunState.CANCELLED, now)
    has_nothing_to_publish = not (run.base or run.publication or ledger.parsed)
    if run.trial or run.is_submission or has_nothing_to_publish:
        return _end(run, RunState.FINISHED, now)
    return _move(run, RunState.PUBLISHING)


def finish_publishing(run: Run, now: float, publication: Publication) -> Run:
    return _end(run.but(publication=publication), RunState.FINISHED, now)


def reopen(run: Run, now: float) -> Run:
    """Before some of its jobs are revived. An active run keeps its state, and only loses its audit."""
    if not run.is_active:
        run = _move(run, RunState.CRAWLING, reopened_at=now, ended_at=None, ledger=None, lease=None)
    return run.but(reopened=run.reopened + 1, audit=None, draft="", is_announced=False)
