"""Leaves out running headers and footers, which may line up with a table's columns as a row does."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from statistics import median, median_low

from scrapeline.extract.pdf import Line, PdfPage, lines_of
from scrapeline.extract.tables.headings import Wanted

_MOST_LINES = 3
_DEEPEST = 0.2
"""How far a margin may reach into the page."""
_NUMBER = re.compile(r"\d{1,6}")


def without_margins(pages: Iterable[PdfPage], wanted: Wanted) -> Iterator[tuple[PdfPage, list[Line]]]:
    """Each page and its lines, less those that stand apart at its top or foot, and that other pages have too."""
    earlier = set[tuple[int, str]]()
    lined = ((page, lines_of(page.words)) for page in pages)
    for this, following in pairwise(chain(lined, [None])):
        assert this
        page, lines = this
        known = earlier | _all_marks(*following) if following else earlier
        running = [
            line
            for margin in _margins(lines)
            if all(_is_running(line, page, known, wanted) for line in margin)
            for line in margin
        ]
        earlier |= _all_marks(page, lines)
        yield page, [line for line in lines if not any(line is each for each in running)]


def _margins(lines: Sequence[Line]) -> Iterator[Sequence[Line]]:
    """The first few lines and the last few, wherever a wide gap parts them from the rest."""
    gaps = [below.middle - above.middle for above, below in pairwise(lines)]
    usual = median_low(gaps or [0])
    for index, gap in enumerate(gaps, 1):
        if gap > median([2 * lines[index].height, 1.3 * usual, 4 * lines[index].height]):
            yield from (part for part in (lines[:index], lines[index:]) if len(part) <= _MOST_LINES)


def _is_running(line: Line, page: PdfPage, known: set[tuple[int, str]], wanted: Wanted) -> bool:
    if min(line.middle - page.top, page.bottom - line.middle) > _DEEPEST * (page.bottom - page.top):
        return False
    if any(wanted.has_part(phrase.text) for phrase in line.phrases if not phrase.text.isdigit()):
        return False
    numbered = re.compile(rf"Page {page.number}(?: ?(?:of|/) ?\d+)?", re.IGNORECASE)
    return any(numbered.fullmatch(p.text) for p in line.phrases) or not known.isdisjoint(_marks(line, page))


def _all_marks(page: PdfPage, lines: Sequence[Line]) -> set[tuple[int, str]]:
    return {mark for line in (*lines[:_MOST_LINES], *lines[-_MOST_LINES:]) for mark in _marks(line, page)}


def _marks(line: Line, page: PdfPage) -> Iterator[tuple[int, str]]:
    """What it has in common with its like on another page: its place and its text, but for the page's number."""
    place, text = round(line.middle), line.text
    yield place, text
    for number in _NUMBER.finditer(text):
        if int(number[0]) == page.number:
            yield place, f"{text[: number.start()]}\0{text[number.end() :]}"
