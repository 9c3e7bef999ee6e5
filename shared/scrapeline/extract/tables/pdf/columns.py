"""The columns of a table without ruling lines: the strips of the page that its heading and its text occupy."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from scrapeline.extract.cells import Merged, Stored
from scrapeline.extract.pdf import Line, Phrase, RulingLine, Word
from scrapeline.extract.tables.grid import text_of
from scrapeline.extract.tables.pdf.wrapping import TextLine, is_figure

_FLUSH = 0.6
"""How far two edges may be apart, and still be set in line."""


@dataclass
class Strip:
    left: float
    right: float
    has_heading: bool = False
    lines: set[int] = field(default_factory=set)
    """The indexes of the lines that have text in it."""

    def absorb(self, other: "Strip") -> None:
        self.left, self.right = min(self.left, other.left), max(self.right, other.right)
        self.has_heading |= other.has_heading
        self.lines |= other.lines


def overlapped(strips: Sequence[Strip | Phrase], by: Strip | Phrase | Word) -> list[int]:
    return [index for index, strip in enumerate(strips) if strip.left < by.right and by.left < strip.right]


def heading_strips(lines: Sequence[Line]) -> list[Strip]:
    """A phrase that stands over several of another line is no column of its own."""
    return _united(
        Strip(phrase.left, phrase.right, has_heading=True)
        for line in lines
        for phrase in line.phrases
        if all(len(overlapped(other.phrases, phrase)) < 2 for other in lines)
    )


def heading_rows(
    lines: Sequence[Line], strips: Sequence[Strip], rules: Sequence[RulingLine]
) -> list[list[Stored]]:
    rows: list[list[Stored]] = [[""] * len(strips) for _ in lines]
    for row, line in zip(rows, lines, strict=True):
        for phrase in line.phrases:
            columns = overlapped(
                strips, _underlined(phrase, line, rules) if line is not lines[-1] else phrase
            )
            cell = Merged(phrase.text)
            for column in columns:
                row[column] = cell if len(columns) > 1 else f"{text_of(row[column])} {phrase.text}".strip()
    return rows


def _underlined(phrase: Phrase, line: Line, rules: Sequence[RulingLine]) -> Strip | Phrase:
    """A heading over several columns often has a rule of its own, which shows how far it reaches."""
    for rule in rules:
        if 0 < rule.at - line.middle < 1.2 * line.height:
            reach = Strip(rule.start, rule.end)
            if [line.phrases[index] for index in overlapped(line.phrases, reach)] == [phrase]:
                return reach
    return phrase


def cut_by_body(lines: Sequence[Line], body: Sequence[Line]) -> list[Line]:
    """Regroups a heading's words where their spacing misleads, by the columns that the rows under it show."""
    fullest = max((len(line.phrases) for line in body), default=0)
    strips = _united(
        Strip(p.left, p.right) for line in body if len(line.phrases) == fullest for p in line.phrases
    )
    return [replace(line, phrases=_by_column(line, strips)) for line in lines]


def _by_column(line: Line, strips: Sequence[Strip]) -> list[Phrase]:
    cells: list[Phrase] = []
    for part in (part for phrase in line.phrases for part in _parts(phrase, strips)):
        if (
            strips
            and cells
            and part.left - cells[-1].right < line.height
            and _nearest(strips, part) == _nearest(strips, cells[-1])
        ):
            part = Phrase.of(cells.pop().words + part.words)
        cells.append(part)
    return cells


def widened(strips: Sequence[Strip], lines: Sequence[Line]) -> list[Strip]:
    """The columns, once the text of these lines is in them. A column may have no heading."""
    found = [Strip(strip.left, strip.right, has_heading=True) for strip in strips]
    for index, line in enumerate(lines):
        for phrase in line.phrases if len(line.phrases) > 1 else ():
            if len(overlapped(strips, phrase)) < 2:
                found.append(Strip(phrase.left, phrase.right, lines={index}))
    columns = _united(found)
    # A heading on the left of its column does not overlap figures on the right. Nor does a figure its "$".
    while gaps := {n: b.left - a.right for n, (a, b) in enumerate(pairwise(columns)) if _are_one(a, b)}:
        # Figures may be nearer to the next heading than to their own, so those with no choice go first.
        _, _, index = min((n - 1 in gaps and n + 1 in gaps, gap, n) for n, gap in gaps.items())
        columns[index].absorb(columns.pop(index + 1))
    return columns


def _are_one(one: Strip, other: Strip) -> bool:
    return one.has_heading != other.has_heading and one.lines.isdisjoint(other.lines)


def _united(strips: Iterable[Strip]) -> list[Strip]:
    united: list[Strip] = []
    for strip in sorted(strips, key=lambda strip: (strip.left, not strip.has_heading)):
        if united and strip.left < united[-1].right and not (strip.has_heading and united[-1].has_heading):
            united[-1].absorb(strip)
        elif united and strip.left < united[-1].right and not united[-1].lines:
            united[-1].absorb(strip)  # Two lines of one heading.
        else:
            united.append(strip)
    return united


def in_columns(line: Line, strips: Sequence[Strip]) -> TextLine | None:
    """None if a text runs from one column into another, as prose does."""
    cells: dict[int, list[Word]] = {}
    for phrase in line.phrases:
        for part in _parts(phrase, strips):
            touched = overlapped(strips, part)
            if (
                len(touched) > 1
            ):  # Columns overlap where one's longest text reaches under the next one's heading.
                touched = [
                    n for n in touched if strips[n].left <= part.left and part.right <= strips[n].right
                ]
                if len(touched) != 1:
                    return None
            cells.setdefault(touched[0] if touched else _nearest(strips, part), []).extend(part.words)
    return TextLine({column: Phrase.of(words) for column, words in cells.items()}, line.middle, line.height)


def _parts(phrase: Phrase, strips: Sequence[Strip]) -> list[Phrase]:
    """Cuts a phrase where a word is set flush with a column, since a full cell may end a space before the next."""
    touched = [strips[index] for index in overlapped(strips, phrase)]
    if len(touched) < 2:
        return [phrase]
    if all(is_figure(word.text) and len(overlapped(strips, word)) == 1 for word in phrase.words):
        return [Phrase.of([word]) for word in phrase.words]
    parts = [[phrase.words[0]]]
    for before, word in pairwise(phrase.words):
        if any(
            (abs(before.right - one.right) < _FLUSH and word.right > other.left and word.left > one.right)
            or (abs(word.left - other.left) < _FLUSH and before.right < other.left)
            for one, other in pairwise(touched)
        ) or (
            abs(phrase.right - touched[-1].right) < _FLUSH and abs(before.right - touched[0].right) < _FLUSH
        ):
            parts.append([])
        parts[-1].append(word)
    return [Phrase.of(words) for words in parts]


def _nearest(strips: Sequence[Strip], phrase: Phrase) -> int:
    return min(
        range(len(strips)), key=lambda n: max(strips[n].left - phrase.right, phrase.left - strips[n].right)
    )
