"""Collects a response from libcurl's callbacks, and stops the transfer at a size limit."""

import re
import time
from collections import deque
from collections.abc import Iterator

import pycurl

from scrapeline.extract.captures import packed_limit
from scrapeline.fetch.http.framing import AS_USUAL, framing_of

LARGEST_HEAD = 256 * 1024
"""Chromium's limit too."""
LONGEST_HEADER = 64 * 1024

_HEADER = re.compile(r"^([!-9;-~]+)[ \t]*:[ \t]*([^\r\n]*)", re.MULTILINE)
_INTERIM = re.compile(rb"\S+\s+1")
_NO_BODY = re.compile(rb"\S+\s+[23]04")
_STOP = 0


class Response:
    def __init__(self, method: str, max_size: int, passed_over: int | None = None) -> None:
        self._expects_body, self._passed_over = method != "HEAD", passed_over
        self.needed_a_connection = False
        """libcurl had none to reuse, or the one that it had proved dead."""
        self.is_requested = False
        """The connection is open, with its tunnel and TLS."""
        self.was_dropped = False
        """The request went on a reused connection, which closed with no answer."""
        self.head_ended_at: float | None = None
        """On the monotonic clock. libcurl itself takes a head that is cut off for a whole one."""
        self.head_is_too_large = False
        self.headers: tuple[tuple[str, str], ...] = ()
        self.content_encoding = ""
        self.framing = AS_USUAL
        self.received = 0
        """Bytes of the body, still packed."""
        self._lines: list[bytes] = []
        self._pieces: deque[bytes] = deque()
        self._head_room, self._body_room = LARGEST_HEAD, max_size

    def listen_to(self, curl: pycurl.Curl) -> None:
        curl.setopt(pycurl.PREREQFUNCTION, self._on_request)
        curl.setopt(pycurl.HEADERFUNCTION, self._on_header)
        curl.setopt(pycurl.WRITEFUNCTION, self._on_body)

    def packed_body(self, failure: Exception | None) -> Iterator[bytes]:
        """Gives each piece once, so that it is freed as soon as it is unpacked.

        The transfer's failure comes last: a body that passes the size limit before it is too large, not broken.
        """
        while self._pieces:
            yield self._pieces.popleft()
        if failure:
            raise failure

    @property
    def has_unread_pieces(self) -> bool:
        return bool(self._pieces)

    def _on_request(self, *_addresses: object) -> int:
        self.is_requested = True
        return pycurl.PREREQFUNC_OK

    def _on_header(self, line: bytes) -> int | None:
        """It is also given a proxy's answer to CONNECT, interim responses and trailers. None is kept."""
        size = len(line)
        self._head_room -= size
        if self._head_room < 0 or size > LONGEST_HEADER:
            self.head_is_too_large = True
            return _STOP
        if self.is_requested and self.head_ended_at is None:
            if size > 2 or line not in (b"\r\n", b"\n"):
                self._lines.append(line)
            elif self._lines and not _INTERIM.match(self._lines[0]):
                self._end_head()
                if self.framing.problem or self.framing.to_count == 0:
                    return _STOP
            else:
                self._lines.clear()
        return None

    def _end_head(self) -> None:
        self.head_ended_at = time.monotonic()
        head = b"".join(self._lines).decode("latin-1")
        fields = _HEADER.findall(head, len(self._lines[0]))
        self.headers = tuple([(name, value.rstrip(" \t")) for name, value in fields])
        of: dict[str, list[str]] = {"content-encoding": [], "content-length": [], "transfer-encoding": []}
        for name, value in self.headers:
            if (values := of.get(name.lower())) is not None:
                values.append(value)
        if self._expects_body and not _NO_BODY.match(self._lines[0]):
            self.framing = framing_of(head, of["content-length"], of["transfer-encoding"], self._passed_over)
        if codings := of["content-encoding"]:
            self.content_encoding, self._body_room = ",".join(codings).lower(), packed_limit(self._body_room)

    def _on_body(self, piece: bytes) -> int | None:
        if (length := self.framing.to_count) is not None:
            piece = piece[: length - self.received]
        self._pieces.append(piece)
        self.received += len(piece)
        return _STOP if self.received > self._body_room or self.received == length else None
