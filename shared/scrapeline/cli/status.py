"""`status`: every target on one screen, or all that is known of the ones that are named."""

import argparse
import sys
import time
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from scrapeline.cli import OK
from scrapeline.cli.output import command, count, listed, note, say, say_json
from scrapeline.jobs.ledger import DIRECT
from scrapeline.jobs.states import State
from scrapeline.monitoring.signals import RunSignals
from scrapeline.operations import health
from scrapeline.operations.figures import UNKNOWN, dollars, number, share, size, span
from scrapeline.operations.health import Diagnosis, Status, diagnose
from scrapeline.operations.text import one_line
from scrapeline.operations.views import status_view
from scrapeline.operations.workspace import open_workspace
from scrapeline.ports import StoreError

Diagnosed = tuple[Status, list[Diagnosis]]

_HEADINGS = ("TARGET", "RUN", "JOBS", "BACKLOG", "DEAD", "ERRORS", "DATA AGE", "COST", "")
_CLEAR = "\x1b[H\x1b[2J"
_NOTE_WIDTH = 70
_FIELDS_SHOWN = 8


def status(args: argparse.Namespace) -> int:
    if args.watch:
        _watch(args)
    else:
        with open_workspace(args.project, args.env) as workspace:
            _show(args, health.status(workspace, args.targets))
    return OK


def _watch(args: argparse.Namespace) -> None:
    from scrapeline.cli.runs import stoppable_workspace  # Its imports would slow a plain `status` down.

    with stoppable_workspace(args) as (workspace, stop):
        _show(args, health.status(workspace, args.targets))
        while not stop.wait(args.every or (10 if args.env else 2)):
            try:
                _show(args, health.status(workspace, args.targets))
            except StoreError as error:
                note(f"{time.strftime('%H:%M:%S')} {error}")


def _show(args: argparse.Namespace, statuses: Sequence[Status]) -> None:
    found = [(each, diagnose(each, is_deployed=bool(args.env))) for each in statuses]
    if args.json:
        for each in found:
            say_json(status_view(*each, partial(command, args)))
    else:
        if args.watch:
            print(_CLEAR if sys.stdout.isatty() else "", end="")
            say(time.strftime("%H:%M:%S"))
        if args.targets:
            say("\n\n".join("\n".join(_details(args, *each)) for each in found))
        else:
            say("\n".join(_overview(args, found)))
    for gap in statuses[0].unchecked if statuses else ():
        note(f"warning: {gap}")
    sys.stdout.flush()


def _overview(args: argparse.Namespace, found: Sequence[Diagnosed]) -> Iterator[str]:
    rows = [_HEADINGS, *(_row(*each) for each in found)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = zip(row, "<<>>>>>><", widths, strict=True)
        yield "  ".join(f"{cell:{side}{width}}" for cell, side, width in cells).rstrip()
    for explanation in dict.fromkeys(fault.explanation for each, _ in found for fault in each.faults):
        yield f"\n{explanation}"
    if troubled := [each.name for each, diagnoses in found if diagnoses]:
        yield f"\nNext: {command(args, f'status {troubled[0]}')}"


def _row(found: Status, diagnoses: list[Diagnosis]) -> tuple[str, ...]:
    tally, signals = found.tally, found.signals
    notes = [each.explanation if each.is_a_concern else each.pattern for each in diagnoses[:1]]
    notes += (f"{tally.parked:,} parked: {why}" for why in found.parked_because[:1])
    if savings := found.savings:
        notes.append(
            f"{count(savings['requests_saved'], 'request')} saved, about {share(savings['expected_staleness'])} stale"
        )
    if found.target and found.target.fetch.robots_permission:
        notes.append("disregards robots.txt")
    counts = (tally.total, tally.open, tally.count([State.DEAD]))
    return (
        found.name,
        found.condition,
        *(f"{jobs:,}" if found.run else UNKNOWN for jobs in counts),
        share(signals.error_rate if signals else None),
        span(found.vitals.data_age),
        dollars(signals.cost if signals else None),
        one_line("; ".join(notes), _NOTE_WIDTH),
    )


def _details(args: argparse.Namespace, found: Status, diagnoses: list[Diagnosis]) -> Iterator[str]:
    run, state, target, vitals = found.run, found.state, found.target, found.vitals
    yield f"{found.name}: " + (f"run {run.id}, " if run else "") + found.condition
    lines = {
        "owner": target and target.about.owner,
        "paused": state.paused,
        "jobs": listed(found.tally.states),
        "parked because": "; ".join(found.parked_because),
        **(_signal_lines(found, found.signals) if found.signals else {}),
        "dataset": state.dataset and f"{state.dataset}, {span(vitals.data_age)} old",
        "adaptive": (savings := found.savings)
        and f"{count(savings['requests_saved'], 'request')} saved; expected staleness "
        f"{share(savings['expected_staleness'])} of {count(savings['known_pages'], 'known page')}",
        "held": state.held and state.held.revision,
        "tables": "; ".join(f"{each.load.name} {each.state}" for each in found.loads),
        "next run": found.next_firing and f"in {span(found.next_firing - found.now)}",
        "disregards robots.txt": target and target.fetch.robots_permission,
    }
    yield from (f"  {label + ':':<15} {one_line(text)}" for label, text in lines.items() if text)
    for each in diagnoses:
        yield (
            "\n"
            + ("" if each.is_a_concern else f"{each.pattern.capitalize()}. ")
            + one_line(each.explanation)
        )
        yield f"  Next: {command(args, each.command)}"
    if run and not diagnoses and not found.unchecked:
        yield "\nNothing needs attention."


def _signal_lines(found: Status, signals: RunSignals) -> dict[str, Any]:
    pace = found.vitals.job_pace if found.vitals.job_pace is not None else signals.jobs_per_second
    gaps = sorted((filled, path) for path, filled in signals.completeness.items() if filled < 1)
    fields = [f"{path} {share(filled)}" for filled, path in gaps[:_FIELDS_SHOWN]]
    if unshown := gaps[_FIELDS_SHOWN:]:
        fields.append(f"{len(unshown)} more with gaps")
    if complete := len(signals.completeness) - len(gaps):
        fields.append(f"{count(complete, 'field')} at 100%")
    return {
        "queue": signals.fetches
        and f"{number(pace)} jobs/s; {span(signals.queue_seconds)} in the queue"
        + ("" if signals.latency_seconds is None else f", then {span(signals.latency_seconds)} until parsed"),
        "fetches": "; ".join(
            listed(outcomes) + ("" if group == DIRECT else f" through proxy group {group}")
            for group, outcomes in signals.outcomes_by_proxy_group.items()
        ),
        "retries": signals.retries
        and f"{signals.retries:,}, of which {share(signals.retry_success_rate)} succeeded"
        + (
            f"; {number(signals.attempts_per_success)} attempts a success"
            if signals.attempts_per_success
            else ""
        ),
        "dead letters": listed(signals.final_failures),
        "records": f"{signals.records:,} valid, {signals.invalid_records:,} invalid"
        + (f", {share(signals.duplicate_rate)} duplicates" if signals.duplicate_rate else "")
        + (f"; {count(signals.mismatches, 'page')} did not match" if signals.mismatches else ""),
        "completeness": ", ".join(fields),
        "parser faults": listed(signals.failures_by_parser_version),
        "renderer": signals.renderer_saturation is not None
        and f"{share(signals.renderer_saturation)} saturated",
        "stored": size(signals.bytes_stored),
        "cost": f"{dollars(signals.cost)}{'' if signals.cost_is_counted else ' if it ran on AWS'}"
        + (f", or {dollars(signals.cost_per_record)} a valid record" if signals.cost_per_record else ""),
    }
