"""Checks that a PDF's pages unpack. PDFium draws a damaged one as far as it can, and gives no sign of the rest."""

import re
import zlib
from base64 import a85decode

from scrapeline.extract.results import UnreadableFile

MOST_UNPACKED = 300 * 10**6
_STEP = 2**20
_START = re.compile(rb">>\s*stream\r?\n")
_FILTERS = re.compile(rb"/Filter\s*\[?\s*(/ASCII85Decode\s*)?/FlateDecode")
_NOT_A_PAGE = re.compile(rb"/(?:Subtype(?!\s*/Form)|Type(?!\s*/XObject)|Length1|N\s)")
"""Pictures, fonts, colour profiles and attachments hold none of the text."""


def check_streams(body: bytes) -> None:
    if b"/Encrypt" in body:
        return
    size = end = 0
    while start := _START.search(body, end):
        keys = body[end : start.start()].rpartition(b" obj")[2]
        if (end := body.find(b"endstream", start.end())) < 0:
            return
        if not (filters := _FILTERS.search(keys)) or _NOT_A_PAGE.search(keys):
            continue
        packed, inflater = body[start.end() : end], zlib.decompressobj()
        try:
            packed = a85decode(packed.rstrip(), adobe=True) if filters[1] else packed
            # Some writers leave out the end or the checksum, and a line break then follows the data.
            packed = packed.rstrip(b"\r\n")
            while packed and not inflater.eof and size <= MOST_UNPACKED:
                size += len(inflater.decompress(packed, _STEP))
                packed = inflater.unconsumed_tail
        except (zlib.error, ValueError):
            raise UnreadableFile("it is a PDF that is damaged (a page's content does not unpack).") from None
        if size > MOST_UNPACKED:
            raise UnreadableFile(f"it is a PDF whose pages unpack to over {MOST_UNPACKED // 10**6} MB.")
