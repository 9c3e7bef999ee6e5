"""Gathers the links of a page or of a start entry. It reads no page, so the stages can import it cheaply."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from scrapeline.extract.results import Link, ParserFault
from scrapeline.extract.urls import host_of, request_identity
from scrapeline.targets import MAX_URL_LENGTH, Payload, Priority
from scrapeline.targets.outline import Outliner, is_large

LARGEST_REQUEST = 5 * 2**20
"""For a request's body and headers, and again for its context."""
MOST_CARRIED = 100 * 10**6
MOST_LINKS = 200_000
_LONGEST_LABEL = 20


class TooManyLinks(ParserFault):
    pass


class LinkSet:
    """The usable links in order, without duplicates, and the count of the others by reason."""

    def __init__(self, ignore_params: Sequence[str]) -> None:
        self._ignore_params = ignore_params
        self._links: dict[tuple[str, str], Link] = {}
        self._unusable: dict[object, str] = {}
        self._outliner = Outliner()

    def add(self, written: object, url: str | None, page: str, priority: Priority, **more: Any) -> None:
        """`url` is what `written` resolves to, and `more` holds further fields of `Link`, perhaps its identity."""
        link = link_to(url, page, priority, self._ignore_params, **more)
        if isinstance(link, Link) and (link.payload or link.context) and is_large(link.payload, link.context):
            _check_size(link.url, link.payload, link.context)
            if (page, link.identity) not in self._links:
                link = self._outlined(link)
        self.put(written, link)

    def put(self, written: object, link: Link | str) -> None:
        """Takes what `link_to` gave for `written`."""
        if len(self._links) + len(self._unusable) >= MOST_LINKS:
            raise TooManyLinks(
                f"The page has over {MOST_LINKS:,} links. Narrow `follow`, or give it `match`."
            )
        if isinstance(link, str):
            self._unusable[written] = link
            return
        first = self._links.setdefault(key := (link.page, link.identity), link)
        if link.priority == "high" != first.priority:
            self._links[key] = first._replace(priority="high")

    def add_local(self, url: str, identity: str, page: str, payload: Payload | None, context: str) -> None:
        """For a spider's job that makes no request. No link on a page can be one, since `add` refuses its URL."""
        link = Link(url, identity, host_of(url), page, "normal", payload, context, is_of_any_page=True)
        _check_size(url, payload, context)
        self._links[page, identity] = self._outlined(link) if is_large(payload, context) else link

    def _outlined(self, link: Link) -> Link:
        payload, context, outline, parts = self._outliner.outline(link.payload, link.context)
        if self._outliner.size > MOST_CARRIED:
            raise ParserFault(
                f"The requests' bodies and contexts come to over {MOST_CARRIED // 10**6} MB. Carry less. "
                "A large value that they share counts once if it is a whole field."
            )
        return link._replace(payload=payload, context=context, outline=outline, parts=parts)

    @property
    def carried(self) -> int:
        """The characters in its large bodies and contexts."""
        return self._outliner.size

    def results(self) -> tuple[list[Link], dict[str, int]]:
        return list(self._links.values()), dict(Counter(self._unusable.values())) if self._unusable else {}


def link_to(
    url: str | None, page: str, priority: Priority, ignore_params: Sequence[str], **more: Any
) -> Link | str:
    """The link to a resolved URL, or the reason why there can be none."""
    url = (url or "").partition("#")[0]
    if not url.startswith(("http:", "https:")) or len(url) > MAX_URL_LENGTH:
        return _why_unusable(url)
    host = host_of(url)
    if "@" in url:
        scheme, _, _, rest = url.split("/", 3)
        url = f"{scheme}//{host}/{rest}"
    if identity := more.pop("identity", ""):
        more["is_of_any_page"] = True
    identity = identity or request_identity(url, ignore_params, more.get("payload"))
    return Link(url, identity, host, page, priority, **more)


def _check_size(url: str, payload: Payload | None, context: str) -> None:
    for what, texts in (("body and headers", payload.texts if payload else []), ("context", [context])):
        if (size := sum(len(text if text.isascii() else text.encode()) for text in texts)) > LARGEST_REQUEST:
            raise ParserFault(
                f"The request for {url[:200]} has {size:,} bytes of {what}, "
                f"and the limit is 5 MiB ({LARGEST_REQUEST:,} bytes). Carry less."
            )


def _why_unusable(url: str) -> str:
    if not url:
        return "invalid URL"
    scheme = url.partition(":")[0]
    return "URL too long" if scheme in ("http", "https") else f"{scheme[:_LONGEST_LABEL]}:"
