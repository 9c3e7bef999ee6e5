"""Puts a page's words into lines, and a line's words into phrases. Places are in points, with y growing downwards."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter

from scrapeline.extract.superscripts import RAISED_DIGITS

# Gaps, as shares of the text's height. A space is about 0.25, and 0.55 in a typewriter's font.
_LEAST_SPACE = 0.2
_WIDER_THAN_A_SPACE = 0.4
_WIDER_THAN_ANY_SPACE = 0.8


@dataclass(slots=True)
class Word:
    """Characters that touch each other."""

    text: str
    left: float
    right: float
    top: float
    bottom: float
    order: int
    """Among the page's words, as they are drawn."""
    spaces: int = 0
    """How many were written before it."""
    is_upright: bool = True

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2


@dataclass(slots=True)
class Phrase:
    """Words of one line that are only a space apart."""

    words: list[Word]
    left: float
    right: float

    @classmethod
    def of(cls, words: list[Word]) -> "Phrase":
        return cls(words, min(word.left for word in words), max(word.right for word in words))

    @property
    def text(self) -> str:
        return joined(self.words)


@dataclass(slots=True)
class Line:
    phrases: list[Phrase]
    middle: float
    height: float

    @property
    def text(self) -> str:
        return " ".join(phrase.text for phrase in self.phrases)


def lines_of(words: Iterable[Word]) -> list[Line]:
    lines: list[Line] = []
    members: list[Word] = []
    middle = height = 0.0
    for word in sorted(words, key=lambda word: word.top + word.bottom):
        if members and word.middle - middle > 0.45 * min(
            max(height, word.height), 2 * min(height, word.height)
        ):
            lines.append(Line(_phrases(members), middle, height))
            members, height = [], 0.0
        if not members or (word.is_upright and height * 1.1 < word.height < height * 2):
            middle, height = word.middle, word.height  # The line began with a raised mark.
        members.append(word)
    return [*lines, Line(_phrases(members), middle, height)] if members else lines


def _phrases(words: list[Word]) -> list[Phrase]:
    # Runs are found in the order of drawing, since a text that is too long for its cell overlaps the next.
    runs: list[Phrase] = []
    for word in sorted(words, key=attrgetter("order")):
        if runs and _follows(runs[-1].words[-1], word):
            runs[-1].words.append(word)
            runs[-1].left, runs[-1].right = min(runs[-1].left, word.left), max(runs[-1].right, word.right)
        else:
            runs.append(Phrase([word], word.left, word.right))
    phrases: list[Phrase] = []
    for run in sorted(runs, key=attrgetter("left")):
        if phrases and run.left > phrases[-1].right - 1 and _follows(phrases[-1].words[-1], run.words[0]):
            phrases[-1] = Phrase(phrases[-1].words + run.words, phrases[-1].left, run.right)
        else:
            phrases.append(run)
    return phrases


def _gap(before: Word, word: Word) -> float:
    """As a share of the height. Hebrew and Arabic go on to the left."""
    is_leftward = "\u0590" <= word.text[0] <= "\u08ff" or "\u0590" <= before.text[-1] <= "\u08ff"
    gap = max(word.left - before.right, before.left - word.right) if is_leftward else word.left - before.right
    return gap / max(before.height, word.height)


def _follows(before: Word, word: Word) -> bool:
    gap, height = _gap(before, word), max(before.height, word.height)
    if gap > _WIDER_THAN_ANY_SPACE:
        return False
    widest = _WIDER_THAN_ANY_SPACE if word.spaces == 1 else _WIDER_THAN_A_SPACE
    # In a typewriter's font a space is as wide as a letter.
    is_a_letter_wide = all(
        abs((w.right - w.left) / len(w.text) / height - gap) < 0.02 for w in (before, word)
    )
    return before.is_upright and word.is_upright and (-_LEAST_SPACE < gap < widest or is_a_letter_wide)


def joined(words: Sequence[Word]) -> str:
    """A wide gap is kept as a line break. Raised digits stay raised, so that 120 with a mark 1 is not 1201."""
    pieces = [words[0].text]
    for before, word in pairwise(words):
        is_raised = word.height < 0.85 * before.height and word.bottom < before.bottom - 0.2 * before.height
        is_raised |= pieces[-1][-1] in "⁰¹²³⁴⁵⁶⁷⁸⁹" and abs(word.bottom - before.bottom) < 0.1
        is_apart = abs(gap := _gap(before, word)) > _LEAST_SPACE or (word.spaces and gap > _LEAST_SPACE / 3)
        between = "\n" if gap > _WIDER_THAN_ANY_SPACE else " " * bool(is_apart)
        pieces.append(between + (word.text.translate(RAISED_DIGITS) if is_raised else word.text))
    return "".join(pieces)
