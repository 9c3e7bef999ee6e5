"""`load`."""

import argparse

from scrapeline.cli import NEEDS_ATTENTION, OK
from scrapeline.cli.output import command, count, note, say, say_json
from scrapeline.cli.runs import stoppable_workspace
from scrapeline.operations import datasets
from scrapeline.operations.text import one_line
from scrapeline.operations.views import load_view
from scrapeline.operations.workspace import Workspace


def load(args: argparse.Namespace) -> int:
    with stoppable_workspace(args) as (workspace, stop):
        standings = datasets.load(
            workspace,
            args.target,
            by=workspace.default_actor(),
            table=args.table,
            from_scratch=args.from_scratch,
            take_over=args.take_over,
            wait=not args.no_wait,
            stop=stop,
        )
    for each in standings:
        if args.json:
            say_json(load_view(each))
        elif each.state == "failed":
            say(one_line(each.trouble))
        elif each.state == "loading":
            say(f"{each.load.name} is being loaded.")
        else:
            rows, last = count(each.note.rows, "row"), each.note
            say(f"{each.load.name} has {rows}: {last.written:,} written, {last.removed:,} removed.")
    return NEEDS_ATTENTION if any(each.state == "failed" for each in standings) else OK


def warn_of_tables(args: argparse.Namespace, workspace: Workspace, name: str) -> None:
    """For a command that has changed the dataset, and whose own status does not tell of its loads."""
    for each in datasets.loads(workspace, name):
        if each.state == "failed":
            note(f"warning: {one_line(each.trouble)}\n  Next: {command(args, f'load {name}')}")
        elif each.state == "loading":
            note(f"{each.load.name} is being loaded. `status {name}` says when it is current.")
