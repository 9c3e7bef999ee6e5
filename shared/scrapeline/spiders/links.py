"""Does for the requests of one page, or of the start, what Scrapy's scheduler and downloader would do first."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from scrapy import Request, signals
from scrapy.dupefilters import BaseDupeFilter
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Headers
from scrapy.utils.misc import load_object
from scrapy.utils.request import RequestFingerprinter

from scrapeline.extract import urls
from scrapeline.extract.link_set import LinkSet
from scrapeline.extract.results import Link, ParserFault
from scrapeline.spiders.cookies import jar_with, own_cookies, set_cookie_header
from scrapeline.spiders.engine import SpiderEngine
from scrapeline.spiders.local import START_ITEM, response_to
from scrapeline.spiders.requests import Context, payload_of
from scrapeline.spiders.volatile import VolatileValues
from scrapeline.targets import Payload
from scrapeline.targets.handling import USUAL, Handling
from scrapeline.targets.spider import FIRST_PAGE, LOCAL

START = "start"
"""The parent of the first requests."""
_CACHED_URLS = 10_000
_SHAREABLE = (dict, list, set)


class RequestQueue:
    def __init__(
        self, engine: SpiderEngine, parent: str, volatile: VolatileValues, jar: tuple[Any, str] = (None, "")
    ) -> None:
        """`parent` is the identity of the page that yields them, and `jar` the name and content of its cookiejar."""
        self._engine, self._target, self._parent, self._jar = engine, engine.target, parent, jar
        self._volatile = volatile
        self._filters = load_object(engine.settings["DUPEFILTER_CLASS"]) is not BaseDupeFilter
        self._has_cookies = engine.settings.getbool("COOKIES_ENABLED")
        self._waiting: dict[str, tuple[Request, bool]] = {}
        self._items: dict[str, str] = {}
        self._seen: set[str] = set()
        self._repeats, self._dropped = Counter[str](), Counter[str]()
        self.faults: list[ParserFault] = []

    def __len__(self) -> int:
        return len(self._waiting) + len(self._items)

    def add(self, request: Request, *, is_sequel: bool = False) -> None:
        engine = self._engine
        is_filtered = self._filters and not request.dont_filter
        if is_filtered and (fingerprint := fingerprint_of(engine, request)) in self._seen:
            return
        if engine.is_offsite(request):
            self._dropped[urls.host_of(request.url)[:80] or f"{request.url.partition(':')[0][:20]}:"] += 1
        elif not self._is_refused(request):
            self._waiting[self._identity(request, is_filtered)] = request, is_sequel
            if is_filtered:
                self._seen.add(fingerprint)

    def add_item(self, item: object) -> None:
        """For one that the start yields. It passes the pipelines when its job is parsed."""
        text = json.dumps(self._engine.values.encode(item))
        self._items[self._identity(Request(START_ITEM, body=text), is_filtered=False)] = text

    def _is_refused(self, request: Request) -> bool:
        engine, signal = self._engine, signals.request_scheduled
        if not engine.is_heard(signal):
            return False
        answers = engine.crawler.signals.send_catch_log(
            signal, request=request, spider=engine.spider, dont_log=IgnoreRequest
        )
        return any(isinstance(getattr(answer, "value", None), IgnoreRequest) for _, answer in answers)

    def _identity(self, request: Request, is_filtered: bool) -> str:
        """One that can be no duplicate is told apart by its parent, so a second parse gives the same jobs."""
        written = f"{request.method} {request.url} {request.body.decode('latin-1')}"
        if (masked := self._volatile.masked(written)) != written:
            fingerprint = hashlib.sha256(masked.encode()).hexdigest()
        elif is_filtered:
            return fingerprint_of(self._engine, request)
        else:
            fingerprint = fingerprint_of(self._engine, request)
        self._repeats[fingerprint] += 1
        return hashlib.sha256(
            f"{self._parent} {fingerprint} {self._repeats[fingerprint]}".encode()
        ).hexdigest()

    def take(self, carried: Context) -> tuple[list[Link], dict[str, int]]:
        """The links so far, each with `carried` in its context, and the count of the others by reason."""
        links, waiting, dropped = LinkSet(()), self._waiting, self._dropped
        self._waiting, self._dropped = {}, Counter()
        holders = Counter(id(value) for request, _ in waiting.values() for _, value in _containers(request))
        for identity, (request, is_sequel) in waiting.items():
            shared = [name for name, value in _containers(request) if holders[id(value)] > 1]
            try:
                self._add_link(
                    links, request, identity, carried | ({"shared": shared} if shared else {}), is_sequel
                )
            except ParserFault as fault:
                self.faults.append(fault)
        for identity, text in self._items.items():
            payload = Payload("GET", (("Content-Type", "application/json"),), text=text)
            links.add_local(START_ITEM, identity, FIRST_PAGE, payload, json.dumps(carried))
        self._items = {}
        usable, unusable = links.results()
        return usable, dict(dropped + Counter(unusable))

    def _add_link(
        self, links: LinkSet, request: Request, identity: str, carried: Context, is_sequel: bool
    ) -> None:
        codec, scheme = self._engine.requests, request.url.partition(":")[0]
        # Only the start may open a file, since a callback's URL may come from the site.
        is_local = scheme == "data" or (scheme == "file" and self._parent == START)
        page, url = codec.page_of(request), LOCAL + scheme if is_local else _address(request.url)
        self._take_out_proxy(request)
        context = codec.context_of(request, page, url) | carried
        if is_local:
            links.add_local(url, identity, page, response_to(request), json.dumps(context))
            return
        self._engine.auth.process_request(request)
        headers = request.headers.copy()
        handling = self._handling(request, url, headers, context)
        is_urgent = request.priority > 0 and not is_sequel and self._target.uses_high_priority
        links.add(
            request.url,
            url,
            page,
            "high" if is_urgent else "normal",
            identity=identity,
            payload=payload_of(request, headers),
            context=json.dumps(context) if context else "",
            handling=None if handling == USUAL else handling,
            is_sequel=is_sequel,
        )

    def _take_out_proxy(self, request: Request) -> None:
        """Its password must be neither stored nor sent to the site."""
        request.headers.pop("Proxy-Authorization", None)
        if not (proxy := request.meta.get("proxy")):
            return
        if not self._target.fetch.proxy and self._engine.settings.getbool("HTTPPROXY_ENABLED"):
            raise ParserFault(
                f'{request} has meta["proxy"], and would go direct. Give the target that proxy as fetch.proxy, '
                "or allow direct requests with spider_settings.HTTPPROXY_ENABLED = false."
            )
        request.meta["proxy"] = re.sub(r"(^|(?<=://))(?!\w+://).*@", "", str(proxy))

    def _handling(self, request: Request, url: str, headers: Headers, context: Context) -> Handling:
        meta = request.meta
        if meta.get("playwright") and not self._target.renders:
            raise ParserFault(
                f'{request} asks for a browser. Give its page type render = "always", so that one is at hand.'
            )
        retries = 0 if meta.get("dont_retry") else meta.get("max_retry_times")
        is_merged = self._has_cookies and not meta.get("dont_merge_cookies")
        cookies, jar_name = own_cookies(request) if is_merged else (), meta.get("cookiejar")
        if is_merged:
            headers.pop("Cookie", None)  # As Scrapy does.
        if is_merged and (cookies or jar_name is not None):
            jar = jar_with(self._jar[1] if jar_name == self._jar[0] else "", url, cookies)
            set_cookie_header(headers, jar, url)
            if jar_name is not None:
                context["jar"] = jar.saved()
        session = self._target.session
        has_login = bool(session and session.login)
        return Handling(
            attempts=None if retries is None else min(int(retries) + 1, 100),
            has_errback=request.errback is not None,
            shares_cookies=has_login or (is_merged and jar_name is None),
            set_cookies=cookies if jar_name is None else (),
            renders=bool(meta.get("playwright")),
            wait_for=_awaited(request),
        )


def page_methods(request: Request) -> list[Any]:
    steps = request.meta.get("playwright_page_methods") or ()
    return list(steps.values() if isinstance(steps, dict) else steps)


def _awaited(request: Request) -> str | None:
    waits = [step for step in page_methods(request) if step.method == "wait_for_selector"]
    return str([*waits[-1].args, waits[-1].kwargs.get("selector")][0]).removeprefix("css=") if waits else None


def fingerprint_of(engine: SpiderEngine, request: Request) -> str:
    is_usual = type(engine.crawler.request_fingerprinter) is RequestFingerprinter
    if not is_usual or request.method != "GET" or request.body or "verbatim_url" in request.meta:
        return _fingerprint(engine, request)
    if (url := request.url.partition("#")[0]) not in (known := engine.fingerprints):
        if len(known) >= _CACHED_URLS:
            known.clear()
        known[url] = _fingerprint(engine, request)
    return known[url]


def _fingerprint(engine: SpiderEngine, request: Request) -> str:
    if ignored := engine.target.ignore_params:
        request = request.replace(url=urls.identity(request.url, ignored))
    return engine.crawler.request_fingerprinter.fingerprint(request).hex()


@lru_cache(_CACHED_URLS)
def _address(written: str) -> str:
    """The host as the fetcher knows it, and the rest just as Scrapy would send it."""
    url = (urls.absolute(written) or "").partition("#")[0]
    _, _, *rest = written.partition("#")[0].split("/", 3) if "//" in written else ("", "")
    if (
        url.startswith("http")
        and len(rest) == 2
        and "?" not in rest[0]
        and rest[1].isascii()
        and " " not in rest[1]
    ):
        return f"{urls.origin_of(url)}/{rest[1]}"
    return url


def _containers(request: Request) -> Iterator[tuple[str, object]]:
    for name, value in (*request.meta.items(), *request.cb_kwargs.items()):
        if isinstance(name, str) and (isinstance(value, _SHAREABLE) or hasattr(value, "__dict__")):
            yield name, value
