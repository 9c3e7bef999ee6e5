"""What a report shows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from itertools import islice
from typing import NamedTuple

from scrapeline.jobs.ledger import Cause, Ledger
from scrapeline.monitoring.signals import RunSignals, signals_of, tally_of
from scrapeline.operations.health import Diagnosis, Status, diagnose, status
from scrapeline.operations.review import cases
from scrapeline.operations.workspace import Workspace
from scrapeline.runs.run import Run
from scrapeline.runs.states import RunState
from scrapeline.stages.sweep import current_dead_letters
from scrapeline.targets import Target

MOST_DEAD_LETTERS = 5000
_CASES_SHOWN = 5


class Point(NamedTuple):
    run: Run
    signals: RunSignals
    data_age: float | None
    """The age of consumers' data just before the run ended, which is as old as it got."""


class Review(NamedTuple):
    url: str
    problems: str


@dataclass
class TargetReport:
    status: Status
    diagnoses: list[Diagnosis]
    points: list[Point] = field(default_factory=list)
    skipped_ticks: int = 0
    dead_letters: list[Cause] = field(default_factory=list)
    reviews: list[Review] = field(default_factory=list)
    """The first few."""
    overdue_dates: dict[str, date] = field(default_factory=dict)

    @property
    def dead(self) -> int:
        return sum(cause.jobs for cause in self.dead_letters)


class Report(NamedTuple):
    env: str | None
    made_at: float
    prices_as_of: date
    targets: list[TargetReport]


def gather(workspace: Workspace, names: Sequence[str], *, runs: int) -> Report:
    pipeline = workspace.pipeline
    targets = [_of_target(workspace, found, runs) for found in status(workspace, names)]
    return Report(workspace.env, pipeline.clock.now(), pipeline.project.prices.as_of, targets)


def _of_target(workspace: Workspace, found: Status, most_runs: int) -> TargetReport:
    pipeline, name, target = workspace.pipeline, found.name, found.target
    report = TargetReport(found, diagnose(found, is_deployed=bool(workspace.env)))
    if target is None:
        return report
    report.overdue_dates = target.about.overdue(datetime.fromtimestamp(found.now, UTC).date())
    if found.run is None:
        return report
    every_run = pipeline.runs.history(name)
    report.points = points_of(workspace, target, every_run, most_runs)
    first = report.points[0].run.id
    report.skipped_ticks = sum(run.state is RunState.SKIPPED and run.id > first for run in every_run)
    dead = Ledger()
    for job in islice(current_dead_letters(pipeline, name, found.run), MOST_DEAD_LETTERS):
        dead.add(job)
    report.dead_letters = sorted(dead.causes.values(), key=lambda cause: -cause.jobs)
    report.reviews = [
        Review(case.job.url, "; ".join(case.record.problems))
        for case in islice(cases(workspace, name), _CASES_SHOWN)
    ]
    return report


def points_of(workspace: Workspace, target: Target, runs: Sequence[Run], most: int) -> list[Point]:
    """The figures of the last few of these runs, which are given oldest first."""
    pipeline = workspace.pipeline
    aged = _with_data_ages([run for run in runs if run.state is not RunState.SKIPPED], pipeline.clock.now())
    return [
        Point(run, signals_of(pipeline, target, run, tally_of(pipeline, run)), age)
        for run, age in aged[-most:]
    ]


def _with_data_ages(runs: list[Run], now: float) -> list[tuple[Run, float | None]]:
    aged: list[tuple[Run, float | None]] = []
    published_from: float | None = None
    for run in runs:
        ended_at = run.first_ended_at or run.ended_at or now
        aged.append((run, published_from and ended_at - published_from))
        if run.publication and not run.publication.is_held and not (run.partial and published_from):
            published_from = run.scheduled_at
    return aged
