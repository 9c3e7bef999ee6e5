"""Fires the targets' schedules on one machine, and hands whatever is open to the workspace's runner."""

import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from scrapeline.monitoring.freshness import expect_data, firings
from scrapeline.monitoring.outcome import Outcome
from scrapeline.operations.errors import UsageError
from scrapeline.operations.runs.control import ready_target
from scrapeline.operations.runs.standing import outcome_of
from scrapeline.operations.store_watch import RunWatch
from scrapeline.operations.workspace import LocalWorkspace, state_folder
from scrapeline.runs.events import EventKind
from scrapeline.runs.ids import is_submission
from scrapeline.runs.run import Run
from scrapeline.runs.target_state import TargetState
from scrapeline.stages.deliver import note_lateness
from scrapeline.stages.publish import has_chores
from scrapeline.stages.schedule import open_run
from scrapeline.stages.sweep import needs_sweep_while_closed
from scrapeline.targets import Target, TargetError

LOOK_EVERY = 1.0
_IDLE_LOOK_EVERY = 15.0
"""While nothing is stored. It divides a minute, so no firing is late."""
_REST_AFTER_AN_ERROR = 60.0

Log = Callable[[str, str], None]
"""Takes a sentence's subject, and the rest of it."""


class Server:
    """An edit to a target needs no restart. A run that is under way keeps the version that it began with."""

    def __init__(
        self, workspace: LocalWorkspace, log: Log, *, only_runs: Collection[str] | None = None
    ) -> None:
        """With `only_runs` it fires no schedule, and works on those runs and on submissions."""
        self._only_runs = only_runs
        self._listed_in: dict[str, float] = {}
        self._workspace, self._pipeline, self._log = workspace, workspace.pipeline, log
        self._looked_at = self._pipeline.clock.now()
        self._last_seen: object = None
        self._watches: dict[tuple[str, str], tuple[RunWatch, bool]] = {}
        """By target and run, with whether its end is worth a line in the log."""
        self._rests_until: dict[str, float] = {}
        self._problems: dict[str, str] = {}

    @property
    def is_idle(self) -> bool:
        return not self._watches

    def look(self) -> None:
        """Does whatever has become due since the last look."""
        self._collect_ended()
        now = self._pipeline.clock.now()
        seen = now // _IDLE_LOOK_EVERY, self._workspace.store_version()
        if seen == self._last_seen:
            return
        self._last_seen, since, self._looked_at = seen, self._looked_at, max(now, self._looked_at)
        self._rests_until = {name: until for name, until in self._rests_until.items() if until > now}
        targets = self._sound_targets()
        # A schedule fires only as a minute begins.
        if since // 60 != self._looked_at // 60 and self._only_runs is None:
            for target in targets.values():
                with self._trouble_of(target.name):
                    self._fire(target, since)
        at_work = {name for name, run in self._watches if is_submission(run)}
        for name in (name for name in targets if name not in self._rests_until):
            with self._trouble_of(name):
                state = self._pipeline.states.get(name)
                self._tell_of_lateness(targets[name], state)
                if not (state.run and (name, state.run.id) in self._watches):
                    self._attend(targets[name], state)
                self._attend_chores(targets[name], state)
                self._attend_submissions(targets[name], state, is_at_work=name in at_work)

    def say_what_is_left(self) -> None:
        self._collect_ended()
        for (name, run), (_, is_logged) in self._watches.items():
            if is_logged:
                self._log(name, f"Run {run} is interrupted, and nothing is lost.")

    def _sound_targets(self) -> dict[str, Target]:
        targets, problems = {}, {}
        try:
            names = self._pipeline.project.names()
        except TargetError as error:  # As while a deploy script replaces the folder.
            names, problems[""] = [], str(error)
            if "" not in self._problems and self._only_runs is None:  # The console's first page says it.
                self._log("serve", f"waits for its targets. {error}")
        for name in names:
            try:
                targets[name] = self._workspace.target(name)
            except TargetError as error:
                problems[name] = str(error)
                if self._problems.get(name) != problems[name]:
                    self._log(name, f"is left out until its file is mended. {error}")
        self._problems = problems
        return targets

    def _fire(self, target: Target, since: float) -> None:
        due = None
        # After the machine has slept, only the last of the firings that it missed is made up for.
        for firing in firings(target, since):
            if firing > self._looked_at:
                break
            due = firing
        if due is not None and open_run(self._pipeline, target, due) is None:
            self._log(target.name, "skips a scheduled run, since it is paused or has an open run.")

    def _tell_of_lateness(self, target: Target, state: TargetState) -> None:
        if self._only_runs is None and (event := note_lateness(self._pipeline, target, state)):
            news = "is late" if event.kind is EventKind.LATE else "has recovered"
            self._log(target.name, f"{news}. {event.reason}")

    def _attend(self, target: Target, state: TargetState) -> None:
        name, run = target.name, state.run
        if self._only_runs is None:
            expect_data(self._pipeline, target, state)
        elif not (run and run.is_open and run.id in self._only_runs):
            return
        if run and _can_go_on(run, state):
            self._workspace.launch(target := ready_target(self._workspace, name))
            self._log(name, f"works on run {run.id}.")
            self._hand_over(target, run.id, is_logged=True)
        elif run and needs_sweep_while_closed(self._pipeline, state):
            self._hand_over(target, run.id)

    def _attend_chores(self, target: Target, state: TargetState) -> None:
        """Also while a run is open, which may be the very thing that is late."""
        is_mine = (
            state.has_submissions
            or self._only_runs is None
            or (state.run and state.run.id in self._only_runs)
        )
        if is_mine and (target.name, "") not in self._watches and has_chores(self._pipeline, state):
            self._hand_over(target, "")

    def _attend_submissions(self, target: Target, state: TargetState, *, is_at_work: bool) -> None:
        # Thousands may be open. A runner that is at work finds new ones by their messages, and a paused one waits.
        name, period = target.name, self._looked_at // _IDLE_LOOK_EVERY
        if (is_at_work or state.paused) and self._listed_in.get(name) == period:
            return
        self._listed_in[name] = period
        for run in self._pipeline.runs.open_submissions(name):
            is_due = not (run.is_open or (run.late_job_check and run.late_job_check.at > self._looked_at))
            if (name, run.id) not in self._watches and (is_due or _can_go_on(run, state)):
                self._hand_over(target, run.id)

    def _hand_over(self, target: Target, run: str, *, is_logged: bool = False) -> None:
        self._watches[target.name, run] = (
            self._workspace.runner().work_on(target.name, run, target),
            is_logged,
        )

    def _collect_ended(self) -> None:
        for (name, run), (watch, is_logged) in list(self._watches.items()):
            has_ended = True
            with self._trouble_of(name):
                if (has_ended := watch.wait(0)) and is_logged:
                    self._log(name, _summary(outcome_of(self._workspace, name, run)))
            if has_ended:
                del self._watches[name, run]

    @contextmanager
    def _trouble_of(self, name: str) -> Iterator[None]:
        """One target's trouble must not end the others' schedules."""
        try:
            yield
        except Exception as error:
            self._rests_until[name] = self._pipeline.clock.now() + _REST_AFTER_AN_ERROR
            self._log(name, f"failed, and is tried again in a minute. {type(error).__name__}: {error}")


def serve(workspace: LocalWorkspace, log: Log, stop: threading.Event) -> None:
    """Returns once `stop` is set. The runs that it has begun go on until the workspace is closed."""
    folder = workspace.pipeline.project.root
    lock = FileLock(state_folder(folder) / "serve.lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise UsageError(f"Another `serve` is running for {folder}. One is enough.") from None
    try:
        server = Server(workspace, log)
        log("serve", f"fires the schedules of {folder}, until Ctrl-C.")
        server.look()
        while not stop.wait(LOOK_EVERY):
            server.look()
        server.say_what_is_left()
    finally:
        lock.release()


def take_up_open_work(workspace: LocalWorkspace, log: Log, stop: threading.Event) -> None:
    """Works on the runs that are open or have chores left, and on all submissions, until `stop` is set.

    Any number may run at once. A later run is left to whoever opens it, so that Ctrl-C still stops a `run`
    that is typed meanwhile.
    """
    pipeline = workspace.pipeline
    states = pipeline.states.all().values()
    left = {each.run.id for each in states if each.run and (each.run.is_open or has_chores(pipeline, each))}
    server = Server(workspace, log, only_runs=left)
    server.look()
    while not stop.wait(LOOK_EVERY):
        server.look()


def _can_go_on(run: Run, state: TargetState) -> bool:
    return run.is_open and not (state.paused and run.is_active)


def _summary(outcome: Outcome) -> str:
    ending = outcome.run.state if outcome.run and not outcome.run.is_open else "stopped"
    concerns = "".join(f" {concern.cause}" for concern in outcome.concerns)
    return f"{ending}, with {outcome.ledger.total:,} jobs and {outcome.ledger.records:,} records.{concerns}"
