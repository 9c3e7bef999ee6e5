"""Scraping given URLs on demand, and reading what came of it: `submit` and `submissions`."""

from scrapeline.operations.submissions.control import cancel, join, submit
from scrapeline.operations.submissions.reading import get, history, jobs, records
from scrapeline.operations.submissions.urls import MOST_URLS

__all__ = ["MOST_URLS", "cancel", "get", "history", "jobs", "join", "records", "submit"]
