"""The keys of the one sparse index over jobs. Only parked, dead and quarantined jobs are in it."""

from scrapeline.jobs.ids import submissions_of
from scrapeline.jobs.job import Job
from scrapeline.jobs.states import State
from scrapeline.targets import Priority

PRIORITIES: tuple[Priority, ...] = ("high", "normal")


def parked_list(run: str, priority: Priority) -> str:
    return f"parked#{run}#{priority}"


def dead_list(target: str) -> str:
    return f"dead#{target}"


def quarantined_list(run: str) -> str:
    return f"quarantined#{run}"


def order_at(moment: float) -> str:
    return f"{moment:015.3f}"


def place_of(job: Job) -> tuple[str, str] | None:
    """The list in which a job waits, and its order there."""
    if job.state is State.PARKED:
        return parked_list(job.run, job.priority), order_at(job.due)
    if job.state is State.DEAD:
        return dead_list(job.target), order_at(job.due)
    if job.state is State.QUARANTINED:
        return quarantined_list(submissions_of(job.target) if job.is_submitted else job.run), order_at(
            job.due
        )
    return None
