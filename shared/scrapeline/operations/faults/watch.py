"""Looks for the cause when a run that is being waited for stands still."""

import threading
from collections.abc import Sequence

from scrapeline.monitoring.progress import position_of
from scrapeline.operations.errors import DeploymentFault
from scrapeline.operations.faults.checkup import check_up
from scrapeline.operations.faults.fault import SUBMISSIONS, Fault
from scrapeline.operations.workspace import Workspace

LOOK_EVERY = 10.0
PATIENCE = 75.0
"""Longer than the wait for a sweep, which may get the run past a fault, or show that it has been mended."""


class FaultWatch:
    def __init__(self, workspace: Workspace, run: str) -> None:
        self._workspace, self._run = workspace, run
        self.faults: Sequence[Fault] = ()
        """Those of the run's target, as of the last time that it stood still."""
        self._position = ""
        self._looked_at = float("-inf")
        self._stopped_at: float | None = None
        self._lock = threading.Lock()

    def look(self) -> None:
        """Raises `DeploymentFault` once a fault has kept the run still for a while. It may be called often."""
        if self._workspace.deployment is None or not self._lock.acquire(blocking=False):
            return
        try:
            self._look()
        finally:
            self._lock.release()

    def _look(self) -> None:
        pipeline = self._workspace.pipeline
        now = pipeline.clock.now()
        if now < self._looked_at + LOOK_EVERY or (run := pipeline.runs.get(self._run)) is None:
            return
        self._looked_at, before = now, self._position
        self._position = f"{position_of(run, pipeline.backend.jobs.tally(run.id))} {run.cursor}"
        faults = check_up(self._workspace).faults if self._position == before else ()
        self.faults = [
            f for f in faults if f.concerns(run.target) or (run.is_submission and f.concerns(SUBMISSIONS))
        ]
        if not any(fault.stops(run.state) for fault in self.faults):
            self._stopped_at = None
        elif self._stopped_at is None:
            self._stopped_at = now
        elif now >= self._stopped_at + PATIENCE:
            raise DeploymentFault(run.id, [fault.explanation for fault in self.faults])
