"""Turns a request into libcurl's options, so that it goes as it was written and with nothing added."""

import re
from base64 import b64encode
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import unquote_to_bytes, urlsplit

import pycurl

from scrapeline.fetch.credentials import Outgoing
from scrapeline.fetch.http.handles import Route

_METHOD_AND_URL = re.compile(r"[-!#$%&'*+.^_`|~0-9A-Za-z]+ [!-~]+")
_HEADER = re.compile(r"[!-9<-~]+: [\x01-\t\v\f\x0e-\xff]*")
# To libcurl, a name with no value means "do not add your own".
_NO_DEFAULTS = {
    name.lower(): f"{name}:".encode()
    for name in ("Accept", "Content-Type", "Expect", "Proxy-Connection", "User-Agent")
}
_FORBIDDEN = "the request's URL or one of its headers holds a character that HTTP forbids"


class Peer(NamedTuple):
    """What a request connects to: its site, or its proxy."""

    name: str
    port: int


def peer_of(route: Route) -> Peer:
    url = urlsplit(route.proxy or route.origin)
    return Peer(url.hostname or "", url.port or (443 if url.scheme == "https" else 80))


def set_path(curl: pycurl.Curl, outgoing: Outgoing, route: Route) -> None:
    """Raises `ValueError` for what HTTP forbids, since libcurl would send it."""
    if not _METHOD_AND_URL.fullmatch(f"{outgoing.method} {outgoing.url}"):
        raise ValueError(_FORBIDDEN)
    # libcurl is given the path and the query apart, since to normalise them breaks signed URLs.
    path = "/" + outgoing.url.split("/", 3)[3]
    is_forwarded = route.proxy and route.origin.startswith("http:")
    curl.setopt(pycurl.REQUEST_TARGET, route.origin + path if is_forwarded else path)


def set_request(curl: pycurl.Curl, outgoing: Outgoing, route: Route) -> None:
    """All of it, on a handle that has no options yet. It raises as `set_path` does."""
    set_path(curl, outgoing, route)
    curl.setopt(pycurl.URL, route.origin)
    curl.setopt(pycurl.HTTPHEADER, _header_lines(outgoing.headers))
    curl.setopt(pycurl.CUSTOMREQUEST, outgoing.method)
    if outgoing.method == "HEAD":
        curl.setopt(pycurl.NOBODY, True)
    elif outgoing.body is not None or outgoing.method in ("POST", "PUT", "PATCH"):
        curl.setopt(pycurl.POSTFIELDS, outgoing.body or b"")
    _set_proxy(curl, route)


def _header_lines(headers: Mapping[str, str]) -> list[bytes]:
    lines = {}
    for name, value in headers.items():
        if not _HEADER.fullmatch(line := f"{name}: {value}"):
            raise ValueError(_FORBIDDEN)
        # "Name;" is libcurl's way to write an empty header.
        lines[name.lower()] = (line if value.strip(" \t") else f"{name};").encode("latin-1")
    lines.pop("content-length", None)  # libcurl counts the body itself.
    return [*lines.values(), *(line for name, line in _NO_DEFAULTS.items() if name not in lines)]


def _set_proxy(curl: pycurl.Curl, route: Route) -> None:
    # Left unset, these two are taken from variables such as HTTPS_PROXY and NO_PROXY.
    curl.setopt(pycurl.PROXY, "")
    curl.setopt(pycurl.NOPROXY, "")
    if not route.proxy:
        return
    url, (name, port) = urlsplit(route.proxy), peer_of(route)
    host = f"[{name}]" if ":" in name else name.encode("idna").decode()
    # Without the password, since libcurl's errors may quote this URL.
    curl.setopt(pycurl.PROXY, f"{url.scheme}://{host}:{port}")
    lines = [_NO_DEFAULTS["user-agent"], _NO_DEFAULTS["proxy-connection"]]
    if url.username:
        credentials = unquote_to_bytes(f"{url.username}:{url.password or ''}")
        lines.append(b"Proxy-Authorization: Basic " + b64encode(credentials))
    curl.setopt(pycurl.PROXYHEADER, lines)
