"""The schedule stage: opens a run, and turns its start URLs into jobs."""

from scrapeline.stages.schedule.active_slots import free_active_slots, free_idle_slot, grant_active_slots
from scrapeline.stages.schedule.inheriting import inherit_settings, settings_of
from scrapeline.stages.schedule.opening import open_run, tick
from scrapeline.stages.schedule.seeding import seed
from scrapeline.stages.schedule.submissions import ABANDONED, KeyTaken, open_submission

__all__ = [
    "ABANDONED",
    "KeyTaken",
    "free_active_slots",
    "free_idle_slot",
    "grant_active_slots",
    "inherit_settings",
    "open_run",
    "open_submission",
    "seed",
    "settings_of",
    "tick",
]
