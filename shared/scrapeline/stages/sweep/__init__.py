"""The sweep: admits parked jobs, rescues lost ones, and closes runs. On AWS it is the retry function."""

from scrapeline.stages.sweep.all_targets import RUNS_IN_ONE_SWEEP, sweep_all, sweep_one
from scrapeline.stages.sweep.closing import cancel, close_if_over
from scrapeline.stages.sweep.dead_letters import current_dead_letters, reconcile
from scrapeline.stages.sweep.submissions import sweep_submissions
from scrapeline.stages.sweep.sweeper import needs_sweep_while_closed, sweep, sweep_submission

__all__ = [
    "RUNS_IN_ONE_SWEEP",
    "cancel",
    "close_if_over",
    "current_dead_letters",
    "needs_sweep_while_closed",
    "reconcile",
    "sweep",
    "sweep_all",
    "sweep_one",
    "sweep_submission",
    "sweep_submissions",
]
