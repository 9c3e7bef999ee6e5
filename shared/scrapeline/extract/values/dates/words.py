"""Finding the CLDR's words in a text, in scripts with and without spaces."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import Any, Generic, NamedTuple, TypeVar

from scrapeline.extract.values.numbers.digits import plain
from scrapeline.extract.values.numbers.phrases import is_letter

Locales = tuple[str, ...]
"""The locales whose words a text may use. Where they disagree, the first is right."""

Meaning = TypeVar("Meaning")

DAY_MARK = "\ue000"
"""Stands where the day was, in the text that is searched for a time."""

LETTER = r"[^\W\d_]"
# Thai, Lao, Tibetan, Burmese, Khmer, Chinese, Japanese and Korean join words without a space.
UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u2e80-\ud7ff]")
# The CLDR writes ranges with a dash, so it does not have the words that sites use.
RANGE_WORD = (
    r"(?:[-~～〜&至到]|(?<![^\W\d_])(?:to|and|or|through|thru|until|till?|au|à|et|bis|und|al?|a las|hasta|y|e"
    r"|às|até|alle|tot|en|t/m|do|по|до|и)(?![^\W\d_]))"
)


def clean(text: str) -> str:
    """The text with ASCII digits, single spaces and no invisible characters."""
    if not text.isascii():
        text = "".join(char for char in plain(text) if unicodedata.category(char) != "Cf").replace("−", "-")
    return " ".join(text.split())


def lower(text: str) -> str:
    """Lower case of the same length, so that a position holds for both texts."""
    return (
        text.lower() if text.isascii() else text.replace("İ", "i").lower().replace("ı", "i").replace("ς", "σ")
    )


def key(name: str) -> str:
    return lower(clean(name))


def words_of(text: str) -> list[str]:
    if text.isascii():
        return re.findall("[A-Za-z]+", text)
    return "".join(char if is_letter(char) else " " for char in text).split()


def any_of(words: Iterable[str]) -> str:
    """A regular expression that matches any of the words, preferring the longest."""
    return (
        f"(?:{'|'.join(map(re.escape, sorted(set(words), key=lambda word: (-len(word), word)))) or '(?!)'})"
    )


def blanked(text: str, start: int, end: int) -> str:
    return text[:start] + " " * (end - start) + text[end:]


@cache
def cldr(name: str) -> Any:
    """Babel's data for a locale."""
    from babel import Locale

    return Locale.parse(name)


def pattern_parts(pattern: Any) -> list[tuple[str, str]]:
    """A CLDR pattern as pairs of a field, such as "MMM", and the text after it. The first field is empty."""
    pieces = ["", *re.split(r"%\((\w+)\)s", pattern.format)]
    return list(zip(pieces[::2], pieces[1::2], strict=True))


class Hit(NamedTuple, Generic[Meaning]):
    start: int
    end: int
    meaning: Meaning


class PhraseFinder(Generic[Meaning]):
    """Finds whole phrases in a text. One regular expression for hundreds of them is slow to compile."""

    def __init__(self, meanings: Mapping[str, Meaning]) -> None:
        self.meanings = meanings
        self._by_initial: dict[str, list[str]] = {}
        for phrase in sorted(filter(None, meanings), key=len, reverse=True):
            self._by_initial.setdefault(phrase[0], []).append(phrase)

    def find(self, text: str) -> Iterator[Hit[Meaning]]:
        """Yields the phrases from left to right, taking the longest where several begin at one place."""
        end = 0
        for start, char in enumerate(text):
            if start < end or char not in self._by_initial or not _is_boundary(text, start):
                continue
            for phrase in self._by_initial[char]:
                if text.startswith(phrase, start) and _is_boundary(text, start + len(phrase)):
                    end = start + len(phrase)
                    yield Hit(start, end, self.meanings[phrase])
                    break


def _is_boundary(text: str, at: int) -> bool:
    pair = text[max(at - 1, 0) : at + 1]
    return len(pair) < 2 or not (is_letter(pair[0]) and is_letter(pair[1])) or bool(UNSPACED.search(pair))
