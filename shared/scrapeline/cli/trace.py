"""`trace`: a job's history, and the evidence behind a record."""

import argparse
import sys

from scrapeline.cli import FAILED, OK
from scrapeline.cli.output import say, say_json, shown
from scrapeline.datasets.rows import Row
from scrapeline.extract import json_text
from scrapeline.extract.timestamps import iso
from scrapeline.operations import evidence
from scrapeline.operations.evidence import Reproduction, reproduce
from scrapeline.operations.text import one_line
from scrapeline.operations.views import trace_view
from scrapeline.operations.workspace import open_workspace

_RECORDS_SHOWN = 5


def trace(args: argparse.Namespace) -> int:
    with open_workspace(args.project, args.env) as workspace:
        found = evidence.trace(workspace, args.id)
        again = reproduce(workspace, found) if args.reproduce else []
        if args.screenshot:
            args.screenshot.write_bytes(evidence.screenshot(workspace, found))
        if args.pdf:
            args.pdf.write_bytes(evidence.pdf(workspace, found))
    holds = all(result.holds for result in again)
    if args.json:
        view = trace_view(found, again)
        say_json(dict(view["job"] or {}) | view)  # Scripts also read the job's keys at the top.
    elif not args.body:
        show_trace(found)
        _show_reproductions(again)
    elif sys.stdout.isatty():
        say(found.body().decode(errors="replace").replace("\r\n", "\n"))
    else:
        sys.stdout.buffer.write(found.body())
    return OK if holds else FAILED


def show_trace(found: evidence.Trace) -> None:
    if job := found.job:
        say(f"Job {job.id}: {job.state}, after {job.attempts} of {job.max_attempts} attempts")
        say(f"  URL       {job.url}\n  page      {job.page}, parser version {job.parser_version}")
        say(f"  run       {job.run}\n  found on  {job.parent or 'a start URL'}, at depth {job.depth}")
        if job.failure:
            say(f"  failure   {job.failure}: " + job.detail.strip().replace("\n", "\n" + " " * 12))
        say("\nHistory")
        for step in job.transitions:
            say(f"  {iso(step.at)}  {step.state:<11}  {step.note}".rstrip())
    say("\nEvidence")
    for name, value in (trace_view(found)["evidence"] or {"unavailable": found.why_no_capture}).items():
        if value is not None and name != "headers":
            say(f"  {name:<11}  {one_line(str(value))}")
    if "screenshot" in found.pictures:
        say("  To save the screenshot, add --screenshot FILE.png")
    if "pdf" in found.pictures:
        say("  To save the PDF, add --pdf FILE.pdf")
    for row, selectors in zip(found.rows[:_RECORDS_SHOWN], found.selectors, strict=False):
        say(f"\nRecord {row.id}, {found.standing}")
        _show_values(row, selectors)
    if job and job.records and not found.rows:
        say("\nTo see this page's records and where each value came from, trace its URL or a record's id.")
    if len(found.rows) > _RECORDS_SHOWN:
        say(f"\nAnd {len(found.rows) - _RECORDS_SHOWN:,} more records; --json has them all.")
    for held in found.quarantined:
        say(f"\n{'Rejected' if held.rejected else 'In quarantine'}\n  {held.values}")
        say("\n".join(f"  {one_line(problem)}" for problem in held.problems))


def _show_values(row: Row, selectors: evidence.Selectors | None) -> None:
    for name, value in json_text.loads(row.values).items():
        say(f"  {one_line(name)} = {shown(value, 400)}")
        for path, selector in (selectors or {}).items():
            if selector and (path == name or path.startswith((f"{name}.", f"{name}[0]."))):
                say(f"      {'' if path == name else f'{path} '}from {one_line(selector)}")
    if selectors is None:
        say("  No selectors are shown: the parser is in Python or has changed since, or the capture is gone.")


def _show_reproductions(results: list[Reproduction]) -> None:
    for result in (result for result in results if not result.holds):
        parser = "the same parser" if result.same_parser else "today's parser, which has changed since"
        say(f"\nRecord {result.id} is not reproduced by {parser}. {result.failure or ''}".rstrip())
        for name, (stored, now) in result.differences.items():
            say(f"  {one_line(name)}: stored {shown(stored)}, now {shown(now)}")
    if results and all(result.holds for result in results):
        say("\nReproduced: the capture gives the same values again.")
