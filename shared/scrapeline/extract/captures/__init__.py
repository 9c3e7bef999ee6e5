"""A response as it was received: how it is stored, unpacked and decoded."""

from scrapeline.extract.captures import warc
from scrapeline.extract.captures.capture import Capture, Picture
from scrapeline.extract.captures.encoding import decode
from scrapeline.extract.captures.erasure import filler, is_erased
from scrapeline.extract.captures.saved import saved_capture, times_of
from scrapeline.extract.captures.sniffing import HTML_ELEMENTS, binary_kind, markup_language
from scrapeline.extract.captures.unpacking import (
    ACCEPT_ENCODING,
    GZIP_MAGIC,
    BadlyPacked,
    packed_limit,
    salvage,
    unpack,
)

__all__ = [
    "ACCEPT_ENCODING",
    "GZIP_MAGIC",
    "HTML_ELEMENTS",
    "BadlyPacked",
    "Capture",
    "Picture",
    "binary_kind",
    "decode",
    "filler",
    "is_erased",
    "markup_language",
    "packed_limit",
    "salvage",
    "saved_capture",
    "times_of",
    "unpack",
    "warc",
]
