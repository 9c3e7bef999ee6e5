"""A product's name, brand, picture and description."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from scrapeline.extract.auto.clues import Clue, Verdict, first, weigh
from scrapeline.extract.auto.declared import web_addresses
from scrapeline.extract.auto.product import words
from scrapeline.extract.auto.product.layout import SAME_NAME, likeness, names_of
from scrapeline.extract.auto.product.page import DECLARED, META, ProductPage, shown
from scrapeline.extract.documents.markup import parse_html
from scrapeline.extract.documents.references import unescape
from scrapeline.extract.documents.text import collapse, readable_text

_LABELLED_BRAND = re.compile(
    rf"^{words.BRAND_LABEL}(?:\s?[:：]\s?|\n)(?P<value>[^\n:]{{2,40}})$", re.MULTILINE
)
_NO_BRAND = re.compile(r"://|: |\||\A\d+\Z|\A\$[a-z]|.{60}")
_TAG = re.compile(r"</?[a-zA-Z][^<>]*>")
_NO_PHOTO = re.compile(r"logo|placeholder|no[_-]?(?:image|photo)|favicon", re.IGNORECASE)


def name(page: ProductPage) -> Verdict:
    headings = [shown(readable_text(each, visible=True), 1, each) for each in page.layout.headings[:1]]
    stated = _as_text(clue for own in page.products for clue in own.item.clues("name"))
    declared = [page.declared.without_the_site(clue) for clue in stated]
    # An item may have the name of its brand or its seller too, when their own items are not marked.
    alike = (
        clue for clue in declared if any(likeness(clue.value, each.value) >= SAME_NAME for each in headings)
    )
    return first(
        _titled_part(page),
        alike,
        headings,
        declared,
        page.state_clues("name", "title"),
        page.declared.meta("og:title"),
    )


def _titled_part(page: ProductPage) -> Iterator[Clue]:
    """The heading less a short prefix that the page's title lacks, and that is often only for screen readers."""
    for heading in page.layout.headings[:1]:
        if len(span := page.layout.spans[heading]) == 2:
            prefix, rest = (page.layout.runs[each].text for each in span)
            if (
                len(prefix) < len(rest)
                and page.titles
                and all(title.startswith(rest) for title in page.titles)
            ):
                yield shown(rest, 1, heading)


def brand(page: ProductPage) -> Verdict:
    clues = [*page.declared.meta("product:brand", "og:brand", weight=META)]
    for own in page.products:
        for key, weight in (("brand", DECLARED), ("manufacturer", META)):
            clues += own.item.clues(key, weight=weight)
            clues += (clue for each in own.item.items(key) for clue in each.clues("name", weight=weight))
    clues += page.state_clues("brand", "brandname", "itembrand", "vendor")
    clues += (
        c for product in page.state.products for each in product.inner("brand") for c in each.clues("name")
    )
    for match, position in page.labelled(_LABELLED_BRAND):
        layout = page.layout
        if layout.are_close(layout.run_at(match.start()), position, 3) or ":" in match[0]:
            is_maker = re.match("manufacturer|hersteller", match[0])
            text = layout.text[slice(*match.span("value"))]
            clues.append(shown(text, 1.4 if is_maker else META, layout.runs[position].element))
    return weigh(clue for clue in _as_text(clues) if not _NO_BRAND.search(clue.value))


def image(page: ProductPage) -> Verdict:
    declared = (clue for own in page.products for item in (own.item, *own.variants) for clue in item.images())
    tags = page.declared.meta("og:image", "og:image:secure_url", "twitter:image")
    others = (declared, (tag for tag in tags if not _NO_PHOTO.search(tag.value)), _pictures(page))
    in_state = page.state_clues("image", "imageurl", "featuredimage")
    return first(*(web_addresses(clues, page.document) for clues in (*others, in_state)))


def description(page: ProductPage) -> Verdict:
    declared = (clue for own in page.products for clue in own.item.clues("description"))
    tags = page.declared.meta("og:description", "description")
    return first(*map(_as_text, (declared, _described(page), page.state_clues("description"), tags)))


def _as_text(clues: Iterable[Clue]) -> Iterator[Clue]:
    """Without the HTML that templates leave in data. Of a link, its words are meant and not its address."""
    for clue in clues:
        text, element = unescape(str(clue.value)), clue.place.element
        if " " not in text and text.count("%20") > 1:
            text = collapse(unquote(text))
        if element is not None and element.tag == "a" and clue.place.attribute == "href":
            clue, text = clue._replace(place=clue.place._replace(attribute="")), readable_text(element)
        elif _TAG.search(text) and clue.place.origin != "page text":
            text = readable_text(parse_html(text.encode(errors="replace").decode()))
        if text and not isinstance(clue.value, bool):
            yield clue._replace(value=text)


def _pictures(page: ProductPage) -> Iterator[Clue]:
    titles = [readable_text(each) for each in page.layout.headings[:1]]
    for picture in page.document.root.iter("img"):
        alt = picture.get("alt", "")
        is_of_it = any(len(alt) > len(title) / 2 and likeness(alt, title) >= SAME_NAME for title in titles)
        if is_of_it and not any(map(page.layout.leads_away, picture.iterancestors("a"))):
            yield from (
                shown(picture.get(key), 1, picture, key) for key in ("data-src", "src") if picture.get(key)
            )


def _described(page: ProductPage) -> Iterator[Clue]:
    for element in page.document.root.iter("div", "section", "p"):
        is_candidate = "escription" in element.get("class", "") + element.get("id", "")
        if (
            is_candidate
            and words.DESCRIPTION_NAME.search(names_of(element))
            and not page.layout.is_elsewhere(element)
        ):
            span = page.layout.spans.get(element, range(0))
            holds_more = (
                any(each.position in span for each in page.prices[:1]) or element.find(".//h1") is not None
            )
            if not holds_more and len(text := readable_text(element)) > 20:
                yield shown(text, 1, element)
