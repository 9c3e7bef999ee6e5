"""What a response means: a page, a redirect, or a class of failure."""

import re
from collections.abc import Sequence
from datetime import UTC
from email.utils import parsedate_to_datetime
from functools import lru_cache
from http import HTTPStatus

from scrapeline.extract.captures import Capture
from scrapeline.fetch.blocks import Purpose, RuleTest, block_in
from scrapeline.fetch.errors import FetchFailure
from scrapeline.fetch.http import Reply
from scrapeline.jobs.states import Failure
from scrapeline.targets import BlockRule

_PHRASES = {status.value: status.phrase for status in HTTPStatus}
_REDIRECTS = frozenset({301, 302, 303, 307, 308})


def is_redirect(capture: Capture) -> bool:
    return capture.status in _REDIRECTS and capture.header("Location") is not None


def failure_of(
    reply: Reply,
    rules: Sequence[BlockRule],
    matches_rule: RuleTest,
    *,
    proxied: bool,
    conditional: bool = False,
    purpose: Purpose = Purpose.PAGE,
) -> FetchFailure | None:
    capture = reply.capture
    if proxied and _is_proxys_refusal(capture):
        return FetchFailure(Failure.PROXY, f"The proxy refuses our credentials ({_status_of(capture)}).")
    if block := block_in(capture, rules, matches_rule, purpose):
        return FetchFailure(Failure.BLOCKED, f"{block} ({_status_of(capture)}).", capture)
    if failure := _class_of(capture, conditional):
        return FetchFailure(failure, _status_of(capture), capture)
    if reply.cut and not is_redirect(capture):
        return FetchFailure(Failure.TOO_LARGE, "The body is larger than fetch.max_size.", capture)
    return None


def _status_of(capture: Capture) -> str:
    return f"HTTP {capture.status} {_PHRASES.get(capture.status, '')}".strip()


def _is_proxys_refusal(capture: Capture) -> bool:
    if capture.status == 401:  # Tinyproxy's answer to a wrong password, where the standard has 407.
        return "tinyproxy" in (capture.header("WWW-Authenticate") or "").lower()
    return capture.status == 407 or capture.header("Proxy-Authenticate") is not None


def _class_of(capture: Capture, conditional: bool) -> Failure | None:
    status = capture.status
    if 200 <= status < 300 or is_redirect(capture) or (status == 304 and conditional):
        return None
    if status in (404, 410):
        return Failure.NOT_FOUND
    if status == 429 or (status == 503 and retry_after(capture) is not None):
        return Failure.RATE_LIMITED
    if status >= 500 or status == 408:
        return Failure.SERVER_ERROR
    return Failure.CLIENT_ERROR


def retry_after(capture: Capture) -> float | None:
    """Retry-After, in seconds.

    A date is measured from the server's own Date, since its clock may differ from ours.
    """
    value = (capture.header("Retry-After") or "").strip()
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value):
        return float(value)
    if (until := http_date(value)) is None:
        return None
    return max(until - (http_date(capture.header("Date") or "") or capture.fetched_at), 0.0)


@lru_cache(maxsize=64)
def http_date(text: str) -> float | None:
    try:
        moment = parsedate_to_datetime(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None
