"""`dlq list`, `dlq replay` and `dlq discard`."""

import argparse
from dataclasses import dataclass, field

from scrapeline.cli import NEEDS_ATTENTION, OK
from scrapeline.cli.ledger import report
from scrapeline.cli.output import command, count, note, say, say_json
from scrapeline.cli.runs import follow, follow_submissions, stoppable_workspace
from scrapeline.jobs.job import Job
from scrapeline.jobs.lifecycle import can_reparse
from scrapeline.jobs.states import Failure
from scrapeline.operations import dlq
from scrapeline.operations.errors import UsageError
from scrapeline.operations.runs import outcome_of
from scrapeline.operations.views import DiscardView, job_view
from scrapeline.operations.workspace import open_workspace

_EXAMPLES = 3


@dataclass
class _Group:
    jobs: int = 0
    examples: list[Job] = field(default_factory=list)


def _selection(args: argparse.Namespace) -> dlq.Selection:
    return dlq.Selection([Failure(failure) for failure in args.failure], args.id, args.limit)


def show_list(args: argparse.Namespace) -> int:
    groups: dict[tuple[Failure | None, str], _Group] = {}
    with open_workspace(args.project, args.env) as workspace:
        for job in dlq.select(workspace, args.target, _selection(args)):
            if args.json:
                say_json(job_view(job))
                continue
            group = groups.setdefault((job.failure, dlq.cause_of(job)), _Group())
            group.jobs += 1
            group.examples = [*group.examples, job][:_EXAMPLES]
    if args.json:
        return OK
    ranked = sorted(groups.items(), key=lambda entry: -entry[1].jobs)
    for (failure, cause), group in ranked:
        say(f"{group.jobs:,} {failure}: {cause}")
        say("\n".join(f"  {job.id}  {job.url}" for job in group.examples))
        say(f"  and {group.jobs - _EXAMPLES:,} more\n" if group.jobs > _EXAMPLES else "")
    if not ranked:
        say(f"{args.target} has no such dead letters.")
        return OK
    (failure, _), largest = ranked[0]
    say(f"To look at one:   {command(args, f'dlq show {largest.examples[0].id}')}")
    say(f"Once it is fixed: {command(args, f'dlq replay {args.target} --failure {failure}')}")
    return OK


def replay(args: argparse.Namespace) -> int:
    if args.dry_run:
        return _dry_run(args)
    with stoppable_workspace(args) as (workspace, stop):
        replayed = dlq.replay(
            workspace,
            args.target,
            _selection(args),
            by=workspace.default_actor(),
            refetch=args.refetch,
            stop=stop,
        )
        note(f"Replaying {count(replayed.jobs, 'dead letter')}.")
        if replayed.left:
            note(
                f"Left, since their submissions were cancelled: {replayed.left:,}. Discard them, and submit again."
            )
        status = follow_submissions(args, replayed.submissions, stop)
        if replayed.run:
            return follow(args, replayed.run, stop) or status
        if replayed.submissions or replayed.left:
            return NEEDS_ATTENTION if replayed.left else status
        return OK if args.no_wait else report(args, outcome_of(workspace, args.target))


def _dry_run(args: argparse.Namespace) -> int:
    selected = 0
    with open_workspace(args.project, args.env) as workspace:
        for job in dlq.select(workspace, args.target, _selection(args)):
            action = "parse" if can_reparse(job) and not args.refetch else "fetch"
            selected += 1
            if args.json:
                say_json(job_view(job) | {"replay": action})
            else:
                say(f"{action}  {job.id}  {job.failure}  {job.url}")
    note(f"{count(selected, 'dead letter')} would be replayed. Nothing was changed.")
    return OK


def discard(args: argparse.Namespace) -> int:
    if not (args.all or args.failure or args.id):
        raise UsageError("Say which dead letters to discard: --failure CLASS, --id ID, or --all.")
    with open_workspace(args.project, args.env) as workspace:
        discarded = dlq.discard(workspace, args.target, _selection(args), by=workspace.default_actor())
    if args.json:
        say_json(DiscardView(target=args.target, discarded=discarded))
    else:
        say(f"Discarded {count(discarded, 'dead letter')}.")
    return OK
