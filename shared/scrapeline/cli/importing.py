"""`import scrapy`."""

import argparse
from collections import defaultdict

from scrapeline.cli import BAD_USAGE, OK
from scrapeline.cli.findings import finding_lines, heading
from scrapeline.cli.output import command, count, note, say, say_json
from scrapeline.operations import authoring
from scrapeline.operations.errors import UsageError

_MOST_LISTED = 20
_PROGRESS_EVERY = 500


def import_scrapy(args: argparse.Namespace) -> int:
    if args.env:
        raise UsageError("import writes files on this machine. Leave out --env, or unset SCRAPELINE_ENV.")
    spiders = []
    for spider in authoring.import_spiders(args.project):
        spiders.append(spider)
        if args.json:
            say_json(spider.view())
        elif len(spiders) % _PROGRESS_EVERY == 0:
            note(f"{len(spiders):,} spiders so far")
    if not spiders:
        raise UsageError("The Scrapy project has no spider. Check SPIDER_MODULES in its settings.")
    if not args.json:
        _show(args, spiders)
    return BAD_USAGE if any(spider.error for spider in spiders) else OK


def _show(args: argparse.Namespace, spiders: list[authoring.ImportedSpider]) -> None:
    with_targets = [spider for spider in spiders if spider.target]
    renamed = [spider for spider in with_targets if spider.written and spider.target != spider.spider]
    for spider in with_targets if len(with_targets) <= _MOST_LISTED else renamed[:_MOST_LISTED]:
        say(f"{'Wrote' if spider.written else 'Kept'} targets/{spider.target}.toml, for {spider.spider}")
    if len(renamed) > _MOST_LISTED:
        say(
            f"{len(renamed) - _MOST_LISTED:,} more targets are not named as their spiders are. --json lists all."
        )
    for line in finding_lines(
        {each.target or each.spider: each.findings for each in spiders if not each.error}
    ):
        say(line)
    failed = defaultdict[str, list[str]](list)
    for spider in spiders:
        if spider.error:
            failed[spider.error].append(spider.spider)
    for error, names in failed.items():
        note(f"\n{heading(names, len(spiders))} cannot be imported. {error}")
    written = sum(spider.written for spider in spiders)
    say(f"\nWrote {count(written, 'target')}, and kept {len(with_targets) - written:,}.")
    if failed:
        say(f"{sum(map(len, failed.values())):,} could not be imported. Mend those, and import again.")
    if with_targets:
        say(f"For a trial: {command(args, f'run {with_targets[0].target} --limit 10')}")
