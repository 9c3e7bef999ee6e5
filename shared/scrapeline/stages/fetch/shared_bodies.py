"""Stores the body of a page that does not change in one object, which the captures of all later runs share.

They cannot refer to the first run's capture. It lies in one object with others, and expires with them, too soon.
Keeping that object would keep those others too long. A body in an object of its own starts a new life whenever
it is fetched again, so it lasts exactly as long as the last capture that needs it.
"""

import math
from contextlib import suppress

from scrapeline.extract.captures import Capture, warc
from scrapeline.jobs.job import BodyNote, Job
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.ports import Blobs, MissingBlob
from scrapeline.storage.captures import body_key, read_record
from scrapeline.targets import Target
from scrapeline.targets.units import DAY

SMALLEST_SHARED = 3_000
"""In stored bytes. A file of its own takes a disk's block of 4 KB, and each revisit record some 700 bytes."""


def note_body(
    pipeline: Pipeline, target: Target, job: Job, earlier: Job, capture: Capture
) -> BodyNote | None:
    """Stores the body to be shared, if it is that of `earlier` and sharing pays. The note then has its length.

    The comparison decides only where the body goes. What is stored is always what has just been fetched.
    """
    blobs = pipeline.backend.blobs
    retention = target.retention.captures or pipeline.default_retention or math.inf
    # A copy would be kept for the whole retention. The shared body is kept longer by the time between the runs.
    days_saved = (retention - (capture.fetched_at - earlier.scheduled_at)) / DAY
    size = min(earlier.stored_bytes, len(capture.body))
    if size < SMALLEST_SHARED or size * days_saved <= blobs.renewal_cost:
        return None
    note = BodyNote(_digest(capture), round(capture.fetched_at, 3))
    # The render task may not read captures, so its pages are shared a run later.
    former = earlier.body or (None if job.browser else _look_up(blobs, earlier))
    if former is None or former.digest != note.digest:
        return note
    record = warc.encode_body(capture, reference_to(job, former))
    blobs.renew(body_key(job, former), record)
    return former._replace(shared_length=len(record))


def reference_to(job: Job, note: BodyNote) -> warc.BodyReference:
    return warc.BodyReference(body_key(job, note), job.url, note.since)


def _look_up(blobs: Blobs, earlier: Job) -> BodyNote | None:
    """A page's first run leaves no note, so that a page which is fetched only once pays nothing."""
    with suppress(MissingBlob, warc.DamagedCapture):
        if earlier.capture:
            capture = warc.decode(read_record(blobs, earlier.capture))
            return BodyNote(_digest(capture), capture.fetched_at)
    return None


def _digest(capture: Capture) -> str:
    return warc.digest_of(capture.body).removeprefix("sha256:")[:32]
