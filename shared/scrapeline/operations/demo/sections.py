"""The rest of the demo's site, which the examples crawl: a shop, an API, a members' area, news and a workbook."""

import json
import secrets
from email.message import Message
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from scrapeline.operations.demo.auctions import XLSX, auction_workbook

API_KEY, USER, PASSWORD = "demo-api-key", "demo", "demo-password"

_WARES = {
    "pots": {
        "clay-pot": ("Clay pot", "W-101", {"0.4 l": "24.00", "0.8 l": "31.50"}),
        "glass-pot": ("Glass pot", "W-102", {"1 l": "18.90"}),
        "iron-pot": ("Iron pot", "W-103", {"0.6 l": "42.00", "1.2 l": "58.00"}),
    },
    "cups": {
        "bowl": ("Tea bowl", "W-201", {"0.3 l": "12.00"}),
        "mug": ("Mug", "W-202", {"0.3 l": "7.50", "0.5 l": "9.00"}),
    },
}
_WARES_PER_PAGE = 2
_TOWNS = ("Bath", "Cardiff", "Dundee", "Exeter", "Leeds", "Norwich", "York")
_ORDERS = {
    "A-1001": ("03/02/2025", "£18.40"),
    "A-1002": ("11/04/2025", "£7.20"),
    "A-1003": ("09/06/2025", "£1,031.50"),
}
_ARTICLES = {
    "first-flush": ("The first flush is in", "2025-03-28"),
    "new-kiln": ("A new kiln for our pots", "2025-05-12"),
    "iced-tea": ("Three ways with iced tea", "2025-07-01"),
}


class DemoRequest(NamedTuple):
    origin: str
    target: str
    """The path and the query."""
    headers: Message
    body: str | None


class DemoResponse(NamedTuple):
    status: int
    content: str | bytes
    kind: str = "text/html"
    headers: tuple[tuple[str, str], ...] = ()


NOT_FOUND = DemoResponse(404, "<h1>Not found</h1>")


class Sections:
    def __init__(self) -> None:
        self._form_token, self._session = secrets.token_hex(8), secrets.token_hex(16)

    def answer(self, request: DemoRequest) -> DemoResponse | None:
        """The response to a request, or None for a path outside these sections."""
        url = urlsplit(request.target)
        query = dict(parse_qsl(url.query))
        match url.path.strip("/").split("/"):
            case ["auctions"]:
                return DemoResponse(200, '<h1>Auctions</h1>\n<a href="results.xlsx">Results</a>')
            case ["auctions", "results.xlsx"]:
                return DemoResponse(200, auction_workbook(), XLSX)
            case ["shop"]:
                links = "".join(f'<a href="/shop/{kind}/">{kind.title()}</a>\n' for kind in _WARES)
                return DemoResponse(200, f"<h1>Teaware</h1>\n<nav>\n{links}</nav>")
            case ["shop", kind] if kind in _WARES:
                return _category(kind, _number(query.get("page")) or 1)
            case ["shop", kind, slug] if slug in _WARES.get(kind, ()):
                return _ware(*_WARES[kind][slug])
            case ["api", "stockists"]:
                return _stockists(request, _number(query.get("after")))
            case ["members", "login"]:
                return self._login(request)
            case ["members", "orders"]:
                return self._orders(request)
            case ["news", "sitemap.xml"]:
                return _sitemap(request.origin)
            case ["news", "articles", slug] if slug in _ARTICLES:
                return _article(*_ARTICLES[slug])
        return None

    def _login(self, request: DemoRequest) -> DemoResponse:
        if dict(parse_qsl(request.body or "")) == {
            "token": self._form_token,
            "user": USER,
            "password": PASSWORD,
        }:
            cookie = ("Set-Cookie", f"member={self._session}; Path=/members; HttpOnly")
            return DemoResponse(303, "", headers=(("Location", "/members/orders"), cookie))
        return DemoResponse(
            200,
            f'<form id="login" method="post">\n<input type="hidden" name="token" value="{self._form_token}">\n'
            '<input name="user">\n<input name="password" type="password">\n<button>Log in</button>\n</form>',
        )

    def _orders(self, request: DemoRequest) -> DemoResponse:
        if f"member={self._session}" not in request.headers.get("Cookie", ""):
            return DemoResponse(302, "", headers=(("Location", "/members/login"),))
        rows = "".join(
            f'<tr class="order"><th>{number}</th><td class="placed">{day}</td><td class="total">{total}</td></tr>\n'
            for number, (day, total) in _ORDERS.items()
        )
        return DemoResponse(200, f"<h1>Your orders</h1>\n<table>\n{rows}</table>")


def _number(text: str | None) -> int:
    return int(text) if text and text.isdecimal() and len(text) < 9 else 0


def _category(kind: str, page: int) -> DemoResponse:
    wares, end = list(_WARES[kind].items()), page * _WARES_PER_PAGE
    cards = "".join(
        f'<article><a href="/shop/{kind}/{slug}">{name}</a></article>\n'
        for slug, (name, _, _) in wares[end - _WARES_PER_PAGE : end]
    )
    more = f'<a rel="next" href="?page={page + 1}">Next</a>' if end < len(wares) else ""
    return DemoResponse(200, f"<h1>{kind.title()}</h1>\n{cards}{more}") if cards else NOT_FOUND


def _ware(name: str, sku: str, sizes: dict[str, str]) -> DemoResponse:
    offer = {"@type": "Offer", "price": min(sizes.values(), key=float), "priceCurrency": "GBP"}
    data = {"@context": "https://schema.org", "@type": "Product", "name": name, "sku": sku, "offers": offer}
    rows = "".join(f"<tr><th>{size}</th><td>£{price}</td></tr>\n" for size, price in sizes.items())
    stock = f"{len(name)} in stock" if len(sizes) > 1 else "Sold out"
    return DemoResponse(
        200,
        f'<script type="application/ld+json">{json.dumps(data)}</script>\n<h1>{name}</h1>\n'
        f'<p class="sku">{sku}</p>\n<p class="stock">{stock}</p>\n<table class="sizes">\n{rows}</table>',
    )


def _stockists(request: DemoRequest, after: int) -> DemoResponse:
    if request.headers.get("X-Api-Key") != API_KEY:
        return DemoResponse(403, json.dumps({"error": "X-Api-Key is missing or wrong"}), "application/json")
    items = [
        {
            "id": id,
            "address": {"town": town},
            "opened": f"{2010 + id}-04-01",
            "services": ["shop", "café"][: 1 + id % 2],
        }
        for id, town in enumerate(_TOWNS, 1)
    ][after : after + 3]
    following = str(after + 3) if after + 3 < len(_TOWNS) else None
    return DemoResponse(200, json.dumps({"items": items, "next": following}, indent=2), "application/json")


def _sitemap(origin: str) -> DemoResponse:
    entries = "".join(
        f"<url><loc>{origin}/news/articles/{slug}</loc><lastmod>{day}</lastmod></url>\n"
        for slug, (_, day) in _ARTICLES.items()
    )
    return DemoResponse(
        200,
        '<?xml version="1.0" encoding="UTF-8"?>\n<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">\n'
        f"<url><loc>{origin}/</loc></url>\n{entries}</urlset>\n",
        "application/xml",
    )


def _article(title: str, day: str) -> DemoResponse:
    return DemoResponse(
        200,
        f'<article>\n<h1>{title}</h1>\n<time datetime="{day}T09:00">{day}</time>\n'
        f"<p>{title}, and we are glad of it.</p>\n<p>Come by for a cup.</p>\n</article>",
    )
