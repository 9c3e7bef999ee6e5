"""Finds the row that holds the headings which are asked for, and so the column of each."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from scrapeline.extract.cells import Merged, Stored, cell_of
from scrapeline.extract.documents.markup import Element
from scrapeline.extract.json_text import dumps
from scrapeline.extract.tables.grid import text_of

Column = str | int

MOST_HEADING_ROWS = 6
MOST_ROWS_ABOVE = 2000
_LONGEST_HEADING = 500
_UNSEEN = re.compile(r"[\s\u00ad\u200b-\u200f\u2060\ufeff]+")
_PLAIN_PUNCTUATION = str.maketrans("‘’“”‐‑–—", "''\"\"----")
_MARKS = re.compile(r"[*†‡§¹²³⁰⁴-⁹▲▼△▽↑↓↕⇅]|\[[^]]{1,12}]|\((?:\d{1,2}|[a-z])\)")
_JOINERS = re.compile(r"(?<!\d)[-_:.]|[-_:.](?!\d)|^#(?=.)")


def key_of(text: str) -> str:
    """Equal for texts that differ only in case and spacing."""
    return _UNSEEN.sub("", unicodedata.normalize("NFKC", text).casefold()).translate(_PLAIN_PUNCTUATION)


class _Label(NamedTuple):
    exact: str
    loose: str
    """Without footnote marks, sorting arrows, hyphens and underscores."""


def _label_of(stored: Stored) -> _Label:
    text = bare = text_of(stored)[:_LONGEST_HEADING]
    if isinstance(cell := cell_of(stored), Element) and cell.find(".//sup") is not None:
        bare = "".join(cell.xpath(".//text()[not(ancestor::sup)]"))
    return _Label(key_of(text), _JOINERS.sub("", key_of(_MARKS.sub("", bare))))


@dataclass(frozen=True)
class Wanted:
    choices: tuple[tuple[Column, ...], ...]
    """For each field, its column and those of its fallbacks. A table must have one of each field's."""
    figures: frozenset[Column] = frozenset()
    """The columns that are read as numbers or dates."""
    and_the_rest: bool = False
    """Whether a row also has the other columns, by their own headings, or by number where those do not do."""

    @cached_property
    def labels(self) -> dict[str, _Label]:
        named = (column for choice in self.choices for column in choice if isinstance(column, str))
        return {name: _Label(key_of(name), _JOINERS.sub("", key_of(name))) for name in named}

    @cached_property
    def numbers(self) -> list[int]:
        return [column for choice in self.choices for column in choice if isinstance(column, int)]

    def has_part(self, stored: Stored) -> bool:
        """Whether a cell could be one of the headings, or one line of it."""
        exact, loose = _label_of(stored)
        return any(
            (exact and exact in label.exact) or (loose and loose in label.loose)
            for label in self.labels.values()
        )

    def lacking(self, found: Iterable[Column]) -> list[str]:
        """The fields' headings that are not among those found, as a message names them."""
        present = {*found, *self.numbers}
        return [" or ".join(map(dumps, choice)) for choice in self.choices if present.isdisjoint(choice)]


class Heading(NamedTuple):
    rows: Sequence[Sequence[Stored]]
    end: int
    """The index of the row under it."""
    places: dict[str, list[int]]
    """The indexes of the columns that each heading stands over."""

    def full_name(self, index: int) -> str:
        return " ".join(filter(None, map(text_of, _stack(_spread(self.rows), index))))


def find_heading(rows: Sequence[Sequence[Stored]], wanted: Wanted) -> Heading | None:
    for index in range(min(len(rows), MOST_ROWS_ABOVE)):
        if heading := heading_at(rows, index, wanted):
            return heading
    return None


def heading_at(rows: Sequence[Sequence[Stored]], index: int, wanted: Wanted) -> Heading | None:
    """The heading whose last row is this one, if there is one."""
    if any(map(wanted.has_part, rows[index])):
        for top in range(index, max(index - MOST_HEADING_ROWS, -1), -1):
            places = places_in(rows[top : index + 1], wanted)
            if places and not wanted.lacking(places):
                return Heading(rows[top : index + 1], index + 1, places)
    return None


def places_in(rows: Sequence[Sequence[Stored]], wanted: Wanted) -> dict[str, list[int]]:
    spread = _spread(rows)
    names = [set(_names(rows, spread, index)) for index in range(max(map(len, rows)))]
    places = {}
    for name, label in wanted.labels.items():
        exact = [index for index, own in enumerate(names) if any(label.exact == each.exact for each in own)]
        loose = [index for index, own in enumerate(names) if any(label.loose == each.loose for each in own)]
        if found := exact or (label.loose and loose):
            places[name] = found
    return places


def _names(
    rows: Sequence[Sequence[Stored]], spread: Sequence[Sequence[Stored]], index: int
) -> Iterator[_Label]:
    """A column goes by each cell above it, and by those cells read downwards, as in "2030 Jobs"."""
    yield from (label for label in map(_label_of, _stack(rows, index)) if label.exact)
    for version in (rows, spread) if len(rows) > 1 else ():
        exact = loose = ""
        for label in map(_label_of, reversed(_stack(version, index))):
            if label.exact or exact:
                yield _Label(exact := label.exact + exact, loose := label.loose + loose)
            elif version is spread:
                break


def _stack(rows: Sequence[Sequence[Stored]], index: int) -> list[Stored]:
    cells = [row[index] if index < len(row) else "" for row in rows]
    return [
        cell for n, cell in enumerate(cells) if not (n and isinstance(cell, Merged) and cell is cells[n - 1])
    ]


def _spread(rows: Sequence[Sequence[Stored]]) -> list[Sequence[Stored]]:
    """Gives an upper heading to the blank cells on its right, which is all that a CSV keeps of a merged one."""
    uppers: list[Sequence[Stored]] = []
    for row in rows[:-1]:
        cells: list[Stored] = []
        for cell in (*row, *[""] * (len(rows[-1]) - len(row))):
            cells.append(cell if text_of(cell) or not cells else cells[-1])
        uppers.append(cells)
    return [*uppers, rows[-1]]
