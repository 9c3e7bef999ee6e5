"""What an operation returns when it has opened, reopened or cancelled a run."""

import time
from collections.abc import Callable, Sequence
from threading import Event
from typing import NamedTuple

from scrapeline.jobs.ledger import Tally
from scrapeline.monitoring.outcome import Outcome
from scrapeline.operations.errors import Interrupted, WaitTimeout
from scrapeline.operations.faults import Fault, FaultWatch
from scrapeline.operations.runs.reading import is_at_rest
from scrapeline.operations.runs.standing import outcome_of
from scrapeline.operations.workspace import Workspace
from scrapeline.pipeline.frontier import standstill
from scrapeline.runs.run import Run
from scrapeline.runs.states import RunState
from scrapeline.targets import Target

_STOP_CHECK_EVERY = 0.05
_PROGRESS_EVERY = 0.25


class Progress(NamedTuple):
    run: Run
    tally: Tally
    standstill: str | None
    """Why it makes no requests for now."""
    faults: Sequence[Fault] = ()
    """What is wrong with the deployment, if the run stands still."""


class RunHandle:
    """A run that goes on in the background, whether or not anyone waits for it. Any threads may share one.

    On one machine it goes on for as long as its workspace is open. A handle that is done stays so: `resume` and
    the operations that reopen a run each give a new one.
    """

    def __init__(self, workspace: Workspace, run: Run, target: Target | None) -> None:
        """Without a target, the run is one that is being cancelled."""
        self.id, self.target = run.id, run.target
        self.opened = run
        """The run as the operation left it."""
        self._workspace, self.definition = workspace, target
        self._watch = workspace.work_on(run, target)
        self._faults = FaultWatch(workspace, run.id)

    def run(self) -> Run:
        """As it is stored now."""
        return self._workspace.pipeline.runs.get(self.id) or self.opened

    def state(self) -> RunState:
        return self.run().state

    def progress(self) -> Progress:
        pipeline = self._workspace.pipeline
        state = pipeline.states.get(self.target, max_age=pipeline.intervals.pause_check_seconds)
        run = state.run if state.run and state.run.id == self.id else self.run()
        why = standstill(self.definition, state, run, pipeline.clock.now()) if self.definition else None
        return Progress(run, pipeline.backend.jobs.tally(self.id), why, self._faults.faults)

    def is_done(self) -> bool:
        """Whether the run has ended or its target has paused. If an error stopped the work, that is raised."""
        if not (is_done := self._watch.wait(0)):
            self._faults.look()
        return is_done

    def outcome(self) -> Outcome:
        """So far. It reads every job of a run that is still open, which `progress` does not."""
        return outcome_of(self._workspace, self.target, self.id)

    def wait(
        self,
        *,
        timeout: float | None = None,
        stop: Event | None = None,
        on_progress: Callable[[Progress], None] | None = None,
    ) -> Outcome:
        """Returns when the run has ended or its target has paused.

        Raises `WaitTimeout` after `timeout` seconds, or `Interrupted` once `stop` is set. Either ends only this
        call, and the run goes on. `DeploymentFault` means that it cannot, until the deployment is mended.
        """
        give_up_at = time.monotonic() + (float("inf") if timeout is None else timeout)
        show_at, every = 0.0, max(_PROGRESS_EVERY, self._workspace.pipeline.intervals.pause_check_seconds)
        while not self._watch.wait(min(max(give_up_at - time.monotonic(), 0), _STOP_CHECK_EVERY)):
            if stop and stop.is_set():
                if self.run().is_open:
                    raise Interrupted(f"The wait was stopped. {self.opened.kind} {self.id} goes on.")
                break  # Only its events are still being delivered, and the outbox keeps those.
            if (now := time.monotonic()) >= give_up_at:
                if not is_at_rest(self._workspace, self.run()):
                    late = f"{self.opened.kind} {self.id} is not done after {timeout:g} s. It goes on."
                    raise WaitTimeout(late, id=self.id)
                break  # The watch has yet to see that, or only events are still being delivered.
            self._faults.look()
            if on_progress and now >= show_at:
                show_at = now + every
                on_progress(self.progress())
        return self.outcome()
