"""The destinations that get an event as JSON: webhooks, and on AWS EventBridge."""

import hashlib
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from scrapeline.pipeline.deadline import Deadline
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.ports import Bus
from scrapeline.stages.deliver.destination import Channel, Delivery, Destination
from scrapeline.targets.stewardship import Webhook

_ALWAYS_ON_THE_BUS = ("dataset.published", "dataset.held", "target.paused")


def topic_of(type: str) -> str:
    """What a target's `events` call it."""
    return type.removeprefix("dataset.").removeprefix("target.")


@dataclass(frozen=True)
class WebhookReceiver(Destination):
    channel = Channel.WEBHOOK

    hook: Webhook

    @property
    def name(self) -> str:
        # The path may hold a token.
        url = self.hook.url
        return f"{urlsplit(url).hostname}/{hashlib.sha256(url.encode()).hexdigest()[:8]}"

    def wants(self, type: str, data: dict[str, Any]) -> bool:
        return topic_of(type) in self.hook.events

    def send(self, pipeline: Pipeline, delivery: Delivery, deadline: Deadline) -> None:
        from scrapeline.fetch.http import AddressGuard
        from scrapeline.fetch.webhook import post

        hook = self.hook
        allow_private = self.target.allow_private if hook.allow_private is None else hook.allow_private
        guard = AddressGuard(allow_private=allow_private)
        keys = pipeline.backend.secrets.get(hook.signing_key.secret)
        post(hook.url, keys, delivery.id, delivery.body.encode(), guard, pipeline.clock)


@dataclass(frozen=True)
class BusReceiver(Destination):
    channel = Channel.BUS

    bus: Bus

    @property
    def name(self) -> str:
        return "default"

    def wants(self, type: str, data: dict[str, Any]) -> bool:
        hook = self.target.webhook
        return type in _ALWAYS_ON_THE_BUS or (hook is not None and topic_of(type) in hook.events)

    def send(self, pipeline: Pipeline, delivery: Delivery, deadline: Deadline) -> None:
        self.bus.announce(delivery.type, delivery.body)
