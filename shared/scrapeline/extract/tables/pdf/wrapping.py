"""Tells a row's further lines from rows of their own, where no ruling line does."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, takewhile
from math import inf
from statistics import median_high

from scrapeline.extract.cells import Stored, TypedCell
from scrapeline.extract.pdf import Phrase

_WORDS = re.compile(r"[^\W\d]{4}")
_DIGIT = re.compile(r"\d")
_WRITTEN_DATE = re.compile(r"(?:\d{1,2}\S{0,2} )?[^\W\d]+,? (?:\d{1,2}\S{0,3} )?(?:19|20)\d\d")
_GROUPED_BY_CHANCE = re.compile(r"\W*\d{1,3}(?:\n\d{3})+(?:[.,]\d+)?\W*")
"""Joined by spaces, 120 and 450 would read as one number."""
_LEADER = re.compile(r"(?: ?[.…]){4,}")
_WIDEST_LEADING = 1.6
"""Between the lines of one cell, as a share of their height."""


@dataclass
class TextLine:
    cells: dict[int, Phrase]
    """By column."""
    middle: float
    height: float

    @cached_property
    def texts(self) -> dict[int, str]:
        return {column: _LEADER.sub("", phrase.text) for column, phrase in self.cells.items()}

    @property
    def is_crowded(self) -> bool:
        """Whether a cell holds figures that stand far apart, as those of two columns would."""
        return any(sum(is_figure(piece) for piece in text.split("\n")) > 1 for text in self.texts.values())


class PrintedRow(list[Stored]):
    """A row's cells, with the lines that they were read from."""

    def __init__(self, cells: Iterable[Stored], lines: Sequence[TextLine]) -> None:
        super().__init__(cells)
        self.lines = lines


def is_figure(text: str) -> bool:
    """Whether it looks like a number, a date or a code."""
    return bool(_DIGIT.search(text)) and (not _WORDS.search(text) or bool(_WRITTEN_DATE.fullmatch(text)))


def figure_columns(lines: Sequence[TextLine]) -> set[int]:
    lines = [line for line in lines if len(line.cells) > 1]
    used = Counter(column for line in lines for column in line.cells)
    figures = Counter(column for line in lines for column, text in line.texts.items() if is_figure(text))
    return {column for column, count in figures.items() if count > 0.7 * used[column]}


def unwrapped(texts: Sequence[str]) -> Stored:
    """One cell of its lines. A line that ends in a hyphen goes on without a space."""
    text = re.sub(r"(?<=\w[-\u2010])\n", "", "\n".join(texts))
    if _GROUPED_BY_CHANCE.fullmatch(text):
        return TypedCell(text.replace("\n", " "), fault="is several figures in one cell")
    return text.replace("\n", " ")


def rows_of(lines: Sequence[TextLine], width: int, rules: Sequence[float] = ()) -> list[list[Stored]]:
    """`rules` are the ys of any ruling lines. A wide gap gives an empty row, as it would in a sheet."""
    groups = _Grouping(lines, rules).groups()
    gaps = [below[0].middle - above[-1].middle for above, below in pairwise(groups)]
    wide = 1.5 * sorted(gaps)[(len(gaps) - 1) // 2] if gaps else 0
    rows: list[list[Stored]] = []
    for group, gap in zip(groups, [0, *gaps], strict=False):
        if gap > wide:
            rows.append([""] * width)
        rows.append(row_of(group, width))
    return rows


def row_of(lines: Sequence[TextLine], width: int) -> PrintedRow:
    texts = ([line.texts[n] for line in lines if n in line.cells] for n in range(width))
    return PrintedRow(map(unwrapped, texts), lines)


class _Grouping:
    """Each row has one main line, which holds its figures. Any other line joins the nearer of its neighbours."""

    def __init__(self, lines: Sequence[TextLine], rules: Sequence[float]) -> None:
        self._lines, figures = lines, figure_columns(lines)
        self._figures = figures
        self._gaps = [
            inf if any(above.middle < y < below.middle for y in rules) else below.middle - above.middle
            for above, below in pairwise(lines)
        ]
        self._rights = rights_of(lines)
        self._usual = median_high([len(line.cells) for line in lines if len(line.cells) > 1] or [1])
        self._is_main = [
            not figures.isdisjoint(line.cells)
            if figures
            else len(line.cells) > self._usual / 2 and min(self._rights, default=0) in line.cells
            for line in lines
        ]
        # The gap above a full line is one between rows, unless that line is in the middle of its own.
        between = [
            gap
            for index, gap in enumerate(self._gaps)
            if len(lines[index + 1].cells) >= self._usual and (self._is_main[index] or not figures)
        ]
        self._row_gap = median_high(between) if between else max(self._gaps, default=0)

    def groups(self) -> list[list[TextLine]]:
        return self._between_rules() or self._centred() or self._by_nearness()

    def _between_rules(self) -> list[list[TextLine]] | None:
        """If a rule parts every row from the next, lines may wrap however wide their spacing is."""
        starts = [0, *(index + 1 for index, gap in enumerate(self._gaps) if gap == inf)]
        bands = [slice(*ends) for ends in pairwise([*starts, len(self._lines)])]
        if len(bands) < 3 or any(sum(self._is_main[band]) > 1 for band in bands):
            return None
        # No rule may close the last row, and a note may follow it.
        widest = max((gap for gap in self._gaps[: starts[-1]] if gap < inf), default=0) + 0.5
        groups = [[self._lines[0]]]
        for index, (gap, line) in enumerate(zip(self._gaps, self._lines[1:], strict=True)):
            is_near = gap < 1.3 * line.height or self._may_join(index)
            groups += [] if is_near or (gap < widest and self._wraps(index)) else [[]]
            groups[-1].append(line)
        return groups

    def _centred(self) -> list[list[TextLine]] | None:
        """If cells are centred from top to bottom, a row reaches as far under its main line as above it."""
        lines, groups, start, is_shown = self._lines, list[list[TextLine]](), 0, False
        mains = [index for index, is_main in enumerate(self._is_main) if is_main]
        for main, following in pairwise(mains):
            low = 2 * lines[main].middle - lines[start].middle
            end = next((n for n in range(main, following) if abs(lines[n].middle - low) < 1.5), None)
            if end is None:
                return None
            if (
                start < main < end
            ):  # Captions could stand so too, but not around a line that lacks their column.
                above, own, below = (line.cells.keys() for line in lines[main - 1 : main + 2])
                is_shown |= bool((above & below) - own)
            groups.append(list(lines[start : end + 1]))
            start = end + 1
        if not is_shown:
            return None
        # The page may cut the last row, so it need not be even.
        end = mains[-1] + 1
        reach = 2 * lines[mains[-1]].middle - lines[start].middle + 1.5
        while end < len(lines) and (
            lines[end].middle < reach or self._gaps[end - 1] < 1.3 * lines[end].height
        ):
            end += 1
        return [*groups, list(lines[start:end]), *([line] for line in lines[end:])]

    def _by_nearness(self) -> list[list[TextLine]]:
        starts = list(range(len(self._lines)))
        has_main, joined = list(self._is_main), set[int]()
        for index in sorted(range(len(self._gaps)), key=self._closeness):
            start, below = starts[index], index + 1
            are_two_rows = has_main[start] and has_main[below] and not self._is_tucked_under(index)
            if not are_two_rows and self._may_join(index):
                joined.add(below)
                has_main[start] |= has_main[below]
                while below in joined:
                    starts[below] = start
                    below += 1
        groups: list[list[TextLine]] = []
        for index, line in enumerate(self._lines):
            groups += [] if index in joined else [[]]
            groups[-1].append(line)
        return groups

    def _is_tucked_under(self, index: int) -> bool:
        """Whether the line below looks like a row, but is much closer than rows are, as a date's second line is."""
        if not self._is_main[index + 1]:
            return False  # It has joined the row under it.
        above, below = self._lines[index : index + 2]
        has_fewer_figures = self._figures & below.cells.keys() < self._figures & above.cells.keys()
        is_partial = not self._figures or (has_fewer_figures and len(below.cells) < 0.7 * self._usual)
        return is_partial and self._gaps[index] < min(0.8 * self._row_gap, 1.3 * below.height)

    @cached_property
    def _leading(self) -> float:
        """The gap between two lines of one cell, where the table has any that are set close."""
        close = [
            gap
            for gap, line in zip(self._gaps, self._lines, strict=False)
            if 0.8 * line.height < gap < 1.2 * line.height
        ]
        return max(close, default=inf)

    @cached_property
    def _is_set_low(self) -> bool:
        """Whether figures stand on a row's last line, as a spreadsheet prints them, and not on its first."""
        votes = self._is_main[-1] - self._is_main[0]
        for index in range(1, len(self._lines) - 1):
            if not self._is_main[index]:
                votes += self._wraps(index) - self._wraps(index - 1)
        return votes > 0

    def _closeness(self, index: int) -> tuple[float, bool, bool]:
        """Between equal gaps, a line that begins in lower case goes on from the one above."""
        gap = min(self._gaps[index] / self._lines[index].height, 100)
        return (
            round(gap * 8),
            not _begins_small(self._lines[index + 1]),
            self._is_main[index + 1 - self._is_set_low],
        )

    def _may_join(self, index: int) -> bool:
        above, below, gap = self._lines[index], self._lines[index + 1], self._gaps[index]
        if gap > _WIDEST_LEADING * max(above.height, below.height):
            return False
        if len(above.cells) == 1 and above.height > 1.15 * below.height:
            return False  # A title, in larger type.
        if gap < max(0.9 * self._row_gap, 0.8 * below.height) or _begins_small(below):
            return True
        further = index + 1 - self._is_set_low
        if self._is_main[further] or gap > 1.35 * self._leading:
            return False
        # Evenly spaced, text in the first column may be a caption, or a row with no figures.
        return min(self._rights, default=0) not in self._lines[further].cells or self._wraps(index)

    def _wraps(self, index: int) -> bool:
        """Whether the line below could go on from this one, since its first words had no room here."""
        above, below = self._lines[index].cells, self._lines[index + 1].cells
        shared = above.keys() & below.keys()
        if not self._is_main[index] and any(below[n].left > above[n].left + 1 for n in shared if n == 0):
            return False  # A caption, with its rows indented under it.
        is_within = len(shared) == min(len(above), len(below))
        return is_within and all(had_no_room(above[n], below[n], self._rights[n]) for n in shared)


def rights_of(lines: Sequence[TextLine]) -> dict[int, float]:
    """How far the text of each column reaches."""
    rights = dict[int, float]()
    for line in lines:
        for column, phrase in line.cells.items():
            rights[column] = max(rights.get(column, phrase.right), phrase.right)
    return rights


def had_no_room(above: Phrase, below: Phrase, right: float) -> bool:
    """Whether the first word below would have passed the column's right edge on the line above."""
    if below.left < above.left - 1:
        return False  # A caption, set further out than the rows under it.
    first = end = below.words[0]
    for piece in takewhile(lambda word: not word.spaces, below.words[1:]):  # Kerning parts a word.
        end = piece if piece.left - end.right < first.height / 10 else end
    return above.right + first.height / 4 + end.right - first.left > right


def _begins_small(line: TextLine) -> bool:
    return any(text[:1].islower() or text[:1] in "(&" for text in line.texts.values() if not is_figure(text))
