"""What a kind of destination provides. `destinations.py` lists the kinds."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, ClassVar

from scrapeline.errors import ScrapelineError
from scrapeline.pipeline.deadline import Deadline
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.ports.documents import DocumentKind
from scrapeline.targets import Target


class Channel(StrEnum):
    WEBHOOK = "webhook"
    BUS = "eventbridge"
    MESSAGE = "message"
    WATCH = "watch"
    DATABASE = "database"


def topic_of(type: str) -> str:
    """What `events` in a target's file call an event of this type."""
    shared = {"data.recovered": "late", "load.failed": "attention"}
    return shared.get(type) or re.sub(r"^(dataset|target|run|data)\.", "", type)


@dataclass
class Delivery:
    """One event on its way to one destination."""

    channel: Channel
    id: str
    type: str
    body: str
    """The event, as the JSON that a webhook gets."""
    since: float
    due: float | None
    """None once it has been given up. While it has a sender, when that one's lease ends."""
    attempts: int = 0
    error: str = ""
    sender: str | None = None
    destination: str = ""
    """Its destination's name. Version 0.1 stored none."""
    siblings: tuple[str, ...] = ()
    """The channel's other destinations at the time, by which an edit is told from a removal."""


DELIVERIES = DocumentKind("deliveries", Delivery, "by target")


class Unfinished(ScrapelineError):
    """The next attempt goes on from here, in `wait` seconds at the earliest. It does not count as a failure."""

    def __init__(self, wait: float = 0.0) -> None:
        super().__init__()
        self.wait = wait


class GivenUp(ScrapelineError):
    """Another attempt would do harm, so none is made until someone asks for it."""


@dataclass(frozen=True)
class Destination(ABC):
    channel: ClassVar[Channel]
    lease_seconds: ClassVar[float] = 30.0
    """The longest that `send` takes. After that another worker may send the same."""
    is_ever_given_up: ClassVar[bool] = True

    target: Target

    @property
    @abstractmethod
    def name(self) -> str:
        """Tells it from the target's others of its channel, wherever it stands in the file. It holds no secret."""

    @abstractmethod
    def wants(self, type: str, data: dict[str, Any]) -> bool:
        """Whether an event with this `type` and `data` is sent here."""

    @abstractmethod
    def send(self, pipeline: Pipeline, delivery: Delivery, deadline: Deadline) -> None:
        """Runs in a thread of its own, and may be repeated. A `ScrapelineError` becomes the delivery's error."""
