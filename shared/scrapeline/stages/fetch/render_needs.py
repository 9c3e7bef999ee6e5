"""Finds out which pages need a browser, by parsing them as they were sent."""

from scrapeline.errors import ScrapelineError
from scrapeline.extract.captures import Capture, binary_kind, warc
from scrapeline.extract.results import Extraction
from scrapeline.fetch.blocks import stands_in_for_a_page
from scrapeline.jobs.job import Job
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.runs.run import Run
from scrapeline.sandbox import Borrow, Parsed, SandboxedRules, Unparsed, asked_by
from scrapeline.storage.render_memory import RENDER_MEMORIES, RenderComparison, RenderMemory, Streak
from scrapeline.targets import BlockRule, Target
from scrapeline.targets.render import RenderMode
from scrapeline.targets.target import USUAL_PARSE

FAILURES_TO_REMEMBER = 5
TRY_PLAIN_EVERY = 60.0
COMPARED_PER_RUN = 20


class NeedsBrowser(ScrapelineError):
    """The page of an `auto` type is of no use as it was sent."""


def mode_of(target: Target, job: Job) -> RenderMode:
    if job.handling and job.handling.renders and target.renders:
        return "always"
    return target.pages[job.page].render if job.page in target.pages else "never"


class RenderNeeds:
    def __init__(self, pipeline: Pipeline, rules: SandboxedRules, borrow: Borrow) -> None:
        self._clock, self._memories, self._rules = (
            pipeline.clock,
            RENDER_MEMORIES.register(pipeline.backend.documents),
            rules,
        )
        self._borrow = borrow

    def misplaced(self, target: Target, run: Run, jobs: list[Job], *, has_browser: bool) -> list[Job]:
        """The jobs on the wrong queue: they need a browser and have none, or have one and no longer need it."""
        modes = {job.id: mode_of(target, job) for job in jobs}
        if has_browser:
            return [job for job in jobs if modes[job.id] == "never"]
        streaks = self._memories.get(target.name).streaks if "auto" in modes.values() else {}
        since = max(run.opened_at, self._clock.now() - TRY_PLAIN_EVERY)
        known = {page for page, s in streaks.items() if s.pages >= FAILURES_TO_REMEMBER and s.last_at > since}
        return [
            job
            for job in jobs
            if modes[job.id] == "always" or (modes[job.id] == "auto" and (job.browser or job.page in known))
        ]

    def judge_plain(self, target: Target, job: Job, capture: Capture) -> None:
        """Raises `NeedsBrowser` if the page is of no use as it was sent, and remembers that of its type."""
        needed = self.falls_short(target, job, capture)

        def remember(memory: RenderMemory) -> None:
            streak = memory.streaks.pop(job.page, Streak())
            if needed:
                memory.streaks[job.page] = Streak(streak.pages + 1, self._clock.now())

        if not job.is_submitted:  # Whoever chose its URL must not decide how the run is fetched.
            self._memories.update(target.name, remember)
        if needed:
            raise NeedsBrowser

    def falls_short(self, target: Target, job: Job, capture: Capture) -> bool:
        if binary_kind(capture.body):
            return False  # A browser would make no page of it either.
        if stands_in_for_a_page(capture):
            return True
        wait_for = target.pages[job.page].wait_for
        if wait_for and not self._rules.holds(target, BlockRule(css=wait_for), capture):
            return True
        (outcome,) = self._parse(target, job, capture)
        return isinstance(outcome, Unparsed) and outcome.mismatch

    def compare(self, target: Target, job: Job, source: Capture, rendered: Capture) -> None:
        """Notes whether the browser changed what the page gives. It costs no request: `source` is its input."""

        def of_this_run(memory: RenderMemory) -> RenderComparison:
            if memory.comparisons.get(job.page, RenderComparison()).run != job.run:
                memory.comparisons[job.page] = RenderComparison(job.run)
            return memory.comparisons[job.page]

        so_far = of_this_run(self._memories.get(target.name))
        if so_far.differs or so_far.alike >= COMPARED_PER_RUN:
            return
        without, with_browser = map(_extraction, self._parse(target, job, source, rendered))

        def count(memory: RenderMemory) -> None:
            if with_browser and without == with_browser:
                of_this_run(memory).alike += 1
            else:
                of_this_run(memory).differs = True

        self._memories.update(target.name, count)

    def _parse(self, target: Target, job: Job, *captures: Capture) -> list[Parsed | Unparsed]:
        pages = [(asked_by(job), warc.encode(capture, {})) for capture in captures]
        with self._borrow() as sandbox:
            # A fetch's lease has no room for a long parse, and a page that takes so long has its content.
            return list(sandbox.parse(target, pages, at_most=USUAL_PARSE))


def _extraction(outcome: Parsed | Unparsed) -> Extraction | None:
    return outcome.extraction if isinstance(outcome, Parsed) else None
