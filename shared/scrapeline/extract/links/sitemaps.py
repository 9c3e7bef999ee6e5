"""Sitemaps as sites serve them: XML, indexes, text, RSS, Atom and robots.txt, gzipped or not.

One is unpacked and parsed a piece at a time.
"""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date, datetime, time
from email.utils import parsedate_to_datetime
from functools import reduce
from itertools import chain
from typing import Any
from zoneinfo import ZoneInfo

from scrapeline.extract import json_text
from scrapeline.extract.captures import GZIP_MAGIC, BadlyPacked, Capture, decode, unpack
from scrapeline.extract.link_set import LinkSet, TooManyLinks
from scrapeline.extract.links.sitemap_xml import ROOT, BreaksOff, Entry, xml_entries
from scrapeline.extract.results import Extraction, Mismatch, ParserFault, RequestInfo
from scrapeline.extract.urls import resolve
from scrapeline.targets import LARGEST_SITEMAP, SITEMAP, Target
from scrapeline.targets.selectors import compile_regex

DEEPEST_SITEMAP = 10
_PIECE = 256 * 1024
_SITEMAP_LINE = re.compile(r"^[^\S\n]*site-?map\s*:\s*([^\s#]+)", re.IGNORECASE | re.MULTILINE)


class SitemapExtractor:
    """Turns a sitemap into links. Its job's context has the start entry's URL and the nesting level."""

    def __init__(self, target: Target) -> None:
        self._target, self._zone = target, ZoneInfo(target.timezone)

    def extract(self, capture: Capture, request_info: RequestInfo) -> Extraction:
        place = json_text.loads(request_info.context)
        root, level = place["sitemap"], place.get("level", 1)
        below = json_text.dumps(place | {"level": level + 1})
        starts = [
            (start, json_text.dumps(start.context) if start.context else "")
            for start in self._target.start
            if start.sitemap == root
        ]
        links, cut_off = LinkSet(self._target.ignore_params), False
        try:
            for written, lastmod, is_sitemap, is_href, bases in read_entries(capture, request_info.url):
                is_url = is_href or written.lower().startswith(("http", "/"))
                base = reduce(lambda outer, inner: resolve(inner, outer) or outer, bases, capture.url)
                url = resolve(written, base) if is_url or is_sitemap else None
                if is_sitemap:
                    if level >= DEEPEST_SITEMAP:
                        raise ParserFault(
                            f"Sitemaps lead to sitemaps over {DEEPEST_SITEMAP} levels deep. "
                            "If that is no trap, add this one to `start`."
                        )
                    links.add(written, url, SITEMAP, "normal", context=below)
                    continue
                moment = _latest_meaning(lastmod, self._zone)
                for start, context in starts:
                    if not (url and start.match) or compile_regex(start.match).search(url):
                        links.add(written, url, start.page, start.priority, context=context, lastmod=moment)
        except (BreaksOff, TooManyLinks):
            cut_off = True
        return Extraction([], *links.results(), cut_off)


def read_entries(capture: Capture, requested: str) -> Iterator[Entry]:
    pieces = _text(_unpacked(capture.body), capture.header("Content-Type") or "")
    head = next(pieces, "")
    if ROOT.search(head):
        yield from xml_entries(chain([head], pieces))
    elif requested.endswith("/robots.txt"):
        named = _SITEMAP_LINE.findall("".join(chain([head], pieces)).replace("\r", "\n"))
        yield from (Entry(url, is_sitemap=True) for url in named or ["/sitemap.xml"])
    elif "<" not in head[:1000] and re.search(r"^[^\S\n]*https?://", head, re.MULTILINE | re.IGNORECASE):
        yield from (Entry(line) for line in _lines(chain([head], pieces)) if line and line[0] != "#")
    else:
        raise Mismatch(f"This is no sitemap, feed or list of URLs; it begins {head.lstrip()[:60]!r}")


def _unpacked(body: bytes) -> Iterator[bytes]:
    stream: io.BufferedReader[Any] | gzip.GzipFile = io.BufferedReader(io.BytesIO(body))
    piece, size, is_whole = b"", 0, False
    try:
        for _ in range(2):  # Some servers pack a .gz file once more without saying so.
            if stream.peek(2)[:2] == b"\x1f\x8b":
                stream = gzip.GzipFile(fileobj=stream, mode="rb")
        # Unlike `read`, this loses nothing of what came before a fault.
        while size <= LARGEST_SITEMAP and (more := stream.read1(_PIECE)):
            piece, size = piece + more, size + len(more)
            if len(piece) >= _PIECE:
                yield piece
                piece = b""
        is_whole = size <= LARGEST_SITEMAP
    except (gzip.BadGzipFile, EOFError, zlib.error) as fault:
        # Caches append a remark to the packed file.
        is_whole = size > 0 and str(fault).startswith("Not a gzipped file")
        if isinstance(fault, EOFError) and (whole := _without_trailer(body)) is not None:
            piece, is_whole = piece + whole[size:], True
    if piece:
        yield piece
    if not is_whole:
        raise BreaksOff


def _without_trailer(body: bytes) -> bytes | None:
    """What a gzip file holds if it lacks no more than its checksum, which `gzip` cannot tell."""
    try:
        for _ in range(2):
            body, is_cut = unpack([body], "gzip" if body.startswith(GZIP_MAGIC) else "", LARGEST_SITEMAP)
            if is_cut:
                return None
    except BadlyPacked:
        return None
    return body


def _text(pieces: Iterator[bytes], content_type: str) -> Iterator[str]:
    first = next(pieces, b"")
    # Whole lines or tags only, so that a character cut in two does not mislead the detection.
    sample = first[: max(first.rfind(b"\n"), first.rfind(b">")) + 1] or first
    decoder = codecs.getincrementaldecoder(decode(sample, content_type)[1])("replace")
    for piece in chain([first], pieces):
        yield decoder.decode(piece).replace("\0", "").lstrip("\ufeff")


def _lines(pieces: Iterable[str]) -> Iterator[str]:
    rest = ""
    for piece in pieces:
        *lines, rest = re.split(r"[\r\n]", rest + piece)
        yield from (line.strip() for line in lines)
    yield rest.strip()


def _latest_meaning(written: str, zone: ZoneInfo) -> float | None:
    """Parses a lastmod. A bare date means the end of its day, since the page may change again that day."""
    if not written:
        return None
    for read in (
        lambda text: datetime.combine(date.fromisoformat(text), time.max),
        datetime.fromisoformat,
        parsedate_to_datetime,
    ):
        with suppress(ValueError, OverflowError):
            moment: datetime = read(written)
            return moment.replace(tzinfo=moment.tzinfo or zone).timestamp()
    return None
