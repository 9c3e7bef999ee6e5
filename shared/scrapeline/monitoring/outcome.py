"""How a run stands, and whether it needs someone's attention."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from scrapeline.datasets.gate.findings import Finding, Rule
from scrapeline.jobs.ledger import CUT_OFF, DEPTH_LIMIT, NOT_FOLLOWED, PAGE_LIMIT, Ledger
from scrapeline.jobs.states import Failure, State
from scrapeline.runs.run import Run
from scrapeline.runs.states import RunState
from scrapeline.runs.target_state import Held

_STRAY_MISMATCHES = 2


class Concern(NamedTuple):
    cause: str
    command: str
    """What to type next, after `scrapeline`."""


@dataclass(frozen=True)
class Outcome:
    target: str
    run: Run | None
    ledger: Ledger
    paused: str | None
    held: Held | None = None
    findings: Sequence[Finding] = ()
    """Why it is held."""
    collisions: int = 0
    has_undelivered: bool = False
    advice: tuple[str, ...] = ()
    """What could be better, and needs no attention."""
    warnings: tuple[str, ...] = ()
    """What may not be as it was meant."""
    failed_loads: tuple[str, ...] = ()
    is_loading: bool = False
    """The run has ended, and whether it is `ok` depends on a load that has not."""

    @property
    def ok(self) -> bool:
        return not self.concerns

    @property
    def is_settled(self) -> bool:
        """Whether the run has ended, and is not held."""
        return self.run is not None and not (self.held or self.run.is_open)

    @property
    def _mismatched(self) -> int:
        """0 for a few odd pages, which the dead-letter queue explains better."""
        pages = sum(
            c.jobs
            for c in self.ledger.causes.values()
            if c.failure is Failure.PARSER_MISMATCH and c.state is State.DEAD
        )
        return pages if pages > _STRAY_MISMATCHES or self.held or self.ledger.failed_starts else 0

    @property
    def concerns(self) -> list[Concern]:
        name, run, ledger = self.target, self.run, self.ledger
        if run and run.is_submission:
            return list(_concerns_of_submission(run, ledger, self.paused))
        found = []
        # `repair` works from the values of an earlier dataset.
        repair = f"repair {name}" if run and run.base else None
        if repair and (pages := self._mismatched):
            found.append(Concern(f"Pages that no longer match their selectors: {pages}.", repair))
        if self.paused:
            found.append(Concern(f"The target is paused: {self.paused}", f"resume {name}"))
        if run and run.state is RunState.CANCELLED:
            fix = " Raise it first, or the next run will end the same way." if "limits." in run.reason else ""
            found.append(Concern(f"The run was cancelled: {run.reason}.{fix}", f"run {name}"))
        if held := self.held:
            steps = {Rule.QUARANTINED: f"review list {name}", Rule.DEAD_LETTERS: f"reparse {name} --dry-run"}
            if run and run.publication and run.publication.warning:  # It was sent elsewhere by its --arg.
                steps[Rule.SHRINK] = f"changes {name} --to {held.revision}"
            found += (
                Concern(
                    f"Held by the gate: {_verdict(f)}",
                    steps.get(f.rule) or repair or f"reparse {name} --dry-run",
                )
                for f in self.findings
            )
            why = (
                "The run was rolled back, and stays held" if held.was_rolled_back else "Nothing was published"
            )
            cause = (
                f"{why}; consumers keep the dataset before. If its data is right: `publish {name} --accept`."
            )
            found.append(Concern(cause, f"changes {name} --to {held.revision}"))
        if dead := ledger.states.get(State.DEAD):
            found.append(Concern(f"Dead letters: {dead}.", f"dlq list {name}"))
        if ledger.invalid_records:
            cause = f"Records in quarantine: {ledger.invalid_records}."
            found.append(Concern(cause, f"review list {name}"))
        if ledger.failed_starts:
            cause = f"Start URLs that were not done: {ledger.failed_starts}. {ledger.failed_start}"
            found.append(Concern(cause, f"jobs {name}"))
        if run and run.unusable_starts:
            cause = f"Starts that were no web address: {run.unusable_starts}."
            found.append(Concern(cause, f"check {name}"))
        if cut_off := ledger.dropped.get(CUT_OFF):
            cause = f"Sitemaps that break off, and may list more pages: {cut_off}."
            found.append(Concern(cause, f"jobs {name}"))
        if unseen := ledger.dropped.get(NOT_FOLLOWED):
            found.append(Concern(f"Links that only the new parser finds: {unseen}.", f"run {name}"))
        if (PAGE_LIMIT in ledger.dropped or (run and run.starts_cut)) and not (run and run.trial):
            found.append(Concern("The run reached limits.pages; raise it to crawl the rest.", f"run {name}"))
        if DEPTH_LIMIT in ledger.dropped:
            found.append(Concern("The run reached limits.depth; raise it to crawl the rest.", f"run {name}"))
        if run and run.state is RunState.FINISHED and not (ledger.total or run.known_starts):
            found.append(Concern("The run had no start URL; is its URL list empty?", f"check {name}"))
        if run and run.state is RunState.FINISHED and not (run.trial or run.publication or ledger.parsed):
            cause = "Nothing was published, because the run read no page and there is no dataset yet."
            found.append(Concern(cause, f"jobs {name}"))
        return found + [Concern(cause, f"load {name}") for cause in self.failed_loads]


def _concerns_of_submission(run: Run, ledger: Ledger, paused: str | None) -> Iterator[Concern]:
    name, jobs = run.target, f"submissions {run.target} --jobs {run.id}"
    if run.is_active and paused:
        yield Concern(f"The submission waits, because the target is paused: {paused}", f"resume {name}")
    if run.state in (RunState.CANCELLING, RunState.CANCELLED):
        yield Concern(f"The submission was cancelled: {run.reason}.", jobs)
    elif discarded := ledger.states.get(State.CANCELLED):
        yield Concern(f"Jobs that were discarded: {discarded}.", jobs)
    if dead := ledger.states.get(State.DEAD):
        yield Concern(f"Dead letters: {dead}.", f"dlq list {name}")
    if ledger.invalid_records:
        yield Concern(f"Records in quarantine: {ledger.invalid_records}.", f"review list {name}")
    if gone := ledger.states.get(State.GONE):
        yield Concern(f"Pages that the site does not have: {gone}.", jobs)
    if skipped := ledger.states.get(State.SKIPPED):
        yield Concern(f"Pages that may not be requested: {skipped}.", jobs)
    if run.forgotten_urls:
        yield Concern(f"URLs left out because `forget` erased their records: {run.forgotten_urls}.", jobs)
    for reason, limit in ((PAGE_LIMIT, "limits.pages"), (DEPTH_LIMIT, "limits.depth")):
        if reason in ledger.dropped:
            yield Concern(f"The submission reached {limit}; raise it to follow the rest.", jobs)


def _verdict(finding: Finding) -> str:
    if finding.changes:
        first = finding.changes[0]
        was = "" if first.old is None else f'was "{first.old}", and '
        example = f' For example, at {first.url} it {was}is "{first.new}".'
    else:
        example = f" For example: {' '.join(finding.examples)}" if finding.examples else ""
    exempt = f', or add "{finding.page}.{finding.field}" to gate.exempt' if finding.field else ""
    return f"{finding.sentence}{example} To allow such runs, set gate.{finding.rule} = false{exempt}."
