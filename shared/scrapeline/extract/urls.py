"""Resolves URLs as a browser does, and says when two of them are the same page."""

import hashlib
import re
import string
from collections.abc import Sequence
from fnmatch import fnmatchcase
from urllib.parse import quote_from_bytes, unquote, unquote_plus

from ada_url import join_url

from scrapeline.targets import Payload
from scrapeline.targets.start import LONGEST_HOST

_ESCAPE = re.compile(r"%[0-9A-Fa-f]{2}")
# Decoded, "%2%46" would become "%2F", which is another page.
_STRAY_BEFORE_ESCAPE = re.compile(r"%[0-9A-Fa-f]?%")
_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")
_AUTHORITY = re.compile(r"[^/]*//(?:[^/?#]*@)?([^/?#]*)")
_PORT = re.compile(r":\d+$")
_PATH = re.compile(r"([^/?]*//[^/?]*)([^?]*)(.*)", re.DOTALL)
_PATH_PARAMETER = re.compile(r";([^;/=]*+)=[^;/]*")
_PRINTABLE = bytes(range(0x20, 0x7F))
_NON_ASCII = re.compile(r"[^\x00-\x7f]")


def resolve(href: str, base: str, encoding: str = "utf-8") -> str | None:
    """The absolute URL by the WHATWG rules, or None if there is none. `encoding` is the page's."""
    if not href.isascii() and not encoding.startswith("utf"):
        href = _encode_query(href, encoding)
    try:
        url = join_url(base, href)
    except ValueError:
        return None
    is_overlong = len(url) > LONGEST_HOST and url.startswith("http") and len(host_of(url)) > LONGEST_HOST
    return None if is_overlong else url


def absolute(url: str) -> str | None:
    """Normalises a URL that has no base to be relative to. None if it is not absolute."""
    return resolve(url, "about:blank")


def url_in_header(value: str) -> str:
    """Recovers a URL from a header, which is read as Latin-1 although servers send raw UTF-8."""
    raw = value.encode("latin-1", "replace")
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return quote_from_bytes(raw, _PRINTABLE)


def _encode_query(href: str, encoding: str) -> str:
    """Escapes a link's query in its page's encoding, as browsers do. The path stays UTF-8."""

    def escape(character: re.Match[str]) -> str:
        return "".join(f"%{byte:02X}" for byte in character[0].encode(encoding, "xmlcharrefreplace"))

    before_fragment, hash_sign, fragment = href.partition("#")
    path, question_mark, query = before_fragment.partition("?")
    return path + question_mark + _NON_ASCII.sub(escape, query) + hash_sign + fragment


def identity(url: str, ignore: Sequence[str] = ()) -> str:
    """The canonical form of a resolved URL, less the parameters of its query and path that `ignore` names.

    Merging two pages loses one, while fetching one twice costs a request. So only
    spellings that RFC 3986 calls equivalent are merged.
    """
    url = url.partition("#")[0]
    if "%" in url and not _STRAY_BEFORE_ESCAPE.search(url):
        url = _ESCAPE.sub(_normalise_escape, url)
    if ignore and ";" in url and (parts := _PATH.match(url)):
        path = _PATH_PARAMETER.sub(
            lambda pair: "" if _is_ignored(unquote(pair[1]), ignore) else pair[0], parts[2]
        )
        url = parts[1] + path + parts[3]
    if ignore and "?" in url:
        path, _, query = url.partition("?")
        kept = [
            pair for pair in query.split("&") if not _is_ignored(unquote_plus(pair.partition("=")[0]), ignore)
        ]
        url = f"{path}?{'&'.join(kept)}" if kept else path
    return url


def request_identity(url: str, ignore: Sequence[str], payload: Payload | None) -> str:
    """The canonical form of a request: its URL, and its method and body unless it is a GET.

    Not its headers.
    """
    canonical = identity(url, ignore)
    if payload is None or payload.method == "GET":
        return canonical
    return f"{payload.method} {canonical} {hashlib.sha256(payload.body.encode()).hexdigest()}"


def _normalise_escape(escape: re.Match[str]) -> str:
    character = chr(int(escape[0][1:], 16))
    return character if character in _UNRESERVED else escape[0].upper()


def _is_ignored(name: str, ignore: Sequence[str]) -> bool:
    # Brackets are common in parameter names, so they are not left to mean a character class.
    return any(fnmatchcase(name, pattern.replace("[", "[[]")) for pattern in ignore)


def host_of(url: str) -> str:
    """The host of a resolved URL, with its port unless that is the default."""
    authority = _AUTHORITY.match(url)
    return authority[1] if authority else ""


def origin_of(url: str) -> str:
    return f"{url.partition(':')[0]}://{host_of(url)}"


def hostname_of(url: str) -> str:
    """The host without its port. An IPv6 address keeps its brackets."""
    host = host_of(url)
    return _PORT.sub("", host) if ":" in host else host
