"""Opening, joining and cancelling submissions. Each returns a `RunHandle` at once."""

from collections.abc import Iterable
from contextlib import suppress

from scrapeline.operations.actions import record_action
from scrapeline.operations.errors import Conflict, Interrupted, UsageError
from scrapeline.operations.preflight import check_browser
from scrapeline.operations.runs import RunHandle, ready_target
from scrapeline.operations.submissions.reading import get
from scrapeline.operations.submissions.urls import check_domains, links_to
from scrapeline.operations.workspace import Workspace
from scrapeline.stages.schedule import KeyTaken, inherit_settings, open_submission
from scrapeline.targets import Target, TargetError
from scrapeline.targets.spider import InheritedSettings

LONGEST_KEY = 255


def submit(
    workspace: Workspace,
    name: str,
    urls: Iterable[str],
    *,
    by: str,
    page: str | None = None,
    follow: bool = False,
    key: str | None = None,
) -> RunHandle:
    """Returns once the URLs are stored. A repeat with the same `key` gives the same submission of this target."""
    if key is not None and not 0 < len(key.strip()) <= len(key) <= LONGEST_KEY:
        raise UsageError(f"An idempotency key has 1 to {LONGEST_KEY} characters. A UUID makes a good one.")
    target = ready_target(workspace, name)
    links = links_to(target, workspace.pipeline.scope(target), urls, page)
    if target.spider:
        check_domains(target, _spiders_settings(workspace, target), links)
    if not workspace.env and (follow or target.pages[links[0].page].render != "never"):
        check_browser(target)
    with workspace.as_worker() as pipeline:
        try:
            run = open_submission(pipeline, target, links, by=by, follow=follow, key=key)
        except KeyTaken as error:
            raise Conflict(str(error)) from None
    if run is None:
        raise Interrupted(
            "Storing the URLs took so long that the submission was cancelled. Submit them again."
        )
    return RunHandle(workspace, run, target)


def _spiders_settings(workspace: Workspace, target: Target) -> InheritedSettings:
    """A run stores them for the workers. Before the first, or after an edit, an operator's submission does."""
    assert target.spider
    state = workspace.pipeline.states.get(target.name)
    stored, is_running = state.inherited, state.run is not None and state.run.is_open
    if workspace.is_operator and not (stored and (stored.version == target.spider.digest or is_running)):
        inherit_settings(workspace.pipeline, target, {})
        stored = workspace.pipeline.states.get(target.name).inherited
    if stored is None:
        raise Conflict(
            f"The pace of {target.name} is in its spider's settings, which a run reads. Run it once first."
        )
    return stored


def join(workspace: Workspace, id: str) -> RunHandle:
    """If the submission is open, this workspace works on it too."""
    run = get(workspace, id)
    return RunHandle(workspace, run, ready_target(workspace, run.target) if run.is_open else None)


def join_all(workspace: Workspace, name: str) -> list[RunHandle]:
    """As `join`, for each of the target's open submissions."""
    found = [run for run in workspace.pipeline.runs.open_submissions(workspace.known(name)) if run.is_open]
    target = ready_target(workspace, name) if found else None
    return [RunHandle(workspace, run, target) for run in found]


def cancel(workspace: Workspace, id: str, *, by: str) -> RunHandle | None:
    """Stops its requests, and keeps the records that it has. None if it has ended."""
    from scrapeline.stages import sweep

    run, target = get(workspace, id), None
    if not run.is_open:
        return None
    sweep.cancel(workspace.pipeline, run, f"{by} asked for it")
    # A submitter could otherwise push operators' actions out of the log. The submission itself names who it was.
    if workspace.is_operator:
        record_action(workspace, run.target, by, "submissions --cancel", id)
    with suppress(TargetError):  # Only the event of its end needs the target.
        target = workspace.target(run.target)
    return RunHandle(workspace, get(workspace, id), target)
