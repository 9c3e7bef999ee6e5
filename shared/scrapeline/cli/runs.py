"""`run`, `pause`, `resume` and `cancel`."""

import argparse
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager

from scrapeline.cli import NEEDS_ATTENTION, OK
from scrapeline.cli.ledger import report, show_ledger
from scrapeline.cli.output import command, listed, note, say, say_json
from scrapeline.cli.progress import progress_display
from scrapeline.operations import runs, submissions
from scrapeline.operations.errors import DeploymentFault, Interrupted, for_the_operator
from scrapeline.operations.runs import Outcome, Progress, RunHandle, outcome_of
from scrapeline.operations.views import pause_view, run_view, submission_view
from scrapeline.operations.workspace import Workspace, open_workspace
from scrapeline.ports import StoreError


@contextmanager
def stoppable_workspace(
    args: argparse.Namespace, *, may_be_new: bool = False
) -> Iterator[tuple[Workspace, threading.Event]]:
    """The first Ctrl-C or SIGTERM sets the event, which stops the command in good order. The second ends it at once."""
    stop = threading.Event()

    def on_signal(number: int, frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        # The code that this interrupts may hold the event's lock, or the one that all but daemons need to start.
        threading.Thread(target=stop.set, daemon=True).start()

    # The handlers outlast the workspace, whose closing is what stops the work.
    with (
        ExitStack() as handlers,
        open_workspace(
            args.project, args.env, works=not getattr(args, "no_wait", False), may_be_new=may_be_new
        ) as workspace,
    ):
        for number in (signal.SIGINT, signal.SIGTERM):
            handlers.callback(signal.signal, number, signal.signal(number, on_signal))
        yield workspace, stop


def run(args: argparse.Namespace) -> int:
    with stoppable_workspace(args) as (workspace, stop):
        workspace.warm_up()
        opened = runs.start(
            workspace,
            args.target,
            by=workspace.default_actor(),
            args=dict(args.arg),
            trial=args.limit,
            partial=args.partial,
        )
        if opened is None:
            note(f"No run was started, because {args.target} is paused.")
            return report(args, outcome_of(workspace, args.target))
        return follow(args, opened, stop)


def pause(args: argparse.Namespace) -> int:
    with open_workspace(args.project, args.env) as workspace:
        runs.pause(workspace, args.target, args.reason, by=workspace.default_actor())
        state = workspace.pipeline.states.get(args.target)
    if args.json:
        say_json(pause_view(args.target, state))
    else:
        say(f"{args.target} is paused. To go on: {command(args, f'resume {args.target}')}")
    return OK


def resume(args: argparse.Namespace) -> int:
    with stoppable_workspace(args) as (workspace, stop):
        opened = runs.resume(workspace, args.target, by=workspace.default_actor())
        if not (args.env or args.no_wait):  # They go on only for as long as this process does.
            for handle in submissions.join_all(workspace, args.target):
                note(f"Submission {handle.id} goes on.")
                wait_for(args, handle, stop)
        if opened is None:
            start = command(args, f"run {args.target}")
            note(f"{args.target} may run again, and has no open run. To start one: {start}")
            return OK
        return follow(args, opened, stop)


def cancel(args: argparse.Namespace) -> int:
    with stoppable_workspace(args) as (workspace, stop):
        cancelling = runs.cancel(workspace, args.target, by=workspace.default_actor())
        try:
            outcome = cancelling.wait(stop=stop) if cancelling else None
        except Interrupted:
            assert cancelling
            raise Interrupted(
                f"Run {cancelling.id} makes no more requests, but has not closed yet."
            ) from None
    if outcome is None or outcome.run is None:
        note(f"{args.target} has no open run.")
    elif args.json:
        say_json(run_view(outcome.run, outcome.ledger))
    else:
        show_ledger(outcome.run, outcome.ledger)
    return OK


def follow(args: argparse.Namespace, opened: RunHandle, stop: threading.Event) -> int:
    again = command(args, f"run {opened.target}")
    early = runs.unread_args(opened.definition, opened.opened.args) if opened.definition else []
    for warning in early:
        note(f"warning: {warning}")
    if args.no_wait:
        if args.json:
            say_json(run_view(opened.opened, None))
        note(f"Run {opened.id} is open. To {'follow' if args.env else 'work through'} it: {again}")
        return OK
    kind = " It is partial." if opened.opened.partial else ""
    note(f"Run {opened.id} is open{f' in {args.env}' if args.env else ''}.{kind}")
    if permission := opened.definition and opened.definition.fetch.robots_permission:
        note(f"It disregards robots.txt, with this permission: {permission}")
    try:
        outcome = wait_for(args, opened, stop)
    except Interrupted as interruption:
        raise Interrupted(f"{interruption} To take it up again: {again}") from None
    return report(args, outcome, said=early)


def follow_submissions(args: argparse.Namespace, handles: Sequence[RunHandle], stop: threading.Event) -> int:
    status = OK
    for handle in handles:
        outcome = handle.outcome() if getattr(args, "no_wait", False) else wait_for(args, handle, stop)
        view = submission_view(outcome)
        if args.json:
            say_json(view)
        else:
            say(
                " ".join(
                    [
                        f"Submission {handle.id} is {view['state']}: {listed(view['jobs'])}.",
                        *view["attention"],
                    ]
                )
            )
        status = NEEDS_ATTENTION if view["ok"] is False else status
    return status


def wait_for(args: argparse.Namespace, run: RunHandle, stop: threading.Event) -> Outcome:
    """Shows the run's progress meanwhile."""
    try:
        with progress_display() as show:
            return run.wait(stop=stop, on_progress=_with_faults(show))
    except Interrupted:
        fate = "goes on in the cloud" if args.env else "is interrupted, and nothing is lost"
        again = command(args, f"submissions {run.target} --wait {run.id}")
        how = f" To take it up again: {again}" if run.opened.is_submission else ""
        raise Interrupted(f"{run.opened.kind} {run.id} {fate}.{how}") from None
    except DeploymentFault as fault:
        raise Interrupted(f"{fault} `{command(args, f'logs {run.target}')}` has the details.") from fault
    except StoreError as error:
        if not args.env:
            raise
        raise Interrupted(
            f"{for_the_operator(error)} {run.opened.kind} {run.id} goes on in the cloud."
        ) from error


def _with_faults(show: Callable[[Progress], None]) -> Callable[[Progress], None]:
    warned_of: set[str] = set()

    def warn_and_show(progress: Progress) -> None:
        for fault in progress.faults:
            if fault.part not in warned_of:
                warned_of.add(fault.part)
                note(f"warning: {fault.explanation}")
        show(progress)

    return warn_and_show
