"""Turns a Scrapy request into a link, and the job of that link back into the request.

The link's context holds what its callback needs, under these names. One with nothing in it is left out.

    callback, errback   a method's name, or tagged JSON. Without `callback`, the page type names it
    meta, cb_kwargs     tagged JSON
    request             whatever else the request was made with
    args                the run's arguments
    attributes          the spider's attributes that were changed on the way here, each as JSON text.
                        One that a class holds is named CLASS.NAME
    lost                the names of those that were changed and cannot be carried
    started             the run's `start_time`, if the spider asks its stats for that
    jar                 the cookies of its `cookiejar`
    shared              the names in meta and cb_kwargs whose values other requests carry too
"""

import json
from collections.abc import Callable
from contextlib import suppress
from inspect import signature
from types import MethodType
from typing import Any

from scrapy import Request, Spider
from scrapy.http import Headers
from scrapy.spiders import CrawlSpider

from scrapeline.extract.results import ParserFault, RequestInfo
from scrapeline.spiders.tagged import TaggedJson, Untravelled, method_name
from scrapeline.targets import Payload, Target
from scrapeline.targets.requests import Pairs
from scrapeline.targets.spider import FIRST_PAGE, LOCAL, page_type_of

Context = dict[str, Any]

_NAMES = {
    "callback",
    "errback",
    "meta",
    "cb_kwargs",
    "request",
    "args",
    "attributes",
    "jar",
    "shared",
    "lost",
    "started",
}
_USUAL: dict[str, Any] = {
    "encoding": "utf-8",
    "priority": 0,
    "dont_filter": False,
    "flags": [],
    "cookies": {},
}


def header_pairs(headers: Headers) -> Pairs:
    return tuple(
        (name.decode("latin-1"), (b"; " if name == b"Cookie" else b", ").join(values).decode("latin-1"))
        for name, values in headers.items()
        if values and name not in (b"Content-Length", b"Transfer-Encoding")
    )


def payload_of(request: Request, headers: Headers) -> Payload | None:
    try:
        text, is_binary = request.body.decode(), False
    except UnicodeDecodeError:
        text, is_binary = request.body.decode("latin-1"), True
    if request.method == "GET" and not (headers or text):
        return None
    return Payload(request.method, header_pairs(headers), text=text or None, is_binary=is_binary)


class RequestCodec:
    def __init__(self, target: Target, spider: Spider, values: TaggedJson) -> None:
        self._spider, self._values = spider, values
        self._pages = target.pages.keys()

    def page_of(self, request: Request) -> str:
        callback: Any = request.callback
        if isinstance(self._spider, CrawlSpider) and callback == self._spider._callback:
            with suppress(LookupError, TypeError):
                callback = self._spider._rules[request.meta["rule"]].callback
        page = page_type_of(getattr(getattr(callback, "func", callback), "__name__", ""))
        return page if page in self._pages else FIRST_PAGE

    def context_of(self, request: Request, page: str, url: str) -> Context:
        """`url` is what will be requested."""
        others = {name: value for name, usual in _USUAL.items() if (value := getattr(request, name)) != usual}
        others |= {"url": request.url} if request.url != url else {}
        others |= {"class": type(request)} if type(request) is not Request else {}
        context = {
            "meta": self._encoded(request, "meta", request.meta),
            "cb_kwargs": self._encoded(request, "cb_kwargs", request.cb_kwargs),
            "request": self._encoded(request, "request", others),
            "errback": self._function(request, "errback"),
        }
        context = {name: value for name, value in context.items() if value}
        if request.callback != self._callback_of(page):
            context["callback"] = self._function(request, "callback")
        return context

    def request_of(self, asked: RequestInfo, context: Context) -> Request:
        """Any other name in the context, as from `try --context`, is an argument of the callback or else meta."""
        decode, payload = self._values.decode, asked.payload or Payload()
        if asked.url.startswith(LOCAL):
            payload = Payload()  # It was the response.
        others, meta, arguments = (decode(context.get(name, {})) for name in ("request", "meta", "cb_kwargs"))
        callback = (
            self._called(context["callback"]) if "callback" in context else self._callback_of(asked.page)
        )
        for name in context.keys() - _NAMES:
            (arguments if callback and name in signature(callback).parameters else meta)[name] = context[name]
        kind, url = others.pop("class", Request), others.pop("url", asked.url)
        # A subclass's constructor may add to the body or the headers once more.
        request: Request = Request.__new__(kind)
        Request.__init__(
            request,
            url,
            callback,
            payload.method,
            {name: value.encode("latin-1", "replace") for name, value in payload.headers},
            payload.body.encode("latin-1" if payload.is_binary else "utf-8"),
            meta=meta,
            errback=self._called(context.get("errback")),
            cb_kwargs=arguments,
            **{name: others[name] for name in _USUAL.keys() & others.keys()},
        )
        for name, value in others.get("attributes", {}).items():
            setattr(request, name, value)
        return request

    def _callback_of(self, page: str) -> Callable[..., Any] | None:
        if page == FIRST_PAGE:
            return None
        return getattr(self._spider, page, None) or getattr(self._spider, f"_{page}", None)

    def _function(self, request: Request, name: str) -> Any:
        function = getattr(request, name)
        if isinstance(function, MethodType) and function.__self__ is self._spider:
            with suppress(Untravelled):
                return method_name(function)
        return self._encoded(request, name, function)

    def _called(self, written: Any) -> Any:
        if not isinstance(written, str):
            return self._values.decode(written)
        if not isinstance(method := getattr(self._spider, written, None), MethodType) or written.startswith(
            "__"
        ):
            raise ParserFault(
                f'The spider no longer has the method "{written}". Restore it, or start a new run.'
            )
        return method

    def _encoded(self, request: Request, name: str, value: Any) -> Any:
        if name == "request" and "class" in value:
            value = value | {"attributes": _own_attributes(request)}
        try:
            return self._values.encode(value)
        except (Untravelled, RecursionError) as error:
            why = error if isinstance(error, Untravelled) else "a value holds itself"
            raise ParserFault(
                f"The {name} of {request} cannot go to another process: {why}. "
                "Pass on plain values, items, dates and the spider's methods."
            ) from None


def _own_attributes(request: Request) -> dict[str, Any]:
    """Those that a subclass of Request has added."""
    kinds = type(request).__mro__
    slots = (name for kind in kinds[: kinds.index(Request)] for name in vars(kind).get("__slots__", ()))
    return getattr(request, "__dict__", {}) | {
        name: getattr(request, name) for name in slots if hasattr(request, name)
    }


def read_context(text: str) -> Context:
    context: Context = json.loads(text) if text else {}
    return context
