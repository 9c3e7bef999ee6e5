"""`review list`, `show`, `approve` and `reject`."""

import argparse

from scrapeline.cli import OK
from scrapeline.cli.output import command, count, note, say, say_json, shown
from scrapeline.cli.runs import follow, follow_submissions, stoppable_workspace
from scrapeline.extract import json_text
from scrapeline.jobs.ids import is_id
from scrapeline.operations import review
from scrapeline.operations.errors import UsageError
from scrapeline.operations.review import ReviewCase
from scrapeline.operations.text import one_line
from scrapeline.operations.views import case_view
from scrapeline.operations.workspace import Workspace, open_workspace

_EXAMPLES = 5


def show_list(args: argparse.Namespace) -> int:
    sizes: dict[str, int] = {}
    examples: dict[str, list[ReviewCase]] = {}
    with open_workspace(args.project, args.env) as workspace:
        for case in review.cases(workspace, args.target, problem=args.problem, rejected=args.rejected):
            if args.json:
                say_json(case_view(case))
                continue
            kind = case.kind
            sizes[kind] = sizes.get(kind, 0) + 1
            examples[kind] = [*examples.get(kind, ()), case][:_EXAMPLES]
    if args.json:
        return OK
    for kind in sorted(sizes, key=lambda kind: -sizes[kind]):
        say(f"{sizes[kind]:,} {one_line(kind, 200)}")
        say("\n".join(f"  {case.id}  {case.record.url}" for case in examples[kind]))
        say(f"  and {sizes[kind] - _EXAMPLES:,} more\n" if sizes[kind] > _EXAMPLES else "")
    if sizes:
        first = examples[max(sizes, key=lambda kind: sizes[kind])][0]
        say(f"To look at one:  {command(args, f'review show {first.id}')}")
        say(f"To decide many:  {command(args, f'review approve {args.target} --problem TEXT')}")
    else:
        say(f"{args.target} has no such records.")
    return OK


def show(args: argparse.Namespace) -> int:
    with open_workspace(args.project, args.env) as workspace:
        case = review.named(workspace, [args.id])[0]
    if args.json:
        say_json(case_view(case))
        return OK
    say(f"{case.record.page} at {case.record.url}{', rejected' if case.record.rejected else ''}\n")
    for name, value in json_text.loads(case.record.values).items():
        say(f"  {one_line(name)} = {shown(value, 400)}")
    say("\nProblems\n" + "\n".join(f"  {one_line(problem)}" for problem in case.record.problems))
    say(f"\nTo see the page: {command(args, f'trace {case.id} --body')}")
    say(f"To publish it:   {command(args, f'review approve {case.id} --set FIELD=VALUE')}")
    say(f"To drop it:      {command(args, f'review reject {case.id}')}")
    return OK


def approve(args: argparse.Namespace) -> int:
    return _decide(args, approves=True, corrections=dict(args.set))


def reject(args: argparse.Namespace) -> int:
    return _decide(args, approves=False, corrections={})


def _decide(args: argparse.Namespace, *, approves: bool, corrections: dict[str, str]) -> int:
    with stoppable_workspace(args) as (workspace, stop):
        if not (chosen := _chosen(args, workspace, approves)):
            note("No such record waits for review, so nothing was changed.")
            return OK
        run, deferred, taken, submissions = review.decide(
            workspace,
            chosen,
            approve=approves,
            by=workspace.default_actor(),
            corrections=corrections,
            reason=args.reason,
        )
        note(f"{'Approved' if approves else 'Rejected'} {count(len(chosen) - len(taken), 'record')}.")
        if taken:
            note(f"Left as others had decided: {count(len(taken), 'record')}.")
        if deferred:
            note(
                f"For {deferred:,}, that takes effect with the next run: the capture is gone, or the run was cancelled."
            )
        status = follow_submissions(args, submissions, stop)
        return (follow(args, run, stop) if run else OK) or status


def _chosen(args: argparse.Namespace, workspace: Workspace, approves: bool) -> list[ReviewCase]:
    if not (args.problem or args.all):
        if wrong := next((id for id in args.ids if not is_id(id)), None):
            raise UsageError(
                f"{wrong!r} is not an id from `review list`. For a target, add --problem TEXT or --all."
            )
        return review.named(workspace, args.ids)
    if len(args.ids) > 1 or is_id(args.ids[0]):
        raise UsageError("--problem and --all take the name of one target in place of ids.")
    chosen, left = review.with_problem(workspace, args.ids[0], args.problem, approve=approves)
    if left:
        note(f"Left waiting, for their other problems: {count(left, 'record')}.")
    return chosen
