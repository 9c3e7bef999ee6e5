"""The destinations that get messages: one for each secret that is named, and one for each watch."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from scrapeline.pipeline.deadline import Deadline
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.stages.deliver.destination import Channel, Delivery, Destination, topic_of
from scrapeline.stages.deliver.messages.service import ChatService
from scrapeline.stages.deliver.messages.watch import LONGEST_SEARCH, link_to, watch_message
from scrapeline.stages.deliver.messages.wording import TEST, message_of
from scrapeline.targets import Target
from scrapeline.targets.notify import USUAL_MESSAGES, Notify


def channels_of(target: Target, of_environment: str | None) -> Iterator[Destination]:
    """Entries that name one secret are joined, so that no event is told twice in one place."""
    topics: dict[str, set[str]] = {of_environment: set(USUAL_MESSAGES)} if of_environment else {}
    for entry in target.notify:
        topics.setdefault(entry.url.secret, set()).update(entry.topics)
    yield from (EventMessages(target, secret, frozenset(wanted)) for secret, wanted in topics.items())
    watches = (WatchMessages(target, entry) for entry in target.notify if entry.when)
    yield from {watch.name: watch for watch in watches}.values()


@dataclass(frozen=True)
class EventMessages(Destination):
    channel = Channel.MESSAGE

    secret: str
    topics: frozenset[str]

    @property
    def name(self) -> str:
        return self.secret

    def wants(self, type: str, data: dict[str, Any]) -> bool:
        topic = topic_of(type)
        is_told_as_attention = topic == "held" and "attention" in self.topics
        return type == TEST or (topic in self.topics and not is_told_as_attention)

    def send(self, pipeline: Pipeline, delivery: Delivery, deadline: Deadline) -> None:
        data, links = json.loads(delivery.body)["data"], partial(link_to, pipeline, self.target)
        message = message_of(delivery.type, data, pipeline.backend.env, links)
        ChatService(pipeline.backend.secrets, self.secret).send(message)


@dataclass(frozen=True)
class WatchMessages(Destination):
    channel = Channel.WATCH
    lease_seconds = LONGEST_SEARCH + 60

    entry: Notify

    @property
    def name(self) -> str:
        return f"{self.entry.url.secret}/{hashlib.sha256(str(self.entry.when).encode()).hexdigest()[:8]}"

    def wants(self, type: str, data: dict[str, Any]) -> bool:
        """A rollback undoes changes, and a price that it lowers has not fallen."""
        return type == "dataset.published" and data["action"] != "rolled_back"

    def send(self, pipeline: Pipeline, delivery: Delivery, deadline: Deadline) -> None:
        data = json.loads(delivery.body)["data"]
        if message := watch_message(pipeline, self.target, self.entry, data, deadline):
            ChatService(pipeline.backend.secrets, self.entry.url.secret).send(message)
