"""The deliver stage: sends a target's events to each of its destinations, at least once.

`messages` has a front of its own, and is imported only for a target that sends some.
"""

from scrapeline.stages.deliver.attention import call_for_attention, note_lateness
from scrapeline.stages.deliver.deliveries import await_attempts, enqueue, revive, undelivered, wake, withdraw
from scrapeline.stages.deliver.destination import Delivery
from scrapeline.stages.deliver.lines import deliver
from scrapeline.stages.deliver.load_requests import has_new_loads, request_loads, request_new_loads
from scrapeline.stages.deliver.loads import database_url, order_for
from scrapeline.stages.deliver.outbox import events_of, relay, show_pointer
from scrapeline.stages.deliver.receivers import url_of
from scrapeline.stages.deliver.standings import (
    LoadStanding,
    TableState,
    announce_failed_loads,
    failures_of_loads,
    load_standings,
)
from scrapeline.stages.deliver.submissions import announce_end

__all__ = [
    "Delivery",
    "LoadStanding",
    "TableState",
    "announce_end",
    "announce_failed_loads",
    "await_attempts",
    "call_for_attention",
    "database_url",
    "deliver",
    "enqueue",
    "events_of",
    "failures_of_loads",
    "has_new_loads",
    "load_standings",
    "note_lateness",
    "order_for",
    "relay",
    "request_loads",
    "request_new_loads",
    "revive",
    "show_pointer",
    "undelivered",
    "url_of",
    "wake",
    "withdraw",
]
