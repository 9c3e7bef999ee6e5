"""What a publication's passes do for the pages of adaptive types."""

from scrapeline.datasets.gate.rereading import Rereading
from scrapeline.datasets.known import KnownPage, hinted, page_code
from scrapeline.datasets.manifest import Manifest
from scrapeline.datasets.refetch.history import NO_HISTORY
from scrapeline.datasets.refetch.learning import Learner
from scrapeline.datasets.removal import RUNS_OF_DOUBT, Absence
from scrapeline.jobs.job import Job
from scrapeline.jobs.states import PARSED, State
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.pipeline.tombstones import forgotten
from scrapeline.stages.publish.draft import Draft


class AdaptivePages:
    def __init__(self, pipeline: Pipeline, draft: Draft, base: Manifest | None, absence: Absence) -> None:
        self._draft, self._absence, target = draft, absence, absence.target
        self._forgotten = forgotten(pipeline, target.name)
        self._is_repeat = base is not None and base.run == draft.manifest.run
        before, run_before = (base.refetching, base.run) if base else ({}, "")
        self._learners = {
            page_code(name): Learner(target, name, summary, before.get(name), run_before)
            for name, summary in draft.manifest.refetching.items()
            if name in target.pages
        }

    def survey(self, before: KnownPage, job: Job) -> bool:
        """Returns whether the job is a fair sample for the gate. Failed pages and suspects come up far too often."""
        if (learner := self._learners.get(page_code(job.page))) is None:
            return True
        learner.survey(before, job)
        rereading = self._draft.rereading.setdefault(job.page, Rereading())
        if job.is_spared or not before.fetched_at or learner.is_singled_out(before):
            rereading.set_aside += 1
            rereading.dead_set_aside += job.state is State.DEAD
            return False
        if not before.broken and (job.state in PARSED or job.state is State.GONE):
            records = job.records + job.invalid_records
            rereading.records_before += before.records
            rereading.records += records
            rereading.losers += records < before.records
        return True

    def history(self, before: KnownPage | None, page: KnownPage, job: Job | None) -> bytes:
        if (learner := self._learners.get(page.page)) is None:
            return NO_HISTORY
        if page.request.hex() in self._forgotten:  # It is never requested, so it must not be chosen.
            return learner.update(before, page, None, step=0, is_met=False, is_linked=False)
        is_met = job is not None or page.request in self._absence.listed
        if self._absence.is_partial and not is_met:
            return learner.update(before, page, None, step=0, is_met=False, is_linked=None)
        # A page in doubt is probably behind a listing that failed once.
        is_linked = is_met or 0 < page.missed < RUNS_OF_DOUBT
        return learner.update(
            before,
            page,
            job,
            step=int(not self._is_repeat),
            is_met=is_met,
            is_linked=is_linked,
            has_new_hint=hinted(page.request) in self._absence.listed,
        )
