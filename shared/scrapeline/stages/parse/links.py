"""Turns the links of parsed pages into jobs.

Pages repeat their navigation, and DynamoDB bills a write that fails its condition. So links are weeded
out within the batch, then by a cache, then by one read, and only what is left is written.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from scrapeline.extract.results import Extraction, Link
from scrapeline.jobs.ids import job_id
from scrapeline.jobs.job import Job
from scrapeline.jobs.ledger import CUT_OFF, DEPTH_LIMIT, NOT_FOLLOWED, PAGE_LIMIT, fold_rarest
from scrapeline.jobs.states import State
from scrapeline.pipeline.batches import chunks
from scrapeline.pipeline.frontier import Candidate, add_jobs
from scrapeline.pipeline.known_pages import KnownPages
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.runs.run import Run
from scrapeline.targets import FILE, Target
from scrapeline.targets.spider import LOCAL

_CACHED_IDS = 50_000
_DROPPED_HOSTS_PER_PAGE = 8
_LINKS_AT_ONCE = 2000


@dataclass
class UnfollowedLinks:
    """What became of one page's links that made no job."""

    dropped: dict[str, int]
    known: int = 0

    def drop(self, reason: str) -> None:
        self.dropped[reason] = self.dropped.get(reason, 0) + 1


class LinkFollower:
    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline
        # Two generations: cheaper than an LRU, and what is still being linked to survives just as well.
        self._sent: set[str] = set()
        self._sent_before: set[str] = set()

    def follow(
        self,
        target: Target,
        run: Run,
        pages: Sequence[tuple[Job, Extraction]],
        is_out_of_time: Callable[[], bool],
    ) -> dict[str, UnfollowedLinks] | None:
        """Returns each page's unfollowed links, by job. None if time ran out: the next try then goes on from there."""
        unfollowed = {job.id: UnfollowedLinks(dict(extraction.unusable)) for job, extraction in pages}
        known_pages = KnownPages(self._pipeline, target, run)
        links = [(job, known_pages.worth_following(job, extraction)) for job, extraction in pages]
        wanted, spared = known_pages.sift(self._candidates(target, run, links, unfollowed))
        has_added = False
        for candidates in chunks(wanted, _LINKS_AT_ONCE):
            if has_added and is_out_of_time():
                return None
            has_added |= self._add(target, run, candidates, unfollowed)
        for candidate in spared:
            assert candidate.parent
            unfollowed[candidate.parent.id].known += 1
            self._remember(candidate.id)
        for job, extraction in pages:
            links_of_page = unfollowed[job.id]
            if extraction.cut_off:
                links_of_page.drop(CUT_OFF)
            links_of_page.dropped = fold_rarest(links_of_page.dropped, _DROPPED_HOSTS_PER_PAGE)
        return unfollowed

    def _candidates(
        self,
        target: Target,
        run: Run,
        pages: Sequence[tuple[Job, list[Link]]],
        unfollowed: dict[str, UnfollowedLinks],
    ) -> list[Candidate]:
        allows = cache(self._pipeline.scope(target).allows)
        seen: dict[tuple[str, str], Candidate | None] = {}
        for job, links in sorted(pages, key=lambda page: (page[0].offline, page[0].depth)):
            for link in links:
                key = link.key
                if key in seen:
                    if link.priority == "high" and (first := seen[key]):
                        seen[key] = first._replace(link=first.link._replace(priority="high"))
                elif not (allows(link.host) or link.page == FILE or link.url.startswith(LOCAL)):
                    unfollowed[job.id].drop(link.host[:80])
                else:
                    child = job_id(run.id, *key)
                    seen[key] = None if self._is_sent(child) else Candidate(child, link, job)
        return [candidate for candidate in seen.values() if candidate]

    def _add(
        self, target: Target, run: Run, candidates: list[Candidate], unfollowed: dict[str, UnfollowedLinks]
    ) -> bool:
        """Returns whether it made any new job."""
        known = self._pipeline.backend.jobs.get([candidate.id for candidate in candidates], may_lag=True)
        new = []
        is_offline = any(candidate.parent and candidate.parent.offline for candidate in candidates)
        # Such a link was over the limit when its page was first parsed, too.
        is_full = is_offline and self._pipeline.backend.jobs.tally(run.id).total >= (
            run.trial or target.limits.pages
        )
        for candidate in candidates:
            if candidate.id in known or candidate.parent is None:
                continue
            if candidate.depth > target.limits.depth:
                unfollowed[candidate.parent.id].drop(DEPTH_LIMIT)
            elif candidate.parent.offline and candidate.earlier:
                unfollowed[candidate.parent.id].known += 1  # The run spared it, and the edit has made it due.
            elif candidate.parent.offline:
                unfollowed[candidate.parent.id].drop(PAGE_LIMIT if is_full else NOT_FOLLOWED)
            else:
                new.append(candidate)
        added = add_jobs(self._pipeline, target, run, new)
        for job in added.refused:
            unfollowed[job.parent or ""].drop(PAGE_LIMIT)
        # An earlier delivery may have stored a child of these very pages, and died before sending its message.
        existing = [*known.values(), *added.existing]
        unsure = [job for job in existing if job.state is State.QUEUED and job.parent in unfollowed]
        self._pipeline.wake(unsure)
        for job in (*added.created, *unsure, *(job for job in existing if job.state is not State.QUEUED)):
            self._remember(job.id)
        return bool(added.created)

    def _is_sent(self, job: str) -> bool:
        if job in self._sent_before:
            self._remember(job)
        return job in self._sent

    def _remember(self, job: str) -> None:
        if len(self._sent) >= _CACHED_IDS:
            self._sent_before, self._sent = self._sent, set()
        self._sent.add(job)
