"""Lays out the report's plots for `target/charts.html`. Places are percentages, so a chart fits any width."""

import math
from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import NamedTuple

from scrapeline.jobs.counts import ERRORS, NOT_MODIFIED, OK
from scrapeline.jobs.states import Failure
from scrapeline.operations.report import Plot

_OF_GOOD_OUTCOMES = {OK: 0, NOT_MODIFIED: 5, Failure.NOT_FOUND: 7}
_OF_ERRORS = (1, 3, 4, 6)
_IN_TURN = (0, 5, 2, 3, 4, 7, 6, 1)
"""Each number is a class of the stylesheet's."""
_WIDEST_BAR = 15


class ChartMark(NamedTuple):
    """A bar from its top left corner, or a point with the line that leads to it."""

    x: float
    y: float
    label: str
    size: tuple[float, float] | None = None
    after: tuple[float, float] | None = None


class DrawnSeries(NamedTuple):
    name: str
    colour: int
    marks: list[ChartMark]


class DrawnPlot(NamedTuple):
    plot: Plot
    ticks: list[str]
    """From the top down."""
    series: list[DrawnSeries]


def drawn(plot: Plot) -> DrawnPlot:
    columns = [[value or 0 for value in column] for column in zip(*plot.series.values(), strict=True)]
    top = 1 if plot.is_a_share else _round_up(max(map(sum if plot.is_stacked else max, columns), default=0))
    of_errors = cycle(_OF_ERRORS)
    series = [
        DrawnSeries(
            name,
            next(of_errors)
            if name in ERRORS
            else _OF_GOOD_OUTCOMES.get(name, _IN_TURN[place % len(_IN_TURN)]),
            list(_marks(plot, name, place, columns, top)),
        )
        for place, name in enumerate(plot.series)
    ]
    return DrawnPlot(plot, [plot.unit(tick) for tick in (top, top / 2)] + ["0"], series)


def _round_up(value: float) -> float:
    """To a number whose half is round too."""
    step = 10.0 ** math.floor(math.log10(value or 1))
    return next(factor * step for factor in (1, 2, 3, 4, 6, 8, 10) if factor * step >= value)


def _marks(
    plot: Plot, name: str, place: int, columns: Sequence[list[float]], top: float
) -> Iterator[ChartMark]:
    slot, before = 100 / len(columns), None
    bar = min(0.6 * slot, _WIDEST_BAR)
    for run, value in enumerate(plot.series[name]):
        if value is None:
            before = None
            continue
        middle = (run + 0.5) * slot
        height, label = 100 * value / top, f"{name}: {plot.unit(value)}"
        if plot.is_a_share:
            yield ChartMark(middle, 100 - height, label, after=before)
            before = middle, 100 - height
        elif plot.is_stacked:
            below = 100 * sum(columns[run][:place]) / top
            yield ChartMark(middle - bar / 2, 100 - below - height, label, (bar, height))
        else:
            width = bar / len(plot.series)
            yield ChartMark(middle - bar / 2 + place * width, 100 - height, label, (width, height))
