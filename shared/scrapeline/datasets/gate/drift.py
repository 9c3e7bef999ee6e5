"""The rules that judge a field by how its records changed, against how that field usually changes."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from scrapeline.datasets.gate.comparison import FieldComparison, ValueChange, weight_of
from scrapeline.datasets.gate.dates import day_of, read_dates
from scrapeline.datasets.gate.findings import Finding, Rule, ShownChange, exceeds, percent
from scrapeline.datasets.gate.habits import Habit
from scrapeline.datasets.gate.looks import has_digits
from scrapeline.datasets.gate.newcomers import FEWEST_NEWCOMERS, oddities
from scrapeline.datasets.gate.numbers import is_count, read_numbers
from scrapeline.datasets.gate.rereading import at_least
from scrapeline.datasets.gate.sample import FEWEST_CHANGES
from scrapeline.datasets.gate.signs import FieldSigns
from scrapeline.datasets.gate.texts import read_texts
from scrapeline.datasets.gate.values import Value
from scrapeline.targets.gate import DRIFT_LIMIT, GateSettings

_SHOWN = 3
_SHOWN_CHARACTERS = 60


class Symptom(NamedTuple):
    """A sign of breakage, with the share of the records that show it."""

    rule: Rule
    share: float
    is_enough: bool
    """Whether more records show it than chance would explain."""
    sentence: str
    shown: tuple[ShownChange, ...]


class FieldVerdict(NamedTuple):
    findings: list[Finding]
    habit: Habit
    """The field's habit, updated with this run."""
    is_ticking: bool
    """Whether the field is a counter or a timestamp, whose changes are no sign of breakage."""


def judge_field(
    settings: GateSettings,
    page: str,
    field: FieldComparison,
    habit: Habit,
    declared_type: str | None,
    *,
    is_sampled: bool,
) -> FieldVerdict:
    """`is_sampled` says that the run read only some of the type's pages, so that its shares have a margin of error."""
    reading = _read(field, habit, declared_type)
    symptoms = [*_of_changes(field, reading), *_of_newcomers(field, declared_type)]
    learnt = habit.after_a_run()
    if len(field.compared) >= FEWEST_CHANGES:
        total = weight_of(field.compared)
        everyday = {kind: weight_of(changes) / total for kind, changes in reading.everyday.items()}
        learnt = habit.after_a_run(compared=total, changed=weight_of(field.changes)).with_peaks(
            everyday.items()
        )
    # With no history, many signs are not looked for. Record them now, or the next run would take them for
    # new.
    seen = (
        symptoms if habit.is_known else [*symptoms, *_of_changes(field, _read(field, learnt, declared_type))]
    )
    learnt = learnt.with_peaks((symptom.rule, symptom.share) for symptom in seen if symptom.is_enough)

    is_ticking = habit.is_volatile and _ticks(field, declared_type)
    if is_ticking or settings.exempts(page, field.path):
        return FieldVerdict([], learnt, is_ticking)
    weights = [change.pair.weight for change in field.compared] if is_sampled else []
    findings = [
        _finding(page, field.path, symptom, habit)
        for symptom in symptoms
        if symptom.is_enough and _is_over_its_limit(settings, symptom, habit, weights)
    ]
    return FieldVerdict(findings, learnt, is_ticking)


def _is_number(value: Value) -> bool:
    return value.number is not None


def _read(field: FieldComparison, habit: Habit, declared_type: str | None) -> FieldSigns:
    if field.mostly(_is_number):
        return read_numbers(field, habit, declared_type)
    return read_dates(field, habit) if field.mostly(day_of) else read_texts(field, habit)


def _ticks(field: FieldComparison, declared_type: str | None) -> bool:
    """Whether a field that changes in every run is a counter or a timestamp, and has not stopped being one.

    A price that changes so often can still be in the wrong currency, and a headline can be a banner.
    """
    values = {change.new for change in field.compared}
    if len(values) == 1 and not any(has_digits(value) and value.number != 0 for value in values):
        return False
    return is_count(field, declared_type) if field.mostly(_is_number) else field.mostly(has_digits)


def _of_changes(field: FieldComparison, reading: FieldSigns) -> Iterator[Symptom]:
    """Measures each sign. A change counts only for the first widespread one, so one key can allow it."""
    explained: set[str] = set()
    for sign in reading.signs:
        if not (changes := [change for change in sign.changes if change.pair.after.id not in explained]):
            continue
        among = field.compared if sign.among is None else sign.among.compared
        share = weight_of(changes) / weight_of(among)
        if share > DRIFT_LIMIT:
            explained.update(change.pair.after.id for change in changes)
        which = "its records" if sign.among is None else f"the records that {sign.among.which}"
        sentence = f"{sign.what} in {percent(share)} of {which}"
        yield Symptom(sign.rule, share, len(changes) >= FEWEST_CHANGES, sentence, _shown(changes))


def _of_newcomers(field: FieldComparison, declared_type: str | None) -> Iterator[Symptom]:
    total = weight_of(field.compared) + len(field.newcomers) * field.newcomer_weight
    explained: set[str] = set()
    for rule, records, what in oddities(field, is_count=is_count(field, declared_type)):
        records = [record for record in records if record.id not in explained]
        share = len(records) * field.newcomer_weight / total
        if share > DRIFT_LIMIT:
            explained.update(record.id for record in records)
        shown = tuple(
            ShownChange(new.url, None, _cut(new.values[field.path]), (new.id,)) for new in records[:_SHOWN]
        )
        sentence = f"{what} in new records that are {percent(share)} of the run's"
        yield Symptom(rule, share, len(records) >= FEWEST_NEWCOMERS, sentence, shown)


def _is_over_its_limit(
    settings: GateSettings, symptom: Symptom, habit: Habit, weights: Sequence[float]
) -> bool:
    if symptom.rule is Rule.REWRITTEN and not habit.is_steady:
        return False  # It may be a field that always changes.
    limit: float | None = getattr(settings, symptom.rule)
    return limit is not None and exceeds(at_least(symptom.share, weights) - habit.peak(symptom.rule), limit)


def _finding(page: str, path: str, symptom: Symptom, habit: Habit) -> Finding:
    usual = habit.peak(symptom.rule)
    before = f", against at most {percent(usual)} in recent runs" if habit.is_known or usual else ""
    urls = tuple(dict.fromkeys(change.url for change in symptom.shown))
    sentence = f"{page}.{path} {symptom.sentence}{before}."
    return Finding(symptom.rule, usual, symptom.share, sentence, page, path, urls, symptom.shown)


def _shown(changes: Sequence[ValueChange]) -> tuple[ShownChange, ...]:
    return tuple(
        ShownChange(pair.after.url, *_differing_parts(old, new), tuple({pair.before.id: 0, pair.after.id: 0}))
        for old, new, pair in changes[:_SHOWN]
    )


def _differing_parts(old: Value, new: Value) -> tuple[str, str]:
    """Cuts two texts to the part where they differ, since long texts may begin alike."""
    same = next((at for at, (a, b) in enumerate(zip(old.text, new.text, strict=False)) if a != b), None)
    same = min(len(old.text), len(new.text)) if same is None else same
    start = same - _SHOWN_CHARACTERS // 3 if same > _SHOWN_CHARACTERS * 2 // 3 else 0
    return _cut(old, start), _cut(new, start)


def _cut(value: Value, start: int = 0) -> str:
    end = start + _SHOWN_CHARACTERS
    return f"{'…' if start else ''}{value.text[start:end]}{'…' if len(value.text) > end else ''}"
