"""Keeps a table in a team's database equal to a dataset. It needs the `sql` extra, so import it when it is used.

A load compares a digest of each record with the one in its row, and so relies on no earlier load or revision. What
differs is gathered in a stage table, a step at a time, and one transaction then applies it.
"""

from scrapeline.loading.database import DatabaseConnection, open_database
from scrapeline.loading.errors import BadUrl, LoadError
from scrapeline.loading.inspection import TableReport, inspect_table
from scrapeline.loading.loader import DatasetToLoad, TableLoader
from scrapeline.loading.ownership import LoadOrder
from scrapeline.loading.urls import read_url

__all__ = [
    "BadUrl",
    "DatabaseConnection",
    "DatasetToLoad",
    "LoadError",
    "LoadOrder",
    "TableLoader",
    "TableReport",
    "inspect_table",
    "open_database",
    "read_url",
]
