"""The events that call for a person: a run that needs attention, and data that is late."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from scrapeline.datasets.gate.findings import Finding
from scrapeline.jobs.ledger import Ledger
from scrapeline.jobs.states import PARSED, State
from scrapeline.monitoring.freshness import overdue
from scrapeline.monitoring.outcome import Outcome
from scrapeline.monitoring.signals import STALE_AFTER
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.runs.events import Attention, Event, EventKind
from scrapeline.runs.run import Run
from scrapeline.runs.states import RunState
from scrapeline.runs.target_state import TargetState
from scrapeline.targets import Target
from scrapeline.targets.units import DAY, HOUR, MINUTE

_MOST_FINDINGS = 5


def call_for_attention(run: Run, state: TargetState, findings: Sequence[Finding] = ()) -> Run:
    """For the write that ends a run. It announces the run once, however often a replay ends it again.

    Whoever started a trial, or cancelled a run, knows. The event quotes no record or URL, so `forget` has
    nothing to erase in it.
    """
    is_cancelled = run.state is RunState.CANCELLED
    if run.is_open or run.is_reported or run.trial or (is_cancelled and "limits." not in run.reason):
        return run
    name, ledger = run.target, replace(run.ledger or Ledger(), failed_start="")
    publication = None if is_cancelled else run.publication
    concerns = Outcome(name, run, ledger, paused=None).concerns
    commands = [concern.command for concern in concerns]
    ending = "cancelled" if is_cancelled else "published" if publication else "unpublished"
    if publication and publication.is_held:
        ending = "held"
        repair = [f"repair {name}"] if run.base and any(finding.field for finding in findings) else []
        look, accept = f"changes {name} --to {publication.revision}", f"publish {name} --accept"
        commands = [look, *commands, *repair, accept]
    if not commands:
        return run
    reasons = [publication.warning if publication else "", *_sentences(findings)]
    reasons += [*(concern.cause.strip() for concern in concerns), _failures(ledger)]
    attention = Attention(
        ending=ending,
        jobs=ledger.total,
        records=ledger.records,
        dead_letters=ledger.states.get(State.DEAD, 0),
        quarantined=ledger.invalid_records,
        reasons=list(filter(None, reasons)),
        commands=list(dict.fromkeys(commands)),
        published_records=publication.records if publication and ending == "published" else None,
    )
    state.announce(Event(kind=EventKind.ATTENTION, at=run.ended_at or 0.0, run=run.id, attention=attention))
    return run.but(is_reported=True)


def _sentences(findings: Sequence[Finding]) -> Iterator[str]:
    yield from (finding.sentence for finding in findings[:_MOST_FINDINGS])
    if unnamed := len(findings[_MOST_FINDINGS:]):
        yield f"More findings of the gate: {unnamed}."


def _failures(ledger: Ledger) -> str:
    """By kind, which tells a site that blocks from one that is down or has been redesigned."""
    counts = Counter[str]()
    for cause in ledger.causes.values():
        if cause.state is State.DEAD or (ledger.failed_starts and cause.state not in PARSED):
            counts[cause.failure] += cause.jobs
    listed = ", ".join(f"{jobs:,} {failure}" for failure, jobs in counts.most_common())
    return listed and f"Why jobs failed: {listed}."


def note_lateness(pipeline: Pipeline, target: Target, state: TargetState) -> Event | None:
    """Announces late data once, and then the new data that ends it. On AWS an alarm does this."""
    now = pipeline.clock.now()

    def news_in(current: TargetState) -> Event | None:
        if current.late_since is None and (late := overdue(target, current, now)) >= STALE_AFTER:
            reason = f"By its schedule, new data was due {_roughly(late)} ago."
            return Event(kind=EventKind.LATE, at=now, reason=reason)
        if current.late_since is not None and current.refreshed_at > current.late_since:
            reason = f"New data was published {_roughly(current.refreshed_at - current.late_since)} after it was due."
            return Event(kind=EventKind.RECOVERED, at=now, run=current.dataset_run, reason=reason)
        return None

    def announce(current: TargetState) -> Event | None:
        if event := news_in(current):
            is_late = event.kind is EventKind.LATE
            current.late_since = now - overdue(target, current, now) if is_late else None
            current.announce(event)
        return event

    return news_in(state) and pipeline.states.update(target.name, announce)


def _roughly(seconds: float) -> str:
    for unit, length in (("days", DAY), ("hours", HOUR)):
        if seconds >= 2 * length:
            return f"{seconds // length:.0f} {unit}"
    return f"{seconds // MINUTE:.0f} minutes"
