"""Reads captures back. Those of one batch lie side by side in one object, so one read serves them all."""

from collections.abc import Iterable, Mapping

from scrapeline.extract.captures import warc
from scrapeline.jobs.job import CaptureRef
from scrapeline.ports import Blobs, MissingBlob
from scrapeline.targets.render import PictureKind


def pictures_after(capture: CaptureRef, warc_headers: Mapping[str, str]) -> dict[PictureKind, CaptureRef]:
    """Where the pictures lie that were kept with a capture."""
    places, offset = {}, capture.offset + capture.length
    for kind, length in warc.picture_lengths(warc_headers).items():
        places[kind] = CaptureRef(capture.key, offset, length)
        offset += length
    return places


def read_records(blobs: Blobs, captures: Iterable[CaptureRef]) -> dict[CaptureRef, bytes]:
    """Each capture's WARC record. Those that have expired are left out."""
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
            records[capture] = span[capture.offset - start : capture.offset - start + capture.length]
    return records
