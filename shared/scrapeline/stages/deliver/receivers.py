"""The destinations that get an event as JSON: webhooks, and on AWS EventBridge."""

import hashlib
import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from scrapeline.errors import InputError
from scrapeline.pipeline.deadline import Deadline
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.ports import Bus, Secrets
from scrapeline.stages.deliver.destination import Channel, Delivery, Destination, topic_of
from scrapeline.targets.notify import Webhook
from scrapeline.targets.secrets import Secret
from scrapeline.targets.start import check_url

_ALWAYS_ON_THE_BUS = ("dataset.published", "dataset.held", "target.paused")


@dataclass(frozen=True)
class WebhookReceiver(Destination):
    channel = Channel.WEBHOOK

    hook: Webhook

    @property
    def name(self) -> str:
        if isinstance(url := self.hook.url, Secret):
            return url.secret
        # The path may hold a token.
        return f"{urlsplit(url).hostname}/{hashlib.sha256(url.encode()).hexdigest()[:8]}"

    def wants(self, type: str, data: dict[str, Any]) -> bool:
        return topic_of(type) in self.hook.events

    def send(self, pipeline: Pipeline, delivery: Delivery, deadline: Deadline) -> None:
        from scrapeline.fetch.http import AddressGuard
        from scrapeline.fetch.webhook import Undelivered, post

        hook = self.hook
        allow_private = self.target.allow_private if hook.allow_private is None else hook.allow_private
        guard = AddressGuard(allow_private=allow_private)
        keys = pipeline.backend.secrets.get(hook.signing_key.secret)
        url = url_of(hook, pipeline.backend.secrets)
        try:
            post(url, keys, delivery.id, delivery.body.encode(), guard, pipeline.clock)
        except Undelivered as error:
            raise Undelivered(_without(url, str(error), with_host=isinstance(hook.url, Secret))) from None


def url_of(hook: Webhook, secrets: Secrets) -> str:
    if not isinstance(hook.url, Secret):
        return hook.url
    try:
        return check_url(secrets.get(hook.url.secret))
    except ValueError:  # It would quote the value.
        raise InputError(
            f"The secret {hook.url.secret!r} must hold one http or https URL, with no user name or password."
        ) from None


def _without(url: str, error: str, *, with_host: bool) -> str:
    """An error may name the host, and a server that speaks no HTTP may echo the request."""
    parts = urlsplit(url)
    pieces = re.findall(r"[^/?&=]{4,}", f"{parts.path}?{parts.query}")
    if with_host:
        pieces.append(parts.hostname or url)
    for piece in sorted(pieces, key=len, reverse=True):
        error = error.replace(piece, "…")
    return error


@dataclass(frozen=True)
class BusReceiver(Destination):
    channel = Channel.BUS

    bus: Bus

    @property
    def name(self) -> str:
        return "default"

    def wants(self, type: str, data: dict[str, Any]) -> bool:
        return type in _ALWAYS_ON_THE_BUS or any(
            topic_of(type) in hook.events for hook in self.target.webhook
        )

    def send(self, pipeline: Pipeline, delivery: Delivery, deadline: Deadline) -> None:
        self.bus.announce(delivery.type, delivery.body)
