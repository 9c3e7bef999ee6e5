"""A capture as one gzipped WARC 1.1 response record. Records joined end to end are a `.warc.gz` file.

A capture whose body is shared is a revisit record, with the headers alone. The body is a resource record elsewhere.
"""

import hashlib
import uuid
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from http import HTTPStatus
from random import Random
from typing import NamedTuple, cast

from isal import isal_zlib

from scrapeline.errors import ScrapelineError
from scrapeline.extract.captures.capture import Capture
from scrapeline.extract.timestamps import iso
from scrapeline.targets.render import PictureKind

# The body is stored decoded, so the headers that described it on the wire are kept under other names.
_WIRE_HEADERS = frozenset({"content-encoding", "content-length", "transfer-encoding"})
_WIRE_PREFIX = "X-Wire-"
_DOWNLOADED_AT = "Scrapeline-Downloaded-At"
_BLANK_LINE = b"\r\n\r\n"
# ISA-L writes the same format as zlib, in well under half the time.
_GZIP_LEVEL, _GZIP_FORMAT = 2, 16 + isal_zlib.MAX_WBITS
_BadGzip = cast("type[Exception]", isal_zlib.error)
_REASONS = {status.value: status.phrase for status in HTTPStatus}
_PICTURE_TYPES: dict[PictureKind, str] = {"screenshot": "image/png", "pdf": "application/pdf"}
_BODY_KEY, _DIGEST = "Scrapeline-Body", "WARC-Payload-Digest"
_REVISIT_PROFILE = "http://netpreserve.org/warc/1.1/revisit/identical-payload-digest"
# A gzip header with a comment, by which a revisit record is known without being unpacked.
_REVISIT_HEAD, _PLAIN_HEAD_LENGTH = b"\x1f\x8b\x08\x10\x00\x00\x00\x00\x00\xffrevisit\0", 10
_random = Random()


class DamagedCapture(ScrapelineError):
    pass


class BodyReference(NamedTuple):
    """What a revisit record says of the record that holds its body."""

    key: str
    url: str
    first_fetched_at: float

    @property
    def fields(self) -> tuple[str, str, str]:
        """That record's id, URI and date. They are the same in each run."""
        return f"<{uuid.uuid5(uuid.NAMESPACE_URL, self.key).urn}>", self.url, iso(self.first_fetched_at)


def encode(capture: Capture, evidence: Mapping[str, str], shared: BodyReference | None = None) -> bytes:
    """Writes a capture as a gzipped WARC record, without its body if that is `shared`.

    `evidence` becomes further WARC headers.
    """
    headers = [
        (_WIRE_PREFIX + name if name.lower() in _WIRE_HEADERS else name, value)
        for name, value in capture.headers
    ]
    if capture.downloaded_at:
        evidence = {**evidence, _DOWNLOADED_AT: iso(capture.downloaded_at)}
    headers.append(("Content-Length", str(len(capture.body))))
    status_line = f"HTTP/1.1 {capture.status} {_REASONS.get(capture.status, 'Unknown')}"
    http_head = _head(status_line, headers).encode("latin-1", "replace")
    content_type = "application/http; msgtype=response"
    if shared is None:
        return _record(capture, "response", content_type, http_head, capture.body, evidence)
    names = "WARC-Refers-To", "WARC-Refers-To-Target-URI", "WARC-Refers-To-Date"
    fields = {
        _DIGEST: digest_of(capture.body),
        "WARC-Profile": _REVISIT_PROFILE,
        **dict(zip(names, shared.fields, strict=True)),
        _BODY_KEY: shared.key,
        **evidence,
    }
    return (
        _REVISIT_HEAD + _record(capture, "revisit", content_type, http_head, b"", fields)[_PLAIN_HEAD_LENGTH:]
    )


def encode_body(capture: Capture, shared: BodyReference) -> bytes:
    """The record that revisit records refer to. It has none of a response's headers, which are each run's own."""
    fields = dict(zip(("WARC-Record-ID", "WARC-Target-URI", "WARC-Date"), shared.fields, strict=True))
    content_type = capture.header("Content-Type") or "application/octet-stream"
    return _record(capture, "resource", content_type, b"", capture.body, fields)


def digest_of(body: bytes) -> str:
    return "sha256:" + hashlib.sha256(body).hexdigest()


def encode_screenshot(capture: Capture) -> bytes:
    return (
        _record(capture, "resource", "image/png", b"", capture.screenshot, {}) if capture.screenshot else b""
    )


def encode_pictures(capture: Capture) -> tuple[bytes, dict[str, str]]:
    """The records to store right after the capture's, and the WARC headers by which that one tells of them.

    So whatever points at a capture leads to its pictures, such as a record whose job has expired.
    """
    records, headers = [], {}
    for kind, media_type in _PICTURE_TYPES.items():
        picture = next((picture for picture in capture.pictures if picture.kind == kind), None)
        if picture and picture.content:
            records.append(_record(capture, "resource", media_type, b"", picture.content, {}))
            headers[f"Scrapeline-{kind.title()}-Length"] = str(len(records[-1]))
        if picture and picture.note:
            headers[f"Scrapeline-{kind.title()}-Note"] = picture.note
    return b"".join(records), headers


def picture_lengths(headers: Mapping[str, str]) -> dict[PictureKind, int]:
    """The lengths of the records that follow the capture with these WARC headers, in their order."""
    lengths = {kind: headers.get(f"Scrapeline-{kind.title()}-Length") for kind in _PICTURE_TYPES}
    return {kind: int(length) for kind, length in lengths.items() if length}


def picture_note(headers: Mapping[str, str], kind: PictureKind) -> str | None:
    return headers.get(f"Scrapeline-{kind.title()}-Note")


def decode_picture(record: bytes) -> bytes:
    try:
        return isal_zlib.decompress(record, _GZIP_FORMAT).partition(_BLANK_LINE)[2].removesuffix(_BLANK_LINE)
    except _BadGzip as error:
        raise DamagedCapture(f"The picture is damaged ({error}).") from error


def _record(
    capture: Capture, kind: str, content_type: str, head: bytes, body: bytes, evidence: Mapping[str, str]
) -> bytes:
    fields = {
        "WARC-Type": kind,
        "WARC-Record-ID": f"<urn:uuid:{_new_uuid()}>",
        "WARC-Date": iso(capture.fetched_at),
        "WARC-Target-URI": capture.url,
        _DIGEST: digest_of(body),
        **evidence,
        "Content-Type": content_type,
        "Content-Length": str(len(head) + len(body)),
    }
    record = b"".join((_head("WARC/1.1", fields.items()).encode(), head, body, _BLANK_LINE))
    return isal_zlib.compress(record, _GZIP_LEVEL, _GZIP_FORMAT)


def _new_uuid() -> str:
    """Of version 4. `uuid.uuid4` takes several times as long, and gives up the GIL."""
    digits = _random.randbytes(15).hex()
    return f"{digits[:8]}-{digits[8:12]}-4{digits[12:15]}-a{digits[15:18]}-{digits[18:]}"


def with_body(record: bytes, read_object: Callable[[str], bytes]) -> bytes:
    """A stored record as `read` takes it: a revisit record is followed by its body's. Others stay as they are."""
    if not record.startswith(_REVISIT_HEAD):
        return record
    try:
        key = headers_of(record)[_BODY_KEY]
    except DamagedCapture:
        return record  # `read` will say that it is damaged.
    return record + read_object(key)


def headers_of(record: bytes) -> dict[str, str]:
    """A stored record's WARC headers, for which a shared body is not needed."""
    try:
        return _fields_of(isal_zlib.decompress(record, _GZIP_FORMAT))
    except (_BadGzip, ValueError) as error:
        raise DamagedCapture(f"The capture is damaged ({error}).") from error


def decode(record: bytes) -> Capture:
    return read(record)[0]


def read(record: bytes) -> tuple[Capture, dict[str, str]]:
    """The capture, and the record's WARC headers."""
    try:
        is_revisit = record.startswith(_REVISIT_HEAD)
        warc_head, http_head, rest = (
            _parts_of_revisit(record)
            if is_revisit
            else isal_zlib.decompress(record, _GZIP_FORMAT).split(_BLANK_LINE, 2)
        )
        fields = dict(_fields(warc_head.decode()))
        headers = tuple(_fields(http_head.decode("latin-1")))
        fetched_at = datetime.fromisoformat(fields["WARC-Date"]).timestamp()
        status = int(http_head.split(b" ", 2)[1])
        capture = Capture(fields["WARC-Target-URI"], status, headers, rest[: -len(_BLANK_LINE)], fetched_at)
        if _DOWNLOADED_AT in fields:
            capture = replace(
                capture, downloaded_at=datetime.fromisoformat(fields[_DOWNLOADED_AT]).timestamp()
            )
        return capture, fields
    except (_BadGzip, ValueError, KeyError) as error:
        raise DamagedCapture(f"The capture is damaged ({error}).") from error


def _parts_of_revisit(records: bytes) -> tuple[bytes, bytes, bytes]:
    unpacker = isal_zlib.decompressobj(_GZIP_FORMAT)
    warc_head, http_head, _ = unpacker.decompress(records).split(_BLANK_LINE, 2)
    body_head, rest = isal_zlib.decompress(unpacker.unused_data, _GZIP_FORMAT).split(_BLANK_LINE, 1)
    if _fields_of(body_head)[_DIGEST] != _fields_of(warc_head)[_DIGEST]:
        raise ValueError("its shared body is another's")
    return warc_head, http_head, rest


def as_received(capture: Capture) -> Capture:
    """Undoes what `encode` does to the headers, for a capture that will be encoded again."""
    kept = ((name, value) for name, value in capture.headers if name.lower() != "content-length")
    return replace(capture, headers=tuple((name.removeprefix(_WIRE_PREFIX), value) for name, value in kept))


def _head(first_line: str, fields: Iterable[tuple[str, str]]) -> str:
    lines = [first_line, *map(": ".join, fields), "", ""]
    if "\r" in (joined := "".join(lines)) or "\n" in joined:
        lines = [line.replace("\r", " ").replace("\n", " ") for line in lines]
    return "\r\n".join(lines)


def _fields_of(unpacked: bytes) -> dict[str, str]:
    return dict(_fields(unpacked.partition(_BLANK_LINE)[0].decode()))


def _fields(head: str) -> list[tuple[str, str]]:
    return [line.partition(": ")[::2] for line in head.split("\r\n")[1:]]
