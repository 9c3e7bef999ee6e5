"""Keeps `stop_at_known` from ending a run before it has found again the records that wait for review.

Review covers only the latest run, so they would otherwise drop out of it.
"""

from collections import Counter
from collections.abc import Iterable
from itertools import islice

from scrapeline.extract.results import Item
from scrapeline.jobs.ids import owned_by, record_id
from scrapeline.jobs.job import Job
from scrapeline.jobs.record import Record
from scrapeline.ports import Backend
from scrapeline.storage.decisions import in_quarantine_of

MOST_PAGES = 100
"""The search is repeated for each page of a listing. With more to search for, reading on to the end is cheaper."""


class ReviewBacklog:
    """The records that an earlier run left in quarantine."""

    def __init__(self, backend: Backend, run: str) -> None:
        self._backend = backend
        self._jobs = list(islice(backend.jobs.quarantined(run), MOST_PAGES + 1))
        self._records = [record for record in self._quarantined_by(self._jobs) if not record.rejected]

    def is_met(self, listing: Job, items: Iterable[Item]) -> bool:
        """Whether the run of `listing`, a page that holds `items`, has found all of them."""
        if len(self._jobs) > MOST_PAGES:
            return False
        linked = {owned_by(listing.run, job.id) for job in self._jobs if job.page != listing.page}
        if linked and linked - self._backend.jobs.get(linked).keys():
            return False
        if not (listed := [record for record in self._records if record.page == listing.page]):
            return True
        # New entries push a record onto later pages, and without a valid key its id changes with the page.
        met = {record_id(listing.target, listing.page, item.key): item.values for item in items}
        waiting = self._quarantined_by(islice(self._backend.jobs.quarantined(listing.run), 2 * MOST_PAGES))
        met |= {record.id: record.values for record in waiting}
        unmet = [record.values for record in listed if met.pop(record.id, None) is None]
        return Counter(unmet) <= Counter(met.values())

    def _quarantined_by(self, jobs: Iterable[Job]) -> list[Record]:
        return [record for job in jobs for record in in_quarantine_of(self._backend.records, job)]
