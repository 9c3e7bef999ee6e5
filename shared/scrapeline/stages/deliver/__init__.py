"""The deliver stage: sends a target's events to each of its destinations, at least once."""

from scrapeline.stages.deliver.attention import call_for_attention, note_lateness
from scrapeline.stages.deliver.deliveries import enqueue, revive, undelivered, wake, withdraw
from scrapeline.stages.deliver.destination import Delivery
from scrapeline.stages.deliver.lines import deliver
from scrapeline.stages.deliver.messages import TEST, ChatMessage, ChatService, Listed
from scrapeline.stages.deliver.outbox import events_of, relay, show_pointer
from scrapeline.stages.deliver.receivers import url_of
from scrapeline.stages.deliver.submissions import announce_end

__all__ = [
    "TEST",
    "ChatMessage",
    "ChatService",
    "Delivery",
    "Listed",
    "announce_end",
    "call_for_attention",
    "deliver",
    "enqueue",
    "events_of",
    "note_lateness",
    "relay",
    "revive",
    "show_pointer",
    "undelivered",
    "url_of",
    "wake",
    "withdraw",
]
