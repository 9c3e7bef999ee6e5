"""Makes of a capture what Scrapy's downloader would have handed on."""

from scrapy import Request
from scrapy.downloadermiddlewares.retry import get_retry_request
from scrapy.exceptions import (
    CannotResolveHostError,
    DownloadConnectionRefusedError,
    DownloadFailedError,
    DownloadTimeoutError,
    IgnoreRequest,
)
from scrapy.http import Headers, HtmlResponse, Response
from scrapy.responsetypes import responsetypes

from scrapeline.extract.captures import Capture, warc
from scrapeline.extract.captures.capture import NO_RESPONSE
from scrapeline.jobs.states import Failure
from scrapeline.spiders.engine import SpiderEngine


def downloaded(
    engine: SpiderEngine, request: Request, capture: Capture, asked_for: str
) -> Response | Request | Exception:
    """A request stands for a redirect or a retry."""
    if capture.status == NO_RESPONSE:
        return _error(capture.body.decode())
    for name, values in engine.default_headers.items():
        request.headers.setdefault(name, values)
    if asked_for and capture.url != asked_for:  # A browser, or `try`, has followed the redirects.
        meta = {"redirect_urls": [request.url], "redirect_times": 1}
        request = request.replace(url=capture.url, meta=request.meta | meta)
    response = _response(request, capture)
    try:
        for middleware in () if capture.rendered else engine.redirects:
            if isinstance(sequel := middleware.process_response(request, response), Request):
                return _without_defaults(sequel, engine.default_headers)
    except IgnoreRequest as too_many:
        return too_many
    if _is_left_to_retry(engine, request, capture.status) and (
        retry := get_retry_request(request, spider=engine.spider, reason=str(capture.status))
    ):
        return _without_defaults(retry, engine.default_headers)
    return response


def _response(request: Request, capture: Capture) -> Response:
    headers = Headers()
    for name, value in warc.as_received(capture).headers:
        if name.lower() != "content-encoding":
            headers.appendlist(name, value.encode("latin-1", "replace"))
    kind = responsetypes.from_args(headers=headers, url=request.url, body=capture.body)
    return (HtmlResponse if capture.rendered else kind)(
        request.url.partition("#")[0],
        status=capture.status,
        headers=headers,
        body=capture.body,
        request=request,
    )


def _without_defaults(request: Request, defaults: Headers) -> Request:
    """The fetcher adds those, unless the target has its own."""
    for name, values in defaults.items():
        if request.headers.getlist(name) == values:
            del request.headers[name]
    return request


def _is_left_to_retry(engine: SpiderEngine, request: Request, status: int) -> bool:
    """Whether the project retries a status that the fetcher does not."""
    settings = engine.settings
    if status >= 500 or status in (408, 429) or request.meta.get("dont_retry"):
        return False
    return settings.getbool("RETRY_ENABLED") and status in map(int, settings.getlist("RETRY_HTTP_CODES"))


def _error(account: str) -> Exception:
    failure, _, detail = account.partition(": ")
    if failure == Failure.TIMEOUT:
        return DownloadTimeoutError(detail)
    if failure != Failure.CONNECTION:
        return IgnoreRequest(detail)
    if "resolve" in detail:
        return CannotResolveHostError(detail)
    return DownloadConnectionRefusedError(detail) if "connect to" in detail else DownloadFailedError(detail)
