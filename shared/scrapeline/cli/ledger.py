"""The account that a run ends with."""

import argparse
from collections.abc import Collection

from scrapeline.cli import NEEDS_ATTENTION, OK
from scrapeline.cli.output import command, count, listed, note, say, say_json
from scrapeline.jobs.ledger import DIRECT, Ledger, fold_rarest
from scrapeline.jobs.states import State
from scrapeline.operations.runs import Outcome
from scrapeline.operations.text import one_line
from scrapeline.operations.views import outcome_view
from scrapeline.runs.run import Publication, Run

_DROPPED_SHOWN = 10


def report(args: argparse.Namespace, outcome: Outcome, *, said: Collection[str] = ()) -> int:
    """Prints the outcome, and returns the exit status that it calls for. Warnings in `said` are not repeated."""
    concerns = outcome.concerns
    if args.json and outcome.run:
        say_json(outcome_view(outcome))
    elif args.json:
        causes = [concern.cause for concern in concerns]
        say_json({"target": outcome.target, "paused": outcome.paused, "findings": [], "attention": causes})
    elif outcome.run:
        show_ledger(outcome.run, outcome.ledger)
    tell = note if args.json else say
    if emptied := outcome.run and outcome.run.publication and outcome.run.publication.emptied:
        tell(
            "A page that had links now gives none, so the records behind it are kept for now.\n"
            f"  To see it: {command(args, f'trace {emptied} --body')}\n"
            f"  If the site has changed: {command(args, f'repair {outcome.target}')}"
        )
    if outcome.collisions:
        tell(f"Key collisions: {count(outcome.collisions, 'record')} gave way to another with the same key")
    if outcome.has_undelivered:
        tell(f"An event has not reached its receiver: {command(args, f'deliveries {outcome.target}')}")
    for advice in outcome.advice:
        tell(f"\nNote: {advice}")
    for warning in outcome.warnings:
        if warning not in said:
            tell(f"\nWarning: {warning}")
    if concerns:
        tell("\nNeeds attention:\n" + "\n".join(f"  {one_line(concern.cause)}" for concern in concerns))
    export = f"export {outcome.target}{' --live' if outcome.run and outcome.run.trial else ''}"
    tell(f"\nNext: {command(args, concerns[0].command if concerns else export)}")
    return NEEDS_ATTENTION if concerns else OK


def show_ledger(run: Run, ledger: Ledger) -> None:
    if run.ended_at:
        say(
            f"{run.kind} {run.id} {run.state} after {run.ended_at - max(run.opened_at, run.reopened_at):,.1f} s.\n"
        )
    else:
        say(f"{run.kind} {run.id} is still open.\n")
    for state in State:
        if jobs := ledger.states.get(state):
            say(f"{jobs:>9,}  {state}")
            for cause in (cause for cause in ledger.causes.values() if cause.state is state):
                say(
                    f"{'':>13}{cause.jobs:,} {cause.failure}, as {one_line(cause.url, 100)}: {one_line(cause.detail)}"
                )
    say(f"{'-' * 9}\n{ledger.total:>9,}  in all\n")
    say(f"Records: {ledger.records:,} valid, {ledger.invalid_records:,} in quarantine")
    if known := ledger.known_links + run.known_starts:
        say(f"Known, and not fetched again: {count(known, 'link')}")
    for group, outcomes in ledger.outcomes.items():
        through = "" if group == DIRECT else f" through proxy group {group}"
        say(f"Fetches{through}: {listed(outcomes)}")
    if ledger.dropped:
        links = count(sum(ledger.dropped.values()), "link")
        say(f"Dropped {links}: {listed(fold_rarest(ledger.dropped, _DROPPED_SHOWN))}")
    if ledger.stats:
        say(f"The spider's stats: {listed(ledger.stats)}")
    if run.partial and not run.trial:
        say("A partial run: records that it did not reach stay as they are")
    if run.publication and not run.is_open:
        say(describe_publication(run.publication))


def describe_publication(publication: Publication) -> str:
    size = describe_dataset(publication.records, publication.changes)
    return f"{'Held' if publication.is_held else 'Published'} as revision {publication.revision}: {size}"


def describe_dataset(records: int, changes: dict[str, int]) -> str:
    return f"{count(records, 'record')} ({listed(changes) or 'no changes'})"
