"""`console`."""

import argparse
import os
import sys
from contextlib import suppress

from scrapeline.cli import OK
from scrapeline.cli.output import note, say
from scrapeline.cli.runs import stoppable_workspace
from scrapeline.errors import ScrapelineError
from scrapeline.extras import require_console
from scrapeline.operations.health import status


def console(args: argparse.Namespace) -> int:
    require_console()
    # Only now, since it imports the console extra.
    from scrapeline.console.server import TOKEN_VARIABLE, serve_console

    token = os.environ.get(TOKEN_VARIABLE)
    with (
        stoppable_workspace(args, may_be_new=True) as (workspace, stop),
        serve_console(
            workspace, token=token, host=args.host, port=args.port, hosts=args.allow_host
        ) as served,
    ):
        say(f"The console is at {served.url + '/' if token else served.link}")
        say(
            f"The API is under {served.url}/api/. Its token is {f'${TOKEN_VARIABLE}' if token else 'in that link'}."
        )
        sys.stdout.flush()
        if not served.is_loopback:
            note(
                "warning: Other machines can reach it, and it has no TLS. Put a proxy that has in front of it."
            )
        if not args.env:
            with suppress(ScrapelineError):  # The pages say what is wrong.
                status(
                    workspace
                )  # While the link is being opened, so that the overview finds the targets loaded.
        stop.wait()
    return OK
