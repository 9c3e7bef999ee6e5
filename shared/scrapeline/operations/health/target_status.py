"""Where each target stands. It reads a few small items for each, however large the run."""

from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from scrapeline.datasets.gate.findings import Finding
from scrapeline.jobs.ledger import Tally
from scrapeline.monitoring.freshness import firings
from scrapeline.monitoring.signals import RunSignals, Vitals, signals_of, tally_of, vitals_of
from scrapeline.operations.faults import Checkup, Fault, check_up
from scrapeline.operations.health.parked import why_parked
from scrapeline.operations.savings import Savings, refetching_of, savings_of
from scrapeline.operations.workspace import Workspace
from scrapeline.pipeline.frontier import standstill
from scrapeline.runs.run import Run
from scrapeline.runs.target_state import TargetState
from scrapeline.stages.deliver import LoadStanding, load_standings
from scrapeline.storage.revisions import DamagedRevision, Revisions
from scrapeline.targets import Target, TargetError

_TARGETS_AT_ONCE = 8


@dataclass(frozen=True, kw_only=True)
class Status:
    name: str
    now: float
    state: TargetState
    tally: Tally
    target: Target | None = None
    """None if its file does not load, and then `problem` says why."""
    problem: str | None = None
    standstill: str | None = None
    parked_because: Sequence[str] = ()
    outage: str | None = None
    """The first of those reasons that is a host or a proxy group being down."""
    is_unattended: bool = False
    """Its run is open, and no process is there to work on it."""
    next_firing: float | None = None
    dataset_size: int | None = None
    """The records that consumers get. None if there is no dataset, or it is damaged."""
    savings: Savings | None = None
    findings: Sequence[Finding] = ()
    loads: Sequence[LoadStanding] = ()
    vitals: Vitals = field(default_factory=Vitals)
    signals: RunSignals | None = None
    signals_before: RunSignals | None = None
    faults: Sequence[Fault] = ()
    """Those of the deployment that concern it."""
    unchecked: Collection[str] = ()

    @property
    def run(self) -> Run | None:
        return self.state.run

    @property
    def condition(self) -> str:
        if self.state.paused:
            return "paused"
        if self.run is None:
            return "never run"
        return self.standstill or ("held" if self.state.held and not self.run.is_open else self.run.state)


def status(workspace: Workspace, names: Sequence[str] = ()) -> list[Status]:
    present = workspace.pipeline.project.names()
    names = [name if name in present else workspace.known(name) for name in names] or present
    status_of = partial(_status_of, workspace, workspace.has_workers(), check_up(workspace))
    if not workspace.env:  # With no network to wait for, threads only contend, and take twice as long.
        return list(map(status_of, names))
    with ThreadPoolExecutor(_TARGETS_AT_ONCE) as pool:
        return list(pool.map(status_of, names))


def _status_of(workspace: Workspace, has_workers: bool, checkup: Checkup, name: str) -> Status:
    pipeline = workspace.pipeline
    state, now = pipeline.states.get(name), pipeline.clock.now()
    run = state.run
    tally = tally_of(pipeline, run) if run else Tally()
    faults = [fault for fault in checkup.faults if fault.concerns(name)]
    revisions = Revisions(pipeline.backend.blobs, name)
    known = partial(
        Status,
        name=name,
        now=now,
        state=state,
        tally=tally,
        dataset_size=_dataset_size(state, revisions),
        faults=faults,
        unchecked=checkup.gaps,
    )
    try:
        target = workspace.target(name)
    except TargetError as error:
        return known(problem=error.problems[0])
    known = partial(
        known,
        target=target,
        next_firing=next(firings(target, now), None) if pipeline.schedules_fire else None,
        savings=savings_of(refetching_of(revisions, target, state.dataset)),
        loads=load_standings(pipeline, target),
        vitals=vitals_of(pipeline, target, state, tally),
    )
    if run is None:
        return known()
    before = pipeline.runs.get(run.previous) if run.previous else None
    waits = why_parked(pipeline, target, state, run, tally)
    return known(
        standstill=standstill(target, state, run, now) if run.is_active else None,
        parked_because=[wait.reason for wait in waits],
        outage=next((wait.reason for wait in waits if wait.is_an_outage), None),
        is_unattended=run.is_open and not state.paused and not has_workers,
        findings=revisions.findings(state.held.revision) if state.held else (),
        signals=signals_of(pipeline, target, run, tally),
        signals_before=before and signals_of(pipeline, target, before, tally_of(pipeline, before)),
    )


def _dataset_size(state: TargetState, revisions: Revisions) -> int | None:
    if (latest := state.run and state.run.publication) and latest.revision == state.dataset:
        return latest.records
    with suppress(DamagedRevision):
        return revisions.manifest(state.dataset).size if state.dataset else None
    return None
