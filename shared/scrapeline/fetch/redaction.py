"""Takes secrets and cookies out of whatever is about to be stored or shown."""

import base64
import gzip
import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from urllib.parse import unquote, urlsplit

from scrapeline.extract.captures import GZIP_MAGIC, Capture, salvage
from scrapeline.targets import LARGEST_SITEMAP

MARK = "REDACTED"
_COOKIE_HEADERS = ("set-cookie", "set-cookie2")
_SHORTEST_DISTINCTIVE = 8
"""A shorter secret turns up by chance inside words and numbers, which must stay whole."""
_SHORTEST_IN_ANY_ENCODING = 4
"""A shorter secret is not searched for in other encodings, where its bytes could be unrelated characters."""


def warn_if_short(name: str, value: str) -> Iterator[str]:
    if len(value) < _SHORTEST_DISTINCTIVE:
        yield (
            f"The secret {name!r} is so short that a page may hold the same word by chance, which would be stored "
            f"as {MARK}. Use {_SHORTEST_DISTINCTIVE} characters or more, or write it as plain text if it is public."
        )


class Redactor:
    def __init__(self, secrets: Iterable[str]) -> None:
        parts = {part for secret in secrets for part in _parts(secret)}
        parts |= {base64.b64encode(_bytes(part)).decode() for part in parts}
        parts |= {shifted for part in parts if (shifted := _in_iso_2022_jp(part))}
        # Longest first, or redacting a part of a secret would hide the whole from its own pattern.
        self._patterns = [_pattern(part) for part in sorted(parts, key=len, reverse=True)]

    def text(self, text: str) -> str:
        clean = self._redact(raw := _bytes(text))
        return text if clean == raw else clean.decode(errors="replace")

    def capture(self, capture: Capture, *, keep_cookies: bool = False) -> Capture:
        if not (self._patterns or capture.by_name.keys() & _COOKIE_HEADERS):
            return capture
        headers = tuple(
            (self.text(name), self._header(name, value, keep_cookies)) for name, value in capture.headers
        )
        body = self._body(capture.body) if self._patterns else capture.body
        return replace(capture, url=self.text(capture.url), headers=headers, body=body)

    def _body(self, body: bytes, packings: int = 2) -> bytes:
        """Redacts a body, also in UTF-16 or inside up to two layers of gzip.

        A body with no secret is unchanged.
        """
        if packings and body.startswith(GZIP_MAGIC):
            inner = salvage(body, LARGEST_SITEMAP)
            if (clean := self._body(inner, packings - 1)) != inner:
                return gzip.compress(clean, 1, mtime=0)
        elif codec := _utf16_of(body):
            text = body.decode(codec, "replace")
            if (clean_text := self.text(text)) != text:
                return clean_text.encode(codec)
        return self._redact(body)

    def _redact(self, content: bytes) -> bytes:
        for pattern in self._patterns:
            content = pattern.sub(MARK.encode(), content)
        return content

    def _header(self, name: str, value: str, keep_cookies: bool) -> str:
        if name.lower() in _COOKIE_HEADERS and not keep_cookies:
            value = re.sub(r"^([^=;]*=)?[^;]*", rf"\1{MARK}", value)
        # Headers are read as Latin-1, whatever they were written in.
        return self._redact(self.text(value).encode("latin-1", "replace")).decode("latin-1")


def _utf16_of(body: bytes) -> str | None:
    if body.startswith(b"\xff\xfe") or body[1:4:2] == b"\0\0":
        return "utf-16-le"
    return "utf-16-be" if body.startswith(b"\xfe\xff") or body[:4:2] == b"\0\0" else None


def _parts(secret: str) -> Iterator[str]:
    """A secret and the parts that may be echoed alone: the token of `Bearer TOKEN`, or a proxy's credentials."""
    yield secret
    if scheme_and_token := re.fullmatch(r"(?i:bearer|basic|token) +(\S+)", secret):
        yield scheme_and_token[1]
    if re.match(r"https?://[^/\[\]]*:[^/\[\]]+@", secret) and (url := urlsplit(secret)).password:
        yield unquote(url.password)
        yield unquote(f"{url.username}:{url.password}")


def _in_iso_2022_jp(secret: str) -> str | None:
    """A secret as ISO-2022-JP spells it.

    This encoding writes ASCII bytes between shifts, so it cannot be matched a character at a time. The shifts
    at either end are left out, since they depend on the neighbouring text.
    """
    if secret.isascii() or len(secret) < _SHORTEST_IN_ANY_ENCODING:
        return None
    shifted = secret.encode("iso2022_jp_ext", "xmlcharrefreplace").decode()
    return re.sub(r"\A\x1b..|\x1b..\Z", "", shifted)


def _pattern(secret: str) -> re.Pattern[bytes]:
    pattern = b"".join(
        _spellings(character, len(secret) >= _SHORTEST_IN_ANY_ENCODING) for character in secret
    )
    if len(secret) < _SHORTEST_DISTINCTIVE:
        pattern = rb"(?:(?<![A-Za-z0-9])|(?<=%..))" + pattern + rb"(?![A-Za-z0-9])"
    return re.compile(pattern)


def _spellings(character: str, in_any_encoding: bool) -> bytes:
    """A pattern for every way to escape a character, since encoders of URLs, HTML and JSON all differ."""
    raw, code = _bytes(character), ord(character)
    if raw.isalnum():
        return raw
    escapes = [
        "".join(f"%(?:25)?{byte:02x}" for byte in raw),
        rf"&(?:(?:amp;)?#0*{code}|#x0*{code:x}|[a-z]+);",
        rf"\\(?:u00|x){code:02x}",
        re.escape(json.dumps(character)[1:-1]),
        *([r"\+"] if character == " " else []),
    ]
    others = _in_other_encodings(character) if in_any_encoding and code > 0x7F else []
    return rb"(?:(?i:%s)|\\?%s)" % ("|".join(escapes).encode(), b"|".join([re.escape(raw), *others]))


def _in_other_encodings(character: str) -> list[bytes]:
    """Patterns for a character in each legacy encoding, since a form is sent in its page's encoding.

    A character that the encoding lacks is sent as a character reference.
    """
    from scrapeline.extract.forms import form_codecs

    spellings = {character.encode(codec, "xmlcharrefreplace") for codec in {"latin-1", *form_codecs()}}
    return [
        b"".join(rb"(?:(?i:%%(?:25)?%02x)|%s)" % (byte, re.escape(bytes([byte]))) for byte in spelling)
        for spelling in sorted(spellings - {_bytes(character)}, key=len, reverse=True)
    ]


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
