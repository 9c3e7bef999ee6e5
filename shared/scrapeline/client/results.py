"""What the client's methods return, where that is more than a view."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from scrapeline.jobs.states import State
from scrapeline.operations.runs import Outcome, RunHandle
from scrapeline.operations.views import (
    BackfillView,
    FindingView,
    JobView,
    RecordView,
    RepairView,
    ShadowView,
    outcome_view,
)
from scrapeline.runs.states import RunState


@dataclass(frozen=True, kw_only=True)
class RunResult:
    """Trouble with a site is a result, and no error."""

    target: str
    ok: bool | None
    """Whether nothing needs attention. None while the work goes on."""
    id: str | None = None
    """None if no run was started, because the target is paused."""
    state: RunState | None = None
    published: bool = False
    """Consumers got this run's records. There may be dead letters or quarantined records all the same."""
    held: bool = False
    """Consumers keep the dataset before. `findings` says why."""
    revision: str | None = None
    valid_records: int = 0
    quarantined_records: int = 0
    dead_letters: int = 0
    jobs: dict[str, int] = field(default_factory=dict)
    """How many are in each state."""
    changes: dict[str, int] = field(default_factory=dict)
    """How many records are new, changed and removed."""
    paused: str | None = None
    """Why the target is paused, if it is."""
    findings: list[FindingView] = field(default_factory=list)
    attention: list[str] = field(default_factory=list)
    """A sentence for each reason that it is not `ok`."""
    warnings: list[str] = field(default_factory=list)
    """What may not be as it was meant, such as one of `args` that nothing reads."""
    partial: bool = False


@dataclass(frozen=True, kw_only=True)
class SubmissionResult(RunResult):
    """A submission is never published or held."""

    id: str
    records: list[RecordView] = field(repr=False)
    failures: list[JobView] = field(repr=False)
    """The jobs that are not `done`."""


@dataclass(frozen=True, kw_only=True)
class ReviewResult:
    decided: int
    deferred: int
    """The records whose decision takes effect only with the next run, since their capture is gone."""
    run: RunResult | None
    """The run that was reopened to apply the decisions."""


@dataclass(frozen=True, kw_only=True)
class ReparseResult:
    ok: bool
    latest: RunResult
    earlier: list[BackfillView]
    """The datasets that `since` reached. They are left alone unless the latest run is published."""


@dataclass(frozen=True, kw_only=True)
class ReparsePreview:
    latest: ShadowView
    earlier: list[BackfillView]


@dataclass(frozen=True, kw_only=True)
class RepairResult:
    findings: list[RepairView]
    unchecked: list[str]
    """What could not be looked at, and why."""
    diff: str
    """Of the target's file. Empty if there is no proposal."""


def result_of(outcome: Outcome) -> RunResult:
    view, ledger = outcome_view(outcome), outcome.ledger
    publication = view["publication"]
    is_held = bool(outcome.held or (publication and publication["held"]))
    return RunResult(
        target=outcome.target,
        ok=view["ok"],
        id=view["id"],
        state=view["state"],
        published=publication is not None and not is_held,
        held=is_held,
        revision=publication["revision"] if publication else None,
        valid_records=ledger.records,
        quarantined_records=ledger.invalid_records,
        dead_letters=ledger.states.get(State.DEAD, 0),
        jobs=view["jobs"] or {},
        changes=publication["changes"] if publication else {},
        paused=outcome.paused,
        findings=view["findings"],
        attention=view["attention"],
        warnings=view["warnings"],
        partial=view["partial"],
    )


def result_of_reopened(
    run: RunHandle | None, submissions: Sequence[RunHandle], wait: bool, timeout: float | None
) -> RunResult | None:
    """The run's. If only submissions were reopened, that of the first that needs attention, or else of any."""
    results = results_after([*submissions, run] if run else submissions, wait, timeout)
    return results[-1] if run else min(results, key=lambda each: bool(each.ok), default=None)


def results_after(runs: Sequence[RunHandle], wait: bool, timeout: float | None) -> list[RunResult]:
    """The timeout is for all of them together."""
    began, results = time.monotonic(), []
    for run in runs:
        left = timeout and max(round(timeout - (time.monotonic() - began), 2), 0)
        results.append(result_after(run, wait, left))
    return results


def result_after(run: RunHandle, wait: bool, timeout: float | None) -> RunResult:
    return result_of(run.wait(timeout=timeout) if wait else run.outcome())
