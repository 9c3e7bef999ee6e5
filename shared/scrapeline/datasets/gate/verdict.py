"""Applies every rule to a new revision, and saves in its manifest the history for judging the next."""

from collections.abc import Callable, Mapping
from functools import cache

from scrapeline.datasets.gate.comparison import comparisons
from scrapeline.datasets.gate.drift import judge_field
from scrapeline.datasets.gate.findings import Finding, Rule
from scrapeline.datasets.gate.habits import Habit, Habits
from scrapeline.datasets.gate.profile import Profile, Summary, remember
from scrapeline.datasets.gate.quarantine import Quarantine, judge_quarantine
from scrapeline.datasets.gate.rereading import Rereading, is_borne_out, judge_losses
from scrapeline.datasets.gate.sample import Sample
from scrapeline.datasets.gate.totals import judge_totals
from scrapeline.datasets.manifest import Manifest
from scrapeline.jobs.ledger import Ledger
from scrapeline.jobs.states import State
from scrapeline.targets import Field, Target

_WHOLE_RECORD = ""
"""The path under which a page type's own habit is kept. No sampled field has it."""


def pass_judgement(
    target: Target,
    manifest: Manifest,
    base: Manifest | None,
    *,
    profile: Profile,
    sample: Sample,
    quarantine: Mapping[str, Quarantine],
    ledger: Ledger,
    unreached: int = 0,
    rereading: Mapping[str, Rereading] = {},
) -> list[Finding]:
    """Judges a revision, and writes the findings and history into `manifest`. No findings means publish.

    `unreached` counts the records that stay although the run did not reach their pages.
    """
    history, known = _learnt(base, is_partial=manifest.partial)
    findings: list[Finding] = []
    habits: Habits = {page: dict(known.get(page, {})) for page in target.pages}
    ticking = set()

    for page in (page for page in target.pages if page in quarantine):
        habit = known.get(page, {}).get(_WHOLE_RECORD)
        usual = habit.peak(Rule.QUARANTINED) if habit else None
        share, found = judge_quarantine(target.gate, page, quarantine[page], usual)
        habits[page][_WHOLE_RECORD] = (habit or Habit()).after_a_run().with_peaks([(Rule.QUARANTINED, share)])
        findings += found

    for page in (page for page in target.pages if page in rereading):
        habit = habits[page].get(_WHOLE_RECORD, Habit())
        habit = habit if page in quarantine else habit.after_a_run()
        share, found = judge_losses(target.gate, page, rereading[page], habit.peak(Rule.SHRINK))
        habits[page][_WHOLE_RECORD] = habit.with_peaks([(Rule.SHRINK, share)])
        findings += found

    for page in (page for page in target.pages if base and page in sample.pages):
        assert base
        # Fields that are no longer there are forgotten, or an object keyed by ids would grow this for ever.
        habits[page] = {path: habit for path, habit in habits[page].items() if path == _WHOLE_RECORD}
        for field in comparisons(sample.pages[page], _edits(target, page, base)):
            habit = known.get(page, {}).get(field.path, Habit())
            declared_type = _declared_type(target.pages[page].fields, field.path)
            verdict = judge_field(
                target.gate, page, field, habit, declared_type, is_sampled=page in rereading
            )
            habits[page][field.path] = verdict.habit
            findings += verdict.findings
            if verdict.is_ticking:
                ticking.add((page, field.path))

    of_totals = judge_totals(
        target.gate,
        profile,
        size=manifest.size,
        last_size=base.size if base else None,
        dead=ledger.states.get(State.DEAD, 0) - sum(each.dead_set_aside for each in rereading.values()),
        jobs=ledger.total - sum(each.set_aside for each in rereading.values()),
        history=history,
        unreached=unreached if manifest.partial else None,
        declared={name: None if page.parser else page.fields for name, page in target.pages.items()},
        adaptive=rereading,
    )
    of_totals = [f for f in of_totals if f.page not in rereading or is_borne_out(target.gate, f, sample)]
    manifest.findings = [
        *(f for f in of_totals if f.rule is Rule.FILL_DROP or (f.page, f.field) not in ticking),
        *findings,
    ]
    is_same_run = base is not None and base.run == manifest.run
    # A held revision becomes current only by being accepted, and then its totals alone are the baseline.
    earlier = [] if manifest.findings else history[:-1] if is_same_run else history
    manifest.history = remember(earlier, profile.summary(manifest.size))
    # A run that is published again is compared with itself, which says nothing of how the site changes.
    is_repeat = is_same_run and not findings
    manifest.habits = known if is_repeat else {page: paths for page, paths in habits.items() if paths}
    return manifest.findings


def _learnt(base: Manifest | None, *, is_partial: bool) -> tuple[list[Summary], Habits]:
    """A full run is judged by full runs alone, if there have been any: one season need not look like the site."""
    if base is None:
        return [], {}
    baseline = base.baseline if is_partial else base.full_baseline or base.baseline
    return baseline.history, baseline.habits


def _edits(target: Target, page: str, base: Manifest) -> Callable[[str, str], bool]:
    now = target.definition(page)

    @cache
    def is_edited(name: str, parser_version: str) -> bool:
        if parser_version == target.parser_version(page):
            return False
        # What a Python parser gives has no definition of its own, so any edit may have changed it.
        return name not in now or now[name] != base.definitions.get(parser_version, {}).get(name)

    return is_edited


def _declared_type(fields: Mapping[str, Field], path: str) -> str | None:
    name, _, rest = path.partition(".")
    if name not in fields:
        return None
    return _declared_type(fields[name].fields, rest) if rest else fields[name].type
