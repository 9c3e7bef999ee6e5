"""The fetch stage: claims jobs, requests their pages, and stores each response as a capture."""

from scrapeline.stages.fetch.fetcher import Fetcher
from scrapeline.stages.fetch.render_needs import mode_of
from scrapeline.stages.fetch.rendering import LONGEST_JOB
from scrapeline.stages.fetch.side_by_side import SideBySide

__all__ = ["LONGEST_JOB", "Fetcher", "SideBySide", "mode_of"]
