"""Reads captures back. Those of one batch lie side by side in one object, so one read serves them all."""

from collections.abc import Collection, Iterable, Mapping

from scrapeline.extract.captures import warc
from scrapeline.jobs.ids import request_of
from scrapeline.jobs.job import BodyNote, CaptureRef, Job, captures_prefix
from scrapeline.ports import Blobs, MissingBlob
from scrapeline.targets.render import PictureKind


def pictures_after(capture: CaptureRef, warc_headers: Mapping[str, str]) -> dict[PictureKind, CaptureRef]:
    """Where the pictures lie that were kept with a capture."""
    places, offset = {}, capture.offset + capture.length
    for kind, length in warc.picture_lengths(warc_headers).items():
        places[kind] = CaptureRef(capture.key, offset, length)
        offset += length
    return places


def read_record(blobs: Blobs, capture: CaptureRef) -> bytes:
    """A capture's WARC record, with its body if that is shared. Raises `MissingBlob` if it has expired."""
    return warc.with_body(blobs.get(*capture), blobs.read)


def read_records(blobs: Blobs, captures: Iterable[CaptureRef]) -> dict[CaptureRef, bytes]:
    """What `read_record` gives for each capture. Those that have expired are left out."""
    by_key: dict[str, list[CaptureRef]] = {}
    for capture in captures:
        by_key.setdefault(capture.key, []).append(capture)
    records = {}
    for key, group in by_key.items():
        start = min(capture.offset for capture in group)
        try:
            span = blobs.get(key, start, max(capture.offset + capture.length for capture in group) - start)
        except MissingBlob:
            continue
        for capture in group:
            record = span[capture.offset - start : capture.offset - start + capture.length]
            try:
                records[capture] = warc.with_body(record, blobs.read)
            except MissingBlob:
                continue
    return records


def body_key(job: Job, note: BodyNote) -> str:
    """A body is shared only by one request's captures, so erasing it takes no other page's evidence."""
    return f"{_bodies_prefix(job.target, request_of(job.id))}{note.digest}-{note.since * 1000:.0f}.warc.gz"


def shared_bodies(blobs: Blobs, target: str, requests: Collection[str]) -> list[str]:
    """The keys of all that these requests have, even one that no capture refers to, since its worker died."""
    prefixes = tuple(_bodies_prefix(target, request) for request in requests)
    folders = {f"{prefix.rpartition('/')[0]}/" for prefix in prefixes}
    return [key for folder in sorted(folders) for key in blobs.list(folder) if key.startswith(prefixes)]


def _bodies_prefix(target: str, request: str) -> str:
    return f"{captures_prefix(target)}bodies/{request[:2]}/{request}-"
