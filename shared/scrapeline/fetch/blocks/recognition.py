"""Recognises challenge and block pages, so that they are reported and never delivered as data.

Ordinary pages load the same vendors' scripts and write about them. So a marker counts only as markup
that the block page alone has. A widget that a real page may embed, such as a CAPTCHA under a form,
counts only on a page with next to nothing to read. Pages of other makers are known by what they do.
"""

import re
from collections.abc import Callable, Sequence
from enum import Enum, auto
from itertools import islice
from typing import NamedTuple

from scrapeline.extract.captures import Capture
from scrapeline.extract.documents.tags import is_html
from scrapeline.fetch.blocks.bare_pages import MOST_LINKS, MOST_TEXT
from scrapeline.targets import BlockRule

RuleTest = Callable[[BlockRule, Capture], bool]

_MOST_LINKS = 30
"""A successful response with more links is an ordinary page. Most are, and counting is the quickest test."""
_LARGEST_BLOCK_PAGE = 1_000_000
_MOST_CONTENT = 20
"""Links, paragraphs, items and cells. A page with more is not worth reading tag by tag."""
_SUSPECT_WORDS = (
    b"<script <form <iframe onload refresh captcha sitekey turnstile denied blocked rejected".split()
)
"""A page with none of these words is not read tag by tag either."""
_ENDS = 24_000
"""Bytes searched at each end.

Block pages may inline large images and fonts, but their markers lie near an end.
"""

_HEADERS = {
    "cf-mitigated": "Cloudflare",
    "x-amzn-waf-action": "AWS WAF",
    "x-vercel-mitigated": "Vercel",
}


class Purpose(Enum):
    """What a response will be used for, which decides how strictly it is tested for being a challenge."""

    PAGE = auto()
    PAGE_TO_RENDER = auto()
    """A browser may run its scripts, and what it then shows is judged as a page."""
    OTHER = auto()
    """A login's answer, or a part of a rendered page. These often are a bare script, or a CAPTCHA alone."""


class _Marker(NamedTuple):
    vendor: str
    word: bytes
    """Looked for first, because that is far cheaper than the patterns. Markers share words where they can."""
    patterns: tuple[bytes, ...]
    embeddable: bool = False
    in_title: bool = False
    """The word is in the page's title, which is quicker to search than the page."""


def _title(words: bytes) -> bytes:
    return rb"<title[^<>]{0,80}>\s*(?:" + words + rb")"


def _tag(name: bytes, holding: bytes) -> bytes:
    return rb"<" + name + rb"\s[^<>]{0,2000}(?:" + holding + rb")"


_MARKERS = (
    _Marker(
        "Cloudflare",
        b"challenge",
        (_tag(b"form", b"challenge-form"), rb"cf[-_]chl|chk_jschl|cdn-cgi/l/"),
    ),
    _Marker("Cloudflare", b"_cf_chl_opt", (rb"<script[^<>]*>[^<]{0,200}_cf_chl_opt\s*=",)),
    _Marker("Cloudflare", b"cf-browser-verification", (_tag(b"div", b"cf-browser-verification"),)),
    # The same template reports an origin that is down, which is a server error and not a block.
    _Marker(
        "Cloudflare",
        b"cloudflare",
        (_title(rb"attention required! \| cloudflare|access denied \|[^<]{0,200}cloudflare"),),
        in_title=True,
    ),
    _Marker(
        "Akamai",
        b"access denied",
        (_title(rb"access denied\s*<"), rb"reference(?: |&#32;)(?:#|&#35;)\d"),
        in_title=True,
    ),
    _Marker("Akamai", b"sec-if-cpt-container", (_tag(b"div", b"sec-if-cpt-container"),)),
    _Marker("F5", b"request rejected", (_title(b"request rejected"), rb"your support id is"), in_title=True),
    _Marker("Imperva", b"_incapsula_resource", (_tag(b"iframe", b"_incapsula_resource"),)),
    _Marker(
        "Imperva",
        b"pardon our interruption",
        (_title(b"pardon our interruption"), rb"you were a bot"),
        in_title=True,
    ),
    _Marker(
        "DataDome",
        b"captcha",
        (_tag(b"(?:script|iframe)", rb"captcha-delivery\.com"),),
        embeddable=True,
    ),
    _Marker("DataDome", b"captcha", (rb'\A\s*\{\s*"url"\s*:\s*"[^"]{0,40}captcha-delivery\.com',)),
    _Marker("HUMAN", b"captcha", (_tag(b"(?:div|meta)", b"px-captcha"),), embeddable=True),
    _Marker("AWS WAF", b"gokuprops", (rb"window\.gokuprops\s*=", _tag(b"script", rb"awswaf\.com"))),
    _Marker("Amazon", b"captcha", (_tag(b"form", b"/errors/validatecaptcha"),)),
    _Marker("Sucuri", b"sucuri", (_title(rb"sucuri website firewall - access denied"),), in_title=True),
    _Marker("DDoS-Guard", b"ddos-guard", (_title(rb"ddos-guard\s*<"),), in_title=True),
    _Marker("Anubis", b"challenge", (_tag(b"script", b"anubis_challenge"),)),
    _Marker(
        "CAPTCHA",
        b"captcha",
        (
            _tag(b"(?:div|iframe|form)", b"g-recaptcha|h-captcha|cf-turnstile|captcha-form"),
            _title(
                rb"(?:captcha|robot check|security check|human verification|just a moment|one more step)\W*<"
                rb"|(?:are you|verify (?:that )?you are|(?:please )?prove you are) (?:a )?(?:human|robot)"
            ),
        ),
        embeddable=True,
    ),
)
_WORDS = frozenset(marker.word for marker in _MARKERS if not marker.in_title)
_TITLE_WORDS = re.compile(b"|".join(marker.word for marker in _MARKERS if marker.in_title))
_LINK = re.compile(rb"</[aA]>")
_CONTENT = re.compile(rb"</(?:a|p|li|td|dd|option)>")
_TITLE = re.compile(rb"<title[^<>]{0,80}>[^<]*")
_UNREAD = re.compile(rb"<(script|style|svg)\b.*?(?:</\1|\Z)|<!--.*?(?:-->|\Z)|<[^<>]*>|\s+", re.DOTALL)


def block_in(
    capture: Capture, rules: Sequence[BlockRule], matches_rule: RuleTest, purpose: Purpose = Purpose.PAGE
) -> str | None:
    """Describes the kind of block page that a response is, or returns None for an ordinary page."""
    for number, rule in enumerate(rules, 1):
        if matches_rule(rule, capture):
            return f"A block page by rule {number} of fetch.blocked"
    kind = _by_header(capture)
    if not kind and len(capture.body) <= _LARGEST_BLOCK_PAGE:
        links = _count(_LINK, capture.body, up_to=_MOST_LINKS + 1)
        if capture.status >= 300 or links <= _MOST_LINKS:
            kind = _by_markers(capture.body) or _by_behaviour(capture, purpose, links)
    return f"A challenge or block page: {kind}" if kind else None


def stands_in_for_a_page(capture: Capture) -> bool:
    """Whether a response that was let through for a browser would be a block page without one."""
    if len(capture.body) > _LARGEST_BLOCK_PAGE:
        return False
    return _by_behaviour(capture, Purpose.PAGE, _count(_LINK, capture.body, up_to=MOST_LINKS + 1)) is not None


def _by_header(capture: Capture) -> str | None:
    names = _HEADERS.keys() & capture.by_name
    return _HEADERS[min(names)] if names else None


def _count(pattern: re.Pattern[bytes], body: bytes, *, up_to: int) -> int:
    return len([*islice(pattern.finditer(body), up_to)])


def _by_behaviour(capture: Capture, purpose: Purpose, links: int) -> str | None:
    """Tests a nearly empty page for a challenge.

    Redirects are exempt, since a browser never shows their bodies.
    """
    if purpose is Purpose.OTHER or links > MOST_LINKS:
        return None
    if (300 <= capture.status < 400 and capture.header("Location")) or not is_html(capture):
        return None
    if _count(_CONTENT, capture.body, up_to=_MOST_CONTENT + 1) > _MOST_CONTENT:
        return None
    if not (any(map(capture.body.lower().__contains__, _SUSPECT_WORDS)) or capture.header("Refresh")):
        return None
    from scrapeline.fetch.blocks.challenges import challenge_in

    return challenge_in(capture, will_run=purpose is Purpose.PAGE_TO_RENDER)


def _by_markers(body: bytes) -> str | None:
    ends = (body if len(body) <= 2 * _ENDS else body[:_ENDS] + body[-_ENDS:]).lower()
    titles, words = b"".join(_TITLE.findall(ends)), set(filter(ends.__contains__, _WORDS))
    if not (words or _TITLE_WORDS.search(titles)):
        return None
    for marker in _MARKERS:
        is_named = marker.word in titles if marker.in_title else marker.word in words
        if is_named and all(re.search(pattern, ends) for pattern in marker.patterns):
            if marker.embeddable and len(_UNREAD.sub(b"", body.lower())) > MOST_TEXT:
                continue
            return marker.vendor
    return None
