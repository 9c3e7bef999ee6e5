"""Reads a CSV, whatever its separator. The right one is that which splits the heading."""

import csv
import io
import re
from collections import Counter
from itertools import islice
from typing import TYPE_CHECKING

from scrapeline.extract.results import UnreadableFile
from scrapeline.extract.tables.grid import Grid, check_size
from scrapeline.extract.tables.headings import MOST_ROWS_ABOVE, Wanted, find_heading

if TYPE_CHECKING:
    from _csv import Reader

# The comma is last, since it is the likeliest to be a part of values.
_SEPARATORS = "\t;|\x1f\x01^~¦§,"
_ALSO_IN_PROSE = ": "
_NO_SEPARATOR = "\uffff"
_SEP_LINE = re.compile(r'"?sep=(.)"?\1*(?:\r\n?|\n)', re.IGNORECASE)
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')
"""How a CSV keeps Excel from dropping leading zeros."""
_SAMPLE = 2**18
csv.field_size_limit(2**30)


def delimited_grid(text: str, wanted: Wanted) -> Grid:
    text = text.rstrip("\0\x1a")
    if stated := _SEP_LINE.match(text):
        separator, text = stated[1], "\n" + text[stated.end() :]
    else:
        separator = _separator(text[:_SAMPLE], wanted)
    check_size(text.count(separator), "")
    rows = _rows(text, separator)
    if '="' in text:
        rows = [[_unwrapped(cell) for cell in row] for row in rows]
    return Grid("", rows, may_shift=True)


def _unwrapped(cell: str) -> str:
    return kept[1] if (kept := _KEPT_AS_TEXT.fullmatch(cell)) else cell


def _reader(text: str, separator: str, *, strict: bool = False, escape: str | None = None) -> "Reader":
    file = io.StringIO(text, newline="")
    return csv.reader(file, delimiter=separator, skipinitialspace=True, strict=strict, escapechar=escape)


def _separator(sample: str, wanted: Wanted) -> str:
    present = [mark for mark in _SEPARATORS + _ALSO_IN_PROSE * (len(wanted.labels) > 1) if mark in sample]
    splits = {mark: [*islice(_reader(sample, mark), MOST_ROWS_ABOVE)] for mark in present}
    likely = sorted(present, key=lambda mark: (mark in _ALSO_IN_PROSE, -_evenness(splits[mark])))
    for mark in likely if wanted.labels else ():
        if (heading := find_heading(splits[mark], wanted)) and len(heading.rows[-1]) > 1:
            return mark
    is_one_column = len(wanted.choices) == 1 and find_heading([*_reader(sample, _NO_SEPARATOR)], wanted)
    return likely[0] if likely and not is_one_column and _evenness(splits[likely[0]]) else _NO_SEPARATOR


def _evenness(rows: list[list[str]]) -> int:
    """How many rows have the commonest number of cells, if that is over one."""
    ((width, count),) = Counter(len(row) for row in rows if row).most_common(1) or [(0, 0)]
    return count if width > 1 else 0


def _rows(text: str, separator: str) -> list[list[str]]:
    for escape in (None, "\\") if '\\"' in text else (None,):
        try:
            return list(_reader(text, separator, strict=True, escape=escape))
        except csv.Error:
            continue
    # A stray quote is harmless within its line. Across lines it may have swallowed rows.
    reader, rows, line = _reader(text, separator), [], 0
    lines = io.StringIO(text, newline="").readlines()
    for row in reader:
        is_cut_off = reader.line_num == len(lines) and lines[-1].count('"') % 2
        if (reader.line_num > line + 1 or is_cut_off) and not _is_sound(
            lines[line : reader.line_num], separator
        ):
            raise UnreadableFile(
                f"the quote that opens in line {line + 1:,} is not closed. It may be cut off."
            )
        rows.append(row)
        line = reader.line_num
    return rows


def _is_sound(lines: list[str], separator: str) -> bool:
    try:
        return bool([*_reader("".join(lines), separator, strict=True)])
    except csv.Error:
        return False
