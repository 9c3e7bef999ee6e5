"""The publish stage: merges a closed run into a new dataset, and moves the pointer if the gate passes it."""

from scrapeline.stages.publish.draft import new_manifest
from scrapeline.stages.publish.merge import is_better, own_records
from scrapeline.stages.publish.parts import PartWriter, files_folder, relocated, rows_of
from scrapeline.stages.publish.pending import (
    deliver_and_tidy,
    has_chores,
    has_work,
    is_retention_due,
    publish_and_deliver,
)
from scrapeline.stages.publish.publisher import event_of, publish

__all__ = [
    "PartWriter",
    "deliver_and_tidy",
    "event_of",
    "files_folder",
    "has_chores",
    "has_work",
    "is_better",
    "is_retention_due",
    "new_manifest",
    "own_records",
    "publish",
    "publish_and_deliver",
    "relocated",
    "rows_of",
]
