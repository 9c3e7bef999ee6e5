"""Differences that lie in no setting or component. Both `check` and a run tell of them."""

import re
from collections.abc import Iterator
from urllib.request import getproxies

from scrapy.settings import Settings

from scrapeline.spiders.finding import SpiderFinding
from scrapeline.spiders.loading import code_of
from scrapeline.spiders.support import Support
from scrapeline.targets import Target

_READS_SENT_COOKIES = re.compile(
    rb"""request\.headers(\.get(list)?\(|\[)\s*b?["']cookie["'](?!\]\s*=[^=])""", re.IGNORECASE
)
_READS_LATENCY = re.compile(rb"""["']download_latency["']""")


def other_findings(target: Target, settings: Settings) -> Iterator[SpiderFinding]:
    sources = [source for _, source in code_of(target).sources]
    if any(map(_READS_LATENCY.search, sources)):
        yield SpiderFinding(
            Support.UNSUPPORTED,
            'The spider reads meta["download_latency"]',
            "It is not set here. `trace` shows when each page was claimed and fetched.",
        )
    if any(map(_READS_SENT_COOKIES.search, sources)):
        yield SpiderFinding(
            Support.UNSUPPORTED,
            "The spider reads a request's Cookie header",
            "The cookies that the site has set are sent, but are not in it. Read Set-Cookie from the response.",
        )
    has_variable = not {"http", "https"}.isdisjoint(getproxies())
    if has_variable and settings.getbool("HTTPPROXY_ENABLED") and not target.fetch.proxy:
        yield SpiderFinding(
            Support.UNSUPPORTED,
            "Scrapy would use the proxy in HTTP_PROXY or HTTPS_PROXY",
            "Here requests go direct. Set `fetch.proxy`.",
        )
