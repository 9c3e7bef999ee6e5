"""A chain of redirects: where it leads next, the cookies set along it, and when it is a loop."""

from dataclasses import replace

from scrapeline.extract.captures import Capture
from scrapeline.extract.documents.refresh import refresh_of
from scrapeline.extract.urls import resolve, url_in_header
from scrapeline.fetch.blocks import Purpose
from scrapeline.fetch.cookies import Cookies, Jar
from scrapeline.fetch.credentials import FormSource
from scrapeline.fetch.errors import FetchFailure
from scrapeline.fetch.verdict import is_redirect
from scrapeline.jobs.states import Failure
from scrapeline.targets import MAX_URL_LENGTH, Payload

MOST_REDIRECTS = 20
_PLAIN_GET = Payload()
_REPEAT_THE_BODY = (307, 308)


class Chain:
    def __init__(
        self, url: str, hops: int = 0, *, payload: Payload | None = None, cookies: Cookies | None = None
    ) -> None:
        self.first_url = self.url = url
        self.hops, self.payload, self.cookies = hops, payload or _PLAIN_GET, cookies or Jar()
        self.time_spent = 0.0
        self.form_source: FormSource | None = None
        self.purpose = Purpose.PAGE
        self.is_login = False
        self.ends_at_redirect = False
        self._requests: list[tuple[str, str | None]] = []

    def follow(self, redirect: Capture) -> None:
        self.url, self.hops = _destination(redirect), self.hops + 1
        if redirect.status not in _REPEAT_THE_BODY:
            self.payload = as_get(self.payload)
        # Coming back once is not yet a loop: some sites redirect to a page that sets a cookie, and then back.
        self._requests.append(request := (self.url, self.cookies.headers_for(self.url).get("Cookie")))
        if self._requests.count(request) > (1 if self.url == self.first_url else 2):
            raise FetchFailure(
                Failure.REDIRECT_LOOP, f"The redirects keep leading back to {self.url}", redirect
            )
        if self.hops > MOST_REDIRECTS:
            raise FetchFailure(Failure.REDIRECT_LOOP, f"More than {MOST_REDIRECTS} redirects.", redirect)


def as_get(payload: Payload) -> Payload:
    headers = tuple(header for header in payload.headers if header[0].lower() != "content-type")
    return replace(payload, method="GET", headers=headers, form=None, json=None, text=None)


def location_of(capture: Capture) -> str | None:
    """Where a redirect leads, or a page that at once refreshes to another. None for any other response."""
    if is_redirect(capture):
        return url_in_header(capture.header("Location") or "")
    refresh = refresh_of(capture) if 200 <= capture.status < 300 else None
    if refresh and refresh.url and not refresh.seconds and refresh.url.startswith(("http:", "https:")):
        return refresh.url
    return None


def _destination(redirect: Capture) -> str:
    location = location_of(redirect) or ""
    url = resolve(location, redirect.url)
    if url is None or len(url) > MAX_URL_LENGTH:
        # It is quoted whole, since a secret that was cut in two would escape redaction.
        raise FetchFailure(Failure.CLIENT_ERROR, f"It redirects to no valid URL: {location!r}", redirect)
    scheme, _, rest = url.partition("://")
    if scheme not in ("http", "https"):
        raise FetchFailure(Failure.POLICY, f"It redirects to {url}, which is not http(s).", redirect)
    authority, _, path = rest.partition("/")
    return f"{scheme}://{authority.rpartition('@')[2]}/{path.partition('#')[0]}"
