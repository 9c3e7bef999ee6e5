"""Reads the rows of a CSV, a workbook, or a page's or a PDF's tables.

Each format's reader gives grids of cells (`formats.py`). One mechanism then finds the heading and makes the
rows (`rows.py`).
"""

from scrapeline.extract.tables.formats import is_page, read_rows, wanted_by
from scrapeline.extract.tables.headings import Column, Wanted
from scrapeline.extract.tables.missing import NoHeading
from scrapeline.extract.tables.plain_rows import plain_row

__all__ = ["Column", "NoHeading", "Wanted", "is_page", "plain_row", "read_rows", "wanted_by"]
