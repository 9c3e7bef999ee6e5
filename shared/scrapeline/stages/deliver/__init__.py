"""The deliver stage: sends a target's events to each of its destinations, at least once."""

from scrapeline.stages.deliver.deliveries import revive, undelivered
from scrapeline.stages.deliver.destination import Delivery
from scrapeline.stages.deliver.lines import deliver
from scrapeline.stages.deliver.outbox import events_of, relay, show_pointer
from scrapeline.stages.deliver.submissions import announce_end

__all__ = [
    "Delivery",
    "announce_end",
    "deliver",
    "events_of",
    "relay",
    "revive",
    "show_pointer",
    "undelivered",
]
