"""What every format's reader gives: a table as rows of cells, with no knowledge of its heading."""

from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass

from scrapeline.extract.cells import Merged, Stored, TypedCell, cell_of
from scrapeline.extract.documents.markup import Element
from scrapeline.extract.documents.text import collapse, readable_text
from scrapeline.extract.results import UnreadableFile

MOST_CELLS = 5_000_000


@dataclass
class Grid:
    name: str
    """For messages, such as `sheet "2030"` or `page 3`."""
    rows: Sequence[Sequence[Stored]]
    """They may differ in length."""
    elements: Sequence[Element] = ()
    """In HTML, each row's `<tr>`."""
    not_data: Container[int] = ()
    """The indexes of the rows that the format itself marks as headings or totals."""
    continues: bool = False
    """It may be more of the table before it, without a heading of its own."""
    may_shift: bool = False
    """Only separators place its cells, so a row with one too many cannot be trusted."""
    is_a_table: bool = True
    """False for a page's loose text, which serves only to tell what headings it has."""


def text_of(stored: Stored) -> str:
    cell = cell_of(stored)
    if isinstance(cell, str):
        return collapse(cell)
    return collapse(cell.text) if isinstance(cell, TypedCell) else readable_text(cell, visible=True)


def is_blank(stored: Stored) -> bool:
    if isinstance(stored, str):
        return not stored.strip()
    if isinstance(stored, Merged):
        return is_blank(stored.cell)
    if isinstance(stored, Element):
        return not (readable_text(stored) or stored.xpath("boolean(.//@href | .//@src | .//@value)"))
    return False


def filled(cells: Iterable[Stored]) -> Iterator[Stored]:
    """The cells that are not blank, a merged one only once."""
    last = None
    for cell in cells:
        if not (is_blank(cell) or (cell is last and isinstance(cell, Merged))):
            yield (last := cell)


def check_size(cells: int, name: str) -> None:
    if cells > MOST_CELLS:
        raise UnreadableFile(
            f"{name or 'its table'} spans over {MOST_CELLS:,} cells, which is the limit. "
            "Ask the site for a smaller file."
        )


def put(row: list[Stored], index: int, cell: Stored) -> None:
    row.extend([""] * (index + 1 - len(row)))
    row[index] = cell


def merge(rows: list[list[Stored]], areas: Sequence[tuple[range, range]], name: str) -> None:
    """Spreads the first cell of each area, given as its rows and columns, over all of it."""
    width = max(map(len, rows), default=0)
    # A title is often merged over all 16,384 columns.
    within = [
        (down[: max(0, len(rows) - down.start)], across[: max(0, width - across.start)])
        for down, across in areas
    ]
    check_size(sum(len(down) * len(across) for down, across in within), name)
    for down, across in within:
        if down and across and across.start < len(rows[down.start]):
            cell = Merged(rows[down.start][across.start])
            for row in rows[down.start : down.stop]:
                for index in across:
                    put(row, index, cell)
