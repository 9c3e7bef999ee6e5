"""Decides which cookies a request is sent with, as Scrapy's cookie middleware would."""

from collections.abc import Iterator
from typing import Any

from scrapy import Request
from scrapy.http import Headers
from scrapy.utils.python import to_unicode

from scrapeline.extract.captures import Capture
from scrapeline.fetch.cookies import Jar


def own_cookies(request: Request) -> tuple[str, ...]:
    """Those that it was made with, as Set-Cookie headers."""
    return tuple(_lines(request)) if request.cookies else ()


def _lines(request: Request) -> Iterator[str]:
    given: Any = request.cookies
    for cookie in [{"name": n, "value": v} for n, v in given.items()] if isinstance(given, dict) else given:
        if cookie.get("name") is None or cookie.get("value") is None:
            continue
        line = f"{_text(cookie['name'])}={_text(cookie['value'])}"
        line += "".join(f"; {part}={_text(cookie[part])}" for part in ("path", "domain") if cookie.get(part))
        yield line + ("; Secure" if cookie.get("secure", request.url.startswith("https:")) else "")


def _text(value: object) -> str:
    """In a header each character stands for a byte."""
    return to_unicode(value if isinstance(value, bytes) else str(value).encode(), "latin-1")


def jar_with(saved: str, url: str, cookies: tuple[str, ...]) -> Jar:
    jar = Jar(saved)
    jar.keep(Capture(url, 200, tuple(("Set-Cookie", cookie) for cookie in cookies), b"", 0.0))
    return jar


def set_cookie_header(headers: Headers, jar: Jar, url: str) -> None:
    if cookies := jar.headers_for(url).get("Cookie"):
        headers["Cookie"] = cookies.encode("latin-1")
