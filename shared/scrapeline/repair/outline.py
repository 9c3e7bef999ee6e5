"""A page as runs of text, so that an element can be known by what a reader sees around it."""

import re
from functools import cached_property, lru_cache
from itertools import accumulate

from lxml import etree

from scrapeline.extract.documents.markup import Element
from scrapeline.extract.documents.text import UNSEEN, collapse, readable_text

_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")


class Outline:
    def __init__(self, root: Element) -> None:
        self._runs: list[str] = []
        self._starts: dict[Element, int] = {}
        self._ends: dict[Element, int] = {}
        self._texts: dict[Element, str] = {}
        self._by_letters: dict[str, list[Element]] = {}
        for event, node in etree.iterwalk(root, events=("start", "end", "comment", "pi")):
            if event == "start":
                self._starts[node] = len(self._runs)
                text = None if node.tag in UNSEEN else node.text
            else:
                self._ends[node] = len(self._runs)
                text = node.tail
            if text and not text.isspace():
                self._runs.append(collapse(text))
        self.title = next(map(self.text, root.iter("h1")), None)

    def runs_in(self, element: Element) -> int:
        return self._ends[element] - self._starts[element]

    def letters(self, element: Element) -> str:
        """An element's text without spaces, which is far quicker to get than `text`."""
        letters, offsets = self._letters
        return letters[offsets[self._starts[element]] : offsets[self._ends[element]]]

    def reading_as(self, text: str) -> list[Element]:
        """The elements whose whole text this is."""
        wanted = text.replace(" ", "")
        for each in self._by_size.pop(len(wanted), ()):
            self._by_letters.setdefault(self.letters(each), []).append(each)
        return [each for each in self._by_letters.get(wanted, ()) if self.text(each) == text]

    @cached_property
    def _letters(self) -> tuple[str, list[int]]:
        runs = [run.replace(" ", "") for run in self._runs]
        return "".join(runs), [*accumulate(map(len, runs), initial=0)]

    @cached_property
    def _by_size(self) -> dict[int, list[Element]]:
        """Elements by the length of their text.

        They move to `_by_letters` when that length is first looked up.
        """
        offsets, by_size = self._letters[1], dict[int, list[Element]]()
        for element, start in self._starts.items():
            by_size.setdefault(offsets[self._ends[element]] - offsets[start], []).append(element)
        return by_size

    def before(self, element: Element) -> str:
        return self._runs[start - 1] if (start := self._starts[element]) else ""

    def after(self, element: Element) -> str:
        return self._runs[end] if (end := self._ends[element]) < len(self._runs) else ""

    def text(self, element: Element) -> str:
        if element not in self._texts:
            self._texts[element] = readable_text(element)
        return self._texts[element]


def outline_of(element: Element) -> Outline:
    """The outline of the page that an element is in."""
    return _outline(element.getroottree().getroot())


_outline = lru_cache(maxsize=128)(Outline)


def masked(text: str) -> str:
    """The wording without its numbers, which change from run to run."""
    return _NUMBER.sub("0", text).casefold().strip(" :")
