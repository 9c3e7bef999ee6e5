"""Decides whether a record that a run did not yield has left the site. docs/reference/datasets.md has the rules."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from scrapeline.datasets.known import KnownIndex, KnownPage, packed_request, page_code
from scrapeline.datasets.refetch.choice import longest_wait
from scrapeline.datasets.rows import Row
from scrapeline.extract import json_text
from scrapeline.extract.results import has_value
from scrapeline.jobs.job import Job
from scrapeline.jobs.record import Record
from scrapeline.jobs.states import PARSED, State
from scrapeline.targets import Target

RUNS_OF_DOUBT = 3
_MOST_RUNS_OF_DOUBT = 255


@dataclass(kw_only=True)
class Absence:
    """Decides what happens to the records and pages that a run did not yield.

    The `of_` methods return the number of consecutive runs that have now missed the item, or None to remove
    it.
    """

    target: Target
    known: KnownIndex
    """The pages of the previous dataset."""
    listed: Collection[bytes]
    """The known pages that the run saw listed, and did not need to fetch again."""
    step: int
    """What this publication adds to a count of missed runs: 1, or 0 if its run is partial or was published before."""
    is_partial: bool = False
    failed: Collection[str] = ()
    """The page types of which some page failed."""
    doubted: Collection[str] = ()
    """The page types that the run may not have seen all of."""
    paginated: Collection[str] = ()
    """The page types that link to their own kind."""
    _shielded: dict[bytes, bool] = field(default_factory=dict)

    def of_record(
        self, row: Row, missed: int, job: Job | None, in_quarantine: Sequence[Record]
    ) -> int | None:
        """`job` is this run's request for the record's page."""
        if any(record.id == row.id for record in in_quarantine):
            return 0
        may_have_wrong_id = any(
            not record.rejected and has_unreliable_id(self.target, record) for record in in_quarantine
        )
        if job and job.state in PARSED and job.capture == row.capture and not may_have_wrong_id:
            # The same capture no longer yields the record, so only an earlier parser ever saw it.
            return None
        if self.is_kept_for_ever(row.page):
            return 0
        request = packed_request(row.meta["job"])
        if job is None and missed and (page := self.known.get(request)) and page.history and not page.missed:
            # Its page was last read without it, and being spared since does not bring it back.
            return self._in_doubt(missed, page.page)
        if job is None:
            return self._unreached(request, row.page in self.doubted, missed)
        if job.state is State.GONE:
            return None
        if job.state is State.SKIPPED:
            return self._in_doubt(missed)
        if job.state not in PARSED:
            return 0
        # If its listing page is as full as before, the record may have moved to a page that was not read.
        page = self.known.get(request)
        may_have_moved = (
            page and 1 < page.records <= job.records + len(in_quarantine) and self._may_be_elsewhere(row.page)
        )
        return self._in_doubt(missed, page_code(row.page)) if may_have_wrong_id or may_have_moved else None

    def of_page(self, page: KnownPage) -> int | None:
        """Decides for a page with no job. It goes when its records do, or it would be skipped for ever."""
        name = next((name for name in self.target.pages if page_code(name) == page.page), "")
        return (
            0
            if self.is_kept_for_ever(name)
            else self._unreached(page.request, name in self.doubted, page.missed)
        )

    def is_kept_for_ever(self, page: str) -> bool:
        return page in self.target.pages and self.target.pages[page].remove == "never"

    def _may_be_elsewhere(self, page: str) -> bool:
        if (kind := self.target.pages.get(page)) and not (kind.key or kind.merges_items):
            return False  # Its id names its request, so on another page it would be another record.
        # Without a key a changed record is a new one, and to keep the old would double it.
        has_key = page in self.target.pages and bool(self.target.pages[page].key)
        is_partly_read = self.is_partial or page_code(page) in self._slow_lists
        return page in self.failed or page in self.doubted or (is_partly_read and has_key)

    @cached_property
    def _slow_lists(self) -> dict[int, int]:
        """By page code, the adaptive listings, and the runs that it may take until each of their pages is read.

        An entry that has left a page of one may have been pushed on to a page that is still as it was.
        """
        return {
            page_code(name): min(longest_wait(self.target.pages[name].refetch_share) + 1, _MOST_RUNS_OF_DOUBT)
            for name in self.target.adaptive_pages
            if name in self.paginated
        }

    def _unreached(self, request: bytes, is_doubted: bool, missed: int) -> int | None:
        if self.is_partial:
            return missed
        if self._is_shielded(request):
            return 0
        page = self.known.get(request) if self._slow_lists else None
        if page and (parent := self.known.get(page.parent)) and parent.page in self._slow_lists:
            return self._in_doubt(missed, parent.page)
        return self._in_doubt(missed) if is_doubted else None

    def _in_doubt(self, missed: int, listed_on: int = 0) -> int | None:
        if self.is_partial:
            return missed
        missed = max(missed + self.step, 1)
        return missed if missed < self._slow_lists.get(listed_on, RUNS_OF_DOUBT) else None

    def _is_shielded(self, request: bytes) -> bool:
        """Whether a page, or one that it was found through, was listed but not fetched, and so gave no links."""
        chain: dict[bytes, None] = {}
        while (
            self.listed
            and request not in self.listed
            and request not in self._shielded
            and request not in chain
        ):
            if (page := self.known.get(request)) is None:
                break
            chain[request], request = None, page.parent
        if chain and request in self.listed:
            # An adaptive page's links are read from its stored capture, so it hides nothing.
            spared = self.known.get(request) if self.target.adaptive_pages else None
            is_shielded = not (spared and spared.page in map(page_code, self.target.adaptive_pages))
        else:
            is_shielded = request in self.listed or self._shielded.get(request, False)
        self._shielded.update(dict.fromkeys(chain, is_shielded))
        return is_shielded


def has_unreliable_id(target: Target, record: Record) -> bool:
    """Whether a quarantined record's id may be wrong, so that the dataset may know it by another."""
    page, values = target.pages.get(record.page), json_text.loads(record.values)
    if page and page.key:
        return not all(has_value(values.get(name)) for name in page.key)
    return not page or bool(page.each or page.parser)


def reachable(pages: Iterable[str], links: Mapping[str, Iterable[str]]) -> set[str]:
    """The page types that these lead to, in one step or more."""
    found: set[str] = set()
    waiting = list(pages)
    while waiting:
        new = set(links.get(waiting.pop(), ())) - found
        found |= new
        waiting += new
    return found
