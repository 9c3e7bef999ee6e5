"""The page as a shopper sees it: its text in order, the product's heading, and what belongs to other things."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate, islice
from typing import NamedTuple
from urllib.parse import urlsplit

from lxml import etree

from scrapeline.extract.auto.product import words
from scrapeline.extract.documents.document import Document
from scrapeline.extract.documents.markup import Element
from scrapeline.extract.documents.text import collapse, readable_text
from scrapeline.extract.documents.visibility import is_removed

SAME_NAME = 0.7
"""The least `likeness` of two names of one product."""
_NO_TEXT = frozenset(
    {"head", "script", "style", "svg", "template", "noscript", "select", "textarea", "iframe"}
)
_NAMING_ATTRIBUTES = ("class", "id", "itemprop", "data-testid", "data-test", "data-price-type")
_FURNITURE = frozenset({"nav", "footer"})
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W_]+")
# A condition of a style, as in `before:block`, or what stands beside the element, as in `has-old-price`.
_NOT_ITS_NAME = re.compile(r"(?<!\S)[^\s:]*+:\S*|(?<![a-z])(?:has|with)[-_]\S*")
_NO_LETTER = re.compile(r"[\W_]+")
_DIRECTION_MARKS = re.compile("[\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]")
_HEADING_WORTH = {"h1": 1.0, "h2": 0.4, "h3": 0.2}
_CARD_TITLES = frozenset({"h2", "h3", "h4"})
_LONGEST_CARD = 25
_HALF_AS_NEAR = 30


class TextRun(NamedTuple):
    """A stretch of text between two tags."""

    text: str
    element: Element


class PageLayout:
    """Positions and distances count runs."""

    def __init__(self, document: Document, titles: Sequence[str]) -> None:
        self._document = document
        self.runs: list[TextRun] = []
        self.spans: dict[Element, range] = {}
        """The runs that each element holds."""
        self._collect(document.root)
        self.text = "\n".join(run.text for run in self.runs)
        self._starts = list(accumulate((len(run.text) + 1 for run in self.runs), initial=0))
        self.headings = self._headings(titles)
        """The product's heading, and its copies for other widths of screen."""
        self._around_heading = {each for heading in self.headings for each in lineage(heading)}
        self._elsewhere: dict[Element, bool] = {}

    def run_at(self, offset: int) -> int:
        return bisect_right(self._starts, offset) - 1

    def nearness(self, position: int) -> float:
        """From 1 beside the heading or a button to buy, towards 0. What comes before the heading is further."""
        starts = [self.spans[heading].start for heading in self.headings]
        distances = [position - start if position >= start else 3 * (start - position) for start in starts]
        distances += (
            _HALF_AS_NEAR // 3 + abs(position - self.spans[each].start) for each in self.buy_buttons[:1]
        )
        return _HALF_AS_NEAR / (_HALF_AS_NEAR + min(distances, default=position))

    def are_close(self, one: int, other: int, most_runs: int) -> bool:
        """Whether an element of at most so many runs holds both."""
        if not 0 <= min(one, other) <= max(one, other) < len(self.runs):
            return False
        spans = (self.spans[each] for each in lineage(self.runs[one].element))
        return len(next(span for span in spans if other in span)) <= most_runs

    def wrappers(self, element: Element, most_runs: int) -> Iterator[Element]:
        """The element and those around it that hold little else, and whose names so describe it."""
        for each in lineage(element):
            if each is not element and (len(self.spans[each]) > most_runs or each in self._around_heading):
                return
            yield each

    def is_hidden(self, element: Element) -> bool:
        return any(_hides(each) for each in lineage(element) if each not in self._around_heading)

    def is_elsewhere(self, element: Element) -> bool:
        """Whether it is in the site's furniture, or in the card of another product."""
        for each in lineage(element):
            if each in self._around_heading or each.tag == "body":
                break
            if each not in self._elsewhere:
                self._elsewhere[each] = self._is_apart(each)
            if self._elsewhere[each]:
                return True
        return False

    @cached_property
    def buy_buttons(self) -> list[Element]:
        controls = self._document.root.iter("button", "input", "a")
        return [each for each in controls if self._offers_to_buy(each) and not self.is_elsewhere(each)]

    def _offers_to_buy(self, control: Element) -> bool:
        span = self.spans.get(control)
        if span is None or (
            control.tag == "input" and control.get("type") not in ("submit", "button", "image")
        ):
            return False
        label = self.runs[span.start].text if span else control.get("value", "")
        is_named = control.tag != "a" and words.BUY_NAME.search(names_of(control))
        return bool(is_named or (len(label) < 30 and words.BUY.match(label.lower())))

    def _is_apart(self, element: Element) -> bool:
        if element.tag in _FURNITURE:
            return True
        span = self.spans.get(element, range(0))
        is_most_of_the_page = len(span) > len(self.runs) * 0.8
        if words.ELSEWHERE_NAME.search(names_of(element)) and not is_most_of_the_page:
            return True
        if element.tag == "a":
            return self.leads_away(element)
        return 1 < len(span) <= _LONGEST_CARD and self._is_card(element)

    def _is_card(self, element: Element) -> bool:
        """A card links to another page, and has a neighbour like it or links by both a picture and a name."""
        links = [link for link in islice(element.iter("a"), 8) if self.leads_away(link)]
        if not links:
            return False
        pictured = {link.get("href") for link in links if link.find(".//img") is not None}
        named = {link.get("href") for link in links if self.spans.get(link)}
        is_titled = any(
            each.tag in _CARD_TITLES for link in links for each in (*islice(lineage(link), 2), *link)
        )
        # Beside the heading, a picture and a name are more often the brand's.
        is_far = all(
            abs(self.spans[element].start - self.spans[each].start) > _LONGEST_CARD for each in self.headings
        )
        if pictured & named and (is_far or is_titled):
            return True
        siblings = (next(element.itersiblings("*", preceding=back), None) for back in (True, False))
        is_repeated = any(each is not None and self._are_alike(element, each) for each in siblings)
        return is_repeated and (is_titled or element.tag == "li" or element.find(".//img") is not None)

    def _are_alike(self, one: Element, other: Element) -> bool:
        def build(each: Element) -> tuple[object, ...]:
            has = (each.find(f".//{tag}") is not None for tag in ("a", "img"))
            return each.tag, each.get("class", "").split()[:1], {part.tag for part in each}, *has

        sizes = sorted(len(self.spans.get(each, ())) for each in (one, other))
        return sizes[1] <= 2 * sizes[0] and build(one) == build(other)

    def leads_away(self, link: Element) -> bool:
        href = link.get("href", "").strip()
        if not href or href.startswith(("#", "javascript:")) or "cart" in href.lower():
            return False
        there, here = urlsplit(self._document.resolve(href) or ""), urlsplit(self._document.url)
        is_picture = there.path.lower().endswith((".jpg", ".jpeg", ".png", ".webp"))
        is_script = there.path.endswith((".php", ".asp", ".aspx")) and there.query != here.query
        return not is_picture and (there.path != here.path or is_script)

    def _collect(self, root: Element) -> None:
        runs, starts = self.runs, []
        holder: Element | None
        walk = etree.iterwalk(root, events=("start", "end", "comment"))
        for event, element in walk:
            if event == "start":
                starts.append(len(runs))
                if element.tag in _NO_TEXT:
                    walk.skip_subtree()
                    continue
                text, holder = element.text, element
            else:
                if event == "end":
                    self.spans[element] = range(starts.pop(), len(runs))
                text = element.tail
                holder = element.getparent() if text else None
            if holder is None or not text or text.isspace():
                continue
            if text := collapse(text if text.isascii() else _DIRECTION_MARKS.sub("", text)):
                runs.append(TextRun(text, holder))

    def _headings(self, titles: Sequence[str]) -> list[Element]:
        """The elements whose text is most like the page's titles, with a preference for real headings."""
        whole = "\n".join(titles)
        quoted = (run.element for run in self.runs if len(run.text) > 5 and run.text in whole)
        scored = []
        for element in dict.fromkeys(
            [*islice(self._document.root.iter("h1", "h2"), 60), *islice(quoted, 40)]
        ):
            if not 0 < len(self.spans.get(element, ())) < 12:
                continue
            around, text = list(lineage(element)), readable_text(element)
            if element.tag != "h1" and any(each.tag == "h1" for each in around):
                continue
            worth = max(
                _HEADING_WORTH.get(str(element.tag), 0),
                0.6 * bool(words.TITLE_NAME.search(names_of(element))),
            )
            is_link = any(self.leads_away(link) for link in (*around[:2], *element) if link.tag == "a")
            is_trail = any("breadcrumb" in names_of(each) or each.tag in _FURNITURE for each in around[:4])
            fit = max((_overlap(text, title) for title in titles), default=0)
            if fit > 0.3 or element.tag == "h1":
                scored.append((2 * fit + worth - is_link - is_trail, element))
        best = max((score for score, _ in scored), default=0)
        return [element for score, element in scored if score > max(best - 0.05, 0)][:3]


def lineage(element: Element) -> Iterator[Element]:
    yield element
    yield from element.iterancestors()


def names_of(element: Element) -> str:
    """The words of the names that its markup gives an element."""
    return _split(" ".join(filter(None, map(element.get, _NAMING_ATTRIBUTES))))


def likeness(one: str, other: str) -> float:
    """The share of the shorter name that is in the longer, which often adds a brand or a shop."""
    ones, others = _trigrams(one), _trigrams(other)
    return len(ones & others) / (min(len(ones), len(others)) or 1)


def _overlap(one: str, other: str) -> float:
    ones, others = _trigrams(one), _trigrams(other)
    return 2 * len(ones & others) / (len(ones) + len(others) or 1)


@lru_cache(maxsize=256)
def _trigrams(name: str) -> frozenset[str]:
    # Letters and not words, since Chinese and Japanese have no spaces.
    letters = _NO_LETTER.sub("", name[:200].casefold())
    return frozenset(letters[index : index + 3] for index in range(max(len(letters) - 2, bool(letters))))


@lru_cache(maxsize=4096)
def _split(names: str) -> str:
    return _WORD_START.sub(" ", _NOT_ITS_NAME.sub("", names)).lower().strip()


def _hides(element: Element) -> bool:
    classes = element.get("class", "")
    return is_removed(element) or bool(
        words.HIDDEN_NAME.search(classes) and not words.SHOWN_WHEN_WIDE.search(classes)
    )
