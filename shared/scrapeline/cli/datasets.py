"""Reading published data: `export`, `changes` and `datasets`."""

import argparse
import sys
from collections import Counter

from scrapeline.cli import OK
from scrapeline.cli.ledger import describe_dataset
from scrapeline.cli.output import command, listed, note, say, say_json, shown_change
from scrapeline.extract import json_text
from scrapeline.extract.timestamps import iso
from scrapeline.operations.datasets import BINARY_FORMATS, Export, Format, History, field_names
from scrapeline.operations.errors import UsageError
from scrapeline.operations.text import json_line, one_line
from scrapeline.operations.views import dataset_views
from scrapeline.operations.workspace import open_workspace
from scrapeline.runs.events import EventKind


class _Terminal:
    """CSV has no escapes of its own, so on a terminal it gets ours."""

    def write(self, row: bytes) -> None:
        say(row.decode().rstrip("\r\n"))


def export(args: argparse.Namespace) -> int:
    format: Format = args.format or ("csv" if args.raw else "jsonl")
    if format in BINARY_FORMATS and sys.stdout.isatty():
        raise UsageError(f"That format is not for a terminal. Add: > {args.target}.{format}")
    out = _Terminal() if sys.stdout.isatty() else sys.stdout.buffer
    fields = field_names(",".join(args.fields)) if args.fields else None
    with open_workspace(args.project, args.env) as workspace:
        records = Export(workspace, args.target, page=args.page, live=args.live, as_of=args.as_of)
        written, notes = records.write(out, format, fields=fields, raw=args.raw)
        state = workspace.pipeline.states.get(args.target)
    for text in notes:
        note(one_line(text))
    if state.held and not (args.live or args.as_of):
        note(
            f"Run {state.held.run} is held, and is not in this. To see why: {command(args, f'datasets {args.target}')}"
        )
    elif not written and state.run and not (state.dataset or args.live):
        note(
            f"Nothing is published yet. For what has been found: {command(args, f'export {args.target} --live')}"
        )
    elif not written and state.run:
        note("The dataset has no such records.")
    elif not written:
        note(f"There are no such records yet. To crawl: {command(args, f'run {args.target}')}")
    return OK


def changes(args: argparse.Namespace) -> int:
    kinds = Counter[str]()
    with open_workspace(args.project, args.env) as workspace:
        for line in History(workspace, args.target).changes(args.start, args.end):
            if args.json:
                print(json_line(line))
                continue
            change = json_text.loads(line)
            kinds[change["change"]] += 1
            say(
                f"{change['change']:<7}  {change['cause']:<6}  {change['id']}  {change['record']['_meta']['url']}"
            )
            for name, field in change["fields"].items():
                say(f"  {one_line(name)}: {shown_change(field['old'], field['new'])}")
    if not args.json:
        note(listed(kinds) or "No changes.")
    return OK


def log(args: argparse.Namespace) -> int:
    with open_workspace(args.project, args.env) as workspace:
        history = History(workspace, args.target)
        if args.json:
            for view in dataset_views(history):
                say_json(view)
            return OK
        current = history.last_move
        for event in history.events:
            size = (
                "" if event.kind is EventKind.ROLLED_BACK else describe_dataset(event.records, event.changes)
            )
            size += ", from a partial run" if size and event.partial else ""
            mark = "*" if event is current else " "
            say(f"{mark} {iso(event.at)}  {event.kind:<11}  {event.revision or 'none'}  {size}".rstrip())
            if why := ": ".join(filter(None, (event.by, event.reason))):
                say(f"    {one_line(why)}")
        where = current and history.location(current)
        note(f"* The current dataset, in {where}" if where else "No dataset is current.")
    return OK
