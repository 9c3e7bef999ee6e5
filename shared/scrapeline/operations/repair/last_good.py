"""A sample of the latest run's captures, each with what the same request gave when the parser last worked."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice, zip_longest

from scrapeline.datasets.rows import Row
from scrapeline.extract import json_text
from scrapeline.extract.captures import is_erased, warc
from scrapeline.extract.documents.document import Document
from scrapeline.extract.documents.selection import PagePart
from scrapeline.jobs.ids import owned_by, request_of
from scrapeline.jobs.job import CaptureRef, Job
from scrapeline.jobs.states import PARSED, State
from scrapeline.operations.datasets import History
from scrapeline.operations.errors import Unavailable
from scrapeline.operations.reparse import is_parseable
from scrapeline.operations.workspace import Workspace
from scrapeline.pipeline.batches import chunks
from scrapeline.repair.findings import Case
from scrapeline.runs.run import Run
from scrapeline.storage.captures import read_records
from scrapeline.storage.request_parts import WholeRequests
from scrapeline.targets import Target

_CANDIDATES = 2000
"""Jobs kept for each page type, failing and not. Many may be new, and so have no known values."""
_AT_ONCE = 100
_EARLIER_RUNS = 3


class LastGood:
    def __init__(
        self, workspace: Workspace, target: Target, run: Run, when: str | None, *, pages: int
    ) -> None:
        """`when` names a dataset as `History.as_of` takes it. `pages` is the most to sample of a page type."""
        self._backend, self._pages, self._html = workspace.pipeline.backend, pages, target.html
        history = History(workspace, target.name)
        self.revision = history.as_of(when) if when else history.current
        if not self.revision:
            raise Unavailable(
                f"{target.name} has published nothing, so no values are known. "
                "`suggest URL --example NAME=VALUE` finds selectors from values that you give."
            )
        self._run = history.revisions.manifest(self.revision).run
        # A run with some broken pages may pass the gate. Its own dataset would then hide the breakage, so use
        # the one before.
        if not when and self._run == run.id and history.revisions.exists(run.base):
            self.revision, self._run = run.base, history.revisions.manifest(run.base).run

        self._jobs: dict[tuple[str, bool], list[Job]] = defaultdict(list)
        for job in self._backend.jobs.scan(run.id):
            if (
                is_parseable(target, job)
                and len(jobs := self._jobs[job.page, job.state is State.DONE]) < _CANDIDATES
            ):
                jobs.append(job)
        requests = {request_of(job.id) for jobs in self._jobs.values() for job in jobs}
        self._rows: dict[str, list[Row]] = defaultdict(list)
        sources: Counter[str] = Counter()
        for row in history.revisions.rows(self.revision):
            sources[row.meta["run"]] += 1
            if (request := request_of(row.meta["job"])) in requests:
                self._rows[request].append(row)
        # A run whose links broke publishes the old records again. Its pages show nothing of the old links.
        self._runs = sorted({self._run, *dict(sources.most_common(_EARLIER_RUNS))}, reverse=True)

    def cases(self, page: str) -> list[Case]:
        """Failing and working pages, alternately.

        A repair must mend the first without breaking the second.
        """
        in_turn = zip_longest(*(self._known(self._jobs[page, is_done]) for is_done in (False, True)))
        return list(islice(filter(None, chain.from_iterable(in_turn)), self._pages))

    def _known(self, jobs: Iterable[Job]) -> Iterator[Case]:
        for batch in chunks(jobs, _AT_ONCE):
            earlier = self._backend.jobs.get([owned_by(run, job.id) for job in batch for run in self._runs])
            for job in batch:
                twins = filter(None, (earlier.get(owned_by(run, job.id)) for run in self._runs))
                parsed = (twin for twin in twins if twin.state in PARSED)
                was = max(parsed, key=lambda twin: len(twin.links_to), default=None)
                rows = self._rows[request_of(job.id)]
                old = rows[0].capture if rows else was.capture if was else None
                if old and (part := self._page(job.capture, job)):
                    before = self._page(old, job)
                    if rows or before:
                        yield Case(part, [json_text.loads(row.values) for row in rows], before)

    def _page(self, capture: CaptureRef | None, job: Job) -> PagePart | None:
        record = capture and read_records(self._backend.blobs, [capture]).get(capture)
        with suppress(warc.DamagedCapture):
            if record and not is_erased(record):
                context = WholeRequests(self._backend.blobs).if_kept(job).context
                return PagePart(Document(warc.decode(record), context, html=self._html))
        return None
