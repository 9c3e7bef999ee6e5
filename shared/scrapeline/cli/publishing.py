"""`publish`, `rollback`, `deliveries` and `test-message`."""

import argparse

from scrapeline.cli import NEEDS_ATTENTION, OK
from scrapeline.cli.ledger import report
from scrapeline.cli.loads import warn_of_tables
from scrapeline.cli.output import command, count, note, say, say_json
from scrapeline.cli.runs import follow, stoppable_workspace
from scrapeline.extract.timestamps import iso
from scrapeline.operations import datasets
from scrapeline.operations.messages import send_test_message
from scrapeline.operations.runs import outcome_of
from scrapeline.operations.text import one_line
from scrapeline.operations.views import channel_view, delivery_view, event_view
from scrapeline.operations.workspace import open_workspace
from scrapeline.runs.events import Event


def publish(args: argparse.Namespace) -> int:
    with stoppable_workspace(args) as (workspace, stop):
        if not args.accept:
            if run := datasets.judge_again(workspace, args.target, by=workspace.default_actor()):
                return follow(args, run, stop)
        elif event := datasets.accept(
            workspace, args.target, args.reason, by=workspace.default_actor(), stop=stop
        ):
            show_move(args, event)
            warn_of_tables(args, workspace, args.target)
            return OK
        outcome = outcome_of(workspace, args.target)
    note(
        f"{args.target} has no held run to {'accept' if args.accept else 'judge again'}, so nothing was changed."
    )
    return OK if args.accept or outcome.run is None else report(args, outcome)


def rollback(args: argparse.Namespace) -> int:
    with stoppable_workspace(args) as (workspace, stop):
        show_move(
            args,
            datasets.rollback(
                workspace, args.target, args.to, args.reason, by=workspace.default_actor(), stop=stop
            ),
        )
        warn_of_tables(args, workspace, args.target)
    note(
        "The next run is published as usual, if it passes the gate. "
        f"To prevent that: {command(args, f'pause {args.target}')}"
    )
    return OK


def show_move(args: argparse.Namespace, event: Event) -> None:
    if args.json:
        say_json(event_view(event))
    elif event.revision:
        say(
            f"Revision {event.revision}, of run {event.run}, is now current: {count(event.records, 'record')}."
        )
    else:
        say(f"{args.target} now has no published dataset.")


def deliveries(args: argparse.Namespace) -> int:
    with open_workspace(args.project, args.env) as workspace:
        if args.retry:
            datasets.retry_deliveries(workspace, args.target, by=workspace.default_actor())
        waiting = datasets.deliveries(workspace, args.target)
    for delivery in waiting:
        if args.json:
            say_json(delivery_view(delivery))
        else:
            due = iso(delivery.due) if delivery.due else None
            tries = f"{count(delivery.attempts, 'attempt')}, {f'next at {due}' if due else 'given up'}"
            to = f"{delivery.channel} {delivery.destination}"
            say(f"{delivery.id}  {delivery.type}  {to}  {tries}  {one_line(delivery.error)}".rstrip())
    if not (waiting or args.json):
        say("Every event has been delivered.")
    return OK


def test_message(args: argparse.Namespace) -> int:
    with open_workspace(args.project, args.env) as workspace:
        tested = send_test_message(workspace, args.target, by=workspace.default_actor())
    for channel in tested:
        if args.json:
            say_json(channel_view(channel))
        else:
            say(f"{channel.secret}: {one_line(channel.error or 'sent')}")
    return NEEDS_ATTENTION if any(channel.error for channel in tested) else OK
