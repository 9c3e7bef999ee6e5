"""Tells which of a page type's selectors would find more with the other setting of `html`."""

import re
from collections import Counter
from collections.abc import Iterator

from scrapeline.extract.captures import Capture
from scrapeline.extract.documents.document import Document
from scrapeline.extract.documents.selection import PagePart, select
from scrapeline.extract.explain.sources import explain_records
from scrapeline.extract.link_set import LinkSet
from scrapeline.extract.links import Follower
from scrapeline.extract.records import split
from scrapeline.extract.results import RequestInfo
from scrapeline.targets import Target


def hints_of_other_tree(target: Target, capture: Capture, request_info: RequestInfo) -> Iterator[str]:
    other = target.model_copy(update={"html": "libxml2" if target.html == "browser" else "browser"})
    here, there = _found(target, capture, request_info), _found(other, capture, request_info)
    for place, count in there.items():
        if other.html == "browser" and count > here[place]:
            gain = f"finds {count:,} and not {here[place]:,}" if here[place] else "matches"
            yield (
                f'{place}: It {gain} in the tree that a browser builds. Set html = "browser" at the top of '
                "the target, and try its other selectors again."
            )
        elif count and not here[place]:
            yield (
                f'{place}: It matches only with html = "libxml2". A browser nests this page differently, '
                "such as with <tbody> between a table and its rows."
            )
        else:
            continue
        if place == "each":
            return  # The fields differ because the records do.


def _found(target: Target, capture: Capture, request_info: RequestInfo) -> Counter[str]:
    """How much each selector finds, by its place in the page type."""
    page, found = target.pages[request_info.page], Counter[str]()
    whole = PagePart(Document(capture, request_info.context, html=target.html, locale=target.locale))
    for index, follow in enumerate(page.follow):
        links = LinkSet(target.ignore_params)
        Follower(follow, target).find(whole.document, links)
        found[f"follow[{index}]"] = len(links.results()[0])
    for key in ("cursor", "more"):
        if source := getattr(page.paginate, key, None):
            found[f"paginate.{key}"] = bool(select(source, whole))
    if page.each:
        found["each"] = len(split(page.each, page.fields, whole.document, may_be_absent=True))
    for explanation in (
        explanation for record in explain_records(target, capture, request_info) for explanation in record
    ):
        if explanation.origin == "selector":
            found[re.sub(r"\[\d+\]", "", explanation.field)] += (
                len(explanation.value) if isinstance(explanation.value, list) else 1
            )
    return found
