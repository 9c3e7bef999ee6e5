"""The rules for an adaptive page type, of which a run reads a small part, and not a typical one."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt

from scrapeline.datasets.gate.findings import Finding, Rule, exceeds, percent
from scrapeline.datasets.gate.sample import FEWEST_CHANGES, Sample, Sampled
from scrapeline.datasets.gate.values import Value
from scrapeline.targets.gate import DRIFT_LIMIT, GateSettings

_STANDARD_ERRORS = 2
_FEWEST_EMPTIED = 3
"""So many pages are enough, if they are all that the run read, and all have lost everything."""


@dataclass
class Rereading:
    """What became of the known pages of one type that had a job."""

    records_before: int = 0
    records: int = 0
    losers: int = 0
    """The pages that have fewer records than they had."""
    set_aside: int = 0
    """The jobs that are no fair sample: they made no request, or their pages had failed or were suspects."""
    dead_set_aside: int = 0


def judge_losses(
    settings: GateSettings, page: str, run: Rereading, usual: float
) -> tuple[float, list[Finding]]:
    """Returns the share of their records that the pages lost. The dataset's size would show only a part of it."""
    if run.records >= run.records_before:
        return 0.0, []
    share = 1 - run.records / run.records_before
    fewest = FEWEST_CHANGES if run.records else _FEWEST_EMPTIED
    if settings.shrink is None or run.losers < fewest or not exceeds(share - usual, settings.shrink):
        return share, []
    sentence = (
        f"The pages of type {page} that the run fetched again have {run.records:,} "
        f"record{'' if run.records == 1 else 's'}, {percent(share)} fewer than the "
        f"{run.records_before:,} that they had."
    )
    return share, [Finding(Rule.SHRINK, run.records_before, run.records, sentence)]


def at_least(share: float, weights: Sequence[float]) -> float:
    """The share that the whole site probably has at least, if records with these weights show `share`."""
    if not weights:
        return share
    as_good_as = sum(weights) ** 2 / sum(weight**2 for weight in weights)
    return share - _STANDARD_ERRORS * sqrt(max(share * (1 - share), 0) / as_good_as)


def is_borne_out(settings: GateSettings, finding: Finding, sample: Sample) -> bool:
    """Whether a field's totals have moved because its values have, and not because other pages were read."""
    if not (finding.field and (page := sample.pages.get(finding.page or "")) and page.rereadings):
        return True
    path, limit = finding.field, min(DRIFT_LIMIT, settings.fill_drop or 1)

    def values(record: Sampled) -> dict[str, Value]:
        return {name: value for name, value in record.values.items() if f"{name}.".startswith(f"{path}.")}

    pairs = list(zip(page.reread.records, page.rereadings, strict=True))
    had = [old.runs for old, _ in pairs if values(old)]
    changed = sum(old.runs for old, new in pairs if values(old) and values(old) != values(new))
    # New records have nothing to be compared with, so if there are many, the totals must speak for them.
    known = page.reread.weight * sum(old.runs for old, _ in pairs)
    return bool(had and at_least(changed / sum(had), had) > limit) or page.added.count > limit * known
