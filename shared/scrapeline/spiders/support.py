"""What becomes of each of Scrapy's settings and meta keys. One that is not listed works as in Scrapy, or is the
project's own."""

from collections.abc import Mapping
from enum import StrEnum
from fnmatch import fnmatchcase
from typing import NamedTuple


class Support(StrEnum):
    MAPPED = "mapped"
    """A key of the target does its work."""
    IGNORED = "ignored"
    """It has no effect, and the items do not depend on it."""
    UNSUPPORTED = "unsupported"
    """It has no effect, and the requests or the items may differ for that."""


class Treatment(NamedTuple):
    support: Support
    advice: str
    """What happens in its place, or what to do."""


def _table(*rows: tuple[Support, str, str]) -> dict[str, Treatment]:
    return {name: Treatment(support, advice) for support, names, advice in rows for name in names.split()}


_MAPPED, _IGNORED, _UNSUPPORTED = Support

SETTINGS = _table(
    (_MAPPED, "DOWNLOAD_DELAY", "It becomes `fetch.rate`, over all workers."),
    (_MAPPED, "CONCURRENT_REQUESTS CONCURRENT_REQUESTS_PER_DOMAIN", "The lower becomes `fetch.concurrency`."),
    (_MAPPED, "AUTOTHROTTLE_ENABLED AUTOTHROTTLE_TARGET_CONCURRENCY", "It lowers `fetch.concurrency`."),
    (_MAPPED, "DOWNLOAD_TIMEOUT", "It becomes `fetch.timeout`, up to 4 minutes."),
    (_MAPPED, "DOWNLOAD_MAXSIZE", "It becomes `fetch.max_size`, up to 100 MB."),
    (_MAPPED, "RETRY_ENABLED RETRY_TIMES", "It becomes `retry.attempts`, with a backoff between them."),
    (_MAPPED, "RETRY_HTTP_CODES", "These are retried, and so are 408, 429 and every 5xx."),
    (_MAPPED, "DEPTH_LIMIT", "It holds unless the target has `limits.depth`."),
    (_MAPPED, "CLOSESPIDER_PAGECOUNT", "It becomes `limits.pages`."),
    (_MAPPED, "USER_AGENT", "It joins `fetch.headers`. Without it, requests name scrapeline and not Scrapy."),
    (_MAPPED, "DEFAULT_REQUEST_HEADERS", "They join `fetch.headers`."),
    (_MAPPED, "COOKIES_ENABLED", "All workers share the jar of `[session]`."),
    (
        _MAPPED,
        "LOG_LEVEL LOG_ENABLED",
        "The project's own messages go to standard error. Default: INFO and up.",
    ),
    (_UNSUPPORTED, "ROBOTSTXT_OBEY", "robots.txt is obeyed unless the target has `fetch.robots_permission`."),
    (_UNSUPPORTED, "ROBOTSTXT_*", "The rules for `scrapeline`, or else for `*`, are obeyed."),
    (
        _UNSUPPORTED,
        "DOWNLOADER_MIDDLEWARES",
        "Your own do not run. See `fetch.headers`, `fetch.proxy`, `[retry]`.",
    ),
    (
        _UNSUPPORTED,
        "DOWNLOAD_HANDLERS DOWNLOADER",
        "scrapeline fetches. For a browser, set a page type's `render`.",
    ),
    (_UNSUPPORTED, "EXTENSIONS", "They do not run. See `[[notify]]`, `[gate]` and `status`."),
    (_UNSUPPORTED, "FEEDS FEED_URI", "No feed is written. Use `export` or `[[load]]`."),
    (
        _UNSUPPORTED,
        "FILES_STORE IMAGES_STORE",
        "Files are stored with the dataset, and each item says where.",
    ),
    (
        _UNSUPPORTED,
        "CLOSESPIDER_*",
        "The run goes on. Use `limits.pages`, `limits.deadline` or `run --limit`.",
    ),
    (
        _UNSUPPORTED,
        "DUPEFILTER_CLASS",
        "Requests are told apart by their fingerprints, or with BaseDupeFilter not at all.",
    ),
    (
        _UNSUPPORTED,
        "DOWNLOAD_SLOTS CONCURRENT_REQUESTS_PER_IP",
        "Each host has the same `fetch.rate` and `fetch.concurrency`.",
    ),
    (_UNSUPPORTED, "DOWNLOAD_FAIL_ON_DATALOSS", "A response that breaks off is always retried."),
    (_UNSUPPORTED, "DOWNLOAD_BIND_ADDRESS", "Use `fetch.proxy` to choose where requests come from."),
    (
        _UNSUPPORTED,
        "DOWNLOADER_CLIENT* DOWNLOAD_TLS_* DOWNLOAD_VERIFY_CERTIFICATES",
        "Certificates are always verified. See `fetch.ca_bundle`.",
    ),
    (
        _UNSUPPORTED,
        "PLAYWRIGHT_*",
        "Chromium renders the pages, as the page type's `block`, `actions` and `wait_for` say.",
    ),
    (
        _IGNORED,
        "AUTOTHROTTLE_* RANDOMIZE_DOWNLOAD_DELAY DOWNLOAD_DELAY_JITTER",
        "A host that struggles is slowed down anyway.",
    ),
    (_IGNORED, "HTTPCACHE_*", "Every response is kept. Use `reparse` and `try`."),
    (
        _IGNORED,
        "JOBDIR SCHEDULER* DEPTH_PRIORITY",
        "Every run is durable, and takes its requests roughly as they are found.",
    ),
    (_IGNORED, "FEED_*", "See the options of `export`."),
    (
        _IGNORED,
        "LOG_* LOGSTATS_* PERIODIC_LOG_* STATS_DUMP STATSMAILER_* MAIL_*",
        "See `status`, `logs` and `[[notify]]`.",
    ),
    (_IGNORED, "MEMUSAGE_* MEMDEBUG_*", "See `limits.parser_memory`."),
    (
        _IGNORED,
        "TWISTED_* ASYNCIO_EVENT_LOOP REACTOR_* DNS* TELNETCONSOLE_* REMOTE_CONTROL_*",
        "No reactor runs. Async callbacks run on asyncio.",
    ),
    (
        _IGNORED,
        "CONCURRENT_ITEMS SCRAPER_SLOT_* COMPRESSION_ENABLED DOWNLOAD_WARNSIZE RETRY_*",
        "scrapeline's own engine decides this.",
    ),
)

META_KEYS = _table(
    (_MAPPED, "playwright", "The request goes to scrapeline's browser."),
    (
        _MAPPED,
        "playwright_page_methods",
        "`wait_for_selector` becomes `wait_for`. For others, give the page type `actions`.",
    ),
    (_MAPPED, "dont_retry max_retry_times", "It replaces `retry.attempts` for that request."),
    (_MAPPED, "dont_merge_cookies", "The request does not use the session's jar."),
    (
        _MAPPED,
        "cookiejar",
        "The jar is passed from a response to the requests that it yields, and to no others.",
    ),
    (
        _UNSUPPORTED,
        "playwright_include_page",
        "A callback gets the rendered HTML and no live page. Give the page type `actions`.",
    ),
    (_UNSUPPORTED, "playwright_*", "Give the page type `actions`, `wait_for` or `block`."),
    (_UNSUPPORTED, "proxy", "The request goes through `fetch.proxy`, and is refused without that."),
    (
        _UNSUPPORTED,
        "zyte_api* splash selenium impersonate",
        "The request goes straight to the site. See `fetch.proxy` and `render`.",
    ),
    (
        _UNSUPPORTED,
        "dont_obey_robotstxt",
        "robots.txt is obeyed unless the target has `fetch.robots_permission`.",
    ),
    (_UNSUPPORTED, "download_timeout", "Set `fetch.timeout`, which holds for every request."),
    (_UNSUPPORTED, "download_maxsize", "Set `fetch.max_size`, which holds for every request."),
    (_UNSUPPORTED, "download_fail_on_dataloss", "A response that breaks off is always retried."),
    (_UNSUPPORTED, "bindaddress", "Use `fetch.proxy` to choose where requests come from."),
    (_IGNORED, "download_slot autothrottle_dont_adjust_delay", "Requests are paced by host."),
    (_IGNORED, "dont_cache download_warnsize", "Every response is kept."),
)

WAITS = ("wait_for_selector", "wait_for_load_state", "wait_for_timeout")
"""The page methods of scrapy-playwright whose work is done."""


def treatment_of(name: str, table: Mapping[str, Treatment]) -> Treatment | None:
    """A name in a table may end in `*`. The first that fits counts."""
    return table.get(name) or next((table[pattern] for pattern in table if fnmatchcase(name, pattern)), None)
