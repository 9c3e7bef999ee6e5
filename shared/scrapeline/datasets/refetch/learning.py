"""Brings the histories of one adaptive page type up to date with a run."""

from functools import cache, partial
from operator import add

from scrapeline.datasets.known import KnownPage
from scrapeline.datasets.refetch import rates
from scrapeline.datasets.refetch.choice import TRIES_IN_A_ROW, history_of, rank_after_failure, rank_of
from scrapeline.datasets.refetch.history import (
    EVIDENCE,
    LIKELY,
    MOST_RUNS,
    NO_HISTORY,
    PageHistory,
    Refetching,
    hint_of,
    owner_of,
    parser_code,
)
from scrapeline.jobs.job import Job
from scrapeline.jobs.states import PARSED, State
from scrapeline.targets import FILE, Target

_MOST_FAILURES = 20


class Learner:
    def __init__(
        self, target: Target, page: str, summary: Refetching, before: Refetching | None, run_before: str
    ) -> None:
        """It adds to `summary`. `before` is that of the dataset before, which `run_before` published."""
        self._summary, self._run_before = summary, run_before
        self._prior = rates.prior_from(before.beliefs) if before else rates.FIRST_PRIOR
        self._is_mostly_fresh = before is not None and before.stale < before.pages * LIKELY
        self._parser_code = cache(partial(parser_code, target, page))

    def is_singled_out(self, page: KnownPage) -> bool:
        """Whether it was a suspect, where most pages were not."""
        return self._is_mostly_fresh and bool(page.history) and PageHistory.unpack(page.history).is_suspect

    def survey(self, before: KnownPage, job: Job) -> None:
        """Must see all of the run's jobs before `update` sees any."""
        history = history_of(before, self._run_before)
        if not (history and job.run != self._run_before and self._compares(history, job)):
            return
        summary, has_changed, runs = self._summary, job.checksum != history.checksum, history.age + 1
        belief = rates.belief_of(self._prior, EVIDENCE.unpack(history.evidence))
        by_rate = rates.chance_of_change(belief, runs, 0)
        if history.has_new_hint(job):
            summary.hinted.add(by_rate, has_changed=has_changed)
        if history.was_unchanged:
            summary.quiet.add(
                rates.chance_of_change(belief, runs, history.suspicion), has_changed=has_changed
            )
            if not history.suspicion:
                summary.quiet_lately.add(by_rate, has_changed=has_changed)

    def update(
        self,
        before: KnownPage | None,
        page: KnownPage,
        job: Job | None,
        *,
        step: int,
        is_met: bool,
        is_linked: bool | None,
        has_new_hint: bool = False,
    ) -> bytes:
        """The page's new history, packed. `step` is how many runs older it is. None leaves `is_linked` as it was."""
        history = before and history_of(before, self._run_before)
        if history is None:
            if not (job and page.fetched_at):
                return NO_HISTORY
            history, step = PageHistory.first(job.run, page.fetched_at, leads_on=False), 0
        site_wide = self._summary.quiet.site_wide if step else 0.0
        by_hint = self._summary.hinted.unexplained if has_new_hint else 0.0
        history = history._replace(
            age=min(history.age + step, MOST_RUNS),
            wait=min(history.wait + step, MOST_RUNS),
            suspicion=max(1 - (1 - history.suspicion) * (1 - site_wide), by_hint),
            is_linked=history.is_linked if is_linked is None else is_linked,
        )
        self._summary.saved += is_met and (job is None or job.is_spared)
        if job and job.is_spared:
            self._summary.parsed_again += 1
            history = history._replace(owner=owner_of(job.run)) if job.state is State.DONE else history
        elif job and page.fetched_at:
            history = self._after_reading(history, job, page.fetched_at)
        elif job:
            history = _after_failure(history, job, page, step)
        return self._ranked(history, page).pack()

    def _compares(self, history: PageHistory, job: Job) -> bool:
        is_read = job.state is State.DONE and job.checksum is not None
        return is_read and history.parser == self._parser_code(job.parser_version)

    def _after_reading(self, history: PageHistory, job: Job, at: float) -> PageHistory:
        evidence, was_unchanged = history.evidence, history.was_unchanged
        if history.age and self._compares(history, job):
            was_unchanged = job.checksum == history.checksum
            learnt = rates.learn(
                self._prior,
                EVIDENCE.unpack(evidence),
                history.age,
                history.suspicion,
                has_changed=not was_unchanged,
            )
            evidence = EVIDENCE.pack(*learnt)
        return PageHistory(
            owner_of(job.run),
            at,
            checksum=job.checksum or 0,
            parser=0 if job.checksum is None else self._parser_code(job.parser_version),
            sole_record=job.sole_record,
            hint=hint_of(job) or history.hint,
            leads_on=_leads_on(job),
            was_unchanged=was_unchanged,
            evidence=evidence,
        )

    def _ranked(self, history: PageHistory, page: KnownPage) -> PageHistory:
        summary = self._summary
        outlook = rates.outlook(
            self._prior, EVIDENCE.unpack(history.evidence), history.age, history.suspicion
        )
        if history.is_linked:
            summary.pages += 1
            summary.oldest = max(summary.oldest, history.age if history.failures < TRIES_IN_A_ROW else 0)
            # It takes many runs to tell a low rate from a lower one, but the readings of all pages soon show it.
            by_rate = outlook.stale * (summary.quiet_lately.borne_out if history.was_unchanged else 1)
            summary.stale += 0 if page.broken else 1 - (1 - by_rate) * (1 - history.suspicion)
            summary.beliefs = list(map(add, summary.beliefs, outlook.belief))
        if history.failures:
            return history._replace(rank=rank_after_failure(history.failures, history.wait))
        return history._replace(rank=rank_of(outlook.worth * max(page.records, 1)))


def _leads_on(job: Job) -> bool:
    return any(page != FILE for page in job.links_to)


def _after_failure(history: PageHistory, job: Job, page: KnownPage, step: int) -> PageHistory:
    """A failure teaches nothing about the page's rate."""
    if job.state in PARSED and not page.broken:
        # Review covers only the latest run, so a page with records in quarantine is not put off.
        return history._replace(owner=owner_of(job.run), wait=0, failures=1, leads_on=_leads_on(job))
    failures = min(max(history.failures + step, 1), _MOST_FAILURES)
    # The pages behind one that stays broken are removed, and its old capture must not bring them back.
    leads_on = history.leads_on and not page.broken and failures < TRIES_IN_A_ROW
    read_at = job.transitions[-1].at if page.broken else history.read_at
    return history._replace(read_at=read_at, wait=0, failures=failures, leads_on=leads_on)
