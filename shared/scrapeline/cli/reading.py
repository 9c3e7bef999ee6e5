"""`jobs`, `runs` and `actions`."""

import argparse

from scrapeline.cli import OK
from scrapeline.cli.ledger import describe_publication
from scrapeline.cli.output import command, count, note, say, say_json
from scrapeline.jobs.job import Job
from scrapeline.operations import evidence
from scrapeline.operations.actions import actions as actions_on
from scrapeline.operations.runs import history
from scrapeline.operations.text import one_line
from scrapeline.operations.views import action_view, job_view, run_view
from scrapeline.operations.workspace import open_workspace


def jobs(args: argparse.Namespace) -> int:
    shown = 0
    with open_workspace(args.project, args.env) as workspace:
        for job in evidence.latest_jobs(workspace, args.target):
            if not args.state or job.state in args.state:
                show_job(job, as_json=args.json)
                shown += 1
    if not args.json:
        note(
            f"{count(shown, 'job')}."
            + (f" For the story of one: {command(args, 'trace ID')}" if shown else "")
        )
    return OK


def show_job(job: Job, *, as_json: bool) -> None:
    if as_json:
        say_json(job_view(job))
    else:
        why = f"  {job.failure}: {one_line(job.detail, 120)}" if job.failure else ""
        say(f"{job.id}  {job.state:<11}  {job.attempts}/{job.max_attempts}  {job.page}  {job.url}{why}")


def runs(args: argparse.Namespace) -> int:
    with open_workspace(args.project, args.env) as workspace:
        for run in history(workspace, args.target):
            if args.json:
                say_json(run_view(run, run.ledger))
            else:
                size = (
                    f"{count(run.ledger.total, 'job')}, {count(run.ledger.records, 'record')}"
                    if run.ledger
                    else ""
                )
                published = describe_publication(run.publication) if run.publication else ""
                words = ("Partial" if run.partial else "", size, run.reason, published)
                say(f"{run.id}  {run.state:<10}  {'. '.join(filter(None, words))}".rstrip())
    return OK


def actions(args: argparse.Namespace) -> int:
    with open_workspace(args.project, args.env) as workspace:
        views = list(map(action_view, actions_on(workspace, args.target)))
    for view in views:
        if args.json:
            say_json(view)
        else:
            say(
                f"{view['at']}  {one_line(view['by'])}  {view['action']}  {one_line(view['detail'])}".rstrip()
            )
    if not (views or args.json):
        note(f"Nobody has done anything to {args.target} yet.")
    return OK
