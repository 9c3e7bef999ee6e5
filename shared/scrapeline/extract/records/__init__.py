"""Reads a record's fields from a page, and gives the record its key."""

from scrapeline.extract.records.fields import RawRecord, RecordReader, element_reader, members, quote
from scrapeline.extract.records.items import ItemMaker
from scrapeline.extract.records.parts import check_reads_a_pdf, split

__all__ = [
    "ItemMaker",
    "RawRecord",
    "RecordReader",
    "check_reads_a_pdf",
    "element_reader",
    "members",
    "quote",
    "split",
]
