"""A target's runs, and a run's jobs. Reading them starts no work."""

from collections.abc import Iterator

from scrapeline.jobs.job import Job
from scrapeline.jobs.ledger import Tally
from scrapeline.monitoring.signals import tally_of
from scrapeline.operations.workspace import Workspace
from scrapeline.runs.run import Run


def history(workspace: Workspace, name: str) -> list[Run]:
    """Oldest first, without submissions."""
    return workspace.pipeline.runs.history(workspace.known(name))


def jobs(workspace: Workspace, run: Run, *, after: str = "") -> Iterator[Job]:
    """In order of id. An old run's have expired."""
    return workspace.pipeline.backend.jobs.scan(run.id, after=after)


def tally(workspace: Workspace, run: Run) -> Tally:
    """Its jobs by state, without reading them."""
    return tally_of(workspace.pipeline, run)
