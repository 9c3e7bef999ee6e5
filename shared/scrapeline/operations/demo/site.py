"""A small shop on loopback, with the faults that real ones have. The demo and the tutorial crawl it."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from scrapeline.operations.demo.sections import DemoRequest, DemoResponse, Sections
from scrapeline.operations.demo.showroom import Showroom
from scrapeline.operations.errors import Unavailable

TEAS = {
    "assam": ("Assam", "£4.50"),
    "ceylon": ("Ceylon", "£3.95"),
    "darjeeling": ("Darjeeling", "£7.20"),
    "earl-grey": ("Earl Grey", "£3.40"),
    "genmaicha": ("Genmaicha", "£5.10"),
    "jasmine": ("Jasmine", "£6.00"),
    "keemun": ("Keemun", "£5.75"),
    "matcha": ("Matcha", "Ask in store"),
    "oolong": ("Oolong", "£8.30"),
    "rooibos": ("Rooibos", "£2.90"),
    "sencha": ("Sencha", "£6.45"),
    "yunnan": ("Yunnan", "£5.50"),
}
FLAKY, BROKEN, UNPRICED = "darjeeling", "keemun", "matcha"
_NEW_PRICES = {"oolong": "£8.90"}
_PER_LISTING = 6
_ATTEMPTS = 3
"""The broken page fails for one run's attempts and then works, so that a replay has something to show."""


def target_file(origin: str) -> str:
    return f"""\
start = ["{origin}/"]
allow_private = true

[fetch]
rate = "20/s"

[retry]
attempts = {_ATTEMPTS}
backoff = "300ms"

[pages.listing]
follow = [{{ css = "a.next", page = "listing" }}, {{ css = "li a", page = "tea" }}]

[pages.tea]
key = ["sku"]

[pages.tea.fields]
sku = {{ css = ".sku", required = true }}
name = {{ css = "h1", required = true }}
price = {{ css = ".price", type = "price", required = true }}
"""


def _answer(path: str, attempt: int, redesigned: bool) -> tuple[int, str]:
    if path in ("/", "/?page=2"):
        slugs = list(TEAS)[:_PER_LISTING] if path == "/" else list(TEAS)[_PER_LISTING:]
        links = "".join(f'<li><a href="/teas/{slug}">{TEAS[slug][0]}</a></li>' for slug in slugs)
        more = '<a class="next" href="/?page=2">More</a>' if path == "/" else ""
        return (
            200,
            f'<h1>Teas</h1><ul>{links}<li><a href="https://teapots.example/">Teapots</a></li></ul>{more}',
        )
    slug = path.removeprefix("/teas/")
    if slug not in TEAS:
        return 404, "<h1>Not found</h1>"
    name, price = TEAS[slug]
    heading = f'<h1>{name}</h1><p class="sku">T-{list(TEAS).index(slug) + 1:03}</p>'
    if redesigned:
        amount = f'<span class="amount">{_NEW_PRICES.get(slug, price)}</span>'
        return 200, f'{heading}<div class="offer">{amount}</div><footer>Delivery: £3.95</footer>'
    if (slug == BROKEN and attempt <= _ATTEMPTS) or (slug == FLAKY and attempt % 2):
        return 500, "<h1>Something went wrong</h1>"
    return 200, f'{heading}<p class="price">{price}</p>'


@contextmanager
def serve(port: int = 0, *, redesigned: bool = False, showroom: Showroom | None = None) -> Iterator[str]:
    """Yields the shop's origin. The redesign moves the prices, and ends the server errors."""
    requests_seen: Counter[str] = Counter()
    sections = Sections()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self._respond(None)

        def do_POST(self) -> None:
            length = self.headers.get("Content-Length", "")
            self._respond(self.rfile.read(int(length) if length.isdecimal() else 0).decode(errors="replace"))

        def _respond(self, sent: str | None) -> None:
            requests_seen[self.path] += 1
            request = DemoRequest(origin, self.path, self.headers, sent)
            answer = sections.answer(request) or (showroom.answer(request) if showroom else None)
            status, content, kind, headers = answer or DemoResponse(
                *_answer(self.path, requests_seen[self.path], redesigned)
            )
            if isinstance(content, str) and kind == "text/html" and not content.startswith("<!doctype"):
                content = f"<!doctype html><html><body>{content}</body></html>\n"
            body = content.encode() if isinstance(content, str) else content
            self.send_response(status)
            self.send_header("Content-Type", f"{kind}; charset=utf-8" if isinstance(content, str) else kind)
            self.send_header("Content-Length", str(len(body)))
            for header in headers:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            """Logs nothing, so that the demo shows only the pipeline's output."""

    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), Handler)
    except (OSError, OverflowError) as error:
        raise Unavailable(
            f"The demo shop cannot listen on port {port} ({error}). Name another port."
        ) from error
    origin = f"http://127.0.0.1:{server.server_port}"
    with server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield origin
        finally:
            server.shutdown()
