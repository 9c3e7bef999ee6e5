"""Undoes a body's compression, a piece at a time, so that a bomb stops at the size limit.

HTTP libraries can do this too, but take a stream that breaks off for a whole one. Here a stream is whole once
its last block has ended. The checksum after that may be missing, as some servers leave it out, but not wrong.
"""

import io
import re
import struct
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice

import brotli
from isal import isal_zlib

from scrapeline.errors import ScrapelineError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ACCEPT_ENCODING = "gzip, deflate, br, zstd"
GZIP_MAGIC = b"\x1f\x8b"
_PIECE = 256 * 1024
_SLICE = 16 * 1024
"""A decompressor copies the rest of its input at the end of each member, and members may be tiny."""
_MOST_CODINGS = 3
_GZIP_FORMAT = 16 + zlib.MAX_WBITS
# A piece may end after the first byte of a member.
_GZIP_MEMBER = re.compile(rb"\x1f(?:\x8b|\Z)")
_ZSTD_FRAME = re.compile(rb"\x28(?:\xb5|\Z)|[\x50-\x5f](?:\x2a|\Z)")
"""The second kind holds no content, and may stand between frames that do."""


class BadlyPacked(ScrapelineError, ValueError):
    pass


class _Overlong(ScrapelineError):
    pass


def packed_limit(limit: int) -> int:
    """Padding unpacks to nothing, so each packed form of a body has a limit too."""
    return limit + limit // 10 + _PIECE


def unpack(pieces: Iterable[bytes], content_encoding: str, limit: int) -> tuple[bytes, bool]:
    """At most `limit` bytes, and whether there were more."""
    kept = io.BytesIO()  # It gives its content without a copy.
    try:
        for piece in _unpacked(pieces, content_encoding, packed_limit(limit)) if content_encoding else pieces:
            kept.write(piece)
            if kept.tell() > limit:
                kept.truncate(limit)
                return kept.getvalue(), True
    except _Overlong:
        return kept.getvalue(), True
    return kept.getvalue(), False


def salvage(packed: bytes, limit: int) -> bytes:
    """Decompresses as much of a gzip file as can be read."""
    kept = bytearray()
    with suppress(BadlyPacked):
        for piece in _unpacked([packed], "gzip", len(packed)):
            kept += piece
            if len(kept) > limit:
                break
    return bytes(kept)


def _unpacked(pieces: Iterable[bytes], content_encoding: str, limit: int) -> Iterator[bytes]:
    """Like a browser, it passes over a name that is no coding, such as `utf-8`."""
    codings = [name for part in content_encoding.lower().split(",") if (name := part.strip()) in _UNPACKERS]
    if len(codings) > _MOST_CODINGS:
        raise BadlyPacked(f"the body is packed {len(codings)} times over")
    stream = iter(pieces)
    try:
        for coding in reversed(codings):
            stream = _sliced(stream, limit)
            # An empty body, as of a redirect, is not packed whatever the header says.
            if not (first := b"".join(islice(stream, 2))):
                return
            stream = _UNPACKERS[coding](first, stream)
        yield from stream
    except (zlib.error, brotli.error, zstd.ZstdError) as error:
        raise BadlyPacked(f"the body is not valid {content_encoding} ({error})") from error


def _sliced(pieces: Iterable[bytes], limit: int) -> Iterator[bytes]:
    for piece in pieces:
        if (limit := limit - len(piece)) < 0:
            raise _Overlong
        yield from (piece[at : at + _SLICE] for at in range(0, len(piece), _SLICE))


def _gzip(first: bytes, rest: Iterator[bytes]) -> Iterator[bytes]:
    return _members(lambda: _Inflater(_GZIP_FORMAT), _GZIP_MEMBER, chain([first], rest))


def _deflate(first: bytes, rest: Iterator[bytes]) -> Iterator[bytes]:
    # Some servers leave out the zlib wrapper that the name promises.
    wrapped = first[0] & 0x0F == 8 and int.from_bytes(first[:2]) % 31 == 0
    return _members(
        lambda: _Inflater(zlib.MAX_WBITS if wrapped else -zlib.MAX_WBITS), None, chain([first], rest)
    )


def _zstd(first: bytes, rest: Iterator[bytes]) -> Iterator[bytes]:
    return _members(_ZstdFrame, _ZSTD_FRAME, chain([first], rest))


def _members(
    new: Callable[[], "_Inflater | _ZstdFrame"], start: re.Pattern[bytes] | None, pieces: Iterator[bytes]
) -> Iterator[bytes]:
    """A stream may be several joined together. Anything else after its end is padding."""
    member = new()
    for piece in pieces:
        while piece or not (member.stream.eof or member.needs_input):
            if member.stream.eof:
                if not (start and start.match(piece)):
                    start = None
                    break
                member = new()
            yield member.decompress(piece)
            piece = member.stream.unused_data if member.stream.eof else b""
    if not (member.stream.eof or member.lacks_only_its_trailer()):
        raise BadlyPacked("the packed body breaks off")


class _Inflater:
    def __init__(self, window_bits: int) -> None:
        self.stream, self.needs_input = zlib.decompressobj(window_bits), True
        self._is_gzip, self._has_trailer = window_bits == _GZIP_FORMAT, window_bits > 0
        self._checksum, self._size = 0 if self._is_gzip else 1, 0

    def decompress(self, data: bytes) -> bytes:
        out = self.stream.decompress(self.stream.unconsumed_tail + data, _PIECE)
        self.needs_input, self._size = len(out) < _PIECE, self._size + len(out)
        self._checksum = (isal_zlib.crc32 if self._is_gzip else isal_zlib.adler32)(out, self._checksum)
        return out

    def lacks_only_its_trailer(self) -> bool:
        """Whether only the checksum is missing. zlib cannot say, so try each tail of the correct trailer."""
        trailer = (
            struct.pack("<II", self._checksum, self._size % 2**32)
            if self._is_gzip
            else self._checksum.to_bytes(4)
        )
        for received in range(len(trailer)):
            with suppress(zlib.error):
                trial = self.stream.copy()
                if not trial.decompress(trailer[received:]) and trial.eof:
                    return self._has_trailer
        return False


class _ZstdFrame:
    def __init__(self) -> None:
        self.stream = zstd.ZstdDecompressor()

    @property
    def needs_input(self) -> bool:
        return self.stream.needs_input

    def decompress(self, data: bytes) -> bytes:
        return self.stream.decompress(data, _PIECE)

    def lacks_only_its_trailer(self) -> bool:
        """Whether only the four-byte checksum is missing: if so, four more bytes cause a checksum error."""
        try:
            self.stream.decompress(bytes(4), _PIECE)
        except zstd.ZstdError as error:
            return "checksum" in str(error)
        return False


def _brotli(first: bytes, rest: Iterator[bytes]) -> Iterator[bytes]:
    """Decompresses Brotli.

    The library refuses a piece with trailing padding, so that one is fed byte by byte.
    """
    received: list[bytes] = []
    size = 0
    try:
        for out in _brotli_stream(_noted(chain([first], rest), received)):
            size += len(out)
            yield out
    except brotli.error:
        last = received.pop()
        for out in _brotli_stream(chain(received, (bytes([byte]) for byte in last), rest)):
            yield out[size:]
            size = max(size - len(out), 0)


def _noted(pieces: Iterator[bytes], received: list[bytes]) -> Iterator[bytes]:
    for piece in pieces:
        received.append(piece)
        yield piece


def _brotli_stream(pieces: Iterator[bytes]) -> Iterator[bytes]:
    unpacker = brotli.Decompressor()
    for piece in pieces:
        while not unpacker.is_finished() and (out := unpacker.process(piece, output_buffer_limit=_PIECE)):
            yield out
            piece = b""
    if not unpacker.is_finished():
        raise BadlyPacked("the packed body breaks off")


_UNPACKERS = {"gzip": _gzip, "x-gzip": _gzip, "deflate": _deflate, "br": _brotli, "zstd": _zstd}
