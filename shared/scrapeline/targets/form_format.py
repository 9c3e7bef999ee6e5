"""Writes a form's fields as a browser does."""

import secrets
from typing import NamedTuple
from urllib.parse import quote_plus

Pairs = tuple[tuple[str, str], ...]
URL_ENCODED, MULTIPART, PLAIN = "application/x-www-form-urlencoded", "multipart/form-data", "text/plain"
_ESCAPED_AT_ONCE = 2**16


def escaped(value: str | bytes, safe: str = "") -> str:
    """As `quote_plus`, which takes ten times a value's size in memory: too much for a fetcher's few large forms."""
    starts = range(0, len(value), _ESCAPED_AT_ONCE)
    return "".join(quote_plus(value[start : start + _ESCAPED_AT_ONCE], safe) for start in starts)


class FormFormat(NamedTuple):
    codec: str = "utf-8"
    enctype: str = URL_ENCODED
    files: tuple[str, ...] = ()
    """The names of the controls in which no file was chosen."""

    def query(self, fields: Pairs) -> str:
        pairs = ("=".join(escaped(self._bytes(text), "*") for text in pair) for pair in fields)
        return "&".join(pairs).replace("~", "%7E")

    def body(self, fields: Pairs) -> tuple[str, bytes]:
        """The Content-Type and the body."""
        if self.enctype == URL_ENCODED:
            return URL_ENCODED, self.query(fields).encode()
        if self.enctype == PLAIN:
            return PLAIN, self._bytes("".join(f"{name}={value}\r\n" for name, value in fields))
        boundary = secrets.token_hex(16)
        parts = "".join(f"--{boundary}\r\n{self._head(name)}\r\n\r\n{value}\r\n" for name, value in fields)
        return f"{MULTIPART}; boundary={boundary}", self._bytes(f"{parts}--{boundary}--\r\n")

    def _head(self, name: str) -> str:
        quoted = name.replace('"', "%22").replace("\r", "%0D").replace("\n", "%0A")
        no_file = '; filename=""\r\nContent-Type: application/octet-stream' if name in self.files else ""
        return f'Content-Disposition: form-data; name="{quoted}"{no_file}'

    def _bytes(self, text: str) -> bytes:
        return text.encode(self.codec, "xmlcharrefreplace")
