"""Decides whether a record that a run did not yield has left the site. docs/reference/datasets.md has the rules."""

from array import array
from bisect import bisect_left
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from scrapeline.datasets.known import KnownIndex, KnownPage, packed_request, page_code
from scrapeline.datasets.refetch.history import PageHistory, Refetching
from scrapeline.datasets.rows import Row
from scrapeline.extract import json_text
from scrapeline.extract.results import has_value
from scrapeline.jobs.ids import record_code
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
    links: Mapping[str, Collection[str]] = field(default_factory=dict)
    """For each page type, those that it links to."""
    refetching: Mapping[str, Refetching] = field(default_factory=dict)
    """As the previous dataset left the adaptive page types."""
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
        missed_now = self._of_missing(row, missed, job, len(in_quarantine), may_have_wrong_id)
        return 0 if missed_now is None and self._is_on_a_spared_page(row) else missed_now

    def _of_missing(
        self, row: Row, missed: int, job: Job | None, in_quarantine: int, may_have_wrong_id: bool
    ) -> int | None:
        request = packed_request(row.meta["job"])
        if job is None and missed and (page := self.known.get(request)) and page.history and not page.missed:
            # Its page was last read without it, and being spared since does not bring it back.
            return self._in_doubt(missed, self._runs_to_read.get(page.page))
        if job is None:
            return self._unreached(request, row.page in self.doubted, missed)
        if job.state is State.SKIPPED:
            return self._in_doubt(missed)
        if job.state not in PARSED and job.state is not State.GONE:
            return 0
        page = self.known.get(request)
        if page and self._may_be_on_a_spared_list(row.page, page, job, missed):
            return self._in_doubt(missed, self._runs_to_read[page.page])
        if job.state is State.GONE:
            return None
        # If its listing page is as full as before, the record may have moved to a page that was not read.
        may_have_moved = (
            page and 1 < page.records <= job.records + in_quarantine and self._may_be_elsewhere(row.page)
        )
        return self._in_doubt(missed) if may_have_wrong_id or may_have_moved else None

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
        return page in self.failed or page in self.doubted or (self.is_partial and has_key)

    def _may_be_on_a_spared_list(self, name: str, page: KnownPage, job: Job, missed: int) -> bool:
        """Whether a row that has left its page may now be on another, which is still held as it was."""
        if not (page.page in self._runs_to_read and name in self.target.adaptive_pages):
            return False
        kind = self.target.pages[name]
        # When a list grows shorter its last page vanishes. Any other page takes its rows with it.
        has_vanished = job.state is State.GONE and name not in self.links.get(name, ())
        return bool(kind.key and (kind.each or page.records > 1 or missed)) and not has_vanished

    def _is_on_a_spared_page(self, row: Row) -> bool:
        """A product may have two URLs. The dataset names only one of them."""
        if row.page not in self.target.adaptive_pages or not self.target.pages[row.page].key:
            return False
        at = bisect_left(self._spared_records, code := record_code(row.id))
        return code in self._spared_records[at : at + 1]

    @cached_property
    def _spared_records(self) -> Sequence[int]:
        spared = (p for p in self.known if p.history and not p.broken and p.request in self.listed)
        return array("Q", sorted(PageHistory.unpack(page.history).sole_record for page in spared))

    @cached_property
    def _runs_to_read(self) -> dict[int, int]:
        """By page code, for adaptive types and those behind them: how many runs must miss an entry that has left.

        It may have moved to a page that has not been read since. After so many runs, there is no such page.
        """
        runs: dict[int, int] = {}
        for name in self.target.adaptive_pages:
            before = self.refetching.get(name, Refetching())
            if self.target.pages[name].refetch_share < 1 and before.pages != 1:
                for code in map(page_code, (name, *reachable([name], self.links))):
                    runs[code] = max(runs.get(code, RUNS_OF_DOUBT), before.oldest + 2)
        return runs

    def _unreached(self, request: bytes, is_doubted: bool, missed: int) -> int | None:
        if self.is_partial:
            return missed
        if self._is_shielded(request):
            return 0
        if self._runs_to_read and (page := self.known.get(request)):
            # A page in doubt may have outlived its listing.
            listing = self.known.get(page.parent) or (page if missed else None)
            if listing and listing.page in self._runs_to_read:
                return self._in_doubt(missed, self._runs_to_read[listing.page])
        return self._in_doubt(missed) if is_doubted else None

    def _in_doubt(self, missed: int, runs: int | None = None) -> int | None:
        if self.is_partial:
            return missed
        missed = max(missed + self.step, 1)
        return missed if missed < min(runs or RUNS_OF_DOUBT, _MOST_RUNS_OF_DOUBT) else None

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
