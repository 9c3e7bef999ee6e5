"""What `refetch = "adaptive"` saves, and the staleness that it costs."""

from collections.abc import Mapping
from contextlib import suppress

from typing_extensions import TypedDict

from scrapeline.datasets.refetch.history import Refetching
from scrapeline.storage.revisions import DamagedRevision, Revisions
from scrapeline.targets import Target


class Savings(TypedDict):
    """Of the adaptive page types, as the run that made the current dataset left them."""

    known_pages: int
    requests_saved: int
    expected_staleness: float
    """The share of the known pages that are expected to have changed since they were fetched."""


def refetching_of(revisions: Revisions, target: Target, dataset: str) -> dict[str, Refetching]:
    """By page type. Empty until a run has been published with the key."""
    with suppress(DamagedRevision):
        if dataset and target.adaptive_pages:
            found = revisions.manifest(dataset).refetching
            return {page: found[page] for page in target.adaptive_pages if page in found}
    return {}


def savings_of(refetching: Mapping[str, Refetching]) -> Savings | None:
    if not (pages := sum(each.pages for each in refetching.values())):
        return None
    return Savings(
        known_pages=pages,
        requests_saved=sum(each.saved for each in refetching.values()),
        expected_staleness=round(sum(each.stale for each in refetching.values()) / pages, 6),
    )
