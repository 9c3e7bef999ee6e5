"""Who did what to a target: the latest actions of people and programs, whichever face they came through.

A submission, a review decision, an event and a tombstone each also keep their own actor, for as long as they last.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from scrapeline.operations.workspace import Workspace
from scrapeline.ports.documents import DocumentKind

MOST_ACTIONS = 200
_LONGEST_TEXT = 200
"""With the number above, it keeps the document within DynamoDB's limit on an item."""


class LoggedAction(NamedTuple):
    at: float
    by: str
    verb: str
    """The command that does it, such as `pause` or `dlq replay`."""
    detail: str


@dataclass
class ActionLog:
    actions: list[LoggedAction] = field(default_factory=list)


ACTIONS = DocumentKind("actions", ActionLog)


def record_action(workspace: Workspace, name: str, by: str, verb: str, detail: str = "") -> None:
    pipeline = workspace.pipeline
    action = LoggedAction(pipeline.clock.now(), by[:_LONGEST_TEXT], verb, detail[:_LONGEST_TEXT])

    def append(log: ActionLog) -> None:
        log.actions = [*log.actions, action][-MOST_ACTIONS:]

    ACTIONS.register(pipeline.backend.documents).update(name, append)


def actions(workspace: Workspace, name: str) -> list[LoggedAction]:
    """Oldest first."""
    return ACTIONS.register(workspace.pipeline.backend.documents).get(workspace.known(name)).actions
