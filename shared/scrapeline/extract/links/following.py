"""The requests that a page leads to."""

from functools import lru_cache

from scrapeline.extract import json_text
from scrapeline.extract.cells import TypedCell, link_in_cell
from scrapeline.extract.documents.document import Document
from scrapeline.extract.documents.markup import Element
from scrapeline.extract.documents.selection import PagePart, select_values
from scrapeline.extract.link_set import LinkSet, link_to
from scrapeline.extract.records import RecordReader, split
from scrapeline.extract.results import Link
from scrapeline.extract.urls import resolve
from scrapeline.targets import Follow, Target
from scrapeline.targets.selectors import compile_regex


class Follower:
    """Finds the links of one `follow` entry."""

    def __init__(self, follow: Follow, target: Target) -> None:
        self._follow, self._carried = follow, RecordReader(follow.context, target)
        self._wanted = compile_regex(follow.match) if follow.match else None
        self._ignore_params = target.ignore_params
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
            encoding = document.encoding if hrefs else ""
            for href in hrefs:
                if not context and (base := document.shared_base(href)):
                    if link := _plain_link_again(self, href, base, encoding):
                        links.put(href, link)
                elif self._wants(url := document.resolve(href)):
                    links.add(href, url, follow.page, follow.priority, context=context)

    def _wants(self, url: str | None) -> bool:
        """An invalid URL is wanted, so that it is counted."""
        return not (url and self._wanted) or bool(self._wanted.search(url.removesuffix("#")))

    def _plain_link(self, href: str, base: str, encoding: str) -> Link | str | None:
        url, follow = resolve(href, base, encoding), self._follow
        return link_to(url, follow.page, follow.priority, self._ignore_params) if self._wants(url) else None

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
        hrefs = [str(value) for value in values if type(value) in (str, int) and value != ""]
        # The # stays, or a space before it would be trimmed as if it ended the URL.
        return {href[: href.find("#") + 1] if "#" in href else href: None for href in hrefs}


_plain_link_again = lru_cache(maxsize=10_000)(Follower._plain_link)


def _href(element: Element) -> str | None:
    return element.get("href") or element.get("src")


def _href_or_text(element: Element) -> str | None:
    return _href(element) or (element.text or "").strip()
