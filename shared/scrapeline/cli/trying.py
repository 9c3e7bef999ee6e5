"""`try`."""

import argparse
from collections import Counter

from scrapeline.cli import NEEDS_ATTENTION, OK
from scrapeline.cli.output import count, say, say_json
from scrapeline.extract import json_text
from scrapeline.operations.authoring import (
    SamplePage,
    SampleSource,
    Tried,
    TriedRecord,
    get_sample,
    link_view,
    try_sample,
)
from scrapeline.operations.text import one_line
from scrapeline.targets import Project, Target
from scrapeline.targets.scope import Scope

_RECORDS_SHOWN = 3
_LINKS_SHOWN = 5
_VALUE_WIDTH = 60


def try_page(args: argparse.Namespace) -> int:
    project = Project(args.project)
    target = project.target(args.target)
    tried = try_sample(target, Scope(project.root, target), sample_for(args, target), debug=True)
    if args.json:
        say_json(tried.view())
    else:
        _show(tried, everything=args.all)
    return NEEDS_ATTENTION if tried.needs_attention else OK


def sample_for(args: argparse.Namespace, target: Target) -> SamplePage:
    wanted = SampleSource(args.source, args.page, args.url, dict(args.context))
    return get_sample(args.project, args.env, target, wanted)


def page_type(sample: SamplePage) -> str:
    return sample.asked.page + (" (a guess; --page names another)" if sample.guessed else "")


def _show(tried: Tried, *, everything: bool) -> None:
    capture = tried.sample.capture
    size = count(len(capture.body), "byte") + " as rendered" * capture.rendered
    say(f"{capture.url}, {size}\nPage type: {page_type(tried.sample)}")
    if tried.failure:
        say(f"\n{tried.failure}")
    _show_records(tried.records, everything=everything)
    if not tried.failure:
        _show_links(tried, everything=everything)
    if tried.hints:
        say("\nHints\n" + "\n".join(f"  {one_line(hint)}" for hint in tried.hints))


def _show_records(records: list[TriedRecord], *, everything: bool) -> None:
    invalid = [place for place, record in enumerate(records) if record.problems]
    shown = sorted(
        {*range(len(records))[: None if everything else _RECORDS_SHOWN], *invalid[:_RECORDS_SHOWN]}
    )
    for place in shown:
        fields, problems = records[place]
        say(f"\nRecord {place + 1} of {len(records):,}{', quarantined' if problems else ''}")
        names = [one_line(told.field) for told in fields]
        values = [json_text.dumps(told.value) for told in fields]
        if not everything:
            values = [one_line(value, _VALUE_WIDTH) for value in values]
        name_width = max(map(len, names), default=0)
        value_width = min(max(map(len, values), default=0), _VALUE_WIDTH)
        for told, name, value in zip(fields, names, values, strict=True):
            why = "; ".join(filter(None, (told.source, *told.notes)))
            say(f"  {name:<{name_width}}  {value:<{value_width}}  {one_line(why)}".rstrip())
        for problem in problems:
            say(f"  ! {one_line(problem)}")
    if len(shown) < len(records):
        say(f"\n{count(len(records), 'record')}, {len(invalid):,} quarantined. --all shows every one.")
        empty = Counter(
            told.field for record in records for told in record.fields if told.value in (None, [])
        )
        for name, number in empty.items():
            say(f"  {one_line(name)}: no value in {number:,}")


def _show_links(tried: Tried, *, everything: bool) -> None:
    say(f"\n{count(len(tried.links), 'link')}")
    numbers = Counter(link.page for link in tried.links)
    width = max(map(len, numbers), default=0)
    for page, number in numbers.items():
        for link in [link for link in tried.links if link.page == page][
            : None if everything else _LINKS_SHOWN
        ]:
            more = {key: value for key, value in link_view(link).items() if key not in ("page", "url")}
            details = one_line(json_text.dumps(more), None if everything else _VALUE_WIDTH) if more else ""
            say(f"  {page:<{width}}  {link.url}  {details}".rstrip())
        if not everything and number > _LINKS_SHOWN:
            say(f"  {page:<{width}}  and {number - _LINKS_SHOWN:,} more, which --all shows")
    for reason, number in tried.dropped.items():
        say(f"  dropped: {number:,} {reason}")
    for idle in tried.idle_follows:
        say(f"  {one_line(idle)}")
