"""The `[fetch]` table."""

import re
from typing import Annotated, Self

import pydantic
from ada_url import URL
from pydantic import AfterValidator, BeforeValidator, PlainValidator, model_validator

from scrapeline.targets.base import CaBundle, Many, Model, Name, Text
from scrapeline.targets.errors import as_written
from scrapeline.targets.requests import Form, Headers
from scrapeline.targets.secrets import Secret
from scrapeline.targets.selectors import Css, Regex
from scrapeline.targets.units import MINUTE, Duration, Rate, Size, at_most

_CONTACT = re.compile(r"https?://[!-~]+|[!-~]+@[!-~]+\.[!-~]+")
_CLOCK = r"\s*(\d\d?):([0-5]\d)\s*"
_HOURS = re.compile(f"{_CLOCK}[-–]{_CLOCK}")
_MINUTES_A_DAY = 24 * 60


def _proxy_url(written: object) -> str | Secret:
    if isinstance(written, dict | Secret):
        return Secret.model_validate(written)
    # The messages never quote the URL, which may hold a password.
    if not (isinstance(written, str) and re.match("https?://", written) and URL.can_parse(written)):
        raise ValueError('must be an http or https proxy, like "http://proxy.example:3128"')
    if URL(written).password:
        raise ValueError('the URL holds a password; keep the whole URL in a secret: { secret = "proxy" }')
    return written


def _check_contact(contact: str) -> str:
    if not _CONTACT.fullmatch(contact):
        raise ValueError(f'"{contact}" is no way to reach you; give a URL or an e-mail address, in ASCII')
    return contact


class Hours(Model):
    """A daily window, in minutes since midnight. It includes its opening and not its close."""

    opens: int
    closes: int

    def includes(self, minute: int) -> bool:
        if self.opens < self.closes:
            return self.opens <= minute < self.closes
        return minute >= self.opens or minute < self.closes


def _parse_hours(written: object) -> Hours:
    if match := _HOURS.fullmatch(str(written)):
        opens, closes = int(match[1]) * 60 + int(match[2]), int(match[3]) * 60 + int(match[4])
        if opens != closes and opens < _MINUTES_A_DAY and closes <= _MINUTES_A_DAY:
            return Hours(opens=opens, closes=closes)
    raise ValueError(f'{as_written(written)} is not a span of the day; write it like "22:00-06:00"')


class BlockRule(Model):
    """A rule that recognises a kind of response, such as a block page. All its given conditions must hold."""

    status: Annotated[int, pydantic.Field(ge=100, le=999)] | None = None
    """The response has this HTTP status."""
    text: Text | None = None
    """The page's source contains this text."""
    regex: Regex | None = None
    """The page's source contains this regular expression."""
    css: Css | None = None
    """This CSS selector matches."""

    @model_validator(mode="after")
    def _check_some_mark(self) -> Self:
        if not (self.status or self.text or self.regex or self.css):
            raise ValueError("would match every page; give status, text, regex or css")
        return self


class ProxyGroup(Model):
    group: Name = "default"
    """A name for these proxies, which each job records."""
    urls: Annotated[Many[Annotated[str | Secret, PlainValidator(_proxy_url)]], pydantic.Field(min_length=1)]
    """http(s) URLs, or secrets."""


def _as_proxy_group(written: object) -> object:
    is_group = isinstance(written, dict) and "secret" not in written
    return written if is_group else {"urls": written}


class FetchSettings(Model):
    rate: Rate = 1.0
    """How often a request to one host may start, counting all workers: `"10/min"`, `"1/5s"`, `"100/h"` or
    `"unlimited"`."""
    burst: Annotated[int, pydantic.Field(ge=1)] = 1
    """How many requests may start together after a quiet spell."""
    concurrency: Annotated[int, pydantic.Field(ge=1, le=256)] = 4
    """How many requests may be in flight to one host. At most 256."""
    timeout: Annotated[Duration, at_most(4 * MINUTE, '"4min", to fit a Lambda invocation')] = 30.0
    """The longest time for a whole response. At most `"4min"`."""
    max_size: Annotated[Size, at_most(100 * 10**6, '"100MB", to fit a worker\'s memory')] = 10 * 10**6
    """The largest body, after decompression; at most `"100MB"`."""
    headers: Headers = pydantic.Field(default_factory=dict)
    """Text or secrets, sent to the target's hosts only:
    `{ Accept = "text/html", X-Key = { secret = "acme" } }`."""
    params: Form = pydantic.Field(default_factory=dict)
    """Query parameters to add to every request. They do not make a URL a different page."""
    conditional: bool = True
    """Sends a page's last `ETag` or `Last-Modified`, so that the site can answer 304 if it has not
    changed."""
    contact: Annotated[str, AfterValidator(_check_contact)] | None = None
    """A URL or e-mail address for the default User-Agent, so that the site's owner can reach you."""
    robots_permission: Text | None = None
    """Makes the target [disregard robots.txt](../explanation/politeness.md#robotstxt). The text must say who
    permitted that."""
    ca_bundle: CaBundle | None = None
    """The path of a PEM file of certificates to trust."""
    outage: Duration = 15.0 * MINUTE
    """How long a host or proxy group may be down before the target pauses."""
    hours: Many[Annotated[Hours, PlainValidator(_parse_hours)]] = ()
    """When to crawl: `"22:00-06:00"`, or a list. The end is not included. Default: always."""
    spread: Duration | None = None
    """[Spreads](../explanation/politeness.md#hours-and-spreading) a run's requests evenly over this
    duration."""
    blocked: Many[BlockRule] = ()
    """[Marks](#marks-of-a-page) of the site's block page: `[{ status = 200, text = "unusual traffic" }]`."""
    proxy: Annotated[ProxyGroup, BeforeValidator(_as_proxy_group)] | None = None
    """An http(s) URL, a secret, a list of those, or a [group](#proxy-groups). A URL with a password must be
    a secret."""
