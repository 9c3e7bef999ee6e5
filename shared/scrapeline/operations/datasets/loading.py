"""Loading a target's tables on demand."""

import threading
import time
from contextlib import suppress

from scrapeline.operations.actions import record_action
from scrapeline.operations.errors import Conflict, Interrupted, NotFound, Unavailable, UsageError, WaitTimeout
from scrapeline.operations.faults import check_up
from scrapeline.operations.preflight import check_extras
from scrapeline.operations.workspace import Workspace
from scrapeline.stages.deliver import LoadStanding, load_standings, request_loads
from scrapeline.targets import Target, TargetError
from scrapeline.targets.errors import suggest
from scrapeline.targets.loads import Load

_LOOK_EVERY = 1.0
_CHECK_UP_EVERY = 90.0


def loads(workspace: Workspace, name: str) -> list[LoadStanding]:
    """Empty while the target's file is broken or gone."""
    name = workspace.known(name)
    with suppress(TargetError):
        return load_standings(workspace.pipeline, workspace.target(name))
    return []


def load(
    workspace: Workspace,
    name: str,
    *,
    by: str,
    table: str | None = None,
    from_scratch: bool = False,
    take_over: bool = False,
    wait: bool = True,
    timeout: float | None = None,
    stop: threading.Event | None = None,
) -> list[LoadStanding]:
    """Takes each table, or the one named, to the current dataset.

    On one machine the work is done in this call. `wait` is for loads that a function, or another process, does.
    """
    target, stop = workspace.target(name), stop or threading.Event()
    chosen = _chosen(target, table)
    if not workspace.env:
        check_extras(target)
    state = workspace.pipeline.states.get(name)
    if not (state.dataset or state.refreshed_at):
        raise Conflict(
            f"{name} has published nothing yet, so there is nothing to load. Start with `run {name}`."
        )
    request_loads(workspace.pipeline, target, chosen, from_scratch=from_scratch, take_over=take_over)
    options = (table and f"--table {table}", from_scratch and "--from-scratch", take_over and "--take-over")
    record_action(workspace, name, by, "load", " ".join(option for option in options if option))
    began = checked_at = time.monotonic()
    workspace.deliver_events(name, stop)
    while True:
        standings = [each for each in load_standings(workspace.pipeline, target) if each.load in chosen]
        if not (wait and any(each.state == "loading" for each in standings)):
            return standings
        if stop.wait(_LOOK_EVERY):
            then = "It goes on" if workspace.env else f"`load {name}` goes on from where it was"
            raise Interrupted(f"The load has not ended. {then}.")
        if timeout is not None and time.monotonic() - began >= timeout:
            raise WaitTimeout(f"The load is not done after {timeout:g} s. It goes on.")
        if not workspace.env:
            workspace.deliver_events(name, stop)  # Whoever was at it may have died.
        elif time.monotonic() - checked_at >= _CHECK_UP_EVERY:
            _check_deployment(workspace, name)
            checked_at = time.monotonic()


def _chosen(target: Target, table: str | None) -> list[Load]:
    if not target.load:
        raise UsageError(f"{target.name} loads no table. Add [[load]] to targets/{target.name}.toml.")
    if chosen := [each for each in target.load if table in (None, each.table, each.name)]:
        return chosen
    tables = [each.table for each in target.load]
    raise NotFound(f'{target.name} loads no table "{table}"; {suggest(table or "", tables)}')


def _check_deployment(workspace: Workspace, name: str) -> None:
    for fault in check_up(workspace).faults:
        if fault.part == "publisher" and fault.concerns(name):
            raise Unavailable(f"{fault.explanation} The load goes on once that is mended.")
