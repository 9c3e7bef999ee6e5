"""What a runner needs of the queues, beside the port through which the stages send.

A `target` here is a lane: a target's name for its run's messages, and `submissions_of` it for its submissions'.
"""

from collections.abc import Callable, Collection, Sequence
from typing import Protocol

from scrapeline.jobs.message import Message, Queue

Ready = dict[tuple[str, Queue], str | None]
"""The queues of work that have a message to give, by target. Each has its messages' host, if they share one."""


class WorkQueues(Protocol):
    on_send: Callable[[], None]
    """Called when this process has sent messages. Others' messages, and delayed ones, are found by asking."""

    def ready(self, targets: Collection[str]) -> Ready: ...

    def receive(
        self,
        target: str,
        queue: Queue,
        *,
        holder: str,
        limit: int,
        per_host: int | None = None,
        not_for: Sequence[str] = (),
    ) -> list[Message]:
        """The oldest of each host, but for the hosts in `not_for`. They come again if their holder ends."""

    def delete(self, messages: Sequence[Message]) -> None: ...

    def has_work(self, target: str, *, delayed: bool) -> bool:
        """Whether any message of work is ready, or held by a worker, or with `delayed` yet to come."""
