"""Starting, following, pausing and ending runs: `run`, `pause`, `resume`, `cancel` and `serve`."""

from scrapeline.monitoring.outcome import Outcome
from scrapeline.operations.runs.control import (
    cancel,
    get,
    join,
    pause,
    ready_target,
    resume,
    start,
)
from scrapeline.operations.runs.handle import Progress, RunHandle
from scrapeline.operations.runs.reading import history, is_at_rest, jobs, newest_first, outcome_so_far, tally
from scrapeline.operations.runs.reopening import CaptureCheck, reopened
from scrapeline.operations.runs.server import serve, take_up_open_work
from scrapeline.operations.runs.standing import outcome_of
from scrapeline.operations.runs.unread_args import unread_args

__all__ = [
    "CaptureCheck",
    "Outcome",
    "Progress",
    "RunHandle",
    "cancel",
    "get",
    "history",
    "is_at_rest",
    "jobs",
    "join",
    "newest_first",
    "outcome_of",
    "outcome_so_far",
    "pause",
    "ready_target",
    "reopened",
    "resume",
    "serve",
    "start",
    "take_up_open_work",
    "tally",
    "unread_args",
]
