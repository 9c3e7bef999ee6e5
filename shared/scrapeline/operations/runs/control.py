"""Starting, pausing and ending runs. Those that set work going return a `RunHandle` at once."""

from collections.abc import Mapping

from scrapeline.extras import require_scrapy
from scrapeline.operations.actions import record_action
from scrapeline.operations.errors import Conflict, NotFound
from scrapeline.operations.preflight import check_browser, check_code, check_extras, check_url_lists
from scrapeline.operations.runs.handle import RunHandle
from scrapeline.operations.workspace import Workspace
from scrapeline.runs.ids import target_of
from scrapeline.runs.run import Run
from scrapeline.runs.target_state import TargetState
from scrapeline.stages.schedule import open_run
from scrapeline.targets import Target
from scrapeline.targets.prices import load_prices


def ready_target(workspace: Workspace, name: str) -> Target:
    """A target that is about to make requests, so its secrets must be set, and its budget must have prices."""
    from scrapeline.fetch.credentials import Credentials

    target = workspace.target(name)
    if workspace.is_operator:
        Credentials(target, workspace.pipeline.backend.secrets)
    if not workspace.env:
        check_extras(target)
    if target.spider and not workspace.env:
        require_scrapy()
    if target.limits.cost:
        load_prices(workspace.pipeline.project.root)
    return target


def start(
    workspace: Workspace,
    name: str,
    *,
    by: str,
    args: Mapping[str, str] | None = None,
    trial: int | None = None,
    partial: bool = False,
) -> RunHandle | None:
    """Opens a run, or joins the open one. None if the target is paused and has no run open."""
    target = ready_target(workspace, name)
    check_url_lists(workspace.pipeline.project, target)
    if not workspace.env:  # The deployed code may need packages that this machine lacks.
        check_code(target)
        check_browser(target)
    run = open_run(workspace.pipeline, target, args=args, trial=trial, partial=partial)
    if run and partial and not run.partial:
        raise Conflict(
            f"Run {run.id} is open, and is not partial, so it may remove records. "
            f"Leave out --partial to join it, or end it with `cancel {name}`."
        )
    if run and ((args and args != run.args) or (trial and trial != run.trial)):
        raise Conflict(
            f"Run {run.id} is open, and was started with another --arg or --limit. "
            f"Leave those out to join it, or end it with `cancel {name}`."
        )
    if run is None:
        return None
    record_action(workspace, name, by, "run", run.id)
    workspace.launch(target)
    return RunHandle(workspace, run, target)


def get(workspace: Workspace, id: str) -> Run:
    if (run := workspace.pipeline.runs.get(id) if target_of(id) else None) is None:
        raise NotFound(f"There is no run {id!r}. `runs TARGET` lists a target's runs.")
    return run


def join(workspace: Workspace, id: str) -> RunHandle:
    """The handle of any run, by its id. If the run is open, this workspace works on it too."""
    run = get(workspace, id)
    return RunHandle(workspace, run, ready_target(workspace, run.target) if run.is_open else None)


def pause(workspace: Workspace, name: str, reason: str, *, by: str) -> None:
    workspace.pipeline.states.pause(workspace.known(name), reason)
    record_action(workspace, name, by, "pause", reason)
    workspace.deliver_events(name)


def resume(workspace: Workspace, name: str, *, by: str) -> RunHandle | None:
    """Lifts a pause, which lets the target's submissions go on too. None if no run is open."""
    target = ready_target(workspace, name)

    def lift(state: TargetState) -> Run | None:
        if state.paused:
            state.paused, state.mismatches, state.resumed_at = None, {}, workspace.pipeline.clock.now()
        return state.run if state.run and state.run.is_open else None

    run = workspace.pipeline.states.update(name, lift)
    record_action(workspace, name, by, "resume")
    workspace.work_on_submissions(target)
    return RunHandle(workspace, run, target) if run else None


def cancel(workspace: Workspace, name: str, *, by: str, only: str | None = None) -> RunHandle | None:
    """Stops the open run's requests. It closes once each of its jobs is cancelled.

    None if no run is open, or if `only` is given and is not the open one's id.
    """
    from scrapeline.stages import sweep

    pipeline = workspace.pipeline
    run = pipeline.states.get(workspace.known(name)).run
    if run is None or not run.is_open or only not in (None, run.id):
        return None
    sweep.cancel(pipeline, run, "an operator asked for it")
    record_action(workspace, name, by, "cancel", run.id)
    return RunHandle(workspace, run, None)
