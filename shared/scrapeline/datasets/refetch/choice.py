"""Which of the known pages a run requests. Every worker comes to the same answer, so none is stored."""

from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from math import ceil, log2

from scrapeline.datasets.known import KnownIndex, KnownPage, page_code
from scrapeline.datasets.refetch.history import PageHistory, parser_code
from scrapeline.targets import Target

BY_TURNS = 0.25
"""The part of the share that goes to the pages that have waited longest. It also gives the gate a fair sample."""
TRIES_IN_A_ROW = 3
_OUTDATED, _RETRY = 60_000, 60_001


def budget(pages: int, share: float) -> int:
    return min(max(int(round(pages * share, 6)), 1), pages)


def longest_wait(share: float) -> int:
    """No page that stays linked goes more runs than this without a request."""
    return ceil(round(1 / (share * BY_TURNS), 6))


def rank_of(worth: float) -> int:
    """In steps of under one per cent, so that counting can take the place of sorting."""
    return max(round(100 * log2(max(worth, 1e-9))) + 3000, 1)


def rank_after_failure(failures: int, wait: int) -> int:
    """A page that keeps failing is tried less and less often, or a few would use up the share."""
    return _RETRY if wait + 1 >= 2 ** (failures + 1 - TRIES_IN_A_ROW) else 0


def choose(share: float, waits: Sequence[int], ranks: Sequence[int], is_due: bytearray) -> None:
    """Marks pages in `is_due`. Those that are marked already count towards the share, but take no page's turn."""
    total = budget(len(waits), share)
    for at in _highest(waits, min(ceil(len(waits) / longest_wait(share)), total)):
        is_due[at] = True
    others = array("l", (-1 if is_due[at] else rank for at, rank in enumerate(ranks)))
    for at in _highest(others, total - sum(is_due)):
        is_due[at] = True


def _highest(values: Sequence[int], count: int) -> Iterator[int]:
    """The positions of so many of the highest values. Of equal ones, the first."""
    for lowest, equals in sorted(Counter(values).items(), reverse=True) if count > 0 else ():
        if equals >= count:
            for at, value in enumerate(values):
                if value > lowest or (value == lowest and (count := count - 1) >= 0):
                    yield at
            return
        count -= equals


def history_of(page: KnownPage, run: str) -> PageHistory | None:
    """None if the page has never been `done`. `run` made its index, perhaps before its type was adaptive."""
    if page.history:
        return PageHistory.unpack(page.history)
    return PageHistory.first(run, page.fetched_at, leads_on=page.had_links) if page.fetched_at else None


class Choice:
    """The choice of one run, among the pages of the dataset that `run` published."""

    def __init__(self, target: Target, known: KnownIndex, run: str, now: float) -> None:
        self._known, self._run, self._is_due = known, run, bytearray(len(known))
        for name in target.adaptive_pages:
            self._choose(target, name, now)

    def spares(self, request: bytes) -> tuple[bool, PageHistory | None]:
        """Whether the page needs no request, and its history."""
        if (at := self._known.position(request)) is None:
            return False, None
        history = history_of(self._known[at], self._run)
        return history is not None and not self._is_due[at], history

    def _choose(self, target: Target, name: str, now: float) -> None:
        kind, code = target.pages[name], page_code(name)
        parser, limit = (
            parser_code(target, name, target.parser_version(name)),
            longest_wait(kind.refetch_share),
        )
        positions, waits, ranks, is_due = array("L"), array("H"), array("H"), bytearray()
        for at, page in enumerate(self._known):
            if page.page != code or (history := history_of(page, self._run)) is None:
                continue
            is_too_old = bool(kind.max_age and now - history.read_at > kind.max_age)
            if history.is_linked:
                positions.append(at)
                waits.append(history.wait)
                ranks.append(history.rank if history.failures or history.parser == parser else _OUTDATED)
                is_due.append(is_too_old)
            else:  # It will probably not be met, so it must not take another's place.
                self._is_due[at] = is_too_old or history.wait + 1 >= limit
        choose(kind.refetch_share, waits, ranks, is_due)
        for at, is_chosen in zip(positions, is_due, strict=True):
            self._is_due[at] = is_chosen
