"""Goes through a PDF's pages, and follows a table from one to the next."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from scrapeline.extract.pdf import PdfPage
from scrapeline.extract.results import UnreadableFile
from scrapeline.extract.tables.grid import Grid, filled
from scrapeline.extract.tables.headings import Wanted, find_heading
from scrapeline.extract.tables.pdf.aligned import AlignedTables
from scrapeline.extract.tables.pdf.cut_rows import rejoined, with_heading_apart
from scrapeline.extract.tables.pdf.margins import without_margins
from scrapeline.extract.tables.pdf.ruled import ruled_tables


def pdf_grids(pages: Iterable[PdfPage], wanted: Wanted) -> Iterator[Grid]:
    held: list[Grid] = []
    """The last page's, whose last row may go on."""
    ends = 0.0, 0.0
    for page, grids in _by_page(pages, wanted):
        if held and grids and held[-1].is_a_table and grids[0].is_a_table:
            _mend_break(held[-1], grids[0], ends, wanted)
        yield from map(_without_lines, held)
        held, ends = grids, (page.top, page.bottom)
    yield from map(_without_lines, held)


def _without_lines(grid: Grid) -> Grid:
    """Records outlast their page, and would keep all its words in memory."""
    return replace(grid, rows=[[*row] for row in grid.rows])


def _mend_break(before: Grid, grid: Grid, ends: tuple[float, float], wanted: Wanted) -> None:
    heading = find_heading(grid.rows, wanted)
    start = heading.end if heading else 0
    if not ((heading or grid.continues) and before.rows and start < len(grid.rows)):
        return
    if whole := rejoined(before.rows, grid.rows[start], *ends):
        before.rows, grid.rows = [*before.rows[:-1], whole], [*grid.rows[:start], *grid.rows[start + 1 :]]


def _by_page(pages: Iterable[PdfPage], wanted: Wanted) -> Iterator[tuple[PdfPage, list[Grid]]]:
    aligned, picture = AlignedTables(wanted), None
    width, has_begun = 0, False
    """`width` is the number of columns of the ruled table that the page before ended with."""
    for page, lines in without_margins(pages, wanted):
        if not page.words:
            picture = picture or (page.number if page.is_a_picture and has_begun else None)
            continue
        name = f"page {page.number}"
        tables, was_width, width = [*ruled_tables(page, lines)], width, 0
        if tables and len(tables[0][0]) == was_width:
            tables[0] = with_heading_apart(tables[0], wanted)
        grids = [Grid(name, rows) for rows in tables]
        is_ruled = False
        for index, grid in enumerate(grids):
            grid.continues = len(grid.rows[0]) == was_width and not (is_ruled and wanted.labels)
            if grid.continues or _has_records(grid, wanted):
                is_ruled, width = True, len(grid.rows[0])
            elif index + 1 < len(grids) and len(grid.rows[0]) == len(grids[index + 1].rows[0]):
                # The heading may have a box of its own.
                was_width = len(grid.rows[0]) if find_heading(grid.rows, wanted) else was_width
        if is_ruled:
            aligned.end()
            # A box around a page's own heading or footer does not end the table.
            found = [grid for grid in grids if len(grid.rows[0]) == width or find_heading(grid.rows, wanted)]
        else:
            found = aligned.read(page, lines)
        if found and picture:
            raise UnreadableFile(
                f"its page {picture}, within the table, is a scan. Reading pictures takes OCR."
            )
        has_begun |= bool(found)
        if not found and wanted.labels:  # For a message that names the headings which the page does have.
            loose = [[phrase.text for phrase in line.phrases] for line in lines]
            found = [*grids, Grid(name, loose, is_a_table=False)]
        yield page, found


def _has_records(grid: Grid, wanted: Wanted) -> bool:
    heading = find_heading(grid.rows, wanted)
    if wanted.labels and not heading:
        return False
    least = 1 if heading and len(grid.rows[0]) == len(wanted.choices) == 1 else 2
    return any(len([*filled(row)]) >= least for row in grid.rows[heading.end if heading else 0 :])
