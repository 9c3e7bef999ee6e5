"""`auto = "article"`."""

import json
import socket

import pytest

from scrapeline.extract.json_text import loads
from scrapeline.extract.results import Mismatch

PARAGRAPHS = [
    "The new kiln was lit on Monday, after a winter in which the potters rebuilt it brick by brick by the river.",
    "It holds three hundred pots, which is twice what the old one did, and it burns a third less wood to fire them.",
    "The first firing will be opened at the end of the month, and visitors are welcome to watch from the yard.",
]
STORY = "<h1>A new kiln</h1>" + "".join(f"<p>{each}</p>" for each in PARAGRAPHS)


def page(body, head=""):
    furniture = '<nav><a href="/">Home</a></nav>', "<footer>Copyright 2019 Wares</footer>"
    return (
        f'<html lang="en-GB"><head>{head}</head><body>{furniture[0]}<article>{body}</article>{furniture[1]}'
    )


@pytest.fixture
def article(extract, monkeypatch):
    def read(html):
        with monkeypatch.context() as patched:
            attempts = []
            patched.setattr(socket, "getaddrinfo", lambda *address, **_: attempts.append(address) or [])
            (item,) = extract(html, 'auto = "article"', url="http://127.0.0.1:9/news/kiln").items
        assert (attempts, item.problems) == ([], ())
        return loads(item.values)

    return read


def test_an_article_has_its_paragraphs_and_what_the_page_declares(article):
    data = {
        "@type": "NewsArticle",
        "headline": "A new kiln",
        "author": [{"name": "The pottery"}, {"name": "The shop"}],
        "datePublished": "2031-05-12T23:30:00-05:00",
        "image": {"url": "/kiln.jpg"},
    }
    assert article(page(STORY, f'<script type="application/ld+json">{json.dumps(data)}</script>')) == {
        "title": "A new kiln",
        "author": "The pottery; The shop",
        "published": "2031-05-12",
        "text": "\n".join(PARAGRAPHS),
        "language": "en",
        "image": "http://127.0.0.1:9/kiln.jpg",
    }


def test_a_date_is_read_from_the_markup_and_never_guessed_from_a_copyright(article):
    assert article(page(f'<time datetime="2031-05-12">Monday</time>{STORY}'))["published"] == "2031-05-12"
    found = article(page(STORY))
    assert (found["title"], found["author"], found["published"]) == ("A new kiln", None, None)


@pytest.mark.parametrize(
    "body",
    [
        "",
        "<h1>Not found</h1><p>Sorry.</p>",
        "".join(f'<h2><a href="/{n}">Story {n}</a></h2><p>{each}</p>' for n, each in enumerate(PARAGRAPHS)),
    ],
)
def test_a_page_with_no_article_or_a_list_of_them_is_a_mismatch(extract, body):
    with pytest.raises(Mismatch, match="auto finds no article"):
        extract(page(body), 'auto = "article"')


@pytest.mark.parametrize("headline", ["A new kiln - Wares", "A new kiln | News"])
def test_the_title_is_without_the_name_of_the_site_or_its_section(article, headline):
    data = json.dumps({"@type": "Article", "headline": headline})
    head = f'<meta property="og:site_name" content="Wares"><script type="application/ld+json">{data}</script>'
    assert article(page(STORY, head))["title"] == "A new kiln"


@pytest.mark.parametrize(
    "head",
    [
        '<meta property="og:type" content="product">',
        '<script type="application/ld+json">{"@type": "CollectionPage"}</script>',
    ],
)
def test_a_page_that_declares_a_product_or_a_list_is_no_article(extract, head):
    with pytest.raises(Mismatch, match="it declares a list or a product"):
        extract(page(STORY, head), 'auto = "article"')
