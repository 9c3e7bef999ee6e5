"""Works out, from the first lines of a URL list, how its rows are split and where its URLs are."""

import csv
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from scrapeline.targets.errors import suggest

Row = tuple[int, list[str]]
"""A line number, and the cells of the row that begins there."""

_SEPARATORS = "\t;|,"
_PADDING = " \t\n\xa0\u200b\u202f\u3000\ufeff\x1a"
_QUOTES = {'""', "''", "“”", "‘’", "<>"}
_URL = re.compile(r"https?://", re.IGNORECASE)
_MISTYPED_URL = re.compile(r"\w+:/|/\w|[\w.-]+\.(?!(url|link|href|csv|txt|xlsx?)$)[a-z]{2,}(:\d+)?(/|$)")
# "#;Name" and "#12;Ann" are no comments: they belong to a table that numbers its rows.
_COMMENT = re.compile(rf"^\s*(?:(https?://\S+) +#|#(?!\d*[{_SEPARATORS}])).*")
_USUAL_HEADINGS = {"url", "urls"}


class Layout(NamedTuple):
    separator: str | None
    """None for one URL a line."""
    column: int
    first_line: int
    header: list[str] | None


def without_comment(line: str) -> str:
    """Removes a comment but keeps its line, so that line numbers stay right."""
    return _COMMENT.sub(r"\1", line) if "#" in line else line


def clean(cell: str) -> str:
    cell = cell.strip(_PADDING)
    return cell[1:-1].strip(_PADDING) if cell[:1] + cell[-1:] in _QUOTES else cell


def is_url(cell: str) -> bool:
    return bool(_URL.match(clean(cell)))


def split_rows(lines: Iterable[str], separator: str | None) -> Iterator[Row]:
    if separator is None:
        for number, line in enumerate(lines, 1):
            yield number, [line if line.strip(_PADDING + _SEPARATORS) else ""]
        return
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    number = 1
    for cells in reader:
        yield number, cells
        number = reader.line_num + 1


def find_layout(sample: list[str], *, heading: str | None, named_csv: bool) -> Layout:
    """Works out a list's layout. Raises ValueError if the file could be read in more than one way."""
    separator = next((each for each in _SEPARATORS if _separates(each, sample, named_csv)), None)
    titles, data = _titles_and_data(sample, separator)
    if not data:
        raise ValueError("no URL was found near the top; give one a row, in full: https://example.com/page")
    columns = sorted({index for _, cells in data for index, cell in enumerate(cells) if is_url(cell)})
    header = next((cells for _, cells in reversed(titles) if _is_header(cells, columns[0])), None)
    column = _choose_column(columns, header or [], heading)
    # A first URL that lacks its https:// must be refused, not passed over as a title.
    mistyped = (n for n, cells in titles if column < len(cells) and _MISTYPED_URL.match(cells[column]))
    first_line = next(mistyped, data[0][0])
    if header and (column >= len(header) or _MISTYPED_URL.match(header[column])):
        header = None
    return Layout(separator, column, first_line, header)


def _titles_and_data(sample: list[str], separator: str | None) -> tuple[list[Row], list[Row]]:
    rows = [(number, [clean(cell) for cell in cells]) for number, cells in split_rows(sample, separator)]
    rows = [row for row in rows if any(row[1])]
    first = next((index for index, (_, cells) in enumerate(rows) if any(map(is_url, cells))), len(rows))
    return rows[:first], rows[first:]


def _is_header(cells: list[str], column: int) -> bool:
    return column < len(cells) and bool(cells[column])


def _separates(separator: str, sample: list[str], named_csv: bool) -> bool:
    """Whether this character separates cells here, rather than being part of the URLs."""
    titles, data = _titles_and_data(sample, separator)
    rows = [cells for _, cells in data if any(map(is_url, cells))]
    split = [cells for cells in rows if len(cells) > 1]
    if not split:
        return False
    if any(not is_url(cells[0]) for cells in split):
        return len(split) * 2 > len(rows)
    if separator == "\t":
        return True
    number, top = titles[-1] if titles else (0, [""])
    is_url_heading = top[0].casefold() in _USUAL_HEADINGS
    # A title in prose has a space after its comma, and a header seldom has.
    if len(top) > 1 and (is_url_heading or f"{separator} " not in sample[number - 1]):
        return len(split) * 2 > len(rows)

    # The URL comes first and no header tells: "…/a,b" may be a URL, or a URL and a name.
    rests = [separator.join(cells[1:]) for cells in split]
    if any(" " in rest for rest in rests) or not any(r.strip(separator) for r in rests):
        return True
    if len(split) < len(rows) or is_url_heading:
        return False
    if any(is_url(rest) for rest in rests):
        return True
    if named_csv and any("?" in cells[0] or (cells[0][-1] + cells[1][:1]).isdigit() for cells in split):
        raise ValueError(
            f'line {data[0][0]}: "{separator}" may end the URL or be part of it; add a header row, '
            f'such as "url" or "url{separator}name"'
        )
    return named_csv


def _choose_column(columns: list[int], header: list[str], heading: str | None) -> int:
    names = [name.casefold() for name in header]
    if heading is not None:
        if heading.strip().casefold() in names:
            return names.index(heading.strip().casefold())
        fix = suggest(heading, filter(None, header)) if header else "add a header row"
        raise ValueError(f'there is no column "{heading}"; {fix}')
    if len(columns) == 1:
        return columns[0]
    usual = [index for index in columns if index < len(names) and names[index] in _USUAL_HEADINGS]
    if len(usual) == 1:
        return usual[0]
    shown = ", ".join(f'"{header[index]}"' if index < len(header) else str(index + 1) for index in columns)
    fix = 'name one in the start entry: column = "HEADING", or for `submit`: --column HEADING'
    raise ValueError(f"columns {shown} all hold URLs; {fix if header else f'add a header row, and {fix}'}")
