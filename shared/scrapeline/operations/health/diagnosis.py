"""Reads a target's signals for patterns, and says what each means and what to type. Causes come before effects."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from scrapeline.jobs.counts import ERRORS
from scrapeline.jobs.ledger import Ledger
from scrapeline.jobs.states import Failure
from scrapeline.monitoring.freshness import firings
from scrapeline.monitoring.signals import HIGH_ERROR_RATE, STALE_AFTER, STALLED_AFTER, RunSignals, duration_of
from scrapeline.operations.figures import number, share, span
from scrapeline.operations.health.target_status import Status
from scrapeline.operations.runs import Outcome
from scrapeline.runs.run import Run
from scrapeline.targets import Target

_CONCERN = "needs attention"
_FEWEST_FETCHES = 5
_FEWEST_CASES = 3
"""One or two odd pages are no pattern."""
_NOTABLE_RISE = 0.1
_AT_THE_LIMIT = 0.8
_SATURATED = 0.8


class Diagnosis(NamedTuple):
    pattern: str
    explanation: str
    command: str
    """What to type next, after `scrapeline`."""

    @property
    def is_a_concern(self) -> bool:
        """Whether this is a plain fact, such as a held run, and no inference from the signals."""
        return self.pattern == _CONCERN


def diagnose(status: Status, *, is_deployed: bool) -> list[Diagnosis]:
    name, target, run, signals = status.name, status.target, status.run, status.signals
    if target is None:
        return [Diagnosis("broken target", status.problem or "", f"check {name}")]
    found = [Diagnosis("deployment fault", fault.explanation, f"logs {name}") for fault in status.faults]
    if run and signals:
        found += _progress(status, run)
        # The rates are of the whole run, so a long one hides an outage that has just begun.
        if status.outage:
            found.append(Diagnosis("outage", f"Jobs wait, because {status.outage}.", f"jobs {name}"))
        elif signals.fetches >= _FEWEST_FETCHES:
            found += _fetching(name, signals, status.signals_before)
        # Two runs read different pages of an adaptive type, so only the gate can say whether its fields fell.
        sampled = () if status.state.held else target.adaptive_pages
        found += _parsing(run, signals, status.signals_before, sampled)
    found += _concerns(status)
    found += _loads(status)
    if run and signals:
        found += _capacity(status, target, run, signals)
    return [*found, *_freshness(status, target, found, is_deployed)]


def _progress(status: Status, run: Run) -> Iterator[Diagnosis]:
    if status.is_unattended:
        explanation = f"Run {run.id} is open, and no process is working on it."
        yield Diagnosis("unattended", explanation, f"run {status.name}")
    elif status.vitals.without_progress >= STALLED_AFTER:
        explanation = (
            f"The run has got no further in {span(status.vitals.without_progress)}, though work is due."
        )
        yield Diagnosis("no progress", explanation, "doctor")


def _fetching(name: str, signals: RunSignals, before: RunSignals | None) -> Iterator[Diagnosis]:
    blocked = signals.outcomes.get(Failure.BLOCKED, 0)
    if blocked >= _FEWEST_CASES and blocked / signals.fetches >= _NOTABLE_RISE:
        explanation = (
            f"{share(blocked / signals.fetches)} of fetches met a challenge page. "
            "Lower fetch.rate, or ask the site for access."
        )
        yield Diagnosis("blocked", explanation, f"dlq list {name} --failure blocked")
    elif _retries_hide_failures(signals, before):
        earlier = f", against {share(before.retry_rate)} in the run before" if before else ""
        explanation = (
            f"{share(signals.retry_rate)} of fetches are retries{earlier}, and {share(signals.retry_success_rate)} "
            f"of those succeed, which hides that the site is unwell ({_commonest_error(signals)}). "
            "Lower fetch.rate or fetch.concurrency before the retries run out."
        )
        yield Diagnosis("hidden instability", explanation, f"jobs {name}")
    elif (signals.error_rate or 0) >= HIGH_ERROR_RATE:
        explanation = f"{share(signals.error_rate)} of fetches fail ({_commonest_error(signals)})."
        yield Diagnosis("failing site", explanation, f"jobs {name}")


def _retries_hide_failures(signals: RunSignals, before: RunSignals | None) -> bool:
    rise = (signals.retry_rate or 0) - ((before and before.retry_rate) or 0)
    return (
        signals.retries >= _FEWEST_CASES
        and rise >= _NOTABLE_RISE
        and (signals.retry_success_rate or 0) >= 0.5
    )


def _commonest_error(signals: RunSignals) -> str:
    return f"mostly {max(ERRORS, key=lambda error: signals.outcomes.get(error, 0))}"


def _parsing(
    run: Run, signals: RunSignals, before: RunSignals | None, sampled: tuple[str, ...]
) -> Iterator[Diagnosis]:
    if (signals.error_rate or 0) >= HIGH_ERROR_RATE:
        return
    signs = list(islice(_fields_that_fell(signals, before, sampled), 3)) if before else []
    for what, cases, rate, rate_before in (
        ("pages do not match", signals.mismatches, signals.mismatch_rate, before and before.mismatch_rate),
        (
            "records are invalid",
            signals.invalid_records,
            signals.invalid_rate,
            before and before.invalid_rate,
        ),
    ):
        # A high rate counts even if it has not risen, since the parser still needs mending.
        if cases >= _FEWEST_CASES and (rate or 0) >= min((rate_before or 0) + _NOTABLE_RISE, 0.5):
            signs.append(f"{share(rate)} of {what}")
    if signs and not run.base:
        # `repair` works from the values of an earlier dataset.
        explanation = (
            f"Fetches are fine, but {', and '.join(signs)}. No earlier dataset shows that the selectors "
            "ever fitted: mend them, and then reparse the run, which requests nothing."
        )
        listing = "dlq" if signals.mismatches >= signals.invalid_records else "review"
        yield Diagnosis("parser does not fit", explanation, f"{listing} list {run.target}")
    elif signs:
        explanation = (
            f"Fetches are fine, but {', and '.join(signs)}. The site's markup has probably changed: "
            "mend the selectors, and then reparse the run, which requests nothing."
        )
        yield Diagnosis("parser drift", explanation, f"repair {run.target}")


def _fields_that_fell(signals: RunSignals, before: RunSignals, sampled: tuple[str, ...]) -> Iterator[str]:
    for path, filled in signals.completeness.items():
        if path.partition(".")[0] in sampled:
            continue
        fall = before.completeness.get(path, 0) - filled
        if fall >= _NOTABLE_RISE and round(fall * signals.records) >= _FEWEST_CASES:
            yield f"{path} is in {share(filled)} of records, down from {share(before.completeness[path])}"


def _concerns(status: Status) -> Iterator[Diagnosis]:
    """The concerns that the run would report if it ended now."""
    run, signals = status.run, status.signals
    so_far = Ledger(states=status.tally.states, invalid_records=signals.invalid_records if signals else 0)
    outcome = Outcome(status.name, run, (run and run.ledger) or so_far, status.state.paused)
    for concern in replace(outcome, held=status.state.held, findings=status.findings).concerns:
        yield Diagnosis(_CONCERN, *concern)


def _loads(status: Status) -> Iterator[Diagnosis]:
    for each in status.loads:
        is_stuck = each.waits_since is not None and status.now - each.waits_since >= STALLED_AFTER
        if each.state in ("failed", "behind") or is_stuck:
            yield Diagnosis(_CONCERN, each.trouble, f"load {status.name}")


def _capacity(status: Status, target: Target, run: Run, signals: RunSignals) -> Iterator[Diagnosis]:
    vitals, rate, took = status.vitals, target.fetch.rate, duration_of(run, status.now)
    if run.is_open:
        pace = vitals.fetch_pace
        still_needs = vitals.backlog / vitals.job_pace if vitals.job_pace else 0.0
    else:
        pace, still_needs = signals.fetches / took if took > 0 else None, 0.0
    next_firing = next(firings(target, run.scheduled_at), None)
    is_at_the_limit = rate and pace and pace >= _AT_THE_LIMIT * rate and signals.fetches >= _FEWEST_FETCHES
    # A run that was started by hand just before a firing is not too long.
    following = next_firing and next(firings(target, next_firing), None)
    if is_at_the_limit and next_firing and following and took + still_needs > following - next_firing:
        trend = f"is {vitals.backlog:,} and {'rising' if vitals.backlog_growth > 0 else 'falls too slowly'}"
        explanation = (
            f"Fetches are at fetch.rate ({number(pace)} a second)"
            + (f", and the backlog {trend}" if run.is_open else "")
            + f". A run takes {span(took + still_needs)} or more, and the schedule allows "
            f"{span(following - next_firing)}. Run less often, fetch fewer pages, or agree a higher rate."
        )
        yield Diagnosis(
            "schedule cannot be met", explanation, f"estimate {status.name} --pages {signals.jobs}"
        )
    elif (
        signals.fetches >= _FEWEST_FETCHES
        and (signals.renderer_saturation or 0) >= _SATURATED
        and run.is_open
    ):
        explanation = (
            f"Pages spend {share(signals.renderer_saturation)} of their time waiting for a browser. "
            'Add browsers, or set render = "auto" where plain pages would do.'
        )
        yield Diagnosis("renderer saturated", explanation, f"estimate {status.name} --pages {signals.jobs}")


def _freshness(
    status: Status, target: Target, found: list[Diagnosis], is_deployed: bool
) -> Iterator[Diagnosis]:
    if status.vitals.overdue < STALE_AFTER:
        return
    late = f'New data is {span(status.vitals.overdue)} overdue by the schedule "{target.schedule}"'
    run, state = status.run, status.state
    is_unpublished = run is not None and not (run.trial or run.partial) and run.id > state.dataset_run
    if state.paused or is_unpublished:
        why = "the target is paused" if state.paused else "the latest run has not been published"
        command = found[0].command if found else f"runs {status.name}"
        yield Diagnosis("stale", f"{late}, because {why}.", command)
    else:
        cause = (
            "It may be switched off, or fail to start runs"
            if is_deployed
            else "Here it fires only under `serve`"
        )
        explanation = f"{late}, and nothing has failed: no run was started. {cause}."
        yield Diagnosis("schedule not firing", explanation, "doctor" if is_deployed else "serve")
