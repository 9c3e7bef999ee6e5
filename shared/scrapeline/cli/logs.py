"""`logs`."""

import argparse
import sys
import textwrap

from scrapeline.cli import OK
from scrapeline.cli.output import note, say, say_json
from scrapeline.cli.runs import stoppable_workspace
from scrapeline.extract import json_text
from scrapeline.extract.timestamps import iso
from scrapeline.monitoring.log_lines import LogLine
from scrapeline.operations import logs as operation
from scrapeline.operations.text import one_line
from scrapeline.operations.views import log_view

_ONLY_IN_JSON = ("trace_id", "request_id", "worker", "exception", "exception_name")


def logs(args: argparse.Namespace) -> int:
    is_empty = True
    with stoppable_workspace(args) as (workspace, stop):
        for line in operation.logs(
            workspace, args.target, job=args.job, since=args.since, follow_until=stop if args.follow else None
        ):
            if stop.is_set():
                break
            is_empty = False
            if args.json:
                say_json(log_view(line))
            else:
                say(_text(line))
            sys.stdout.flush()
    if is_empty and not stop.is_set():
        note("Nothing was logged in that time. --since goes further back.")
    return OK


def _text(line: LogLine) -> str:
    fields = (f"{name}={_word(value)}" for name, value in line.fields.items() if name not in _ONLY_IN_JSON)
    text = f"{iso(line.at)} {line.source:<9} {one_line(line.level):<7} "
    text += " ".join(map(one_line, (line.message, *fields)))
    # Indented, so that no text in it can pass for a line of the log.
    trace = line.fields.get("exception")
    return f"{text}\n{textwrap.indent(str(trace), '    ')}" if trace else text


def _word(value: object) -> str:
    return value if isinstance(value, str) and value.split() == [value] else json_text.dumps(value)
