"""A project, and the place where its work is done: this machine, or a deployed environment.

One workspace can be kept for days and shared by many threads. It holds nothing that belongs to one call.
"""

import getpass
import os
import platform
import re
import tempfile
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from scrapeline.backends.local import FOLDER, LocalStore
from scrapeline.backends.local.secrets import EnvironmentSecrets
from scrapeline.jobs.ids import new_token, owner_prefix
from scrapeline.jobs.job import captures_prefix
from scrapeline.operations.errors import UnknownTarget, UsageError
from scrapeline.operations.store_watch import RunWatch, StoreWatch
from scrapeline.pipeline.batches import chunks
from scrapeline.pipeline.deadline import Deadline
from scrapeline.pipeline.intervals import AWS_INTERVALS, LOCAL_INTERVALS
from scrapeline.pipeline.invoking import SweepPrompter
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.ports import Backend, Secrets, StoreError
from scrapeline.runs.run import Run
from scrapeline.runs.states import RunState
from scrapeline.sandbox import Sandbox
from scrapeline.targets import Project, Target, TargetError
from scrapeline.targets.live_project import LiveProject
from scrapeline.targets.units import DAY, HOUR

if TYPE_CHECKING:
    from scrapeline.backends.aws.deployment import Deployment as Deployment
    from scrapeline.runner import Runner

DEPLOY_CHECK_EVERY = 5.0
_SUBMISSIONS_IN_AN_EVENT = 500


class Workspace(ABC):
    is_operator = True
    """False where it may only submit and read, and so can neither see secrets nor examine the deployment."""

    def __init__(self, pipeline: Pipeline, env: str | None) -> None:
        self._pipeline, self.env = pipeline, env

    @property
    def pipeline(self) -> Pipeline:
        """Its project is as it stands now, with any edit or new deploy."""
        return self._pipeline

    @property
    def deployment(self) -> "Deployment | None":
        """The deploy that `pipeline` was last read from. None on one machine."""
        return None

    def target(self, name: str) -> Target:
        project = self.pipeline.project
        try:
            return project.target(name)
        except TargetError as error:
            if name in project.names():
                raise
            raise UnknownTarget(error.problems) from None

    def known(self, name: str) -> str:
        """For operations that must still work when the target's file is broken or has been removed."""
        pipeline = self.pipeline
        if name in pipeline.project.names() or pipeline.states.get(name).run:
            return name
        if not (name and any(pipeline.runs.submissions(name))):
            self.target(name)  # Raises the error that suggests the nearest name.
        return name

    def names(self) -> list[str]:
        """Of the targets, those that have run and were then removed included."""
        return sorted({*self.pipeline.project.names(), *self.pipeline.states.all()})

    def owner_of(self, id: str) -> str | None:
        """The target that a record's id belongs to."""
        return next((name for name in self.names() if id.startswith(owner_prefix(name))), None)

    def has_workers(self) -> bool:
        """Whether anything is there to work on an open run. Only on one machine can there be nothing."""
        return True

    def warm_up(self) -> None:  # noqa: B027 (most workspaces have nothing to start)
        """Optional, and early: a run is about to be started."""

    def as_worker(self) -> AbstractContextManager[Pipeline]:
        """For a call that takes a lease. It gets a name of its own, so no other call takes that lease for its own."""
        return nullcontext(self.pipeline.for_worker(_worker_name()))

    def work_on(self, run: Run, target: Target | None) -> RunWatch:
        """Sees to it that the run goes on, and returns at once. A run that is being cancelled needs no target."""
        return StoreWatch(self.pipeline, run.id)

    def work_on_submissions(self, target: Target) -> None:
        """As `work_on`, for all of the target's open submissions."""
        for run in self.pipeline.runs.open_submissions(target.name):
            self.work_on(run, target)

    @abstractmethod
    def launch(self, target: Target) -> None:
        """Call it once a run has been opened."""

    @abstractmethod
    def deliver_events(self, name: str, stop: threading.Event | None = None) -> None:
        """Delivers the target's pending events. Those that `stop` cuts off stay pending."""

    @abstractmethod
    def default_actor(self) -> str:
        """Who is at this machine. A caller that knows no better passes it to operations as `by`."""


class LocalWorkspace(Workspace):
    def __init__(self, project: Project, resources: ExitStack, *, works: bool = True) -> None:
        self._store = resources.enter_context(closing(LocalStore(project.root)))
        self.works, self._is_closed = works, False
        self._warm: Sandbox | None = None
        self._runner: Runner | None = None
        self._tidy_checks: dict[str, float] = {}
        self._lock = threading.Lock()
        resources.callback(self._close)
        pipeline = Pipeline(
            backend=self._store.backend,
            project=project,
            worker=_worker_name(),
            intervals=LOCAL_INTERVALS,
            is_alive=self._store.workers.is_alive,
        )
        super().__init__(pipeline, None)

    def warm_up(self) -> None:
        # It does its imports on another core while this process does its own.
        with self._lock:
            if self.works and not (self._warm or self._runner):
                self._warm = Sandbox()
                self._warm.start()

    def runner(self) -> "Runner":
        """The one runner, which starts when it is first needed and ends with the workspace."""
        # Imported here, as the AWS modules are below, so that commands which only read start quickly.
        from scrapeline.runner import Runner, VersionCheck

        with self._lock:
            if self._is_closed:
                raise UsageError("The workspace has been closed. Open another.")
            if self._runner is None:
                store, pipeline = self._store, self.pipeline
                new_check = partial(VersionCheck, pipeline.project, pipeline.states)
                self._runner = Runner(
                    store.queues,
                    self.as_worker,
                    store.release_the_dead,
                    pipeline.clock,
                    self._warm,
                    new_check,
                )
            return self._runner

    @contextmanager
    def as_worker(self, target: Target | None = None) -> Iterator[Pipeline]:
        """Given a target, the worker keeps to that version of it."""
        name, project = _worker_name(), Project(self.pipeline.project.root, target) if target else None
        self._store.release_the_dead()
        try:
            with self._store.workers.alive(name):
                yield self.pipeline.for_worker(name, project)
        finally:
            with suppress(StoreError):  # The next worker tidies up after this one.
                self._store.release_the_dead()

    def work_on(self, run: Run, target: Target | None) -> RunWatch:
        # Captures expire as a run begins, and a target may only ever have submissions.
        if run.is_submission and target and self._is_tidying_due(target.name):
            self.launch(target)
        if not self.works:
            return super().work_on(run, target)
        return self.runner().work_on(run.target, run.id, target)

    def has_workers(self) -> bool:
        self._store.release_the_dead()
        return self._store.workers.any_alive()

    def store_version(self) -> object:
        """Differs once any process has stored anything."""
        return self._store.version()

    def launch(self, target: Target) -> None:
        if target.retention.captures:
            oldest = self.pipeline.clock.now() - target.retention.captures
            self._store.blobs.expire(captures_prefix(target.name), before=oldest)

    def deliver_events(self, name: str, stop: threading.Event | None = None) -> None:
        from scrapeline.stages.publish import publish_and_deliver

        # The outbox keeps them until the target's file has been mended.
        with suppress(TargetError), self.as_worker() as pipeline:
            publish_and_deliver(pipeline, name, Deadline(stop=stop or threading.Event()))

    def default_actor(self) -> str:
        with suppress(KeyError, OSError):  # A container's user may have no name.
            return f"{getpass.getuser()}@{platform.node()}"
        return platform.node()

    def _is_tidying_due(self, name: str) -> bool:
        now = self.pipeline.clock.now()
        if now < self._tidy_checks.get(name, 0.0):
            return False
        self._tidy_checks[name] = now + HOUR
        return now - self.pipeline.states.get(name).tidied_at >= DAY - HOUR

    def _close(self) -> None:
        with self._lock:
            self._is_closed = True
        if started := self._runner or self._warm:
            started.close()


class DeployedWorkspace(Workspace):
    """Nothing on AWS can see this process die, so its leases run out by themselves."""

    def __init__(self, deployment: "Deployment", *, is_operator: bool = True) -> None:
        self.is_operator = is_operator
        self._deployment, self._checked_at = deployment, time.monotonic()
        self._lock = threading.Lock()
        super().__init__(_pipeline_of(deployment), deployment.resources.env)

    @property
    def pipeline(self) -> Pipeline:
        with self._lock:
            if time.monotonic() >= self._checked_at + DEPLOY_CHECK_EVERY:
                if (latest := self._deployment.latest()) is not self._deployment:
                    self._deployment, self._pipeline = latest, _pipeline_of(latest)
                self._checked_at = time.monotonic()
            return self._pipeline

    @property
    def deployment(self) -> "Deployment":
        return self._deployment

    def launch(self, target: Target) -> None:
        try:
            self._deployment.invoke("scheduler", target.name)
        except StoreError as error:
            raise type(error)(f"{error} The run is open and goes on: the next sweep starts it.") from error

    def work_on(self, run: Run, target: Target | None) -> RunWatch:
        with suppress(StoreError):  # The sweep comes within a minute anyway.
            if run.is_submission and run.state is RunState.CRAWLING:
                # While it has jobs in hand, the worker that ends the last one prompts the sweep.
                SweepPrompter(self.pipeline.backend.jobs, self._deployment.invoke).prompt(run.id)
            elif run.is_open and run.state is not RunState.SEEDING:
                self._deployment.invoke("retry", run.target, [run.id] if run.is_submission else [])
        return super().work_on(run, target)

    def work_on_submissions(self, target: Target) -> None:
        with suppress(StoreError):
            for runs in chunks(self.pipeline.runs.open_submissions(target.name), _SUBMISSIONS_IN_AN_EVENT):
                self._deployment.invoke("retry", target.name, [run.id for run in runs])

    def deliver_events(self, name: str, stop: threading.Event | None = None) -> None:
        self._deployment.invoke("publisher", name)

    def default_actor(self) -> str:
        return self._deployment.caller()


def _pipeline_of(deployment: "Deployment") -> Pipeline:
    return Pipeline(
        backend=deployment.backend,
        project=deployment.project,
        worker=_worker_name(),
        intervals=AWS_INTERVALS,
        most_active_targets=deployment.resources.active_targets,
        submissions_borrow=not deployment.resources.submission_fetchers,
        default_retention=deployment.resources.default_retention,
        schedules_fire=deployment.resources.schedules_armed,
    )


def state_folder(project_folder: Path) -> Path:
    return project_folder / FOLDER


def open_deployment(env: str) -> AbstractContextManager["Deployment"]:
    from scrapeline.backends.aws.deployment import connect

    return connect(env)


@contextmanager
def open_workspace(
    project_folder: Path, env: str | None = None, *, works: bool = True, may_be_new: bool = False
) -> Iterator[Workspace]:
    """With `env`, the targets are the deployed ones, and the folder is not read.

    Without `env`, this process works on the runs that it starts until the workspace closes. With `works` false it
    leaves them to another process. With `may_be_new`, a folder need not have become a project yet.
    """
    with ExitStack() as resources:
        yield enter_workspace(resources, project_folder, env, works=works, may_be_new=may_be_new)


def enter_workspace(
    resources: ExitStack,
    project_folder: Path,
    env: str | None,
    *,
    works: bool = True,
    may_be_new: bool = False,
) -> Workspace:
    """As `open_workspace`, until `resources` are closed."""
    if env:
        return DeployedWorkspace(resources.enter_context(open_deployment(env)))
    project = LiveProject(project_folder)
    if not (may_be_new and project_folder.is_dir()):
        project.names()  # Refuses a folder that is no project, before a store is made in it.
    return LocalWorkspace(project, resources, works=works)


@contextmanager
def open_project(project_folder: Path, env: str | None = None) -> Iterator[tuple[Project, Secrets]]:
    """For work that needs no store, and so should not create one."""
    if env:
        with open_workspace(project_folder, env) as workspace:
            yield workspace.pipeline.project, workspace.pipeline.backend.secrets
    else:
        yield Project(project_folder), EnvironmentSecrets()


@contextmanager
def scratch_backend() -> Iterator[Backend]:
    """A store on this machine's disk that is thrown away, for more records than memory holds."""
    with (
        tempfile.TemporaryDirectory(prefix="scrapeline-") as folder,
        closing(LocalStore(Path(folder))) as store,
    ):
        yield store.backend


def _worker_name() -> str:
    machine = re.sub(r"[^A-Za-z0-9-]", "-", platform.node().partition(".")[0])[:24] or "local"
    return f"{machine}-{os.getpid()}-{new_token()[:8]}"
