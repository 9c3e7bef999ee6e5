"""Writes a table in any format."""

import shutil
import tempfile
from pathlib import Path
from typing import Literal, NamedTuple, Protocol, get_args

from scrapeline.extras import require_extra
from scrapeline.operations.datasets.formats.table import RecordTable
from scrapeline.operations.datasets.formats.text import csv_lines, json_lines
from scrapeline.operations.errors import UsageError

Format = Literal["jsonl", "csv", "parquet", "xlsx"]
FORMATS: tuple[Format, ...] = get_args(Format)
BINARY_FORMATS: tuple[Format, ...] = ("parquet", "xlsx")


class Output(Protocol):
    def write(self, content: bytes, /) -> object:
        """For JSON Lines and CSV it is called once for each row."""


class Exported(NamedTuple):
    records: int
    notes: tuple[str, ...] = ()
    """What a person should know about the file."""


def write_export(table: RecordTable, out: Output, format: Format, *, raw: bool = False) -> Exported:
    if raw and format != "csv":
        raise UsageError(f"--raw is for CSV. In {format} no text is changed, so leave it out.")
    if format in BINARY_FORMATS:
        # Both libraries finish their file even after an error. It would look whole, so it is not passed on.
        with tempfile.TemporaryDirectory(prefix="scrapeline-") as folder:
            draft = Path(folder, f"draft.{format}")
            written = _parquet(table, draft) if format == "parquet" else _workbook(table, draft)
            with draft.open("rb") as whole:
                shutil.copyfileobj(whole, out)
        return written
    count = 0
    for line in csv_lines(table, raw=raw) if format == "csv" else json_lines(table):
        out.write(line.encode(errors="replace"))
        count += 1
    return Exported(count - (format == "csv"))


def _parquet(table: RecordTable, file: Path) -> Exported:
    require_extra("parquet", "Parquet", "pyarrow")
    from scrapeline.operations.datasets.formats.parquet import write_parquet

    return Exported(write_parquet(table, file))


def _workbook(table: RecordTable, file: Path) -> Exported:
    require_extra("xlsx", "A workbook", "xlsxwriter")
    from scrapeline.operations.datasets.formats.workbook import write_workbook

    count, as_text = write_workbook(table, file)
    notes = (
        f"{name}: {values:,} of its values are in text cells, since Excel could not hold them exactly otherwise."
        for name, values in as_text.items()
    )
    return Exported(count, tuple(notes))
