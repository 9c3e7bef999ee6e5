"""How often a page changes, and so what a request for it is worth. Time is counted in runs.

A reading shows only whether the page has changed since the one before, not how often. So a page has no single
estimate, but a weight for each of a few rates, which every reading updates by Bayes' rule.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import sqrt
from operator import mul
from typing import NamedTuple

RATES = (0.0005, 0.002, 0.008, 0.03, 0.1, 0.3, 0.65, 0.98)
"""The chance of a change between two runs."""
FIRST_PRIOR = (0.2, 0.2, 0.2, 0.15, 0.1, 0.05, 0.05, 0.05)
"""The share of a page type's pages that have each rate, until its own pages have shown it."""
NO_EVIDENCE = (1.0,) * len(RATES)

_DRIFT = 0.002
"""The chance in each run that a page takes on a new rate."""
_BURST = 0.05
"""The chance that a change is followed by a spell at the next higher rate."""
_PAGES_BEHIND_FIRST_PRIOR = 5
_RUNS_A_CURE_LASTS = 3
_DEVIATIONS_BEYOND_CHANCE = 4
_FEWEST_SURPRISES = 3
_SMALLEST_UNEXPLAINED = 0.25
"""Less may be chance, and would put every page under suspicion where a sitemap always gives today's date."""

PerRate = Sequence[float]


class Outlook(NamedTuple):
    belief: list[float]
    """The chance of each rate."""
    stale: float
    """The chance that the page has changed by now, by its rate alone."""
    worth: float
    """What reading it in the next run adds, in runs of being fresh."""


def belief_of(prior: PerRate, evidence: PerRate) -> list[float]:
    weights = list(map(mul, prior, evidence))
    total = sum(weights)
    return [weight / total for weight in weights]


def chance_of_change(belief: PerRate, runs: int, suspicion: float) -> float:
    """`suspicion` is the chance that something else than its rate has changed the page in those runs."""
    return 1 - (1 - suspicion) * sum(map(mul, belief, _unchanged_after(runs)))


def outlook(prior: PerRate, evidence: PerRate, runs: int, suspicion: float) -> Outlook:
    """Of a page that was read `runs` ago."""
    belief = belief_of(prior, evidence)
    worth = sum(map(mul, belief, _worth_after(runs + 1))) + suspicion * _RUNS_A_CURE_LASTS
    return Outlook(belief, chance_of_change(belief, runs, 0), worth)


def learn(prior: PerRate, evidence: PerRate, runs: int, suspicion: float, *, has_changed: bool) -> PerRate:
    """The evidence after a reading. It leaves the prior out, so that a better one applies to every page at once."""
    unchanged = _unchanged_after(runs)
    likelihood = [1 - (1 - suspicion) * chance for chance in unchanged] if has_changed else unchanged
    belief = belief_of(prior, list(map(mul, evidence, likelihood)))
    if has_changed:
        rising = [chance * _BURST for chance in belief[:-1]]
        belief = [b - up + come for b, up, come in zip(belief, [*rising, 0], [0, *rising], strict=True)]
    kept = (1 - _DRIFT) ** runs
    return [kept * chance / usual + 1 - kept for chance, usual in zip(belief, prior, strict=True)]


def prior_from(beliefs: PerRate) -> list[float]:
    """Takes the sum of a page type's beliefs. No rate is ever ruled out, however many pages there are."""
    weight = _PAGES_BEHIND_FIRST_PRIOR + sum(beliefs) / 100
    sums = [total + weight * first for total, first in zip(beliefs, FIRST_PRIOR, strict=True)]
    return belief_of(sums, NO_EVIDENCE)


@dataclass
class Readings:
    """Compares the changes that some readings found with those that were expected."""

    pages: float = 0.0
    changed: float = 0.0
    expected: float = 0.0

    def add(self, chance: float, *, has_changed: bool) -> None:
        self.pages += 1
        self.changed += has_changed
        self.expected += chance

    def times(self, weight: float) -> "Readings":
        return Readings(self.pages * weight, self.changed * weight, self.expected * weight)

    @property
    def borne_out(self) -> float:
        """The share of the expected changes that were found."""
        return min((self.changed + 1) / (self.expected + 1), 1)

    @property
    def unexplained(self) -> float:
        """The share of the pages that changed beyond what was expected. A half, until there are readings."""
        share = (self.changed - self.expected + 0.5) / (self.pages - self.expected + 1)
        return share if share >= _SMALLEST_UNEXPLAINED else 0.0

    @property
    def site_wide(self) -> float:
        """The share of the pages that changed together, if there are far too many changes for chance."""
        excess = self.changed - self.expected
        if excess < max(_DEVIATIONS_BEYOND_CHANCE * sqrt(self.expected), _FEWEST_SURPRISES, self.expected):
            return 0.0
        return excess / (self.pages - self.expected)


@lru_cache(maxsize=1024)
def _unchanged_after(runs: int) -> PerRate:
    return [(1 - rate) ** runs for rate in RATES]


@lru_cache(maxsize=1024)
def _worth_after(runs: int) -> PerRate:
    """What it is worth to read a page after `runs`: the price of a request at which that is the best interval.

    It grows with the wait towards 1 / rate, so a page that changes in every run is never worth more than one.
    """
    return [
        (1 - unchanged) / rate - runs * unchanged
        for rate, unchanged in zip(RATES, _unchanged_after(runs), strict=True)
    ]
