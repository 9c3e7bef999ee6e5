"""A cookie jar that reads captures, and that can be saved."""

import json
import math
import threading
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, Protocol

from scrapeline.extract.captures import Capture
from scrapeline.extract.urls import hostname_of
from scrapeline.fetch.cookies.set_cookie import Cookie, CookieScope, read_cookie

MOST_COOKIES = 180
"""For one domain, as in browsers."""

_Key = tuple[str, str, str]
"""A cookie's name, domain and path."""


class Cookies(Protocol):
    def headers_for(self, url: str) -> dict[str, str]:
        """The cookie and authorization headers for a request. Called just before it is sent."""

    def keep(self, response: Capture) -> None:
        """Stores the cookies that a response sets. Called for every response."""


class Jar:
    def __init__(self, saved: str = "") -> None:
        self._changing = threading.Lock()
        self.restore(saved)

    def restore(self, saved: str) -> None:
        cookies, token = json.loads(saved) if saved else ([], "")
        self.token = str(token)
        # Oldest first. A change replaces the whole dict, since a render's threads may be reading it.
        self._cookies = {_key(cookie): cookie for fields in cookies for cookie in _restored(fields)}

    def headers_for(self, url: str) -> dict[str, str]:
        if not (self.token or self._cookies):
            return {}
        place, now = _place(url), time.time()
        due = [
            cookie
            for cookie in self._cookies.values()
            if cookie.is_for_host(place.host)
            and cookie.is_for_path(place.path)
            and (place.secure or not cookie.secure)
            and not cookie.has_expired(now)
        ]
        due.sort(key=lambda cookie: -len(cookie.path))
        headers = {
            "Cookie": cookie_header((cookie.name, cookie.value) for cookie in due),
            "Authorization": self.token and f"Bearer {self.token}",
        }
        return {name: value for name, value in headers.items() if value}

    def keep(self, response: Capture) -> None:
        if not sets_cookies(response):
            return
        place, now = _place(response.url), time.time()
        headers = [value for name, value in response.headers if name.lower() == "set-cookie"]
        with self._changing:
            kept = {key: cookie for key, cookie in self._cookies.items() if not cookie.has_expired(now)}
            protected = [] if place.secure else [cookie for cookie in kept.values() if cookie.secure]
            for cookie in filter(None, (read_cookie(header, place, now) for header in headers)):
                if not any(_shadows(cookie, secure) for secure in protected):
                    kept[_key(cookie)] = cookie
                    if cookie.has_expired(now):
                        del kept[_key(cookie)]
            self._cookies = _newest_of_each_domain(kept)

    def values(self) -> dict[_Key, str]:
        return {key: cookie.value for key, cookie in self._cookies.items()}

    def is_worth_saving_over(self, former: "Jar") -> bool:
        """Whether this jar differs enough from `former` to be worth a write.

        Many sites extend a cookie with every response. That counts only once it doubles the time that is
        left.
        """
        if self.values() != former.values():
            return True
        now = time.time()
        for key, cookie in self._cookies.items():
            before = former._cookies[key]
            left, left_before = ((each.expires or math.inf) - now for each in (cookie, before))
            if cookie.secure != before.secure or not left_before - 1 <= left <= 2 * max(left_before, 0):
                return True
        return False

    def saved(self) -> str:
        return json.dumps([[cookie._asdict() for cookie in self._cookies.values()], self.token])


def sets_cookies(response: Capture) -> bool:
    return response.header("Set-Cookie") is not None


def cookie_header(pairs: Iterable[tuple[str, str]]) -> str:
    return "; ".join(f"{name}={value}" if name else value for name, value in pairs)


def joined_cookies(own: str, from_jar: str) -> str:
    """One Cookie header. A request's own cookie replaces the jar's of that name."""
    names = {pair.partition("=")[0].strip() for pair in own.split(";")}
    return "; ".join([own, *(pair for pair in from_jar.split("; ") if pair.partition("=")[0] not in names)])


def _key(cookie: Cookie) -> _Key:
    return cookie.name, cookie.domain, cookie.path


def _place(url: str) -> CookieScope:
    path = "".join(url.partition("#")[0].partition("?")[0].split("/", 3)[3:])
    return CookieScope(hostname_of(url), f"/{path}", url.startswith("https:"))


def _shadows(cookie: Cookie, secure: Cookie) -> bool:
    """Whether `cookie` would override a secure cookie, which a page on plain http may not do."""
    if cookie.name != secure.name or not secure.is_for_path(cookie.path):
        return False
    return secure.is_for_host(cookie.domain.lstrip(".")) or cookie.is_for_host(secure.domain.lstrip("."))


def _newest_of_each_domain(cookies: dict[_Key, Cookie]) -> dict[_Key, Cookie]:
    later = Counter(cookie.domain for cookie in cookies.values())
    kept = {}
    for key, cookie in cookies.items():
        later[cookie.domain] -= 1
        if later[cookie.domain] < MOST_COOKIES:
            kept[key] = cookie
    return kept


def _restored(fields: dict[str, Any]) -> Iterator[Cookie]:
    """Rebuilds a cookie from its saved fields.

    Jars saved from `http.cookiejar` have a `version`, and need two corrections: that library treats a
    nameless value as a name, and adds `.local` to a host with no dot.
    """
    cookie = Cookie(*(fields[name] for name in Cookie._fields))
    if fields["value"] is None:
        cookie = cookie._replace(name="", value=cookie.name)
    yield cookie
    if "version" in fields and cookie.domain.partition(".")[2] == "local":
        yield cookie._replace(domain=cookie.domain.removesuffix(".local"))
