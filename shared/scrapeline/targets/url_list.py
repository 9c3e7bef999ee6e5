"""Streams the URLs of a plain list or a spreadsheet's export."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from scrapeline.targets.base import project_file
from scrapeline.targets.errors import TargetError
from scrapeline.targets.list_layout import Layout, clean, find_layout, is_url, split_rows, without_comment
from scrapeline.targets.start import Start, check_url
from scrapeline.targets.text_files import UNDECODED, open_text

_SAMPLE_LINES = 500
_SECOND_URL = re.compile(r"[\s,;|]https?://", re.IGNORECASE)
_JSON = re.compile(r"""\s*[\[{][\s\[{]*["']""")


def read_urls(project_root: Path, start: Start) -> Iterator[str]:
    """The start entry's URLs, normalised and in order. Raises TargetError at the first bad row."""
    if start.file is None:
        yield from filter(None, [start.url])
        return
    try:
        path = project_file(project_root, start.file)
    except ValueError as error:
        raise TargetError(f"{start.file}: {error}") from None
    yield from read_list(path, start.file, start.column)


def read_list(path: Path, name: str, column: str | None = None) -> Iterator[str]:
    """As `read_urls`, for any file. Errors call it `name`."""
    try:
        with open_text(path) as file:
            lines = map(without_comment, file)
            sample = _take_sample(lines)
            if _JSON.match("".join(sample)):  # On one line it would pass for a row of cells.
                raise ValueError("the file is JSON; put each URL on a line of its own, or save it as CSV")
            named_csv = name.lower().endswith((".csv", ".tsv"))
            layout = find_layout(sample, heading=column, named_csv=named_csv)
            yield from _urls(chain(sample, lines), layout)
    except OSError as error:
        raise TargetError(f"{name}: cannot be read ({error.strerror}); check its permissions") from None
    except UnicodeError:
        raise TargetError(f"{name}: the text is damaged; save the file again, in UTF-8") from None
    except csv.Error as error:
        raise TargetError(f"{name}: not valid CSV ({error}); look for an unclosed quote") from None
    except ValueError as error:
        raise TargetError(f"{name}: {error}") from None


def _take_sample(lines: Iterator[str]) -> list[str]:
    sample = []
    for line in lines:
        sample.append(line)
        if line.strip():
            break
    return [*sample, *islice(lines, _SAMPLE_LINES)]


def _urls(lines: Iterable[str], layout: Layout) -> Iterator[str]:
    for number, cells in split_rows(lines, layout.separator):
        if number < layout.first_line:
            continue
        try:
            if url := _url_in(cells, layout):
                yield url
        except ValueError as error:
            raise ValueError(f"line {number}: {error}") from None


def _url_in(cells: list[str], layout: Layout) -> str | None:
    if layout.separator:
        _check_row_shape(cells, layout)
    cell = clean(cells[layout.column]) if layout.column < len(cells) else ""
    if not cell or (layout.header and cell == layout.header[layout.column]):
        return None
    if not cell.isascii() and UNDECODED.search(cell):
        raise ValueError('the URL is not UTF-8; save the file with that encoding, or as "CSV UTF-8"')
    if cell.count("://") > 1 and _SECOND_URL.search(cell.partition("?")[0]):
        raise ValueError("there are several URLs in one place; put each on a line of its own")
    return check_url(cell)


def _check_row_shape(cells: list[str], layout: Layout) -> None:
    """Refuses a row whose quotes or separators would cut a URL short, or hide one."""
    if layout.header and any(map(clean, cells[len(layout.header) :])):
        raise ValueError(
            f'there are more cells than headings; quote each cell that holds "{layout.separator}"'
        )
    if len(cells) <= layout.column and any(is_url(cell) for cell in cells):
        raise ValueError(f"the URL is not in column {layout.column + 1}, as the others are; move it there")
    for cell in cells:
        if "\n" in cell and f"{layout.separator}http" in cell.replace("\n", layout.separator or ""):
            raise ValueError("a quote runs on over the URLs that follow; close it")
