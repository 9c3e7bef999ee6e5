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


def other_findings(target: Target, settings: Settings) -> Iterator[SpiderFinding]:
    if any(_READS_SENT_COOKIES.search(source) for _, source in code_of(target).sources):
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
