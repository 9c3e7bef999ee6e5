"""Reads an article from its page: the text by trafilatura, and the rest from what the page declares, if it does."""

import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date
from itertools import islice
from typing import Any

from scrapeline.extract.auto.clues import Clue, CluePlace, Reading, first, tag_of
from scrapeline.extract.auto.declared import Declarations, DeclaredItem, is_filled, web_addresses
from scrapeline.extract.documents.document import Document
from scrapeline.extract.documents.text import collapse, readable_text
from scrapeline.extras import require_article_reader

ARTICLE_TYPES = frozenset(
    {"article", "newsarticle", "blogposting", "techarticle", "scholarlyarticle", "report", "liveblogposting"}
    | {f"{kind}newsarticle" for kind in ("analysis", "background", "opinion", "reportage", "review")}
)
_LEAST_TEXT, _LEAST_PARAGRAPH = 250, 80
_CUT_HEADLINE = 100
"""Search engines once asked for 110 characters at most."""
_TEASERS = "count(//*[self::h2 or self::h3][.//a[@href] or parent::a[@href]][not(ancestor::aside)])"
_ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_LANGUAGE = re.compile(r"([a-z]{2,3})(?:[-_][\w-]+)?")
# An extensive search takes any date in the text. The latest would be today, so a reparse could differ.
_DATE_SEARCH = {"extensive_search": False, "original_date": True, "max_date": "2100-01-01"}


def read_article(document: Document) -> Reading:
    declared = Declarations(document)
    items = [item for item, placed in declared.items(ARTICLE_TYPES) if not placed.is_related()]
    own = items if len({item.text("headline", "name") for item in items}) < 3 else []
    found = _extracted(document)
    text = "\n".join(filter(None, map(collapse, (found.get("text") or "").splitlines())))
    if why_not := _why_not_an_article(document, declared, text, has_item=bool(own)):
        return Reading({}, why_not)

    def extracted(key: str) -> list[Clue]:
        return [Clue(found[key], 1, CluePlace("trafilatura"))] if is_filled(found.get(key)) else []

    def stated(*names: str) -> Iterator[Clue]:
        return (clue for item in own for clue in item.clues(*names))

    titles = [declared.without_the_site(clue) for clue in (*stated("headline"), *extracted("title"))]
    title = first(_shown_headline(document, titles), titles)
    text = text.removeprefix(f"{title.value}\n")
    dates = (stated("datePublished"), declared.meta("article:published_time"), extracted("date"))
    root = document.root
    languages = (
        stated("inLanguage"),
        [Clue(root.get("lang", ""), 1, CluePlace("attribute", "lang of html", root, "lang"))],
        declared.meta("og:locale", "content-language"),
        [Clue(document.capture.header("Content-Language") or "", 1, CluePlace("header", "Content-Language"))],
    )
    images = ((clue for item in own for clue in item.images()), declared.meta("og:image", "twitter:image"))
    return Reading(
        {
            "title": title,
            "author": first(*map(_authors, own), extracted("author")),
            "published": first(*map(_days, dates)),
            "text": first([Clue(text, 1, CluePlace("trafilatura"))]),
            "language": first(*map(_languages, languages)),
            "image": first(*(web_addresses(clues, document) for clues in images)),
        }
    )


def _extracted(document: Document) -> dict[str, Any]:
    require_article_reader()
    with warnings.catch_warnings(action="ignore"):  # That it cannot fetch through a SOCKS proxy.
        import trafilatura

    # It is given the text and never only a URL, which it would fetch.
    found = trafilatura.bare_extraction(
        document.text,
        url=document.url,
        with_metadata=True,
        include_comments=False,
        date_extraction_params=dict(_DATE_SEARCH),
    )
    return {key: getattr(found, key, None) for key in ("title", "author", "date", "text")}


def _shown_headline(document: Document, titles: list[Clue]) -> Iterator[Clue]:
    """The page's heading, where its data has the same with a section's name added, or cut short."""
    for title in (str(clue.value) for clue in titles[:1]):
        for heading in islice(document.root.iter("h1"), 5):
            text = readable_text(heading, visible=True)
            is_cut = len(title) >= _CUT_HEADLINE and text.startswith(title.rstrip(".…"))
            if is_cut or (len(text) > len(title) / 2 and title.startswith((f"{text} | ", f"{text} • "))):
                yield Clue(text, 1, CluePlace("page text", tag_of(heading), heading))


def _why_not_an_article(document: Document, declared: Declarations, text: str, *, has_item: bool) -> str:
    if not text:
        return "it has no text"
    if has_item:
        return ""
    kind = declared.meta_text("og:type").lower()
    if declared.is_a_list or kind.startswith("product"):
        return "it declares a list or a product"
    if kind == "article":
        return ""
    # In bytes, since a character of Chinese says about as much as three letters.
    sizes = [len(line.encode(errors="replace")) for line in text.splitlines()]
    running = sum(size for size in sizes if size >= _LEAST_PARAGRAPH)
    if sum(sizes) < _LEAST_TEXT or running < sum(sizes) / 4:
        return "it declares none, and has too little running text"
    teasers = document.root.xpath(_TEASERS)
    return "it lists several articles" if teasers > 2 and len(text) / teasers < 400 else ""


def _authors(item: DeclaredItem) -> list[Clue]:
    clues = [*item.clues("author"), *(clue for each in item.items("author") for clue in each.clues("name"))]
    names = dict.fromkeys(str(clue.value) for clue in clues if "://" not in str(clue.value))
    return [clues[0]._replace(value="; ".join(names))] if names else []


def _days(clues: Iterable[Clue]) -> Iterator[Clue]:
    """The day as the publisher's own clock had it."""
    for clue in clues:
        if day := _ISO_DAY.match(str(clue.value)):
            with suppress(ValueError):
                if date.fromisoformat(day[0]).year > 1:  # .NET writes no date as 0001-01-01.
                    yield clue._replace(value=day[0])


def _languages(clues: Iterable[Clue]) -> Iterator[Clue]:
    for clue in clues:
        if tag := _LANGUAGE.fullmatch(str(clue.value).strip().lower()):
            yield clue._replace(value=tag[1])
