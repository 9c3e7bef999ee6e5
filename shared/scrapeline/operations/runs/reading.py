"""A target's runs, and a run's jobs. Reading them starts no work."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from scrapeline.jobs.counts import Count
from scrapeline.jobs.job import Job
from scrapeline.jobs.ledger import Ledger, Tally
from scrapeline.monitoring.outcome import Outcome
from scrapeline.monitoring.signals import tally_of
from scrapeline.operations.runs.standing import outcome_of
from scrapeline.operations.workspace import Workspace
from scrapeline.runs.run import Run
from scrapeline.stages.deliver import load_standings
from scrapeline.targets import TargetError


def history(workspace: Workspace, name: str) -> list[Run]:
    """Oldest first, without submissions."""
    return workspace.pipeline.runs.history(workspace.known(name))


def jobs(workspace: Workspace, run: Run, *, after: str = "") -> Iterator[Job]:
    """In order of id. An old run's have expired."""
    return workspace.pipeline.backend.jobs.scan(run.id, after=after)


def tally(workspace: Workspace, run: Run) -> Tally:
    """Its jobs by state, without reading them."""
    return tally_of(workspace.pipeline, run)


def newest_first(workspace: Workspace, name: str, *, before: str = "") -> Iterator[Run]:
    """With skipped ticks, and without submissions. `before` is the id of the last one seen."""
    return workspace.pipeline.runs.newest_first(workspace.known(name), before=before or "~")


def is_at_rest(workspace: Workspace, run: Run) -> bool:
    """Whether it has ended, with its loads, or waits for a pause to be lifted."""
    if not run.is_open:
        return not _is_loading(workspace, run)
    return run.is_active and bool(workspace.pipeline.states.get(run.target).paused)


def _is_loading(workspace: Workspace, run: Run) -> bool:
    """On one machine a load that fails counts against its run, so `run` waits for it. On AWS it does neither."""
    pipeline = workspace.pipeline
    if (
        not workspace.env
        and run.publication
        and run.publication.revision == pipeline.states.get(run.target).dataset
    ):
        with suppress(TargetError):
            return any(
                each.state == "loading" for each in load_standings(pipeline, workspace.target(run.target))
            )
    return False


def outcome_so_far(workspace: Workspace, run: Run) -> Outcome:
    """As `outcome_of`, but it takes an open run's figures from its counters, and so reads none of its jobs."""
    if not run.is_open:
        is_loading = _is_loading(workspace, run)  # First, or a load that fails in between would be missed.
        return replace(outcome_of(workspace, run.target, run.id), is_loading=is_loading)
    counted = tally(workspace, run)
    ledger = Ledger(
        counted.states,
        records=counted.counts.get(Count.RECORDS, 0),
        invalid_records=counted.counts.get(Count.INVALID, 0),
    )
    return Outcome(
        run.target, run, ledger, workspace.pipeline.states.get(run.target).paused if run.is_active else None
    )
