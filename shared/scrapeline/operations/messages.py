"""Sends a test message to each of a target's channels."""

from typing import NamedTuple

from scrapeline.extras import require_notify
from scrapeline.jobs.ids import new_token
from scrapeline.operations.actions import record_action
from scrapeline.operations.errors import UsageError
from scrapeline.operations.workspace import Workspace
from scrapeline.stages.deliver import enqueue, undelivered, wake, withdraw
from scrapeline.stages.deliver.messages import TEST

_LONGEST_WAIT = 60.0
_LOOK_EVERY = 0.5


class TestedChannel(NamedTuple):
    secret: str
    error: str | None


def send_test_message(workspace: Workspace, name: str, *, by: str) -> list[TestedChannel]:
    """It goes the way of every message, so on AWS it tries the function's role and network. It is not kept."""
    pipeline, target, id = workspace.pipeline, workspace.target(name), f"evt_{new_token()}{new_token()}"
    if not (target.notify or pipeline.backend.notify_secret):
        raise UsageError(
            f'{name} has no channel. Add to targets/{name}.toml: [[notify]] url = {{ secret = "team-chat" }}'
        )
    if not workspace.env:
        require_notify()
    record_action(workspace, name, by, "test-message")
    clock = pipeline.clock
    secrets = enqueue(pipeline, target, id, TEST, clock.now(), {"id": id, "target": name, "by": by})
    try:
        wake(pipeline, name)
        workspace.deliver_events(name)
        give_up_at = clock.now() + _LONGEST_WAIT
        while True:
            errors = {d.destination: d.error for d in undelivered(pipeline, name).values() if d.id == id}
            if all(errors.values()) or clock.now() >= give_up_at:
                break
            clock.sleep(_LOOK_EVERY)
    finally:
        withdraw(pipeline, name, id)
    late = f"It was not sent within {_LONGEST_WAIT:g} s. `doctor` may tell why."
    return [
        TestedChannel(secret, (errors[secret] or late) if secret in errors else None) for secret in secrets
    ]
