"""Reading datasets, and choosing which is current: `export`, `changes`, `publish` and `rollback`."""

from scrapeline.operations.datasets.browsing import ChangeQuery, RecordQuery, Slice, browse, browse_changes
from scrapeline.operations.datasets.export import Export
from scrapeline.operations.datasets.history import History
from scrapeline.operations.datasets.publishing import (
    accept,
    deliveries,
    judge_again,
    retry_deliveries,
    rollback,
)

__all__ = [
    "ChangeQuery",
    "Export",
    "History",
    "RecordQuery",
    "Slice",
    "accept",
    "browse",
    "browse_changes",
    "deliveries",
    "judge_again",
    "retry_deliveries",
    "rollback",
]
