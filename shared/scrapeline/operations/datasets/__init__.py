"""Reading datasets, and choosing which is current: `export`, `changes`, `publish` and `rollback`."""

from scrapeline.operations.datasets.browsing import ChangeQuery, Slice, browse, browse_changes
from scrapeline.operations.datasets.cursors import UnusableCursor
from scrapeline.operations.datasets.export import Export, check_page_type
from scrapeline.operations.datasets.formats import BINARY_FORMATS, FORMATS, Format, field_names
from scrapeline.operations.datasets.history import History
from scrapeline.operations.datasets.holds import hold_of
from scrapeline.operations.datasets.loading import load, loads
from scrapeline.operations.datasets.publishing import (
    accept,
    deliveries,
    judge_again,
    retry_deliveries,
    rollback,
)
from scrapeline.operations.datasets.scanning import RecordQuery
from scrapeline.operations.datasets.versions import FoundRecord, RecordHistory, find_record, record_history
from scrapeline.stages.deliver import TableState

__all__ = [
    "BINARY_FORMATS",
    "FORMATS",
    "ChangeQuery",
    "Export",
    "Format",
    "FoundRecord",
    "History",
    "RecordHistory",
    "RecordQuery",
    "Slice",
    "TableState",
    "UnusableCursor",
    "accept",
    "browse",
    "browse_changes",
    "check_page_type",
    "deliveries",
    "field_names",
    "find_record",
    "hold_of",
    "judge_again",
    "load",
    "loads",
    "record_history",
    "retry_deliveries",
    "rollback",
]
