"""Writes records as JSON Lines, CSV, Parquet or a workbook. `write_export` does so for every face."""

from scrapeline.operations.datasets.formats.selection import check_path, field_names
from scrapeline.operations.datasets.formats.table import Declared, RecordTable
from scrapeline.operations.datasets.formats.writing import (
    BINARY_FORMATS,
    FORMATS,
    Exported,
    Format,
    Output,
    write_export,
)

__all__ = [
    "BINARY_FORMATS",
    "FORMATS",
    "Declared",
    "Exported",
    "Format",
    "Output",
    "RecordTable",
    "check_path",
    "field_names",
    "write_export",
]
