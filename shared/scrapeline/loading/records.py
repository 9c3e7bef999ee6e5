"""Reads a part of a dataset for a load, which needs only the id and a digest of most of its records."""

import hashlib
from collections.abc import Iterator
from typing import Any

import msgspec

from scrapeline.datasets.manifest import Part
from scrapeline.datasets.rows import Row
from scrapeline.extract import json_text
from scrapeline.storage.revisions import RECORDS, Revisions
from scrapeline.targets.loads import EVERY_PAGE

_META = b'"_meta": '


class _Whose(msgspec.Struct, gc=False):
    id: str
    page: str


_read_meta = msgspec.json.Decoder(_Whose).decode


def digested_lines(
    revisions: Revisions, revision: str, part: Part, page: str
) -> Iterator[tuple[str, str, memoryview]]:
    """The id, the digest of the values and the line of each record of a page type. It copies no line."""
    key = revisions.key(revision, RECORDS, part)
    content = revisions.unpack(key, revisions.packed(key)) if part.records else b""
    view, start = memoryview(content), 0
    while (end := content.find(b"\n", start)) != -1:
        at = content.rindex(_META, start, end)
        if page in ((meta := _read_meta(view[at + len(_META) : end - 1])).page, EVERY_PAGE):
            yield meta.id, hashlib.sha256(view[start:at]).hexdigest()[:32], view[start:end]
        start = end + 1


def values_in(line: memoryview) -> dict[str, Any]:
    values: dict[str, Any] = json_text.loads(Row.from_line(str(line, "utf-8")).values)
    return values
