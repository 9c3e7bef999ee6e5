"""Stores the parts of large requests (see `targets/outline.py`). They lie among the captures, and expire with those."""

import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from scrapeline.errors import ScrapelineError
from scrapeline.jobs.job import Job, captures_prefix
from scrapeline.ports import Blobs, MissingBlob
from scrapeline.runs.ids import stamp_of
from scrapeline.targets.outline import Parts

FOLDER = "requests/"
_GZIP_FORMAT = 16 + zlib.MAX_WBITS
_WRITES_AT_ONCE = 8


class RequestLost(ScrapelineError):
    def __init__(self, key: str) -> None:
        super().__init__(
            f"Its request's body or context, {key}, has expired with the target's `retention`, or is damaged. "
            "Discard the job: a new run makes the request anew."
        )


def folder_of(target: str, run: str) -> str:
    """Each run has its own, so that a part is never much older than the jobs that need it."""
    return f"{captures_prefix(target)}{FOLDER}{stamp_of(run)}/"


def keys_of(job: Job) -> set[str]:
    return {_key(job.outline.folder, name) for name in job.outline.parts} if job.outline else set()


def store_parts(blobs: Blobs, folder: str, parts: Parts) -> None:
    def store(name: str) -> None:
        blobs.put(_key(folder, name), zlib.compress(parts[name].encode(), 1, _GZIP_FORMAT))

    with ThreadPoolExecutor(_WRITES_AT_ONCE) as pool:
        list((pool.map if len(parts) > 1 else map)(store, parts))


class WholeRequests:
    """Reads each part once, so keep one for no more than a batch."""

    def __init__(self, blobs: Blobs) -> None:
        self._blobs, self._read = blobs, dict[str, str]()

    def of(self, job: Job) -> Job:
        """The job with all of its payload and context, to use and never to store. Raises `RequestLost`."""
        if not (outline := job.outline):
            return job
        payload, context = outline.filled(
            job.payload, job.context, lambda name: self._part(_key(outline.folder, name))
        )
        return job.but(payload=payload, context=context, outline=None)

    def if_kept(self, job: Job) -> Job:
        """For showing a job, which goes on without what is lost."""
        with suppress(RequestLost):
            return self.of(job)
        return job

    def _part(self, key: str) -> str:
        if key not in self._read:
            try:
                self._read[key] = zlib.decompress(self._blobs.read(key), _GZIP_FORMAT).decode()
            except (MissingBlob, zlib.error):
                raise RequestLost(key) from None
        return self._read[key]


def _key(folder: str, name: str) -> str:
    return f"{folder}{name}.gz"
