"""Parsing stored captures again with today's parser: `reparse`."""

from scrapeline.operations.reparse.earlier import Backfill, backfill, revisions_since
from scrapeline.operations.reparse.latest import carried_over, reparse
from scrapeline.operations.reparse.offline import is_parseable, job_behind, parse_stored
from scrapeline.operations.reparse.shadow import Shadow, shadow_run

__all__ = [
    "Backfill",
    "Shadow",
    "backfill",
    "carried_over",
    "is_parseable",
    "job_behind",
    "parse_stored",
    "reparse",
    "revisions_since",
    "shadow_run",
]
