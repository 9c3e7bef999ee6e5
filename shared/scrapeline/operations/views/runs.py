"""A run or a submission, and how it came out."""

from typing import TYPE_CHECKING

from typing_extensions import TypedDict

from scrapeline.datasets.gate.findings import Finding, Rule
from scrapeline.extract.timestamps import iso
from scrapeline.jobs.ledger import Ledger
from scrapeline.jobs.states import State
from scrapeline.runs.run import Publication, Run
from scrapeline.runs.states import RunState

if TYPE_CHECKING:
    from scrapeline.monitoring.costs import Cost
    from scrapeline.operations.runs import Outcome, Progress


class PublicationView(TypedDict):
    """The revision that a run gave."""

    revision: str
    held: bool
    records: int
    changes: dict[str, int]
    key_collisions: int
    emptied_job: str | None


class RunView(TypedDict):
    """A run. Its counts are null until its jobs have been counted, which is when it ends."""

    id: str
    target: str
    state: RunState
    reason: str | None
    args: dict[str, str]
    trial: bool
    partial: bool
    scheduled_at: str
    ended_at: str | None
    jobs: dict[str, int] | None
    records: int | None
    invalid_records: int | None
    dropped_links: dict[str, int] | None
    fetches: dict[str, dict[str, int]] | None
    stats: dict[str, int] | None
    publication: PublicationView | None


class ExampleChangeView(TypedDict):
    url: str
    old: str | None
    new: str
    records: list[str]


class FindingView(TypedDict):
    """A reason for which the gate holds a run."""

    rule: Rule
    expected: float
    found: float
    sentence: str
    page: str | None
    field: str | None
    examples: list[str]
    changes: list[ExampleChangeView]


class OutcomeView(RunView):
    """A run, with all that needs someone's attention. `ok` is null while the work goes on."""

    ok: bool | None
    paused: str | None
    findings: list[FindingView]
    attention: list[str]
    warnings: list[str]


class SubmissionView(TypedDict):
    """URLs that were asked for on demand. `ok` is null while the work goes on, and true if every job is done."""

    id: str
    target: str
    state: RunState
    ok: bool | None
    by: str
    page: str
    follow: bool
    urls: int
    submitted_at: str
    ended_at: str | None
    reason: str | None
    jobs: dict[str, int]
    records: int
    invalid_records: int
    paused: str | None
    attention: list[str]


class ListedSubmissionView(SubmissionView):
    """`cost` is in dollars so far, at AWS's prices. It is null if the target's file does not load."""

    cost: float | None


class ProgressView(TypedDict):
    """`standstill` says why no requests are made for now."""

    id: str
    state: RunState
    jobs: dict[str, int]
    standstill: str | None


def run_view(run: Run, ledger: Ledger | None) -> RunView:
    return {
        "id": run.id,
        "target": run.target,
        "state": run.state,
        "reason": run.reason or None,
        "args": run.args,
        "trial": run.trial is not None,
        "partial": run.partial,
        "scheduled_at": iso(run.scheduled_at),
        "ended_at": iso(run.ended_at) if run.ended_at else None,
        "jobs": jobs_view(ledger.states) if ledger else None,
        "records": ledger.records if ledger else None,
        "invalid_records": ledger.invalid_records if ledger else None,
        "dropped_links": ledger.dropped if ledger else None,
        "fetches": ledger.outcomes if ledger else None,
        "stats": ledger.stats if ledger else None,
        "publication": _publication_view(run.publication) if run.publication and not run.is_open else None,
    }


def outcome_view(outcome: "Outcome") -> OutcomeView:
    """The outcome must have a run. Only that of a target which has never run has none."""
    assert outcome.run
    return {
        **run_view(outcome.run, outcome.ledger),
        "ok": _is_ok(outcome.run, outcome),
        "paused": outcome.paused,
        "findings": list(map(finding_view, outcome.findings)),
        "attention": [concern.cause for concern in outcome.concerns],
        "warnings": list(outcome.warnings),
    }


def submission_view(outcome: "Outcome") -> SubmissionView:
    run, ledger = outcome.run, outcome.ledger
    assert run
    return {
        "id": run.id,
        "target": run.target,
        "state": run.state,
        "ok": _is_ok(run, outcome),
        "by": run.by,
        "page": run.page,
        "follow": run.follow,
        "urls": run.urls,
        "submitted_at": iso(run.scheduled_at),
        "ended_at": iso(run.ended_at) if run.ended_at else None,
        "reason": run.reason or None,
        "jobs": jobs_view(ledger.states),
        "records": ledger.records,
        "invalid_records": ledger.invalid_records,
        "paused": outcome.paused,
        "attention": [concern.cause for concern in outcome.concerns],
    }


def listed_submission_view(outcome: "Outcome", cost: "Cost | None") -> ListedSubmissionView:
    return {**submission_view(outcome), "cost": cost.dollars if cost else None}


def progress_view(progress: "Progress") -> ProgressView:
    run = progress.run
    return {
        "id": run.id,
        "state": run.state,
        "jobs": jobs_view(progress.tally.states),
        "standstill": progress.standstill,
    }


def finding_view(finding: Finding) -> FindingView:
    return {
        "rule": finding.rule,
        "expected": finding.expected,
        "found": finding.found,
        "sentence": finding.sentence,
        "page": finding.page,
        "field": finding.field,
        "examples": list(finding.examples),
        "changes": [
            {"url": change.url, "old": change.old, "new": change.new, "records": list(change.records)}
            for change in finding.changes
        ],
    }


def jobs_view(jobs: dict[State, int]) -> dict[str, int]:
    """So that `jobs["done"]` passes a user's type checker, and reads plainly in a notebook."""
    return {state.value: number for state, number in jobs.items()}


def _is_ok(run: Run, outcome: "Outcome") -> bool | None:
    return None if outcome.is_loading or (run.is_open and not outcome.paused) else outcome.ok


def _publication_view(publication: Publication) -> PublicationView:
    return {
        "revision": publication.revision,
        "held": publication.is_held,
        "records": publication.records,
        "changes": publication.changes,
        "key_collisions": publication.collisions,
        "emptied_job": publication.emptied or None,
    }
