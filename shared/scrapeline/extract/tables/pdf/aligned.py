"""Reads tables whose columns only line up. The heading says where one begins, and it ends with its pattern."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, product
from statistics import median

from scrapeline.extract.cells import Stored, TypedCell
from scrapeline.extract.pdf import Line, PdfPage, Phrase
from scrapeline.extract.tables.grid import Grid
from scrapeline.extract.tables.headings import MOST_HEADING_ROWS, Wanted, heading_at
from scrapeline.extract.tables.pdf.columns import (
    Strip,
    cut_by_body,
    heading_rows,
    heading_strips,
    in_columns,
    widened,
)
from scrapeline.extract.tables.pdf.wrapping import TextLine, figure_columns, is_figure, rows_of
from scrapeline.extract.tables.rows import NOTE

_WORDS = re.compile(r"[^\W\d]{3}")
_LEADER = re.compile(r"[-=_.…+]{5,}|\|")
_OVERLAPS = "is in a line whose texts run into each other, so their columns cannot be told"


class AlignedTables:
    def __init__(self, wanted: Wanted) -> None:
        self._wanted = wanted
        self._strips: list[Strip] = []
        """The columns of the table that is being read."""
        self._figures: set[int] = set()
        self._usual = 0
        """How many cells its rows mostly fill."""

    def end(self) -> None:
        self._strips = []

    def read(self, page: PdfPage, lines: Sequence[Line]) -> list[Grid]:
        lines = [*filter(None, map(_without_leaders, lines))]
        name, headings, grids = f"page {page.number}", [*self._headings(page, lines)], []
        starts = [*(place.start for place, _ in headings), len(lines)]
        if self._strips and (rows := self._continued(page, lines[: starts[0]])):
            grids.append(Grid(name, rows, continues=True))
        for (place, above), end in zip(headings, starts[1:], strict=True):
            rows = self._begin(page, heading_strips(above), lines[place.stop : end])
            grids.append(Grid(name, heading_rows(above, self._strips, page.across) + rows))
        if not (grids or self._wanted.labels) and (sample := _commonest(lines)):
            # With no heading to know it by, a table's own would be taken for another's.
            is_same = len(self._strips) == len(lines[sample[0]].phrases)
            rows = self._begin(page, heading_strips([lines[sample[0]]]), lines[sample[0] :])
            grids.append(Grid(name, rows, continues=is_same))
        if not grids:
            self.end()
        return grids

    def _headings(self, page: PdfPage, lines: Sequence[Line]) -> Iterator[tuple[range, Sequence[Line]]]:
        """The indexes of each heading's lines, and those lines with a phrase for each cell."""
        floor = 0
        for last, line in enumerate(lines if self._wanted.labels else ()):
            ends = [phrase.words[-1].text for phrase in line.phrases]
            if last < floor or not any(map(self._wanted.has_part, ends + [p.text for p in line.phrases])):
                continue
            for top, body in product(
                range(last, max(last - MOST_HEADING_ROWS, floor - 1), -1), ((), lines[last + 1 : last + 9])
            ):
                window = cut_by_body(lines[top : last + 1], body)
                rows = heading_rows(window, heading_strips(window), page.across)
                if len(rows[0]) > 1 and heading_at(rows, last - top, self._wanted):
                    whole = _whole_heading(lines, range(top, last + 1), floor)
                    yield whole, cut_by_body(lines[whole.start : whole.stop], body)
                    floor = whole.stop
                    break

    def _begin(self, page: PdfPage, headed: list[Strip], lines: Sequence[Line]) -> list[list[Stored]]:
        """The first block of lines sets the table's pattern, and later blocks belong to it while they fit."""
        blocks, first = _blocks(lines), list[Line]()
        while blocks and not any(len(line.phrases) > 1 for line in first):
            first += blocks.pop(0)
        self._strips = widened(headed, first)
        placed = [cells for line in first if (cells := in_columns(line, self._strips))]
        self._figures = figure_columns(placed)
        self._usual = max((len(line.cells) for line in placed), default=len(headed))
        first += self._fitting(blocks)
        self._strips, narrow = widened(headed, first), self._strips
        if len(narrow) != len(self._strips):
            self._figures = figure_columns([c for line in first if (c := in_columns(line, self._strips))])
        return self._rows(page, first)

    def _continued(self, page: PdfPage, lines: Sequence[Line]) -> list[list[Stored]]:
        start = next((index for index, line in enumerate(lines) if self._fits(line)), None)
        if start is None:
            return []
        for above, below in reversed([*pairwise(lines[: start + 1])]):
            if below.middle - above.middle > 2.5 * above.height:
                break
            if len(above.phrases) > 1 and not self._is_wrapped_text(above):
                return []  # Another table's heading.
        body = self._fitting(_blocks(lines[start:]))
        pitch = max((b.middle - a.middle for a, b in pairwise(body[:6])), default=0)
        for above in reversed(lines[:start] if body else ()):  # A row's first lines, or a cut one's last.
            is_near = body[0].middle - above.middle < max(1.1 * pitch, 1.6 * above.height)
            if not (is_near and abs(above.height - body[0].height) < 0.5 and self._is_wrapped_text(above)):
                break
            body.insert(0, above)
        if len(wider := widened(self._strips, body)) == len(self._strips):
            self._strips = wider
        return self._rows(page, body)

    def _is_wrapped_text(self, line: Line) -> bool:
        placed = in_columns(line, self._strips)
        return bool(placed and self._figures and self._figures.isdisjoint(placed.cells))

    def _fitting(self, blocks: Sequence[Sequence[Line]]) -> list[Line]:
        lines: list[Line] = []
        for block in blocks:
            several = [line for line in block if len(line.phrases) > 1]
            is_a_footer = block is blocks[-1] and len(block) == 1 and len(block[0].phrases) < self._usual
            if several and (not self._fits(several[0]) or (is_a_footer and (lines or not self._figures))):
                break
            lines += block if several else ()
        return lines

    def _fits(self, line: Line) -> bool:
        placed = in_columns(line, self._strips)
        if placed is None or placed.is_crowded or len(placed.cells) < max(2, self._usual / 2):
            return False
        figures = [text for column, text in placed.texts.items() if column in self._figures]
        return (
            not self._figures or sum(is_figure(t) or not _WORDS.search(t) for t in figures) > len(figures) / 2
        )

    def _rows(self, page: PdfPage, lines: Sequence[Line]) -> list[list[Stored]]:
        width, left, right = len(self._strips), self._strips[0].left, self._strips[-1].right
        rules = [rule.at for rule in page.across if rule.end - rule.start > (right - left) / 2]
        rows: list[list[Stored]] = []
        run: list[TextLine] = []
        last = max((index for index, line in enumerate(lines) if self._fits(line)), default=-1)
        for index, line in enumerate(lines):
            placed = in_columns(line, self._strips)
            is_prose = placed is None and len(line.phrases) < max(2, self._usual / 2)
            if index > last and (is_prose or NOTE.match(line.text) or _is_set_off(lines, index)):
                break
            if placed:
                run.append(placed)
                continue
            rows += rows_of(run, width, rules)
            run = []
            if any(is_figure(word.text) for word in line.phrases[-1].words[-1:]) or len(line.phrases) > 1:
                rows.append([TypedCell(line.text, fault=_OVERLAPS) for _ in range(width)])
        return rows + rows_of(run, width, rules)


def _without_leaders(line: Line) -> Line | None:
    """Leaves out rules that are typed, and the dots that lead the eye to a figure."""
    kept = ([word for word in phrase.words if not _LEADER.fullmatch(word.text)] for phrase in line.phrases)
    phrases = [Phrase.of(words) for words in kept if words]
    return replace(line, phrases=phrases) if phrases else None


def _is_set_off(lines: Sequence[Line], index: int) -> bool:
    gaps = [below.middle - above.middle for above, below in pairwise(lines[: index + 1])]
    return len(gaps) > 1 and gaps[-1] > 1.3 * median(gaps[:-1]) and gaps[-1] > 1.6 * lines[index].height


def _whole_heading(lines: Sequence[Line], found: range, floor: int) -> range:
    """Adds the lines that only other columns' headings reach, which are close and hold no figures."""

    def belongs(index: int, beside: int) -> bool:
        line = lines[index]
        is_close = abs(line.middle - lines[beside].middle) < 0.8 * line.height
        return is_close and not any(is_figure(phrase.text) for phrase in line.phrases)

    start, stop = found.start, found.stop
    while start > floor and stop - start < MOST_HEADING_ROWS and belongs(start - 1, start):
        start -= 1
    while stop < len(lines) and stop - start < MOST_HEADING_ROWS and belongs(stop, stop - 1):
        stop += 1
    return range(start, stop)


def _blocks(lines: Sequence[Line]) -> list[list[Line]]:
    """Splits lines at the gaps that are much wider than is usual among the first of them."""
    gaps = [below.middle - above.middle for above, below in pairwise(lines)]
    early = sorted(gaps[:12])
    usual = early[(len(early) - 1) * 2 // 3] if early else 0
    blocks: list[list[Line]] = []
    for line, gap in zip(lines, [0, *gaps], strict=False):
        blocks += (
            [[]] if not blocks or gap > median([1.3 * line.height, 1.7 * usual, 5 * line.height]) else []
        )
        blocks[-1].append(line)
    return blocks


def _commonest(lines: Sequence[Line]) -> list[int]:
    """The indexes of the lines that have the commonest number of phrases, if that is over one."""
    counts = Counter(len(line.phrases) for line in lines if len(line.phrases) > 1)
    usual = max(counts, key=lambda count: counts[count] * count, default=0)
    return [index for index, line in enumerate(lines) if len(line.phrases) == usual]
