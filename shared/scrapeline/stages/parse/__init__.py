"""The parse stage: turns captures into records, and their links into new jobs."""

from scrapeline.stages.parse.models import note_models
from scrapeline.stages.parse.parser import EXPIRED, Parser, records_to_keep

__all__ = ["EXPIRED", "Parser", "note_models", "records_to_keep"]
