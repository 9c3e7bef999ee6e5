"""Each target's health, kept between requests, so that an open tab reads little more than the targets' states."""

import logging
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from scrapeline.api import api_error
from scrapeline.jobs.states import State
from scrapeline.operations import datasets, health
from scrapeline.operations.health import Diagnosis, Status
from scrapeline.operations.runs import RunHandle
from scrapeline.operations.workspace import Workspace
from scrapeline.runs.ids import time_of
from scrapeline.runs.target_state import TargetState
from scrapeline.stages.deliver import Delivery
from scrapeline.targets import TargetError

_log = logging.getLogger(__name__)


class Rhythm(NamedTuple):
    """In seconds."""

    busy: float
    """Between polls while a run is at work."""
    idle: float
    shared: float
    """How long one tab's reading answers the polls of others."""
    kept: float
    """How long a target's health stands while its state and its file stay as they are."""


LOCAL_RHYTHM, AWS_RHYTHM = Rhythm(1, 10, 0.8, 60), Rhythm(10, 60, 9, 900)


class Standing(NamedTuple):
    label: str
    tone: str


@dataclass(frozen=True)
class TargetHealth:
    status: Status
    diagnoses: list[Diagnosis]
    deliveries: list[Delivery]
    """Those that have not arrived, but for loads, which the status has by table."""

    @property
    def name(self) -> str:
        return self.status.name

    @property
    def failed_deliveries(self) -> int:
        return sum(bool(delivery.error) for delivery in self.deliveries)

    @property
    def is_delivering(self) -> bool:
        is_loading = any(table.state == "loading" for table in self.status.loads)
        return is_loading or self.failed_deliveries < len(self.deliveries)

    @property
    def needs_someone(self) -> bool:
        return bool(self.diagnoses or self.failed_deliveries or self.status.state.held)

    @property
    def is_open(self) -> bool:
        return bool(self.status.run and self.status.run.is_open)

    @property
    def is_at_work(self) -> bool:
        run, status = self.status.run, self.status
        return bool(run and run.is_open and not (status.standstill or status.is_unattended))

    @property
    def data_from(self) -> float | None:
        return time_of(run) if (run := self.status.state.dataset_run) else None

    @property
    def dead_letters(self) -> int:
        return self.status.tally.count([State.DEAD])

    @property
    def in_review(self) -> int:
        return self.status.signals.invalid_records if self.status.signals else 0

    @property
    def standing(self) -> Standing:
        status = self.status
        if status.problem:
            return Standing("Broken file", "bad")
        if status.faults:
            return Standing("Deployment fault", "bad")
        if status.state.paused:
            return Standing("Paused", "warn")
        if self.is_at_work:
            return Standing("Running", "busy")
        if status.state.held:
            return Standing("Held", "bad")
        if self.needs_someone:
            return Standing("Needs attention", "warn")
        if self.is_open:
            return Standing("Waiting", "plain")
        return Standing("Healthy", "good") if status.run else Standing("Never run", "plain")


class Board:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self.rhythm = workspace, AWS_RHYTHM if workspace.env else LOCAL_RHYTHM
        self._known: dict[str, TargetHealth] = {}
        self._read_at: dict[str | None, float] = {}
        """By target, and under None for all of them."""
        self._runs: dict[str, RunHandle] = {}
        self._lock = threading.Lock()

    def all(self, *, is_poll: bool) -> list[TargetHealth]:
        with self._lock:
            pipeline = self._workspace.pipeline
            names = pipeline.project.names()
            if not (is_poll and self._is_recent(None) and self._known.keys() >= set(names)):
                states = pipeline.states.all()
                self._update({name: states.get(name) or TargetState() for name in names})
                self._read_at[None] = pipeline.clock.now()
            return [self._known[name] for name in names]

    def of(self, name: str, *, is_poll: bool) -> TargetHealth:
        with self._lock:
            if not (is_poll and self._is_recent(name) and name in self._known):
                self._update({self._workspace.known(name): self._workspace.pipeline.states.get(name)})
            return self._known[name]

    def follow(self, run: RunHandle | None) -> None:
        """Keeps a run that this console works on, so that an error which stops the work is shown."""
        if run and not self._workspace.env:
            self._runs[run.target] = run

    def forget(self, name: str) -> None:
        """Call it after an action, which may have changed jobs or deliveries and left the state as it was."""
        with self._lock:
            self._known.pop(name, None)

    def _is_recent(self, name: str | None) -> bool:
        return 0 <= self._workspace.pipeline.clock.now() - self._read_at.get(name, 0) < self.rhythm.shared

    def _update(self, states: Mapping[str, TargetState]) -> None:
        workspace, now = self._workspace, self._workspace.pipeline.clock.now()
        outdated = [name for name, state in states.items() if not self._stands(name, state, now)]
        for status in health.status(workspace, outdated) if outdated else ():
            waiting = datasets.deliveries(workspace, status.name) if status.state.events else ()
            deliveries = [each for each in waiting if each.channel != "database"]
            # The held run has a page for its findings.
            diagnoses = health.diagnose(replace(status, findings=()), is_deployed=bool(workspace.env))
            if stopped := self._stopped(status):
                others = (each for each in diagnoses if each.command != stopped.command)
                status, diagnoses = replace(status, is_unattended=True), [stopped, *others]
            self._known[status.name] = TargetHealth(status, diagnoses, deliveries)
        self._read_at |= dict.fromkeys(states, workspace.pipeline.clock.now())

    def _stopped(self, status: Status) -> Diagnosis | None:
        handle, run = self._runs.get(status.name), status.run
        try:
            if handle and run and run.is_open and run.id == handle.id:
                handle.is_done()
        except Exception as error:
            if not (known := self._known.get(status.name)) or not known.status.is_unattended:
                _log.error("The work on %s stopped.", status.name, exc_info=error)
            return Diagnosis("work stopped", api_error(error).detail, f"run {status.name}")
        return None

    def _stands(self, name: str, state: TargetState, now: float) -> bool:
        if (known := self._known.get(name)) is None or known.status.state != state:
            return False
        # An open run's counts are not in the state. Those of a paused one settle once its requests have ended.
        is_moving = known.is_open and (not state.paused or known.status.tally.live)
        # Nor is a delivery that is on its way.
        is_moving = is_moving or known.is_delivering
        with suppress(TargetError):
            is_same_file = known.status.target == self._workspace.target(name)
            return is_same_file and not is_moving and 0 <= now - known.status.now < self.rhythm.kept
        return False
