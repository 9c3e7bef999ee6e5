"""A run's id is its target's name and a time, such as books@20300131T060000.000Z. A submission's adds a token."""

from datetime import UTC, datetime

from scrapeline.jobs.ids import is_submission as is_submission
from scrapeline.jobs.ids import new_token


def run_id(target: str, scheduled_at: float) -> str:
    """A schedule that fires twice names the same run. One target's ids sort by time."""
    return f"{target}@{stamp_at(scheduled_at)}"


def submission_id(target: str, now: float) -> str:
    return f"{run_id(target, now)}-{new_token()}"


def target_of(run: str) -> str:
    return run.partition("@")[0]


def stamp_of(run: str) -> str:
    """What tells the run from its target's others, and names its folder of captures."""
    return run.partition("@")[2]


def stamp_at(time: float) -> str:
    moment = datetime.fromtimestamp(round(time, 3), UTC)
    return f"{moment:%Y%m%dT%H%M%S}.{moment.microsecond // 1000:03}Z"


def time_of(run: str) -> float:
    return datetime.fromisoformat(stamp_of(run).partition("-")[0]).timestamp()
