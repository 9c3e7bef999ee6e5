"""A page whose parse the store has refused is tried again later, alone. If that lasts, its dead letter says why."""

from scrapeline.jobs import lifecycle
from scrapeline.jobs.job import Change, Job
from scrapeline.jobs.states import Failure
from scrapeline.ports import StoreError

WAITS = (1.0, 4.0, 16.0, 64.0, 120.0, 120.0)
"""Together longer than throttling lasts, or a new permission takes to apply."""


def after_store_error(job: Job, now: float, error: StoreError) -> Change:
    if job.store_errors < len(WAITS):
        return lifecycle.put_off_parsing(job, now + WAITS[job.store_errors])
    detail = f"The store failed {job.store_errors + 1} times while the page was parsed. Mend that, and replay. {error}"
    return lifecycle.unparsable(
        job, now, Failure.PARSER_ERROR, detail, version=job.parser_version, capture=job.capture
    )
