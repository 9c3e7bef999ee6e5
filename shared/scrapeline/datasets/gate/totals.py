"""The rules that go by a run's totals: its size, its dead letters, and each field's fill, variety and level."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from statistics import median_low
from typing import NamedTuple

from scrapeline.datasets.gate.findings import Finding, Rule, exceeds, percent
from scrapeline.datasets.gate.profile import FieldProfile, FieldSummary, Level, Profile, Summary
from scrapeline.targets import Field
from scrapeline.targets.gate import GateSettings

# In a dataset of under ten records, fewer losses than this are everyday churn.
_FEWEST_LOST = 4

Declared = Mapping[str, Mapping[str, Field] | None]
"""Each page type's fields, or None if a Python parser decides them."""

_FEWEST_RECORDS = 10
# A run that reads everything sees the same records again, so a smaller sample is enough.
_FEWEST_OF_A_WHOLE_RUN = 5
# A finding on these must also be borne out by the same records' old values.
_FEWEST_REREAD = 3
_ENOUGH_TO_LEARN_FROM = 30
_LEAST_THAT_CAN_VANISH = 0.05
_LEFT_WHEN_VANISHED = 0.05

# Chance gives a G statistic this high about once in 30,000 tries. Every field of every run is a try.
_BEYOND_CHANCE = 16


class _Share(NamedTuple):
    part: int
    of: int

    @property
    def rate(self) -> float:
        return self.part / self.of if self.of else 0.0


class _FieldTotals(NamedTuple):
    """One field's totals in one run."""

    records: int
    field: FieldSummary
    is_whole: bool
    is_reread: bool = False
    """Whether its records are of an adaptive page type."""

    @property
    def fill(self) -> _Share:
        return _Share(self.field.filled, self.records)

    @property
    def variety(self) -> _Share:
        """The values that are not the commonest one."""
        return _Share(self.field.filled - self.field.commonest, self.field.filled)

    @property
    def fewest(self) -> int:
        if self.is_reread:
            return _FEWEST_REREAD
        return _FEWEST_OF_A_WHOLE_RUN if self.is_whole else _FEWEST_RECORDS


def judge_totals(
    settings: GateSettings,
    profile: Profile,
    *,
    size: int,
    last_size: int | None,
    dead: int,
    jobs: int,
    history: Sequence[Summary],
    declared: Declared | None = None,
    unreached: int | None = None,
    adaptive: Collection[str] = (),
) -> list[Finding]:
    """Judges a run's totals against recent runs. No findings means publish.

    `profile` covers the run's own valid records. `size` counts the dataset that it would publish, and
    `last_size` the current one. `history` has the published runs since the last accepted one, that included,
    with the newest last. For a partial run, `unreached` counts the records that it left alone.
    """
    if unreached is None:
        findings = list(_judge_size(settings, size, last_size, history))
    else:
        findings = list(_judge_size_of_part(settings, size - unreached, (last_size or 0) - unreached))
    findings += _judge_dead(settings, dead, jobs)
    run = profile.summary(size)
    for page in run.pages:
        emptied: list[str] = []
        for path in _paths_to_judge(profile, page, history, (declared or {}).get(page)):
            # If a whole group has emptied, its fields are not reported too.
            if settings.exempts(page, path) or path.startswith(tuple(emptied)):
                continue
            now = _field_totals(run, page, path)._replace(is_reread=page in adaptive)
            earlier = [_field_totals(old, page, path) for old in history if page in old.pages]
            for finding in _judge_field(settings, profile, page, path, now, _comparable(now, earlier)):
                findings.append(finding)
                if finding.rule is Rule.FILL_DROP:
                    emptied.append(f"{path}.")
    return findings


def _judge_size(
    settings: GateSettings, size: int, last_size: int | None, history: Sequence[Summary]
) -> Iterator[Finding]:
    if settings.shrink is None or not last_size or size >= last_size:
        return
    # A slow slide is held once it amounts to two of the largest shrinks allowed.
    slide = 1 - (1 - settings.shrink) ** 2
    largest = max([last_size, *(run.size for run in history)])
    for before, limit, which in ((last_size, settings.shrink, "the last"), (largest, slide, "a recent one")):
        lost = before - size
        is_telling = before >= _FEWEST_RECORDS or lost >= _FEWEST_LOST or not size
        if is_telling and exceeds(lost / before, limit):
            sentence = (
                f"The dataset would have {size:,} record{'' if size == 1 else 's'}, "
                f"{percent(lost / before)} fewer than {which}, which had {before:,}."
            )
            yield Finding(Rule.SHRINK, before, size, sentence)
            return


def _judge_size_of_part(settings: GateSettings, size: int, before: int) -> Iterator[Finding]:
    """Both sizes are of the pages that a partial run reached. It may well be sent to one page that has gone."""
    lost = before - size
    is_telling = lost > 0 and (before >= _FEWEST_RECORDS or lost >= _FEWEST_LOST)
    if settings.shrink is not None and is_telling and exceeds(lost / before, settings.shrink):
        sentence = (
            f"The pages that this partial run read would have {size:,} record{'' if size == 1 else 's'}, "
            f"{percent(lost / before)} fewer than the {before:,} that they had."
        )
        yield Finding(Rule.SHRINK, before, size, sentence)


def _judge_dead(settings: GateSettings, dead: int, jobs: int) -> Iterator[Finding]:
    limit, share = settings.dead_letters, _Share(dead, jobs).rate
    if limit is not None and exceeds(share, limit):
        sentence = (
            f"Dead letters are {dead:,} of {jobs:,} jobs ({percent(share)}), "
            f"and the target tolerates {percent(limit)}."
        )
        yield Finding(Rule.DEAD_LETTERS, limit, share, sentence)


def _paths_to_judge(
    profile: Profile, page: str, history: Sequence[Summary], fields: Mapping[str, Field] | None
) -> list[str]:
    """The paths that have a history and that the target still declares. A group comes before its fields."""
    paths = {path for run in history if page in run.pages for path in run.pages[page].fields}
    if fields is not None:
        paths &= set(_declared_paths(fields))
    # Nothing is known of a field for which the profile had no room.
    return sorted(
        path for path in paths if path in profile.pages[page].fields or profile.has_room(page, path)
    )


def _declared_paths(fields: Mapping[str, Field]) -> Iterator[str]:
    for name, field in fields.items():
        yield name
        yield from (f"{name}.{path}" for path in _declared_paths(field.fields))


def _field_totals(run: Summary, page: str, path: str) -> _FieldTotals:
    kind = run.pages[page]
    return _FieldTotals(kind.records, kind.fields.get(path, FieldSummary()), run.is_whole)


def _judge_field(
    settings: GateSettings,
    profile: Profile,
    page: str,
    path: str,
    now: _FieldTotals,
    earlier: Sequence[_FieldTotals],
) -> Iterator[Finding]:
    kind = profile.pages[page]
    field = kind.fields.get(path) or FieldProfile(empty_at=kind.examples)

    def finding(rule: Rule, expected: float, found: float, what: str) -> Finding:
        positions = field.empty_at if rule is Rule.FILL_DROP else field.filled_at
        examples = tuple(profile.urls[position] for position in positions)
        return Finding(rule, expected, found, f"{page}.{path} {what}.", page, path, examples)

    if settings.fill_drop is not None and (fill := _fallen_fill(now, earlier, settings.fill_drop)):
        what = f"is filled in {_described(now.fill)}, down from {percent(fill.rate)}"
        yield finding(Rule.FILL_DROP, fill.rate, now.fill.rate, what)

    is_one_days_news = field.is_date and not now.is_whole
    if settings.constant and not is_one_days_news and (variety := _lost_variety(now, earlier)):
        same, usual = _Share(now.field.commonest, now.field.filled), 1 - variety.rate
        what = f"has the same value in {_described(same)}; its commonest value had about {percent(usual)}"
        yield finding(Rule.CONSTANT, usual, same.rate, what)

    factor, level = settings.level_factor, now.field.level
    if factor is not None and level and (before := _shifted_level(now, earlier, factor)):
        what = f"has a median of about {level.median:,.12g}, where it was about {before.median:,.12g}"
        yield finding(Rule.LEVEL_FACTOR, before.median, level.median, what)


def _described(share: _Share) -> str:
    return f"{share.part:,} of {share.of:,} records ({percent(share.rate)})"


def _comparable(now: _FieldTotals, earlier: Sequence[_FieldTotals]) -> Sequence[_FieldTotals]:
    """Runs of the same kind, if there are enough: a day's new records need not look like the archive."""
    alike = [run for run in earlier if run.is_whole == now.is_whole]
    return alike if sum(run.records for run in alike) >= _ENOUGH_TO_LEARN_FROM else earlier


def _fallen_fill(now: _FieldTotals, earlier: Sequence[_FieldTotals], limit: float) -> _Share | None:
    """The fill rate from which the field has fallen too far, if it has."""
    if now.records < now.fewest:
        return None

    def fell_from(before: _Share) -> bool:
        return exceeds(before.rate - now.fill.rate, limit)

    whole = [run.fill for run in earlier if run.is_whole and now.is_whole]
    if whole and fell_from(last := whole[-1]):
        all_to_none = last.rate == 1 and not now.field.filled
        if min(last.of, now.records) >= (now.fewest if all_to_none else _FEWEST_RECORDS):
            return last

    # Runs from before the field existed would dilute its rate.
    first = next((index for index, run in enumerate(earlier) if run.field.filled), 0)
    usual = _pooled(run.fill for run in earlier[first:])
    # Older runs count too, or a slow slide would take the baseline down with it.
    for before in (usual, *whole):
        if fell_from(before) and _beyond_chance(before, now.fill):
            return before
    # A rare field cannot fall by many points, so test whether it has vanished. A limit of 100% allows that
    # too.
    return _vanished(now.fill, [run.fill for run in earlier]) if limit < 1 else None


def _lost_variety(now: _FieldTotals, earlier: Sequence[_FieldTotals]) -> _Share | None:
    """How varied the field was, if it now has one value."""
    if now.field.filled < now.fewest:
        return None
    return _vanished(now.variety, [run.variety for run in earlier])


def _vanished(now: _Share, earlier: Sequence[_Share]) -> _Share | None:
    usual = _pooled(earlier)
    trace = usual.rate * _LEFT_WHEN_VANISHED
    if usual.rate < _LEAST_THAT_CAN_VANISH or now.rate > trace or not _beyond_chance(usual, now):
        return None
    # Some things come and go, such as the old price that is shown during a sale.
    gone_before = any(run.rate <= trace and run.of >= _FEWEST_RECORDS for run in earlier)
    return None if gone_before else usual


def _shifted_level(now: _FieldTotals, earlier: Sequence[_FieldTotals], factor: float) -> Level | None:
    """The level from which the field's numbers have moved too far, if they have."""
    level = now.field.level
    usual = _usual_level([run.field.level for run in earlier if run.field.level])
    if not level or not usual or min(level.numbers, usual.numbers) < now.fewest:
        return None
    lower, higher = sorted((usual, level), key=lambda each: each.median)
    # A wrong unit moves every number. Where cheap and dear things are mixed, the median can leap alone.
    quartiles_moved = min(higher.low / lower.low, higher.high / lower.high) > math.sqrt(factor)
    return usual if quartiles_moved and higher.median / lower.median > factor else None


def _usual_level(levels: Sequence[Level]) -> Level | None:
    if not levels:
        return None
    telling = [level for level in levels if level.numbers >= _FEWEST_RECORDS] or levels
    return Level(
        numbers=sum(level.numbers for level in levels),
        low=median_low(level.low for level in telling),
        median=median_low(level.median for level in telling),
        high=median_low(level.high for level in telling),
    )


def _pooled(shares: Iterable[_Share]) -> _Share:
    listed = list(shares)
    return _Share(sum(share.part for share in listed), sum(share.of for share in listed))


def _beyond_chance(before: _Share, now: _Share) -> bool:
    """The G-test: whether two rates explain the counts far better than one rate does."""
    gain = _log_likelihood(before) + _log_likelihood(now) - _log_likelihood(_pooled([before, now]))
    return 2 * gain > _BEYOND_CHANCE


def _log_likelihood(share: _Share) -> float:
    return sum(count * math.log(count / share.of) for count in (share.part, share.of - share.part) if count)
