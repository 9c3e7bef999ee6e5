"""The routes, in a file for each group of commands."""

from scrapeline.api.routes import (
    datasets,
    dead_letters,
    evidence,
    health,
    mending,
    publishing,
    review,
    runs,
    submissions,
)

_GROUPS = health, runs, submissions, datasets, publishing, evidence, dead_letters, review, mending
ROUTES = [route for group in _GROUPS for route in group.routes]
