"""A target's submissions, and each one's jobs and records. Lists are streamed, and can go on after any id."""

import re
from collections.abc import Iterator
from contextlib import suppress

from scrapeline.datasets.rows import Row
from scrapeline.jobs.ids import is_id, owned_by, owner_prefix
from scrapeline.jobs.job import Job
from scrapeline.monitoring.costs import Cost, cost_of
from scrapeline.operations.errors import NotFound, UsageError
from scrapeline.operations.text import json_line
from scrapeline.operations.workspace import Workspace
from scrapeline.pipeline.batches import chunks
from scrapeline.pipeline.tombstones import forgotten
from scrapeline.runs.ids import target_of
from scrapeline.runs.run import Run
from scrapeline.runs.states import RunState
from scrapeline.stages.publish import files_folder, own_records, relocated, rows_of
from scrapeline.targets import TargetError

_ID = re.compile(r"[\w.-]{1,100}@\d{8}T\d{6}\.\d{3}Z-[0-9a-f]{12}", re.ASCII)
_AT_ONCE = 100


def get(workspace: Workspace, id: str) -> Run:
    if (run := workspace.pipeline.runs.get(id) if _ID.fullmatch(id) else None) is None:
        raise NotFound(
            f"There is no submission {id[:200]!r}. `submissions TARGET` lists those that are kept."
        )
    return run


def history(workspace: Workspace, name: str, *, before: str | None = None) -> Iterator[Run]:
    """Newest first. `before` is the id of the last one seen."""
    workspace.known(name)
    if before and not (_ID.fullmatch(before) and target_of(before) == name):
        raise UsageError(f"{before[:200]!r} is not the id of a submission of {name}.")
    found = workspace.pipeline.runs.submissions(name, before=before or "~")
    return (run for run in found if run.state is not RunState.SKIPPED)


def jobs(workspace: Workspace, id: str, *, after: str | None = None) -> Iterator[Job]:
    """In order of id."""
    return workspace.pipeline.backend.jobs.scan(get(workspace, id).id, after=_cursor(id, after))


def records(workspace: Workspace, id: str, *, after: str | None = None) -> Iterator[str]:
    """Its valid records so far, in order of id. Each is a line of JSON as `export` gives it, with no line break."""
    rows = _rows(workspace, get(workspace, id), _cursor(id, after))
    return (json_line(row.line) for row in rows)


def shortfall(counted: int, given: int) -> str | None:
    """Why `records` gave fewer than the submission's jobs have counted, if it did."""
    if given >= counted:
        return None
    return (
        f"The pages had {counted:,} valid records, of which {given:,} are given. "
        "Records with the same key are one, and `forget` erases."
    )


def cost(workspace: Workspace, run: Run) -> Cost | None:
    """So far, as `status` gives a run's. None if the target or its prices do not load."""
    pipeline = workspace.pipeline
    counts = run.counts if run.counts and not run.is_open else pipeline.backend.jobs.tally(run.id).counts
    with suppress(TargetError):
        return cost_of(workspace.target(run.target), counts, pipeline.project.prices)
    return None


def _rows(workspace: Workspace, run: Run, after: str) -> Iterator[Row]:
    backend, target = workspace.pipeline.backend, None
    with suppress(TargetError):  # Stored records can be read even if the target's file is broken or gone.
        target = workspace.target(run.target)
    folder, erased = files_folder(backend.blobs, run.target), forgotten(workspace.pipeline, run.target)
    for stored in chunks(backend.records.scan(run.id, after=after), _AT_ONCE):
        # A parser that was already at work may have stored one while `forget` erased the others.
        own = [
            each
            for each in own_records(backend.jobs, run, stored)
            if owned_by(run.target, each.id) not in erased
        ]
        rows = rows_of(backend.records, target, own, owner=run.id).values() if target else map(Row.of, own)
        yield from (relocated(row, folder) for row in rows)


def _cursor(id: str, after: str | None) -> str:
    if after and not (is_id(after) and after.startswith(owner_prefix(id))):
        raise UsageError(f"{after[:200]!r} is not the id of a job or a record of submission {id}.")
    return after or ""
