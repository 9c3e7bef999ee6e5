"""How often a worker reads and writes the store. On one machine that is free, and on AWS it is billed."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Intervals:
    host_poll_seconds: float
    """Between reads of a host's document, while a worker waits for that host."""
    in_line_seconds: float
    """The same, while another worker has that host's start times for longer than this."""
    pause_check_seconds: float
    """Between checks for a paused target, or a host that has asked us to back off."""
    reservation_seconds: float
    """The most of a host's time that a worker reserves at once."""
    flush_seconds: float
    """How long a fetched page waits for the rest of its batch."""
    small_page_bytes: int
    """Smaller pages are compressed as their batch is stored, which is quicker. A Lambda lacks the memory for that."""
    stall_seconds: float
    """How long a run may make no progress, and a job be overdue, before the sweep steps in."""
    seeds_per_write: int
    """The most start URLs that are stored at once. SQLite gains from many, and DynamoDB does not."""
    admissions_per_host: int
    """How many of a host's parked jobs are admitted before the next host's. On AWS they share their writes."""
    shares_backlogs: bool
    """Whether each host's part of the window is kept in the store, since no one worker sees all of a run's jobs."""
    share_for_new_jobs: float
    """How much of the window new jobs may fill while others are parked. On AWS parked jobs share their writes."""
    submission_wait_seconds: float
    """How long a submission's job may wait for its first request. On AWS all targets' submissions share fetchers."""


LOCAL_INTERVALS = Intervals(
    host_poll_seconds=0.02,
    in_line_seconds=0.2,
    pause_check_seconds=0.2,
    reservation_seconds=1.0,
    flush_seconds=1.0,
    small_page_bytes=32 * 1024,
    stall_seconds=60.0,
    seeds_per_write=16_000,
    admissions_per_host=1,
    shares_backlogs=False,
    share_for_new_jobs=1.0,
    submission_wait_seconds=float("inf"),
)
AWS_INTERVALS = Intervals(
    host_poll_seconds=0.25,
    in_line_seconds=2.0,
    pause_check_seconds=0.5,
    reservation_seconds=30.0,
    flush_seconds=25.0,
    small_page_bytes=0,
    stall_seconds=300.0,
    seeds_per_write=500,
    admissions_per_host=50,
    shares_backlogs=True,
    share_for_new_jobs=0.5,
    submission_wait_seconds=10.0,
)
