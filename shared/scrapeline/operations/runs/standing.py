"""Reads how a run stands from the stores."""

from collections.abc import Iterator
from contextlib import suppress

from scrapeline.jobs.ledger import Ledger
from scrapeline.monitoring.outcome import Outcome
from scrapeline.operations.runs.unread_args import unread_args
from scrapeline.operations.workspace import Workspace
from scrapeline.runs.run import Run
from scrapeline.stages.deliver import failures_of_loads, undelivered
from scrapeline.storage.render_memory import advice
from scrapeline.storage.revisions import Revisions
from scrapeline.targets import TargetError


def outcome_of(workspace: Workspace, name: str, run_id: str | None = None) -> Outcome:
    """Of the latest run, unless another is named."""
    pipeline = workspace.pipeline
    state = pipeline.states.get(name)
    run = state.run
    if run_id and not (run and run.id == run_id):
        run = pipeline.runs.get(run_id)
    ledger = run.ledger if run else Ledger()
    if run and ledger is None:
        ledger = Ledger()
        for job in pipeline.backend.jobs.scan(run.id):
            ledger.add(job)
    ledger = ledger or Ledger()
    if run and run.is_submission:
        return Outcome(name, run, ledger, state.paused if run.is_active else None)
    held = state.held if run and state.held and state.held.run == run.id and not run.is_open else None
    findings = Revisions(pipeline.backend.blobs, name).findings(held.revision) if held else ()
    collisions = run.publication.collisions if run and run.publication else 0
    if run and run.trial and not run.is_open:
        collisions = ledger.records - sum(
            record.run == run.id for record in pipeline.backend.records.scan(name)
        )
    has_undelivered = any(delivery.error for delivery in undelivered(pipeline, name).values())
    notes = (*advice(pipeline.backend.documents, run), *_merged_rows(ledger)) if run else ()
    if collisions > sum(ledger.merged_rows.values()):
        notes += tuple(_merged_across_pages(workspace, name))
    # On AWS a run ends before its load begins, so a failure there would be an earlier one's.
    failed_loads = () if workspace.env else tuple(failures_of_loads(pipeline, name))
    return Outcome(
        name,
        run,
        ledger,
        state.paused,
        held,
        findings,
        max(collisions, 0),
        has_undelivered,
        notes,
        (*_warnings(workspace, run), *ledger.notes) if run else (),
        failed_loads,
    )


def _merged_rows(ledger: Ledger) -> Iterator[str]:
    for page, rows in ledger.merged_rows.items():
        yield (
            f"Rows that were merged with an equal one of their page: {rows:,}. "
            f'To keep each, set duplicates = "keep" under [pages.{page}].'
        )


def _merged_across_pages(workspace: Workspace, name: str) -> Iterator[str]:
    with suppress(TargetError):
        for page, kind in workspace.target(name).pages.items():
            if kind.duplicates == "keep" and not kind.takes_any_response:
                yield (
                    f"Under [pages.{page}], equal rows of two different pages are still one record. To keep each, "
                    "add a field that differs between the pages, such as their number or URL."
                )


def _warnings(workspace: Workspace, run: Run) -> Iterator[str]:
    with suppress(TargetError):
        if run.args:
            yield from unread_args(workspace.target(run.target), run.args)
    if run.publication and run.publication.warning and not run.is_open:
        yield run.publication.warning
