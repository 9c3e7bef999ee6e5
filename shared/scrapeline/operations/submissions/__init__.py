"""Scraping given URLs on demand, and reading what came of it: `submit` and `submissions`."""

from scrapeline.operations.submissions.control import cancel, join, join_all, submit
from scrapeline.operations.submissions.reading import cost, get, history, jobs, records, shortfall
from scrapeline.operations.submissions.urls import MOST_URLS

__all__ = [
    "MOST_URLS",
    "cancel",
    "cost",
    "get",
    "history",
    "jobs",
    "join",
    "join_all",
    "records",
    "shortfall",
    "submit",
]
