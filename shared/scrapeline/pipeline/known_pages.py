"""Lets a run skip the pages and files that it already has, where `refetch` or `refetch_files` allows it."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from itertools import compress
from math import inf
from threading import Lock

from scrapeline.datasets.files import file_id
from scrapeline.datasets.known import KnownIndex, packed_request
from scrapeline.datasets.refetch.choice import Choice
from scrapeline.extract import json_text
from scrapeline.extract.files import NO_DOWNLOAD
from scrapeline.extract.results import Extraction, Link
from scrapeline.jobs.ids import job_id, record_id, request_of
from scrapeline.jobs.job import Earlier, Job, files_prefix
from scrapeline.jobs.record import Record
from scrapeline.pipeline.frontier import Candidate
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.pipeline.review_backlog import ReviewBacklog
from scrapeline.pipeline.tombstones import forgotten
from scrapeline.ports import blob_exists
from scrapeline.runs.run import Run
from scrapeline.storage.revisions import DamagedRevision, Revisions
from scrapeline.targets import FILE, Target
from scrapeline.targets.units import DAY

_READS_AT_ONCE = 8
_CHOOSING = Lock()


class KnownPages:
    def __init__(self, pipeline: Pipeline, target: Target, run: Run) -> None:
        self._pipeline, self._target, self._run = pipeline, target, run
        self._revisions = Revisions(pipeline.backend.blobs, target.name)
        # A trial is for seeing what the parsers make of the site.
        self._base = "" if run.trial else run.base
        self._forgotten = forgotten(pipeline, target.name)

    # Of a base that is damaged, or that retention took before an old run reopened, nothing is known. The run
    # then fetches more, and loses nothing.

    @cached_property
    def _index(self) -> KnownIndex:
        def load() -> KnownIndex:
            with suppress(DamagedRevision):
                return self._revisions.known(self._revisions.manifest(self._base))
            return KnownIndex()

        return self._pipeline.cache.get(f"known {self._target.name}", self._base, load)

    def sift(self, candidates: Sequence[Candidate]) -> tuple[list[Candidate], list[Candidate]]:
        """Returns those to fetch, and those to skip. The skipped are noted, so that their records stay."""
        wanted, spared, downloaded = list[Candidate](), list[Candidate](), self._downloaded(candidates)
        with_new_hints = []
        for candidate in candidates:
            if request_of(candidate.id) in self._forgotten or candidate.id in downloaded:
                spared.append(candidate)
            elif self._base and candidate.link.page in self._target.adaptive_pages:
                is_spared, history = self._choice.spares(packed_request(candidate.id))
                earlier = history and Earlier(history.owner.hex() + request_of(candidate.id), is_spared)
                # A page that leads to others gets a job even if it is spared, or its turn would decide theirs.
                needs_job = not (is_spared and history) or history.leads_on
                (wanted if needs_job else spared).append(candidate._replace(earlier=earlier))
                if is_spared and history and history.has_new_hint(candidate.link):
                    with_new_hints.append(candidate.id)
            else:
                (spared if self._is_fresh(candidate) else wanted).append(candidate)
        if not self._run.is_submission:
            only_parsed = (each for each in wanted if each.earlier and each.earlier.stands)
            listed = (each.id for each in (*spared, *only_parsed))
            self._revisions.note_listed(self._run.id, listed, with_new_hints)
        return wanted, spared

    @cached_property
    def _choice(self) -> Choice:
        def choose() -> Choice:
            run = self._revisions.manifest(self._base).run if len(self._index) else ""
            return Choice(self._target, self._index, run, self._run.opened_at)

        # Of a million pages it takes seconds, so a worker's threads wait for one of them.
        with _CHOOSING:
            version = self._run.id, self._target.adaptive_pages
            return self._pipeline.cache.get(f"choice {self._target.name}", version, choose)

    def _downloaded(self, candidates: Sequence[Candidate]) -> set[str]:
        """The files that an earlier run's download can stand for. It must still be there: `forget` deletes some."""
        run, backend, pages = self._run, self._pipeline.backend, self._target.pages
        if run.trial or run.is_submission:
            return set()
        asked = {
            file_id(self._target, link.url): (id, page.max_age or inf)
            for id, link, parent, _ in candidates
            if link.page == FILE and parent and (page := pages[parent.page]).refetch_files == "never"
        }

        earlier = [each for each in backend.records.get(asked).values() if each.run < run.id] if asked else []
        if not earlier:
            return set()
        with ThreadPoolExecutor(_READS_AT_ONCE) as pool:
            kept = {each.id for each in compress(earlier, pool.map(self._is_kept, earlier))}
        # Or else, should the new download fail, records would go on naming the deleted file.
        if lost := [
            each.but(run=run.id, edition=0, values=NO_DOWNLOAD) for each in earlier if each.id not in kept
        ]:
            backend.records.put(lost)
        fresh = (each.id for each in earlier if run.opened_at - each.fetched_at <= asked[each.id][1])
        return {asked[id][0] for id in fresh if id in kept}

    def _is_kept(self, download: Record) -> bool:
        """An empty file counts as lost, since S3 refuses to read a range of it."""
        file = json_text.loads(download.values)
        return bool(file["size"]) and blob_exists(
            self._pipeline.backend.blobs, files_prefix(download.target) + file["location"].rpartition("/")[2]
        )

    def _is_fresh(self, candidate: Candidate) -> bool:
        page, lastmod = self._target.pages.get(candidate.link.page), candidate.link.lastmod
        if not (
            self._base and page and page.refetch != "always" and (known := self._index.done(candidate.id))
        ):
            return False
        if page.max_age and self._run.opened_at - known.fetched_at > page.max_age:
            return False
        if page.refetch == "never":
            return True
        # A date without a time may stand for a change after the last fetch. One far ahead stands for nothing.
        return lastmod == known.lastmod and not known.fetched_at < known.lastmod <= self._run.opened_at + DAY

    def worth_following(self, job: Job, extraction: Extraction) -> list[Link]:
        """With `stop_at_known`, a page that holds nothing new does not lead on to the next."""
        page, links = self._target.pages.get(job.page), extraction.links
        if job.is_spared:  # Its records stay as they are, and so do their files.
            links = [link for link in links if link.page != FILE]
        if self._run.is_submission and not self._run.follow:
            return [link for link in links if link.is_part_of_page]
        if not (self._base and page and page.stop_at_known):
            return links
        others = [link for link in links if link.page != job.page or link.is_sequel]
        scope = self._pipeline.scope(self._target)
        linked = [
            job_id(job.run, *link.key) for link in others if link.page != FILE and scope.allows(link.host)
        ]
        has_new_pages = any(
            not self._index.done(id) and request_of(id) not in self._forgotten for id in linked
        )
        is_known = (
            (linked or extraction.items) and not has_new_pages and self._has_only_published(job, extraction)
        )
        return others if is_known and not self._may_have_more_beyond(job, extraction) else links

    def _may_have_more_beyond(self, job: Job, extraction: Extraction) -> bool:
        """Whether later pages may hold what the run before could not reach, or what it left waiting for review."""

        def load() -> tuple[list[str], ReviewBacklog]:
            before = self._revisions.manifest(self._base)
            # A partial run may have made the newest entries known, and left a gap behind them.
            unfinished = (
                list(self._target.pages) if before.partial and not self._run.partial else before.failed
            )
            return unfinished, ReviewBacklog(self._pipeline.backend, before.run)

        try:
            unfinished, backlog = self._pipeline.cache.get(f"left over {job.target}", self._run.id, load)
        except DamagedRevision:
            return False
        return job.page in unfinished or not backlog.is_met(job, extraction.items)

    def _has_only_published(self, job: Job, extraction: Extraction) -> bool:
        def load() -> frozenset[str]:
            with suppress(DamagedRevision):
                return frozenset(row.id for row in self._revisions.rows(self._base) if row.page == job.page)
            return frozenset()

        if not extraction.items:
            return True
        published = self._pipeline.cache.get(f"published {job.target} {job.page}", self._base, load)
        ids = (record_id(job.target, job.page, item.key) for item in extraction.items if not item.problems)
        return all(id in published or id in self._forgotten for id in ids)
