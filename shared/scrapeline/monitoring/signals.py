"""The signals, defined once for `status`, `report`, the logs and the alarms. None reads a run's jobs."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from scrapeline.jobs.counts import ERRORS, OUTCOMES, SUCCESSES, Count, Counts
from scrapeline.jobs.ledger import DIRECT, Ledger, Tally
from scrapeline.jobs.states import State
from scrapeline.monitoring.costs import Cost, cost_of
from scrapeline.monitoring.freshness import data_age, overdue
from scrapeline.monitoring.progress import mark_of, position_of, progress_of
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.runs.run import Run
from scrapeline.runs.target_state import TargetState
from scrapeline.storage.revisions import DamagedRevision, Revisions
from scrapeline.targets import Target
from scrapeline.targets.units import MINUTE

# The thresholds that the alarms and `status` share.
STALE_AFTER = 15.0 * MINUTE
STALLED_AFTER = 30.0 * MINUTE
HIGH_ERROR_RATE = 0.25
HIGH_RETRY_RATE = 0.3


class Vitals(NamedTuple):
    """How a target stands now. Times are in seconds."""

    backlog: int = 0
    data_age: float | None = None
    overdue: float = 0.0
    without_progress: float = 0.0
    fetch_pace: float | None = None
    """Recent fetches a second."""
    job_pace: float | None = None
    backlog_growth: int = 0


@dataclass(frozen=True, kw_only=True)
class RunSignals:
    """A run's figures, each defined in docs/reference/signals.md. A rate is None if its denominator is zero."""

    jobs: int
    backlog: int
    queue_seconds: float | None
    jobs_per_second: float | None
    latency_seconds: float | None
    dead_letters: int

    fetches: int
    outcomes: dict[str, int]
    outcomes_by_proxy_group: dict[str, dict[str, int]]
    error_rate: float | None

    retries: int
    retry_rate: float | None
    retry_success_rate: float | None
    attempts_per_success: float | None
    final_failures: dict[str, int]

    records: int
    invalid_records: int
    invalid_rate: float | None
    mismatches: int
    mismatch_rate: float | None
    duplicate_rate: float | None
    completeness: dict[str, float]
    failures_by_parser_version: dict[str, int]

    renderer_saturation: float | None
    bytes_stored: int
    cost: float
    cost_by_service: dict[str, float]
    cost_is_counted: bool
    cost_per_record: float | None


def vitals_of(pipeline: Pipeline, target: Target, state: TargetState, tally: Tally) -> Vitals:
    now, run = pipeline.clock.now(), state.run
    vitals = Vitals(
        data_age=data_age(state, now), overdue=overdue(target, state, now) if pipeline.schedules_fire else 0.0
    )
    if run is None or not run.is_open:
        return vitals
    progress, latest = progress_of(pipeline, run), mark_of(tally, now)
    vitals = vitals._replace(backlog=tally.open)
    if not progress.marks or state.paused:
        return vitals
    earliest = progress.marks[0]
    is_still = progress.position == position_of(run, tally)
    return vitals._replace(
        without_progress=max(now - max(progress.progressed_at, state.resumed_at), 0.0) if is_still else 0.0,
        fetch_pace=_ratio(latest.fetches - earliest.fetches, now - earliest.at),
        job_pace=_ratio(latest.ended - earliest.ended, now - earliest.at),
        backlog_growth=latest.backlog - earliest.backlog,
    )


def tally_of(pipeline: Pipeline, run: Run) -> Tally:
    """A run's tally. An earlier run carries a copy of its counts, since the stored tally expires."""
    tally = Tally(counts=run.counts) if run.counts else pipeline.backend.jobs.tally(run.id)
    return Tally(run.ledger.states, tally.moves, tally.counts) if run.ledger else tally


def signals_of(pipeline: Pipeline, target: Target, run: Run, tally: Tally) -> RunSignals:
    counts, ledger = Counter(tally.counts), run.ledger or Ledger()
    fetches, successes = counts[Count.FETCHES], _total(counts, SUCCESSES)
    outcomes = {str(name): counts[name] for name in OUTCOMES if counts[name]}
    # The live counts include a page twice if it is parsed again, so prefer the ledger.
    records = ledger.records if run.ledger else counts[Count.RECORDS]
    invalid = ledger.invalid_records if run.ledger else counts[Count.INVALID]
    mismatches = ledger.mismatches if run.ledger else counts[Count.MISMATCHES]
    cost: Cost = cost_of(target, counts, pipeline.project.prices)
    group = target.fetch.proxy.group if target.fetch.proxy else DIRECT
    worked_off = tally.total - tally.open - tally.count([State.CANCELLED])
    return RunSignals(
        jobs=tally.total,
        backlog=tally.open,
        queue_seconds=_ratio(counts[Count.WAIT_MS] / 1000, counts[Count.WAITS]),
        jobs_per_second=_ratio(worked_off, duration_of(run, pipeline.clock.now())),
        latency_seconds=_ratio(counts[Count.LATENCY_MS] / 1000, counts[Count.TIMED]),
        dead_letters=tally.count([State.DEAD]),
        fetches=fetches,
        outcomes=outcomes,
        outcomes_by_proxy_group=ledger.outcomes or ({group: outcomes} if outcomes else {}),
        error_rate=_ratio(_total(counts, ERRORS), fetches),
        retries=counts[Count.RETRIES],
        retry_rate=_ratio(counts[Count.RETRIES], fetches),
        retry_success_rate=_ratio(counts[Count.RETRIES_OK], counts[Count.RETRIES]),
        attempts_per_success=_ratio(fetches, successes),
        final_failures={c.failure: c.jobs for c in ledger.causes.values() if c.state is State.DEAD},
        records=records,
        invalid_records=invalid,
        invalid_rate=_ratio(invalid, records + invalid),
        mismatches=mismatches,
        mismatch_rate=_ratio(mismatches, successes),
        duplicate_rate=_ratio(run.publication.collisions, records) if run.publication else None,
        completeness=_completeness(pipeline, run),
        failures_by_parser_version=ledger.parser_failures,
        renderer_saturation=_ratio(
            counts[Count.RENDER_WAIT_MS], counts[Count.RENDER_WAIT_MS] + counts[Count.RENDER_MS]
        ),
        bytes_stored=counts[Count.BYTES],
        cost=cost.dollars,
        cost_by_service=cost.parts,
        cost_is_counted=cost.is_counted,
        cost_per_record=_ratio(cost.dollars, records),
    )


def duration_of(run: Run, now: float) -> float:
    return (run.first_ended_at or run.ended_at or now) - run.opened_at


def _completeness(pipeline: Pipeline, run: Run) -> dict[str, float]:
    """The share of the run's valid records that have each field, for as long as its dataset is kept."""
    revisions = Revisions(pipeline.backend.blobs, run.target)
    if run.is_open or run.publication is None:
        return {}
    try:
        history = revisions.manifest(run.publication.revision).history
    except DamagedRevision:
        return {}
    return {
        f"{page}.{name}": field.filled / summary.records
        for latest in history[-1:]
        for page, summary in latest.pages.items()
        for name, field in summary.fields.items()
    }


def _total(counts: Counts, names: Iterable[str]) -> int:
    return sum(counts.get(name, 0) for name in names)


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole > 0 else None
