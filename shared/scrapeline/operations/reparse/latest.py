"""Parses the latest run's captures again with the current parser, through the pipeline."""

from threading import Event
from typing import NamedTuple

from scrapeline.jobs import lifecycle
from scrapeline.jobs.job import Change, Job
from scrapeline.jobs.states import OPEN, State
from scrapeline.operations.actions import record_action
from scrapeline.operations.errors import Conflict, Interrupted, NeverRun, Unavailable
from scrapeline.operations.preflight import check_code
from scrapeline.operations.reparse.offline import is_parseable
from scrapeline.operations.runs import CaptureCheck, RunHandle, reopened
from scrapeline.operations.workspace import Workspace
from scrapeline.pipeline.batches import chunks
from scrapeline.runs.run import Run
from scrapeline.runs.states import RunState
from scrapeline.stages.sweep import reconcile

_AT_ONCE = 100


class Reparse(NamedTuple):
    run: RunHandle | None
    """None if it fetched no page that could be parsed again."""
    pages: int
    expired: int
    """The pages whose capture is gone. Their records stay as they are."""


def reparse(workspace: Workspace, name: str, *, by: str, stop: Event | None = None) -> Reparse:
    pipeline, target = workspace.pipeline, workspace.target(name)
    if not workspace.env:
        check_code(target)
    state, captures = pipeline.states.get(name), CaptureCheck(pipeline.backend.blobs)
    if (run := state.run) is None:
        raise NeverRun(name)
    to_fetch = pipeline.backend.jobs.tally(run.id).count(OPEN - {State.FETCHED})
    is_crawling = run.state is RunState.SEEDING or (run.is_active and to_fetch > 0)
    if is_crawling and not state.paused:
        raise Conflict(
            f"Run {run.id} still has pages to fetch, and a reparse requests nothing. "
            f"See it through with `run {name}`, or `pause {name}`, first."
        )
    waiting = (job for job in pipeline.backend.jobs.scan(run.id) if is_parseable(target, job))
    if not (run.is_open or any(map(captures.has, waiting))):
        if carried_over(run):
            return Reparse(None, 0, 0)
        raise Unavailable(
            f"Run {run.id} has no capture to parse: it got no page, or they have expired with the target's "
            f"`retention`. `run {name}` fetches the pages again."
        )
    pages = expired = 0
    with reopened(workspace, name, as_new_edition=True) as keep_open:
        record_action(workspace, name, by, "reparse", run.id)
        for jobs in chunks(pipeline.backend.jobs.scan(keep_open().id), _AT_ONCE):
            run, now = keep_open(), pipeline.clock.now()
            wanted = [job for job in jobs if is_parseable(target, job)]
            changes = [_again(job, now, follows_links=is_crawling) for job in wanted if captures.has(job)]
            pages, expired = pages + len(pipeline.commit(changes)), expired + len(wanted) - len(changes)
            if stop and stop.is_set():
                raise Interrupted(f"The reparse was stopped after {pages} pages. Run it again to finish.")
    reconcile(pipeline, name, limit=None)
    return Reparse(RunHandle(workspace, run, target), pages, expired)


def carried_over(run: Run | None) -> int:
    """How many records of its dataset come from earlier runs, and so are out of a reparse's reach."""
    if not (run and run.publication and run.ledger):
        return 0
    return max(run.publication.records - run.ledger.records + run.publication.collisions, 0)


def _again(job: Job, now: float, *, follows_links: bool) -> Change:
    """Sends a job back to the parser. Its links are followed only if the run is a paused crawl."""
    return lifecycle.parse_again(job, now, "reparsed", offline=not follows_links)
