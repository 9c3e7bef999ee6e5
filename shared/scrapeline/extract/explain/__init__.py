"""Tells a target's author where each value came from, or why a selector found nothing."""

from scrapeline.extract.explain import hints
from scrapeline.extract.explain.sources import (
    Explanation,
    Miss,
    RecordExplainer,
    explain_records,
    why_no_links,
)
from scrapeline.extract.explain.tree_hints import hints_of_other_tree

__all__ = [
    "Explanation",
    "Miss",
    "RecordExplainer",
    "explain_records",
    "hints",
    "hints_of_other_tree",
    "why_no_links",
]
