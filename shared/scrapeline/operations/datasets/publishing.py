"""Manual control of what consumers get: accepting a held run, judging it again, and rolling back."""

import threading
from collections.abc import Callable
from dataclasses import replace

from scrapeline.operations.actions import record_action
from scrapeline.operations.datasets.history import History
from scrapeline.operations.errors import Conflict
from scrapeline.operations.runs import RunHandle, reopened
from scrapeline.operations.workspace import Workspace
from scrapeline.runs.events import Event, EventKind
from scrapeline.runs.target_state import Held, TargetState
from scrapeline.stages.deliver import Delivery, await_attempts, revive, show_pointer, undelivered
from scrapeline.stages.publish import event_of
from scrapeline.storage.revisions import Revisions

NO_DATASET = "none"


def accept(
    workspace: Workspace,
    name: str,
    reason: str,
    *,
    by: str,
    revision: str | None = None,
    stop: threading.Event | None = None,
) -> Event | None:
    """Makes the held revision current. None if nothing is held. Given `revision`, it accepts no other."""
    pipeline = workspace.pipeline
    if (held := pipeline.states.get(workspace.known(name)).held) is None:
        return None
    if revision not in (None, held.revision):
        raise Conflict(
            f"Another revision of {name} has been held since, so nothing was accepted. Look at it first."
        )
    manifest = Revisions(pipeline.backend.blobs, name).manifest(held.revision)
    event = event_of(manifest, EventKind.ACCEPTED, pipeline.clock.now(), by=by, reason=reason)

    def release(state: TargetState) -> None:
        if state.held != held:
            raise Conflict(f"{name} has moved on meanwhile, so nothing was accepted. See `status {name}`.")
        state.point_to(event)
        if (run := state.run) and run.publication and run.publication.revision == held.revision:
            state.run = run.but(publication=replace(run.publication, is_held=False))

    _move(workspace, name, release, event, "publish --accept", stop)
    return event


def judge_again(workspace: Workspace, name: str, *, by: str) -> RunHandle | None:
    """Puts a held run before the gate as it is set now. None if no run is held or open."""
    target, state = workspace.target(name), workspace.pipeline.states.get(name)
    if state.dataset:
        show_pointer(workspace.pipeline, name)  # The project may have moved.
    run = state.run
    if run and state.held and state.held.run == run.id and not run.is_open and run.can_reopen:
        with reopened(workspace, name) as keep_open:
            run = keep_open()
        record_action(workspace, name, by, "publish", run.id)
    return RunHandle(workspace, run, target) if run and run.is_open else None


def rollback(
    workspace: Workspace,
    name: str,
    to: str | None,
    reason: str,
    *,
    by: str,
    instead_of: str | None = None,
    stop: threading.Event | None = None,
) -> Event:
    """Makes an earlier revision current: by default, the one that the current one was made from.

    Given `instead_of`, it does so only while that revision is the current one.
    """
    pipeline, history = workspace.pipeline, History(workspace, name)
    if not history.current:
        raise Conflict(f"{name} has no published dataset, so there is nothing to roll back.")
    # From the log and not from the manifest, whose loss may be the reason for going back.
    current = next(event for event in history.events if event.revision == history.current)
    if not (to or current.before):
        raise Conflict(f"This is the first dataset of {name}. To withdraw it, add `--to {NO_DATASET}`.")
    revision = "" if to == NO_DATASET else history.as_of(to or current.before)
    if revision == current.revision:
        raise Conflict(f"Revision {revision} is the current one already.")
    wanted = history.revisions.manifest(revision) if revision else None
    event = Event(kind=EventKind.ROLLED_BACK, at=pipeline.clock.now(), by=by, reason=reason)
    if wanted:
        event = replace(event_of(wanted, event.kind, event.at, by=by, reason=reason), changes={})

    can_return = history.revisions.exists(current.revision)

    def go_back(state: TargetState) -> None:
        if state.dataset != current.revision or instead_of not in (None, state.dataset):
            raise Conflict(f"{name} has just published again, so nothing was done. See `datasets {name}`.")
        held = state.held
        state.point_to(event)
        if (held and held.revision == revision) or not (held or can_return):
            return
        # The latest run stays held, or its next replay or review would publish it again.
        is_latest = held and state.run and held.run == state.run.id
        state.held = (held if held and is_latest else Held(current.revision, current.run))._replace(
            was_rolled_back=True
        )

    _move(workspace, name, go_back, event, "rollback", stop)
    return event


def _move(
    workspace: Workspace,
    name: str,
    change: Callable[[TargetState], None],
    event: Event,
    verb: str,
    stop: threading.Event | None,
) -> None:
    workspace.pipeline.states.update(name, change)
    detail = ": ".join(filter(None, (event.revision or NO_DATASET, event.reason)))
    record_action(workspace, name, event.by, verb, detail)
    # The publisher would do this too, but not for a target whose file is broken or has been removed.
    show_pointer(workspace.pipeline, name)
    workspace.deliver_events(name, stop)


def deliveries(workspace: Workspace, name: str) -> list[Delivery]:
    """The deliveries that have not arrived, oldest first."""
    return list(undelivered(workspace.pipeline, workspace.known(name)).values())


def retry_deliveries(workspace: Workspace, name: str, *, by: str) -> None:
    """Sends them again now, those that had been given up included."""
    # An attempt that is under way is not revived, and may have begun before the receiver was mended.
    await_attempts(workspace.pipeline, workspace.target(name).name)
    revive(workspace.pipeline, name)
    record_action(workspace, name, by, "deliveries --retry")
    workspace.deliver_events(name)
    await_attempts(workspace.pipeline, name)  # Another worker may have been the first to take one.
