"""Conditional requests. After a 304, the page gets a complete new capture that reuses the earlier body."""

from dataclasses import replace

from scrapeline.extract.captures import Capture, warc
from scrapeline.fetch.redaction import MARK
from scrapeline.fetch.verdict import http_date
from scrapeline.jobs.job import Job, Validators
from scrapeline.ports import Blobs, MissingBlob

_LONGEST_VALIDATOR = 200
_REFRESHED = frozenset({"date", "etag", "last-modified", "cache-control", "expires"})


def validators_of(capture: Capture, job: Job) -> Validators | None:
    etag, modified = _usable(capture.header("ETag")), _usable(capture.header("Last-Modified"))
    # Last-Modified counts whole seconds, so a page served in the second of its change could change again
    # unseen.
    served = http_date(capture.header("Date") or "") or capture.fetched_at
    if served - (http_date(modified) or served) < 1:
        modified = ""
    if capture.status != 200 or not (etag or modified) or (job.payload and job.payload.method != "GET"):
        return None
    return Validators(etag, modified, "" if capture.url == job.url else capture.url)


def conditions(earlier: Job | None, url: str) -> dict[str, str]:
    """The conditional headers for the hop to `url`. Empty unless the earlier fetch ended at that URL."""
    if not (earlier and earlier.capture and earlier.validators):
        return {}
    etag, modified, final_url = earlier.validators
    headers = {"If-None-Match": etag, "If-Modified-Since": modified}
    return {name: value for name, value in headers.items() if value and url == (final_url or earlier.url)}


def renewed(earlier: Job | None, answer: Capture, blobs: Blobs) -> Capture | None:
    """The earlier capture, updated with the headers and time of a 304. None if it is no longer stored."""
    try:
        if not (earlier and earlier.capture):
            return None
        former = warc.as_received(warc.decode(warc.with_body(blobs.get(*earlier.capture), blobs.read)))
    except (MissingBlob, warc.DamagedCapture):
        return None
    fresh = [header for header in answer.headers if header[0].lower() in _REFRESHED]
    names = {name.lower() for name, _ in fresh}
    headers = (*(header for header in former.headers if header[0].lower() not in names), *fresh)
    return replace(
        former,
        headers=headers,
        fetched_at=answer.fetched_at,
        not_modified=True,
        downloaded_at=former.downloaded_at or former.fetched_at,
    )


def _usable(value: str | None) -> str:
    fits = value and len(value) <= _LONGEST_VALIDATOR and value.isprintable() and MARK not in value
    return value.strip() if value and fits else ""
