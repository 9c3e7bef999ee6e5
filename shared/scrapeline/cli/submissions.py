"""`submit` and `submissions`."""

import argparse
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from itertools import chain, islice
from pathlib import Path

from scrapeline.cli import NEEDS_ATTENTION, OK
from scrapeline.cli.ledger import show_ledger
from scrapeline.cli.output import command, count, listed, note, say, say_json, shown
from scrapeline.cli.reading import show_job
from scrapeline.cli.runs import follow_submissions, stoppable_workspace, wait_for
from scrapeline.datasets.rows import Row
from scrapeline.extract import json_text
from scrapeline.jobs.states import OPEN, State
from scrapeline.operations import submissions
from scrapeline.operations.errors import UsageError
from scrapeline.operations.figures import dollars
from scrapeline.operations.runs import Outcome, RunHandle, outcome_of
from scrapeline.operations.text import one_line
from scrapeline.operations.views import listed_submission_view, submission_view
from scrapeline.operations.workspace import Workspace
from scrapeline.targets.url_list import read_list

_RECORDS_SHOWN = 5
_MEGABYTE, _MOST_MEGABYTES = 10**6, 100


def submit(args: argparse.Namespace) -> int:
    if not (args.urls or args.file):
        raise UsageError("Give the URLs after the target's name, or a list of them with --file.")
    # Read first, while Ctrl-C still interrupts a list that is being typed.
    urls = list(islice(chain(args.urls, _listed_urls(args)), submissions.MOST_URLS + 1))
    with stoppable_workspace(args) as (workspace, stop):
        workspace.warm_up()
        by = workspace.default_actor()
        opened = submissions.submit(
            workspace, args.target, urls, by=by, page=args.page, follow=args.follow, key=args.key
        )
        if not args.no_wait:
            return _see_through(args, workspace, opened, stop)
        if args.json:
            say_json(submission_view(opened.outcome()))
        how = "To follow it" if args.env else "`serve` or a console works on it. Without those"
        note(f"Submission {opened.id} is stored. {how}: {_again(args, opened.id)}")
        return OK


def _listed_urls(args: argparse.Namespace) -> Iterator[str]:
    if not args.file:
        return
    # A copy, since the reader opens its file twice, and a pipe can be read only once.
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "list")
        try:
            with (
                nullcontext(sys.stdin.buffer) if args.file == "-" else Path(args.file).open("rb") as source,
                copy.open("wb") as out,
            ):
                out.writelines(islice(iter(partial(source.read, _MEGABYTE), b""), _MOST_MEGABYTES))
                if source.read(1):
                    raise UsageError(
                        f"--file: the list is over {_MOST_MEGABYTES} MB. "
                        f"A submission holds up to {submissions.MOST_URLS:,} URLs, so split it."
                    )
        except OSError as error:
            raise UsageError(f"--file: {args.file} cannot be read ({error.strerror}).") from None
        yield from read_list(copy, "standard input" if args.file == "-" else args.file, args.column)


def _see_through(
    args: argparse.Namespace, workspace: Workspace, opened: RunHandle, stop: threading.Event
) -> int:
    note(f"Submission {opened.id} is {'open' if opened.opened.is_open else opened.opened.state}.")
    if permission := opened.definition and opened.definition.fetch.robots_permission:
        note(f"It disregards robots.txt, with this permission: {permission}")
    outcome = wait_for(args, opened, stop)
    if args.json:
        given = _print_records(workspace, opened.id)
    else:
        _describe(args, workspace, outcome)
        given = sum(1 for _ in submissions.records(workspace, opened.id))
    if warning := submissions.shortfall(outcome.ledger.records, given):
        note(f"warning: {warning}")
    for job in submissions.jobs(workspace, opened.id) if outcome.concerns else ():
        if job.state is not State.DONE and job.state not in OPEN:
            why = f", {job.failure}: {one_line(job.gist, 160)}" if job.failure else ""
            note(f"{job.url} is {job.state}{why} (job {job.id})")
    for concern in outcome.concerns:
        note(f"{one_line(concern.cause)} Next: {command(args, concern.command)}")
    if outcome.paused:
        note(
            f"It is kept, and goes on once the target is resumed. For its records then: {_again(args, opened.id)}"
        )
    return NEEDS_ATTENTION if outcome.concerns else OK


def _describe(args: argparse.Namespace, workspace: Workspace, outcome: Outcome) -> None:
    run = outcome.run
    assert run
    show_ledger(run, outcome.ledger)
    for row in map(Row.from_line, islice(submissions.records(workspace, run.id), _RECORDS_SHOWN)):
        say(f"\n{row.page} at {row.meta['url']}")
        for name, value in json_text.loads(row.values).items():
            say(f"  {one_line(name)} = {shown(value, 400)}")
    if outcome.ledger.records:
        say(f"\nAll records: {command(args, f'submissions {run.target} --records {run.id}')}")
    elif not outcome.concerns:
        say(f"\nThe pages were read as the type {run.page!r}. Name another with --page, or add --follow.")


def _print_records(workspace: Workspace, id: str) -> int:
    printed = 0
    for line in submissions.records(workspace, id):
        print(line)
        printed += 1
    return printed


def _again(args: argparse.Namespace, id: str) -> str:
    return command(args, f"submissions {args.target} --wait {id}")


def show(args: argparse.Namespace) -> int:
    with stoppable_workspace(args) as (workspace, stop):
        given = (args.records, args.jobs, args.wait, args.cancel)
        id = next((each for each in given if isinstance(each, str)), None)
        if id is not None and (target := submissions.get(workspace, id).target) != args.target:
            raise UsageError(f"That is a submission of {target}, and not of {args.target}.")
        if args.records:
            _print_records(workspace, args.records)
        elif args.jobs:
            for job in submissions.jobs(workspace, args.jobs):
                show_job(job, as_json=args.json)
        elif args.wait is True:
            handles = submissions.join_all(workspace, args.target)
            note(f"{args.target} has {count(len(handles), 'open submission')}.")
            return follow_submissions(args, handles, stop)
        elif args.wait:
            return _see_through(args, workspace, submissions.join(workspace, args.wait), stop)
        elif args.cancel:
            _cancel(args, workspace, stop)
        else:
            _list(args, workspace)
    return OK


def _cancel(args: argparse.Namespace, workspace: Workspace, stop: threading.Event) -> None:
    if (cancelling := submissions.cancel(workspace, args.cancel, by=workspace.default_actor())) is None:
        note(f"Submission {args.cancel} has ended already.")
        return
    outcome = wait_for(args, cancelling, stop)
    if args.json:
        say_json(submission_view(outcome))
    elif outcome.run:
        show_ledger(outcome.run, outcome.ledger)


def _list(args: argparse.Namespace, workspace: Workspace) -> None:
    costs = []
    for run in islice(submissions.history(workspace, args.target), args.limit):
        outcome, cost = outcome_of(workspace, run.target, run.id), submissions.cost(workspace, run)
        costs.append(cost.dollars if cost else 0.0)
        if args.json:
            say_json(listed_submission_view(outcome, cost))
            continue
        state, ledger = "paused" if outcome.paused else run.state, outcome.ledger
        size = f"{listed(ledger.states) or 'no jobs'}; {count(ledger.records, 'record')}"
        say(f"{run.id}  {state:<10}  {size}; {dollars(cost and cost.dollars)}; by {one_line(run.by)}")
    if not args.json:
        more = " For earlier ones, raise --limit." if len(costs) == args.limit else ""
        cost_in_all = f", which cost {dollars(sum(costs))}{'' if args.env else ' if they ran on AWS'}"
        note(f"{count(len(costs), 'submission')}{cost_in_all if costs else ''}.{more}")
