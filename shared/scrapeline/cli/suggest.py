"""`suggest`."""

import argparse

from scrapeline.cli import NEEDS_ATTENTION, OK
from scrapeline.cli.output import count, note, say, shown
from scrapeline.operations.authoring import SampleSource, draft_auto_target, draft_target
from scrapeline.operations.errors import UsageError
from scrapeline.operations.text import one_line


def suggest(args: argparse.Namespace) -> int:
    if args.env:
        raise UsageError(
            "suggest fetches its page from this machine. Leave out --env, or unset SCRAPELINE_ENV."
        )
    examples: dict[str, list[str]] = {}
    for name, value in args.example:
        examples.setdefault(name, []).append(value)
    wanted = SampleSource(args.source, args.page, args.url)
    if not examples:
        return _offer_auto(args, wanted)
    draft = draft_target(args.project, wanted, examples, each=args.each, allow_private=args.allow_private)
    fields = draft.suggestion.fields
    if fields:
        say(draft.toml)
        note(f"\nOn this page it gives {count(draft.suggestion.records, 'record')}:")
        for name, found in fields.items():
            note(f"  {one_line(name)}: {shown(found.values if found.field.many else found.values[0])}")
        note("One page cannot verify a selector. Save this as targets/NAME.toml, and `try` it on another.")
    if missing := [one_line(name) for name in examples if name not in fields]:
        where = "in one of several like parts of the page" if args.each else "on the page"
        note(
            f"Not found {where}: {', '.join(missing)}. Give each value whole, as the page shows it. "
            "If scripts fill the page in, save it from a browser and give the file."
        )
    return NEEDS_ATTENTION if missing else OK


def _offer_auto(args: argparse.Namespace, wanted: SampleSource) -> int:
    if args.each:
        raise UsageError("--each needs the values of one record. Add --example NAME=VALUE for each.")
    draft = draft_auto_target(args.project, wanted, allow_private=args.allow_private)
    if not draft.kind:
        for kind, why in draft.misfits.items():
            note(f"No {kind} is found on the page: {one_line(why)}")
        note("Give some of its values with --example NAME=VALUE, and add --each if it is a list.")
        return NEEDS_ATTENTION
    say(draft.toml)
    note("\nOn this page it gives:")
    for name, value in draft.values.items():
        note(f"  {name}: {shown(value)}")
    note("Save this as targets/NAME.toml. `try` says where each value came from.")
    return OK
