"""The console's screens. Each turns a visit into calls of operations, and fills in a template."""

from scrapeline.console.screens import (
    controls,
    data,
    datasets,
    dead_letters,
    deliveries,
    held,
    overview,
    record,
    repair,
    review,
    runs,
    summary,
    trying,
)

SCREENS = [
    overview.screen,
    summary.screen,
    controls.screen,
    runs.screen,
    held.screen,
    repair.screen,
    dead_letters.screen,
    deliveries.screen,
    data.screen,
    datasets.screen,
    record.screen,
    review.screen,
    trying.screen,
]
