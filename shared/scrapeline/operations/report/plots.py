"""What is charted of a target's runs. The report and the console each draw it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from scrapeline.jobs.counts import OUTCOMES
from scrapeline.operations.figures import dollars, number, share
from scrapeline.operations.report.facts import Point
from scrapeline.targets.units import DAY, HOUR, MINUTE

Series = Mapping[str, Sequence[float | None]]
"""By name, a value for each run."""

_FIELDS_SHOWN = 6


class Plot(NamedTuple):
    title: str
    series: Series
    unit: Callable[[float], str]
    is_stacked: bool = False

    @property
    def is_a_share(self) -> bool:
        """Shares are drawn as lines from 0 to 1, and all else as bars."""
        return self.unit is share


def plots_of(points: Sequence[Point]) -> Iterator[Plot]:
    signals = [point.signals for point in points]
    volume = {"pages": [s.jobs for s in signals], "valid records": [s.records for s in signals]}
    yield Plot("Volume", volume, number)
    seen = [str(name) for name in OUTCOMES if any(name in s.outcomes for s in signals)]
    outcomes = {name: [s.outcomes.get(name) for s in signals] for name in seen}
    yield Plot("Fetches by outcome", outcomes, number, is_stacked=True)
    retries = {
        "share of fetches": [s.retry_rate for s in signals],
        "that succeed": [s.retry_success_rate for s in signals],
    }
    yield Plot("Retries", retries, share)
    yield Plot("Completeness by field", _least_complete(points), share)
    oldest = max(point.data_age or 0 for point in points)
    units = (("days", DAY), ("hours", HOUR), ("minutes", MINUTE))
    unit, length = next((u for u in units if oldest >= 3 * u[1]), ("seconds", 1))
    ages = {
        f"age of the data as each run ended, in {unit}": [p.data_age and p.data_age / length for p in points]
    }
    yield Plot("Freshness", ages, number)
    services = [name for name in signals[0].cost_by_service if any(s.cost_by_service[name] for s in signals)]
    costs = {name: [s.cost_by_service[name] for s in signals] for name in services}
    yield Plot("Cost on AWS", costs, dollars, is_stacked=True)


def _least_complete(points: Sequence[Point]) -> Series:
    """The completeness of the few fields worth showing. Those that have changed the most come first."""
    paths = dict.fromkeys(path for point in points for path in point.signals.completeness)
    series = {path: [point.signals.completeness.get(path) for point in points] for path in paths}

    def interest(path: str) -> tuple[float, float]:
        known = [filled for filled in series[path] if filled is not None]
        return min(known) - max(known), min(known)

    return {path: series[path] for path in sorted(series, key=interest)[:_FIELDS_SHOWN]}
