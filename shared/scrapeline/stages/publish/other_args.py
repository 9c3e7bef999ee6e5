"""Notices a run that loses records because it was sent to another part of the site than the run before."""

from collections.abc import Mapping

from scrapeline.runs.run import Run
from scrapeline.stages.publish.draft import Unreached
from scrapeline.storage.runs import Runs

_LONGEST_ARGS = 150


def warning_of_other_args(runs: Runs, run: Run, last_published: str, unreached: Unreached) -> str:
    """Empty if there is nothing to say."""
    if run.partial or not (unreached.removed or unreached.in_doubt):
        return ""
    if (before := runs.get(last_published)) is None:
        return ""
    if run.args != before.args:
        cause = f"This run has {_shown(run.args)}, and the last published one had {_shown(before.args)}."
    elif run.args and before.partial:
        cause = f"This run has {_shown(run.args)} as the last published one had, but that one was partial."
    else:
        return ""
    effects = [
        f"{verb} {count:,} record{'' if count == 1 else 's'}"
        for verb, count in (("removes", unreached.removed), ("counts towards removing", unreached.in_doubt))
        if count
    ]
    return (
        f"{cause} Its dataset {' and '.join(effects)} that it did not reach. "
        "To keep such records, run with --partial, after a `rollback` if this was published."
    )


def _shown(args: Mapping[str, str]) -> str:
    text = " ".join(f"--arg {name}={value}" for name, value in args.items()) or "no --arg"
    return text if len(text) <= _LONGEST_ARGS else f"{text[:_LONGEST_ARGS]}..."
