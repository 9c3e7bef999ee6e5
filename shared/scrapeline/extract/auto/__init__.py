"""Reads a product or an article from a page with no selector, and says where each value came from.

A change here that can change a value must raise `targets.named_sources.AUTO_RULES`.
"""

from scrapeline.extract.auto.clues import CluePlace, Verdict
from scrapeline.extract.auto.reading import auto_matches, read, verdict_on

__all__ = ["CluePlace", "Verdict", "auto_matches", "read", "verdict_on"]
