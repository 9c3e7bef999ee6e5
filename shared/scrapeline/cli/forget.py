"""`forget`."""

import argparse

from scrapeline.cli import OK
from scrapeline.cli.loads import warn_of_tables
from scrapeline.cli.output import command, count, say, say_json
from scrapeline.operations.forget import forget as erase
from scrapeline.operations.views import erasure_view
from scrapeline.operations.workspace import open_workspace


def forget(args: argparse.Namespace) -> int:
    with open_workspace(args.project, args.env) as workspace:
        forgotten = erase(
            workspace, args.id, by=workspace.default_actor(), reason=args.reason, dry_run=args.dry_run
        )
        warn_of_tables(args, workspace, forgotten.target)
    target, found, lookalikes = forgotten
    places = {"revision": found.revisions, "capture": found.captures, "file": found.files, "job": found.jobs}
    if args.json:
        say_json(erasure_view(forgotten, erased=not args.dry_run))
        return OK
    say(
        f"{'Would erase' if args.dry_run else 'Erased'} record {found.record} of {target} from the table, and from:"
    )
    say("\n".join(f"  {count(len(items), noun)}" for noun, items in places.items()))
    say("No later run or reparse stores it." if not args.dry_run else "Nothing was changed.")
    for url in sorted(found.own_urls):
        say(f"Not requested again: {url}")
    for url in sorted(found.shared_urls):
        say(
            f"May have other records or links, so it is still fetched, and new captures hold what it shows: {url}"
        )
    if lookalikes:
        say(
            "\nIts key is invalid, and its page no longer gives these. Forget any that is its earlier version:"
        )
        say("\n".join(f"  {command(args, f'trace {id}')}" for id in lookalikes))
    say(
        "\nOut of reach: pages that only link to it, until their captures expire; copies that consumers have made"
        + ("; the table's backups, for 35 days; the functions' logs, which name URLs." if args.env else ".")
    )
    return OK
