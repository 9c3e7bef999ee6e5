"""The requests that a page leads to."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from scrapeline.extract import json_text
from scrapeline.extract.cells import TypedCell, link_in_cell
from scrapeline.extract.documents.document import Document
from scrapeline.extract.documents.markup import Element
from scrapeline.extract.documents.selection import PagePart, select_values
from scrapeline.extract.records import RecordReader, split
from scrapeline.extract.results import Link, ParserFault
from scrapeline.extract.urls import host_of, request_identity
from scrapeline.targets import MAX_URL_LENGTH, Follow, Payload, Priority, Target
from scrapeline.targets.outline import Outliner, is_large
from scrapeline.targets.selectors import compile_regex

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
        if len(self._links) + len(self._unusable) >= MOST_LINKS:
            raise TooManyLinks(
                f"The page has over {MOST_LINKS:,} links. Narrow `follow`, or give it `match`."
            )
        url = (url or "").partition("#")[0]
        if not url.startswith(("http:", "https:")) or len(url) > MAX_URL_LENGTH:
            self._unusable[written] = _why_unusable(url)
            return
        host = host_of(url)
        if "@" in url:
            scheme, _, _, rest = url.split("/", 3)
            url = f"{scheme}//{host}/{rest}"
        payload, context = more.get("payload"), more.get("context", "")
        if is_outlined := bool(payload or context) and is_large(payload, context):
            _check_size(url, payload, context)
        if identity := more.pop("identity", ""):
            more["is_of_any_page"] = True
        identity = identity or request_identity(url, self._ignore_params, payload)
        if (first := self._links.get((page, identity))) is None:
            link = Link(url, identity, host, page, priority, **more)
            first = self._links[page, identity] = self._outlined(link) if is_outlined else link
        if priority == "high":
            self._links[page, identity] = first._replace(priority="high")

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
        return list(self._links.values()), dict(Counter(self._unusable.values()))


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


class Follower:
    """Finds the links of one `follow` entry."""

    def __init__(self, follow: Follow, target: Target) -> None:
        self._follow, self._carried = follow, RecordReader(follow.context, target)
        self._wanted = compile_regex(follow.match) if follow.match else None
        self.reads_rows = bool(follow.each and follow.each.rows)

    def find(self, document: Document, links: LinkSet) -> None:
        follow, page = self._follow, PagePart(document)
        for part in (
            split(follow.each, follow.context, document, follow, may_be_absent=True)
            if follow.each
            else [page]
        ):
            hrefs = self._distinct_hrefs(part)
            context = self._context(part) if hrefs else ""
            for href in hrefs:
                url = (document.resolve(href) or "").removesuffix("#")
                if not (url and self._wanted) or self._wanted.search(url):
                    links.add(href, url, follow.page, follow.priority, context=context)

    def _context(self, part: PagePart) -> str:
        """The context for a link: this page's own, updated with the entry's `context` fields."""
        inherited = part.document.context
        if not self._follow.context:
            return inherited
        values = json_text.loads(inherited or "{}")
        for name, value in self._carried.read(part).values.items():
            if value is not None or name not in values:
                values[name] = value
        return json_text.dumps(values)

    def _distinct_hrefs(self, part: PagePart) -> dict[str, None]:
        """The hrefs, once each and without fragments, since resolving them is the costly part."""
        read = _href_or_text if part.document.is_xml else _href
        values = select_values(
            self._follow, part, link_in_cell if self._follow.column else read, are_links=True
        )
        if self._follow.column:
            values = (value.link or value.text if isinstance(value, TypedCell) else value for value in values)
        # An API's `"next": ""` or `false` means that there is no next page.
        hrefs = {str(value): None for value in values if type(value) in (str, int) and value != ""}
        # The # stays, or a space before it would be trimmed as if it ended the URL.
        return {href[: href.find("#") + 1] or href: None for href in hrefs}


def _href(element: Element) -> str | None:
    return element.get("href") or element.get("src")


def _href_or_text(element: Element) -> str | None:
    return _href(element) or (element.text or "").strip()
