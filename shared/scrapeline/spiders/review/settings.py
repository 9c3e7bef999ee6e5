"""Findings in a spider's settings, and in the components that they enable."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from scrapy.settings import default_settings

from scrapeline.spiders.description import SpiderDescription
from scrapeline.spiders.finding import SpiderFinding
from scrapeline.spiders.support import SETTINGS, Support, Treatment, treatment_of
from scrapeline.targets import Target

_TOLD_ONE_BY_ONE = {"ROBOTSTXT_OBEY", "DOWNLOADER_MIDDLEWARES", "EXTENSIONS", "DOWNLOAD_HANDLERS"}

_MIDDLEWARE_ADVICE = {
    "playwright|selenium|splash|puppeteer|camoufox|browser|webdriver|chrome": (
        'For a browser, give the page types render = "always".'
    ),
    "prox(y|ies)|zyte|crawlera|scraperapi|scrapeops|scrapingbee": "For a proxy, set `fetch.proxy`.",
    "user_?agent|header": "Put the headers in `fetch.headers`. They are the same for every request.",
    "retry|429|too_?many": "Set `[retry]`, and `fetch.blocked` for a page that should count as a failure.",
    "auth|login|token|cookie|session": "Sign in with `[session]`, or put a secret in `fetch.headers`.",
    "cache|deltafetch|crawl_?once": "To spare known pages, give the page types `refetch`.",
    "throttl|delay|sleep|rate_?limit": "Set `fetch.rate`.",
    "": "If it changes requests or responses, do that in the spider or a spider middleware.",
}
_EXTENSION_ADVICE = {
    "spidermon|monitor|valid": "Check a run's items with `[gate]`.",
    "sentry|mail|slack|notif|alert|telegram|discord": "To be told of trouble, use `[[notify]]`.",
    "": "`status` and `report` have a run's figures, and `[[notify]]` and `[[webhook]]` tell of its end.",
}
_SWITCHED_OFF_BY = {
    "RetryMiddleware": "Set retry.attempts = 1, if nothing should be retried.",
    "CookiesMiddleware": "Set COOKIES_ENABLED to false, if no cookies should be kept.",
    "RedirectMiddleware": "Set REDIRECT_ENABLED to false, if no redirect should be followed.",
    "MetaRefreshMiddleware": "Set METAREFRESH_ENABLED to false, if no refresh should be followed.",
    "DefaultHeadersMiddleware": "Empty DEFAULT_REQUEST_HEADERS, if they should not be sent.",
}


def of_settings(spider: SpiderDescription, target: Target) -> Iterator[SpiderFinding]:
    yield from _of_robots(spider, target)
    yield from _of_components(spider)
    yield from _of_limits(spider, target)
    names = defaultdict[Treatment, list[str]](list)
    for name, value in sorted(spider.settings.items()):
        treatment = treatment_of(name, SETTINGS)
        if treatment and treatment.support is not Support.MAPPED and _matters(name, value, treatment, target):
            names[treatment].append(name)
    for (support, advice), alike in names.items():
        yield SpiderFinding(support, f"The setting{'s' * (len(alike) > 1)} {', '.join(alike)}", advice)


def _matters(name: str, value: Any, treatment: Treatment, target: Target) -> bool:
    if name in _TOLD_ONE_BY_ONE or (name.startswith("ROBOTSTXT_") and target.fetch.robots_permission):
        return False
    return bool(value) or treatment.support is Support.UNSUPPORTED


def _of_robots(spider: SpiderDescription, target: Target) -> Iterator[SpiderFinding]:
    has_middleware = any(each.path.endswith(".RobotsTxtMiddleware") for each in spider.downloader_middlewares)
    obeys = has_middleware and spider.settings.get("ROBOTSTXT_OBEY") in (1, "1", "True", "true")
    if not (obeys or target.fetch.robots_permission):
        yield SpiderFinding(
            Support.UNSUPPORTED,
            "In Scrapy it disregards robots.txt, as ROBOTSTXT_OBEY or its middleware is off",
            "Here robots.txt is obeyed. If the site has allowed more, say who did in `fetch.robots_permission`.",
        )


def _of_components(spider: SpiderDescription) -> Iterator[SpiderFinding]:
    for kind, components, advice in (
        ("downloader middleware", spider.downloader_middlewares, _MIDDLEWARE_ADVICE),
        ("extension", spider.extensions, _EXTENSION_ADVICE),
    ):
        for path in (each.path for each in components if not each.is_built_in):
            yield SpiderFinding(Support.UNSUPPORTED, f"The {kind} {path} does not run", _advice(path, advice))
    enabled = {each.path for each in spider.downloader_middlewares}
    for path in default_settings.DOWNLOADER_MIDDLEWARES_BASE:
        if path not in enabled and (instead := _SWITCHED_OFF_BY.get(name := path.rpartition(".")[2])):
            yield SpiderFinding(Support.UNSUPPORTED, f"Taking {name} out does not stop its work", instead)
    for handler in dict.fromkeys(
        map(str, filter(None, spider.settings.get("DOWNLOAD_HANDLERS", {}).values()))
    ):
        if not handler.startswith(("scrapy_playwright.", "scrapy.")):
            instead = _advice(handler, _MIDDLEWARE_ADVICE | {"": "scrapeline fetches the pages itself."})
            yield SpiderFinding(Support.UNSUPPORTED, f"The download handler {handler} is not used", instead)


def _advice(path: str, by_name: dict[str, str]) -> str:
    """Going by the class's name, and else by its package's, which for a project's own class says nothing."""
    name, package = path.rpartition(".")[2], path.partition(".")[0]
    words = (name, package) if package.startswith(("scrapy_", "spidermon")) else (name,)
    fitting = (
        advice
        for word in words
        for pattern, advice in by_name.items()
        if pattern and re.search(pattern, word, re.IGNORECASE)
    )
    return next(fitting, by_name[""])


def _of_limits(spider: SpiderDescription, target: Target) -> Iterator[SpiderFinding]:
    for setting, key, unit in (
        ("DOWNLOAD_TIMEOUT", "timeout", "seconds"),
        ("DOWNLOAD_MAXSIZE", "max_size", "bytes"),
    ):
        most = getattr(spider.inherited, key)
        wanted = float(spider.settings.get(setting, most) or "inf")
        if wanted > most and key not in target.fetch.model_fields_set:
            advice = f"It is cut to {most:,.0f} {unit}. Ask for less in one request, such as by paging."
            yield SpiderFinding(Support.UNSUPPORTED, f"The setting {setting} is over the limit", advice)
