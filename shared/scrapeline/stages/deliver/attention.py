"""The events that call for a person: a run that needs attention, and data that is late."""

from collections.abc import Sequence
from dataclasses import replace

from scrapeline.datasets.gate.findings import Finding
from scrapeline.jobs.ledger import Ledger
from scrapeline.jobs.states import State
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
    concerns = Outcome(name, run, ledger, paused=None).concerns
    reasons = [finding.sentence for finding in findings[:_MOST_FINDINGS]]
    if unnamed := len(findings[_MOST_FINDINGS:]):
        reasons.append(f"More findings of the gate: {unnamed}.")
    reasons += (concern.cause.strip() for concern in concerns)
    commands = [concern.command for concern in concerns]
    publication = None if is_cancelled else run.publication
    if is_held := bool(publication and publication.is_held):
        assert publication
        commands = [f"changes {name} --to {publication.revision}", *commands, f"publish {name} --accept"]
    if not commands:
        return run
    attention = Attention(
        ending="cancelled"
        if is_cancelled
        else "held"
        if is_held
        else "published"
        if publication
        else "unpublished",
        jobs=ledger.total,
        records=ledger.records,
        dead_letters=ledger.states.get(State.DEAD, 0),
        quarantined=ledger.invalid_records,
        reasons=reasons,
        commands=list(dict.fromkeys(commands)),
    )
    state.announce(Event(kind=EventKind.ATTENTION, at=run.ended_at or 0.0, run=run.id, attention=attention))
    return run.but(is_reported=True)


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
