"""Reads the tables that ruling lines draw. Where a line is left out, the cells on its sides are merged."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from operator import itemgetter

from scrapeline.extract.cells import Merged, Stored
from scrapeline.extract.pdf import Line, PdfPage, Phrase, RulingLine, Word
from scrapeline.extract.tables.pdf.wrapping import PrintedRow, TextLine, is_figure, row_of, rows_of, unwrapped

Place = tuple[int, int]

_REACH = 3.0
"""How far a line may stop short of one that it meets."""
_NARROWEST = 4.0
"""Lines that are closer are one double line."""
_MOST_CROSSINGS = 250_000


def ruled_tables(page: PdfPage, lines: Sequence[Line]) -> Iterator[list[list[Stored]]]:
    if len(page.across) * len(page.down) <= _MOST_CROSSINGS:  # More are a map's.
        for across, down in _lattices(page.across, page.down):
            lattice = _Lattice(across, down)
            # One column with a row or two is a box around a text.
            is_a_table = len(lattice.ys) > (1 if len(lattice.xs) > 2 else 3) and len(lattice.xs) > 1
            if is_a_table and (rows := lattice.rows(lines)):
                yield rows


def _lattices(
    across: list[RulingLine], down: list[RulingLine]
) -> list[tuple[list[RulingLine], list[RulingLine]]]:
    """The sets of rules that touch each other, from the top."""
    groups: list[tuple[set[RulingLine], list[RulingLine]]] = []
    for rule in down:
        met = {
            other
            for other in across
            if other.start - _REACH <= rule.at <= other.end + _REACH
            and rule.start - _REACH <= other.at <= rule.end + _REACH
        }
        touched = [group for group in groups if not met.isdisjoint(group[0])]
        groups = [group for group in groups if met.isdisjoint(group[0])]
        if met:
            groups.append((met.union(*(g[0] for g in touched)), [rule, *(r for g in touched for r in g[1])]))
    return sorted((sorted(met), sorted(rules)) for met, rules in groups)


def _borders(rules: list[RulingLine], others: list[RulingLine]) -> tuple[list[float], list[list[RulingLine]]]:
    """Where the borders are, and the rules on each. A table may have no frame, so the others' ends count too."""
    first, last = min(rule.start for rule in others), max(rule.end for rule in others)
    places: list[float] = []
    drawn: list[list[RulingLine]] = []
    for rule in sorted([RulingLine(first, 0, 0), *rules, RulingLine(last, 0, 0)]):
        if not places or rule.at - places[-1] > _NARROWEST:
            places.append(rule.at)
            drawn.append([])
        drawn[-1].append(rule)
    return places, drawn


def _covers(rules: list[RulingLine], start: float, end: float) -> bool:
    middle = (start + end) / 2
    return any(rule.start < middle < rule.end for rule in rules)


class _Lattice:
    def __init__(self, across: list[RulingLine], down: list[RulingLine]) -> None:
        self.xs, self._on_xs = _borders(down, across)
        self.ys, self._on_ys = _borders(across, down)
        self._margins: set[float] = set()
        """The xs at which texts often begin."""

    def rows(self, lines: Sequence[Line]) -> list[list[Stored]]:
        owners = self._owners()
        lefts = Counter(round(phrase.left, 1) for line in lines for phrase in line.phrases)
        self._margins = {left for left, count in lefts.items() if count > 2}
        bands: list[list[TextLine]] = [[] for _ in owners]
        for line in lines:
            band = bisect_right(self.ys, line.middle) - 1
            if not 0 <= band < len(bands):
                continue
            self._part_unruled_cells(line, band, owners[band])
            if cells := self._cells(line, owners[band]):
                bands[band].append(TextLine(cells, line.middle, line.height))
        _part_unruled_labels(owners, bands)
        texts = defaultdict[Place, list[str]](list)
        for band, members in enumerate(bands):
            for member in members:
                for column, text in member.texts.items():
                    texts[owners[band][column]].append(text)
        shared = {owner for b, row in enumerate(owners) for c, owner in enumerate(row) if owner != (b, c)}
        merged = {owner: Merged(unwrapped(texts[owner])) for owner in shared}
        rows: list[list[Stored]] = []
        for band, row in enumerate(owners):
            if _holds_several_rows(bands[band], is_the_body=len(owners) <= 2 and band == len(owners) - 1):
                rows += rows_of(bands[band], len(row))
            elif len(blocks := _blocks(bands[band])) > 1:
                rows += (row_of(block, len(row)) for block in blocks)
            else:
                stored = (merged.get(owner) or unwrapped(texts[owner]) for owner in row)
                rows.append(PrintedRow(stored, bands[band]))
        return rows if texts else []

    def _owners(self) -> list[list[Place]]:
        """For each place, the top left one of its cell."""
        owners: list[list[Place]] = []
        for band, (top, bottom) in enumerate(pairwise(self.ys)):
            row: list[Place] = []
            for column, (left, right) in enumerate(pairwise(self.xs)):
                if column and not _covers(self._on_xs[column], top, bottom):
                    row.append(row[-1])
                elif band and owners[-1][column][1] == column and not _covers(self._on_ys[band], left, right):
                    row.append(owners[-1][column])
                else:
                    row.append((band, column))
            owners.append(row)
        return owners

    def _part_unruled_cells(self, line: Line, band: int, owners: list[Place]) -> None:
        """Rules may leave out a row. Its texts are then no merged cell, but keep to the columns of the others."""
        if len(set(owners)) == len(owners):
            return
        columns = [[bisect_right(self.xs, x) - 1 for x in (p.left + 1, p.right - 1)] for p in line.phrases]
        for owner in set(owners):
            inside = [(a, b) for a, b in columns if 0 <= a < len(owners) and owners[a] == owner]
            if len(set(inside)) > 1 and all(a == b for a, b in inside):
                owners[:] = [(band, column) if each == owner else each for column, each in enumerate(owners)]

    def _cells(self, line: Line, owners: list[Place]) -> dict[int, Phrase]:
        cells = defaultdict[int, list[Word]](list)
        for phrase in line.phrases:
            column, before = -1, None
            for word in phrase.words:
                # A text that runs over a border, and is cut off there by the printer, stays in its own cell.
                if before is None or self._begins_a_cell(before, word):
                    anchor = word.left + min(word.right - word.left, word.height) / 2
                    column = bisect_right(self.xs, anchor) - 1
                if 0 <= column < len(owners):
                    cells[owners[column][1]].append(word)
                before = word
        return {column: Phrase.of(words) for column, words in cells.items()}

    def _begins_a_cell(self, before: Word, word: Word) -> bool:
        if round(word.left, 1) in self._margins:
            return self._has_border(word.left - word.height, word.left)
        return before.right + 0.5 < word.left and self._has_border(before.right, word.left)

    def _has_border(self, left: float, right: float) -> bool:
        return bisect_left(self.xs, left - 0.5) < bisect_right(self.xs, right + 0.5)


def _part_unruled_labels(owners: list[list[Place]], bands: list[list[TextLine]]) -> None:
    """Rules may stop short of a column. It is then no merged cell, but has a text level with each row's others."""
    for column in range(len(owners[0])):
        for owner, members in groupby([*enumerate(row[column] for row in owners)], key=itemgetter(1)):
            used = [band for band, _ in members if bands[band]]
            level = sum(any(_is_level(line, column) for line in bands[band]) for band in used)
            if owner[1] == column and level > 2 and level >= 0.8 * len(used):
                for band in used:
                    owners[band] = [(band, column) if each == owner else each for each in owners[band]]


def _is_level(line: TextLine, column: int) -> bool:
    bottoms = [phrase.words[0].bottom for phrase in line.cells.values()]
    return column in line.cells and len(bottoms) > 1 and max(bottoms) - min(bottoms) < 1


def _blocks(lines: list[TextLine]) -> list[list[TextLine]]:
    """Splits at each empty line after which every column begins anew."""
    columns = {column for line in lines for column in line.cells}
    blocks = [lines[:1]]
    for above, line in pairwise(lines):
        is_centred = len(above.cells) == 1 and abs(lines[0].middle + lines[-1].middle - 2 * line.middle) < 3
        if (
            line.middle - above.middle > 1.7 * line.height
            and len(line.cells) == len(columns) > 2
            and not is_centred
        ):
            blocks.append([])
        blocks[-1].append(line)
    return blocks


def _holds_several_rows(lines: list[TextLine], *, is_the_body: bool) -> bool:
    """Some tables rule off only every fifth row, or none. Wrapped text differs: its figures are on one line."""
    if len(lines) < 2:
        return False
    columns = defaultdict[int, list[str]](list)
    for line in lines:
        for column, text in line.texts.items():
            columns[column].append(text)
    full = sum(len(line.cells) > max(1, len(columns) / 2) for line in lines)
    figures = [len(texts) for texts in columns.values() if all(map(is_figure, texts))]
    if is_the_body and full > 2:
        return True
    return full > 1 and len(columns) > 1 and sum(count > 1 for count in figures) > len(figures) / 2
