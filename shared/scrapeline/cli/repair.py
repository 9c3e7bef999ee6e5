"""`repair`."""

import argparse

from scrapeline.cli import NEEDS_ATTENTION, OK
from scrapeline.cli.output import command, count, note, say, say_json, shown
from scrapeline.operations.command_lines import deploy_command
from scrapeline.operations.repair import RepairReport, TargetFile, diagnose
from scrapeline.operations.text import one_line
from scrapeline.operations.views import repair_view
from scrapeline.operations.workspace import open_workspace
from scrapeline.repair.editing import as_toml
from scrapeline.targets import Project

_VALUE_WIDTH = 50


def repair(args: argparse.Namespace) -> int:
    project = Project(args.project)
    target, file = project.target(args.target), TargetFile(project, args.target)
    with open_workspace(args.project, args.env) as workspace:
        diagnosis = diagnose(workspace, target, known_from=args.known_from, pages=args.limit)
        is_paused = bool(workspace.pipeline.states.get(target.name).paused)
    if args.json:
        for finding in diagnosis.findings:
            say_json(repair_view(finding))
    else:
        _show(diagnosis)
    tell = note if args.json else say
    if diagnosis.unchecked:
        tell("\nNot checked:\n" + "\n".join(f"  {one_line(why)}" for why in diagnosis.unchecked))
    left = sum(finding.locator is None for finding in diagnosis.findings)
    if left < len(diagnosis.findings):
        text = file.with_repairs(diagnosis.findings)
        tell("\n" + "\n".join(file.diff(text)))
        if args.write:
            file.write(text)
            tell(_after_writing(args, file, diagnosis, is_paused))
        else:
            tell("\nNothing was changed. To apply this, run the command again with --write.")
    elif not left:
        tell("\nNo selector is broken on these pages, so there is nothing to repair.")
    if left:
        tell(
            f"\nLeft to mend by hand: {count(left, 'selector')}. `try {args.target} URL` shows what a page gives."
        )
    return NEEDS_ATTENTION if left and args.write else OK


def _after_writing(
    args: argparse.Namespace, file: TargetFile, diagnosis: RepairReport, is_paused: bool
) -> str:
    steps = [f"reparse {args.target} --dry-run", f"reparse {args.target}"]
    if is_paused:
        steps.append(f"resume {args.target}")
    if diagnosis.needs_a_run(is_paused=is_paused):
        steps[1] = f"run {args.target}"
    lines = [command(args, step) for step in steps]
    if args.env:
        lines.insert(1, deploy_command(args.project, args.env))
    return f"\nWrote {file.name}. Next:\n" + "\n".join(f"  {line}" for line in lines)


def _show(diagnosis: RepairReport) -> None:
    pages = ", ".join(f"{number:,} {name}" for name, number in diagnosis.pages.items())
    say(f"Run {diagnosis.run} against dataset {diagnosis.revision}\nPages compared: {pages}")
    for finding in diagnosis.findings:
        say(f"\n{one_line(finding.key)} finds {finding.before.part:,} of {finding.before.of:,} known")
        if finding.locator is None:
            say(f"  No proposal. {one_line(finding.remark)}")
            continue
        fallback = {"fallback": [finding.fallback.written]} if finding.fallback else {}
        after, verified = finding.after, finding.verified
        say(
            f"  {as_toml(finding.locator.written | fallback)} finds {after.part:,} of {after.of:,}"
            + (f", {verified.part:,} of {verified.of:,} held back to verify it" if verified.of else "")
            + (f"; {finding.changed:,} changed on the site" if finding.changed else "")
        )
        if finding.finds_fewer:
            gives, had = finding.total
            say(f"  That is fewer than were known: {gives:,} in all, where there were {had:,}.")
        for url, known, found in finding.examples:
            was = "" if known == found else f", was {shown(known, _VALUE_WIDTH)}"
            say(f"    {shown(found, _VALUE_WIDTH)}{was}  {one_line(url)}")
        if finding.remark:
            say(f"  {one_line(finding.remark)}")
