"""Detects a body's type from its first bytes, since a Content-Type is often wrong."""

import re
from typing import Literal

_HEADER = 1445
"""The bytes that the WHATWG MIME Sniffing standard looks at."""
_TEXT_BYTES = b"\t\n\f\r\x1b" + bytes(range(0x20, 0x100))
_PDF_OR_POSTSCRIPT = re.compile(rb"(?:\xef\xbb\xbf)?\s*+(?:(%PDF-)|%!PS-Adobe-)")
# That standard's signatures, and those of a few more formats that sites offer for download.
_SIGNATURES = {
    "a PNG image": rb"\x89PNG\r\n\x1a\n",
    "a JPEG image": rb"\xff\xd8\xff",
    "a GIF image": rb"GIF8[79]a",
    "a WebP image": rb"RIFF....WEBP",
    "an image": rb"BM....\0\0\0\0|\0\0[\x01\x02]\0|II\*\0|MM\0\*|....ftyp(?:avif|hei[cx]|mif1)",
    "audio or video": rb"....ftyp|\x1a\x45\xdf\xa3|ID3[\x02-\x04]|\xff[\xfb\xf3\xf2]|OggS\0|fLaC|MThd\0"
    rb"|RIFF....(?:WAVE|AVI )|FORM....AIFF",
    "a font": rb"wOF[F2]|OTTO\0|ttcf\0|\0\x01\0\0|.{8}.\0[\x01\x02]\0.{22}LP",
    "a zip file, such as an .xlsx or a .docx": rb"PK(?:\x03\x04|\x05\x06)",
    "a gzip file": rb"\x1f\x8b\x08",
    "an archive": rb"Rar!\x1a\x07|7z\xbc\xaf|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|.{257}ustar[\0 ]",
    "an SQLite database": rb"SQLite format 3\0",
    "an Office file, such as an .xls or a .doc": rb"\xd0\xcf\x11\xe0",
}
_UTF16 = re.compile(rb"\xff\xfe|\xfe\xff|\0?(?:[^\0]\0){8}")
_MARKUP = re.compile(
    rb"\A(?:\xef\xbb\xbf)?[\x00-\x20]*+<(?:[a-z][\w:-]*[\s>]|!--|\?xml)|<(?:!doctype|html|head|body|div)[\s>]",
    re.IGNORECASE,
)
_MOST_STRAY_BYTES = 3
_MOST_SEPARATORS = 3
# A tenth of random bytes are binary ones.
_LARGEST_STRAY_SHARE = 0.04

_PROLOG = re.compile(
    r"(?:[\s\0\ufeff]+|<\?[^>]*>|<!--.*?-->|<!doctype\s[^>\[]*(?:\[.*?\]\s*)?>)*", re.DOTALL | re.IGNORECASE
)
_START_TAG = re.compile(r"<(?:[\w.-]+:)?(?P<name>[^\W\d][\w.-]*)(?P<attributes>[^<>]*)")
_HTML_DOCTYPE = re.compile(r"<!doctype\s+html\b", re.IGNORECASE)
_FEED_ROOTS = frozenset({"rss", "feed", "RDF", "urlset", "sitemapindex", "opml"})
# The elements that a page without <html>, or a fragment of one, begins with.
HTML_ELEMENTS = frozenset(
    re.findall(
        r"\w+",
        """a article aside b base body br button center dd div dl dt em figure font footer form h1 h2 h3 h4 h5
        h6 head header hr i iframe img input label li link main math meta nav noscript ol option p pre script
        section select span strong style svg table tbody td template th thead title tr ul""",
    )
)


def binary_kind(body: bytes) -> str | None:
    """Names a binary body's type, such as "a PDF". None for text, even with a few control characters."""
    head = body[:_HEADER]
    if document := _PDF_OR_POSTSCRIPT.match(head):
        return "a PDF" if document[1] else "a PostScript file"
    if b"%PDF-" in head and body[-16:].rstrip().endswith(b"%%EOF"):  # After a server's warning.
        return "a PDF"
    if not head.translate(None, _TEXT_BYTES):
        return None
    for kind, signature in _SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return kind
    if _UTF16.match(head) or _MARKUP.search(head.replace(b"\0", b"")):
        return None
    stray = head.rstrip(b"\0").translate(None, _TEXT_BYTES)  # Some servers pad a body.
    # These may be the field separators of a delimited text.
    if b"\0" not in stray and len(set(stray)) <= _MOST_SEPARATORS:
        return None
    return "binary data" if len(stray) > max(_MOST_STRAY_BYTES, _LARGEST_STRAY_SHARE * len(head)) else None


def markup_language(text: str, content_type: str) -> Literal["html", "xml", "xml if well-formed"]:
    """Tells HTML from XML by the root element.

    The declaration and Content-Type only settle doubtful cases.
    """
    prolog = found[0] if (found := _PROLOG.match(text)) else ""
    if not (root := _START_TAG.match(text, len(prolog))):
        return "html"
    name, media_type = root["name"], content_type.lower().partition(";")[0]
    if name in _FEED_ROOTS:
        return "xml"
    if name.lower() == "html" or _HTML_DOCTYPE.search(prolog):
        return "html"
    claims_xml = "<?xml " in prolog or "xml" in media_type
    if name.lower() in HTML_ELEMENTS:
        return "xml if well-formed" if claims_xml else "html"
    return "xml" if claims_xml or "xmlns" in root["attributes"] else "html"
