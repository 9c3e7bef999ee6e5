"""`reparse`: as a shadow run, for the latest run, and for earlier datasets."""

import argparse
import shlex
from contextlib import suppress
from threading import Event

from scrapeline.cli import NEEDS_ATTENTION, OK
from scrapeline.cli.ledger import describe_dataset, report
from scrapeline.cli.output import command, count, note, say, say_json, shown_change
from scrapeline.cli.runs import follow, stoppable_workspace, wait_for
from scrapeline.operations import datasets
from scrapeline.operations.errors import UsageError
from scrapeline.operations.reparse import Shadow, backfill, carried_over, revisions_since, shadow_run
from scrapeline.operations.reparse import reparse as reparse_latest
from scrapeline.operations.runs import outcome_of
from scrapeline.operations.text import one_line
from scrapeline.operations.views import backfill_view, shadow_view
from scrapeline.operations.workspace import Workspace
from scrapeline.targets import Project, Target, TargetError


def reparse(args: argparse.Namespace) -> int:
    if args.no_wait and (args.since or args.accept):
        raise UsageError("--since and --accept act on the outcome of the reparse; leave out --no-wait.")
    if args.limit and not args.dry_run:
        raise UsageError("--limit takes a sample for --dry-run; add that, or leave it out.")
    with stoppable_workspace(args) as (workspace, stop):
        earlier = revisions_since(workspace, args.target, args.since) if args.since else []
        if not args.dry_run:
            return _apply(args, workspace, stop)
        target = Project(args.project).target(args.target)
        _show_shadow(args, shadow_run(workspace, target, limit=args.limit, stop=stop))
        _backfill(args, workspace, target, earlier, stop)
        _note_carried_over(args, workspace)
    since = f" --since {shlex.quote(args.since)}" if args.since else ""
    then = "apply it, deploy and then" if args.env else "apply it"
    note(f"\nNothing was changed. To {then}: {command(args, f'reparse {args.target}{since}')}")
    return OK


def _apply(args: argparse.Namespace, workspace: Workspace, stop: Event) -> int:
    target = workspace.target(args.target)
    with suppress(TargetError):  # An operator need not have the project.
        edited = Project(args.project).target(args.target)
        if _versions(edited) != _versions(target):
            note(
                "The deployed parser is used, and it differs from the one in this folder. Has that been deployed?"
            )
    _note_carried_over(args, workspace)
    run, pages, expired = reparse_latest(workspace, args.target, by=workspace.default_actor(), stop=stop)
    note(f"Parsing {count(pages, 'page')} again.")
    if expired:
        note(f"The capture has expired, so the records stay as they are, for {count(expired, 'page')}.")
    if run and not (args.since or args.accept):
        return follow(args, run, stop)
    outcome = wait_for(args, run, stop) if run else outcome_of(workspace, args.target)
    if run and outcome.held and args.accept:
        datasets.accept(workspace, args.target, args.reason, by=workspace.default_actor(), stop=stop)
        outcome = outcome_of(workspace, args.target)
    is_clear = True
    if args.since and outcome.is_settled:
        is_clear = _backfill(
            args, workspace, target, revisions_since(workspace, args.target, args.since), stop
        )
    elif args.since:
        note("Earlier datasets were left alone, since the latest run is not published.")
    return report(args, outcome) or (OK if is_clear else NEEDS_ATTENTION)


def _note_carried_over(args: argparse.Namespace, workspace: Workspace) -> None:
    if not args.since and (left := carried_over(workspace.pipeline.states.get(args.target).run)):
        note(
            f"Left out, as the latest run did not yield them: {count(left, 'record')}. --since DATE reaches those too."
        )


def _versions(target: Target) -> dict[str, str]:
    return {page: target.parser_version(page) for page in target.pages}


def _backfill(
    args: argparse.Namespace, workspace: Workspace, target: Target, revisions: list[str], stop: Event
) -> bool:
    """False if the gate held one back."""
    is_clear = True
    for revision in revisions:
        done = backfill(
            workspace,
            target,
            revision,
            store=not args.dry_run,
            accept=args.accept,
            reason=args.reason,
            by=workspace.default_actor(),
            stop=stop,
        )
        is_clear = is_clear and not done.is_held
        if args.json:
            say_json(backfill_view(done))
            continue
        fate = (
            f"repaired as {done.revision}"
            if done.revision
            else "held"
            if done.is_held
            else "would be repaired"
        )
        size = describe_dataset(done.records, done.changes)
        say(f"Revision {revision}: {fate if done.changes else 'left as it is'}, {size}")
        if done.expired or done.failed:
            say(
                f"  Kept as they were: {count(done.expired, 'page')} that expired, {done.failed:,} that do not parse"
            )
        for finding in done.findings if done.is_held else ():
            say(f"  {one_line(finding.sentence)}")
    if not is_clear:
        note("If today's parser is right about those too, add --accept.")
    return is_clear


def _show_shadow(args: argparse.Namespace, shadow: Shadow) -> None:
    view = shadow_view(shadow)
    if args.json:
        say_json(view)
        return
    after, fields = (
        shadow.after,
        {one_line(f"{each['page']}.{each['field']}"): each for each in view["fields"]},
    )
    totals = {
        "records": view["records"],
        "invalid records": view["invalid_records"],
        "failed pages": view["failed_pages"],
    }
    expired = f"; {shadow.expired:,} more have expired" if shadow.expired else ""
    say(f"{count(shadow.pages, 'page')} of run {shadow.run}{expired}")
    width = max([20, *map(len, fields)])
    say(f"\n{'':<{width}}  {'before':>8}  {'after':>8}")
    for name, counts in totals.items():
        say(f"{name:<{width}}  {counts['before']:>8,}  {counts['after']:>8,}")
    say(f"\n{'Completeness':<{width}}  {'before':>8}  {'after':>8}  {'differing':>9}")
    for name, field in fields.items():
        rates = (field["before"], field["after"])
        cells = "  ".join(f"{'-' if rate is None else f'{rate:.1%}':>8}" for rate in rates)
        say(f"{name:<{width}}  {cells}  {field['differing']:>9,}")
    for (page, name), examples in shadow.examples.items():
        say(f"\n{one_line(f'{page}.{name}')}")
        say("\n".join(f"  {shown_change(was, now)}  {url}" for url, was, now in examples))
    if shadow.troubles:
        say(
            "\nStill failing or invalid\n"
            + "\n".join(f"  {url}  {one_line(why, 160)}" for url, why in shadow.troubles)
        )
    say(f"\nValid records: {describe_dataset(after.records.total() - after.invalid, shadow.changes)}")
