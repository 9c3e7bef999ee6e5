"""`demo`: a real run in a scratch project, and an account of it that is read back from the store."""

import argparse
import os
import signal
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

from scrapeline.cli import OK
from scrapeline.cli.ledger import show_ledger
from scrapeline.cli.output import note, say
from scrapeline.cli.progress import progress_display
from scrapeline.extras import require_console
from scrapeline.operations import runs
from scrapeline.operations.demo import (
    API_KEY,
    BROKEN,
    FLAKY,
    LAST_DAY,
    PASSWORD,
    UNPRICED,
    USER,
    Showroom,
    make_history,
    secret_variables,
    serve,
    target_file,
)
from scrapeline.operations.errors import UsageError
from scrapeline.operations.evidence import latest_jobs, trace
from scrapeline.operations.workspace import Workspace, open_workspace

_FAULTS = {
    FLAKY: "A flaky page is retried after a backoff",
    BROKEN: "A page that keeps failing waits in the dead-letter queue for `dlq replay`",
    UNPRICED: "A bad record is quarantined, and never exported",
}
_SECTIONS = {
    "/shop/": "teaware, by category",
    "/api/stockists": f"a JSON API; send X-Api-Key: {API_KEY}",
    "/members/orders": f"behind a login: {USER}, with the password {PASSWORD}",
    "/news/sitemap.xml": "a news archive",
}


def demo(args: argparse.Namespace) -> int:
    if args.console and (args.serve is not None or args.redesigned):
        raise UsageError("--console serves the shop itself; leave out --serve and --redesigned.")
    if args.console:
        return _console(args.port or 0)
    if args.port is not None:
        raise UsageError("--port is the console's; add --console. To serve the shop, use --serve PORT.")
    if args.serve is not None:
        return _serve(args.serve, args.redesigned)
    if args.redesigned:
        raise UsageError("--redesigned changes the shop that --serve opens; add --serve PORT.")
    with serve() as origin, tempfile.TemporaryDirectory(prefix="scrapeline-demo-") as folder:
        target = target_file(origin)
        say("A small tea shop is now on this machine. This file, targets/teas.toml, is all that it takes:\n")
        say("\n".join(f"    {line}".rstrip() for line in target.splitlines()) + "\n")
        (Path(folder) / "targets").mkdir()
        (Path(folder) / "targets" / "teas.toml").write_text(target, encoding="utf-8")
        with open_workspace(Path(folder)) as workspace:
            run = runs.start(workspace, "teas", by=workspace.default_actor())
            assert run, "a new project is not paused"
            with progress_display() as show:
                outcome = run.wait(on_progress=show)
            show_ledger(outcome.run or run.opened, outcome.ledger)
            _tell_faults(workspace)
            _tell_evidence(workspace)
    say(
        "\nNext: `scrapeline init` makes a project, and `scrapeline demo --serve 8765` keeps the shop open for it."
    )
    return OK


def _tell_faults(workspace: Workspace) -> None:
    jobs = {job.url.rpartition("/")[2]: job for job in latest_jobs(workspace, "teas")}
    for slug, lesson in _FAULTS.items():
        job = jobs[slug]
        steps = (f"{step.state} ({step.note})" if step.note else step.state for step in job.transitions)
        say(f"\n{lesson}: {job.url}\n    {' > '.join(steps)}")
        if job.detail:
            say(f"    {job.detail}")


def _tell_evidence(workspace: Workspace) -> None:
    record = min(workspace.pipeline.backend.records.scan("teas"), key=lambda record: record.values)
    say(f"\nEvery record leads back to the bytes that it came from:\n    {record.values}")
    say(f"    {trace(workspace, record.id).body().decode().strip()}")


def _serve(port: int, redesigned: bool) -> int:
    with serve(port, redesigned=redesigned) as origin, suppress(KeyboardInterrupt):
        say(f"The tea shop is at {origin}/ until Ctrl-C. For the examples, it also has:")
        for path, what in _SECTIONS.items():
            say(f"    {origin}{path:<19}{what}")
        sys.stdout.flush()
        threading.Event().wait()
    return OK


def _console(port: int) -> int:
    require_console()
    # Only now, since it imports the console extra.
    from scrapeline.console.server import TOKEN_VARIABLE, serve_console

    showroom, token = Showroom(), os.environ.get(TOKEN_VARIABLE)
    os.environ.update(secret_variables())
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the project is deleted then too.
    with (
        suppress(KeyboardInterrupt),
        serve(showroom=showroom) as origin,
        tempfile.TemporaryDirectory(prefix="scrapeline-demo-") as scratch,
    ):
        (folder := Path(scratch) / "tea-shop").mkdir()
        with (
            open_workspace(folder, may_be_new=True) as workspace,
            serve_console(workspace, token=token, port=port) as served,
        ):
            note("A tea shop is now on this machine. It is crawled a few times, as it changes.")
            make_history(folder, origin, showroom, lambda day: note(f"  Round {day + 1} of {LAST_DAY + 1}"))
            say(f"The console is at {served.url + '/' if token else served.link}")
            say(f"The shop is at {origin}/loose-leaf/, and the project in {folder}. Ctrl-C ends both.")
            sys.stdout.flush()
            threading.Event().wait()
    return OK
