"""A line of a dataset: one JSON object with a record's fields, and its evidence as `_meta`."""

import re
from operator import attrgetter
from typing import NamedTuple

import msgspec

from scrapeline.extract.timestamps import iso
from scrapeline.jobs.job import CaptureRef
from scrapeline.jobs.record import Record

META_FIELDS = (
    "id",
    "page",
    "url",
    "fetched_at",
    "run",
    "job",
    "trace_id",
    "worker",
    "parser_version",
    "code_version",
    "capture",
)
_META_OF = attrgetter(*META_FIELDS)
_META = '"_meta": '


class Row(NamedTuple):
    values: str
    """A JSON object, kept as text so that decimals keep their digits."""
    meta: dict[str, str]

    @classmethod
    def of(cls, record: Record) -> "Row":
        meta = dict(zip(META_FIELDS, _META_OF(record), strict=True))
        meta["fetched_at"], meta["capture"] = iso(record.fetched_at), str(record.capture)
        return cls(record.values, meta)

    @classmethod
    def from_line(cls, line: str) -> "Row":
        # `_meta` comes last and holds only strings, in which a quote is escaped.
        fields, _, meta = line.rpartition(_META)
        return cls(fields.removesuffix(", ") + "}", msgspec.json.decode(meta[:-1]))

    @property
    def line(self) -> str:
        fields = self.values[1:-1]
        meta = msgspec.json.format(msgspec.json.encode(self.meta), indent=0).decode()
        return f"{{{fields}{', ' if fields else ''}{_META}{meta}}}"

    @property
    def id(self) -> str:
        return self.meta["id"]

    @property
    def page(self) -> str:
        return self.meta["page"]

    @property
    def capture(self) -> CaptureRef:
        key, offset, length = re.split("[#+]", self.meta["capture"])
        return CaptureRef(key, int(offset), int(length))
