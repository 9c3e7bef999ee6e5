"""A target's records as JSON Lines, CSV or Parquet, streamed."""

import csv
import io
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO, Protocol

from scrapeline.datasets.rows import META_FIELDS, Row
from scrapeline.extract import json_text
from scrapeline.extras import install_command
from scrapeline.operations.datasets.history import History
from scrapeline.operations.errors import UsageError
from scrapeline.operations.text import json_line
from scrapeline.operations.workspace import Workspace
from scrapeline.pipeline.batches import chunks
from scrapeline.stages.publish import files_folder, relocated, rows_of
from scrapeline.storage.revisions import Revisions
from scrapeline.targets import Field, Target, TargetError
from scrapeline.targets.errors import suggest

FORMATS = ("jsonl", "csv", "parquet")
_AT_ONCE = 100
# Spreadsheets also take the full-width forms as the start of a formula.
_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


class Output(Protocol):
    def write(self, text: str, /) -> object:
        """Called once for each row."""


class Export:
    """The published records; those of an earlier dataset; or, if `live`, the newest valid ones.

    Each method returns how many it wrote.
    """

    def __init__(
        self,
        workspace: Workspace,
        name: str,
        *,
        page: str | None = None,
        live: bool = False,
        as_of: str | None = None,
    ) -> None:
        if live and as_of:
            raise UsageError("Ask for the live records or for an earlier dataset, and not both.")
        self._backend, self._name = workspace.pipeline.backend, workspace.known(name)
        self._page, self._live = page, live
        self._revision = (
            History(workspace, name).as_of(as_of) if as_of else workspace.pipeline.states.get(name).dataset
        )
        self._target: Target | None = None
        # Stored records can be exported even if the target's file is broken or gone.
        with suppress(TargetError):
            self._target = workspace.target(name)
        pages = self._target.pages if self._target else {}
        if page and pages and page not in pages and next(self.rows(), None) is None:
            raise UsageError(f"--page: {name} has no page type {page!r}; {suggest(page, list(pages))}")
        self._declared: dict[str, list[Field]] = {}
        for kind in (kind for kind in pages if page in (None, kind)):
            for field, spec in pages[kind].fields.items():
                self._declared.setdefault(field, []).append(spec)

    def rows(self, *, after: str = "") -> Iterator[Row]:
        """In order of id."""
        folder = files_folder(self._backend.blobs, self._name)
        return (relocated(row, folder) for row in self._all_rows(after) if self._page in (None, row.page))

    def row(self, id: str) -> Row | None:
        row = next(self.rows(after=f"{max(int(id, 16) - 1, 0):032x}"), None)
        return row if row and row.id == id else None

    def _all_rows(self, after: str) -> Iterator[Row]:
        table = self._backend.records
        if self._live:
            for records in chunks(table.scan(self._name, after=after), _AT_ONCE):
                yield from (
                    rows_of(table, self._target, records).values() if self._target else map(Row.of, records)
                )
        elif self._revision:
            yield from Revisions(self._backend.blobs, self._name).rows(self._revision, after=after)

    def jsonl(self, out: Output) -> int:
        count = 0
        for row in self.rows():
            out.write(json_line(row.line) + "\n")
            count += 1
        return count

    def csv(self, out: Output) -> int:
        # The header comes first, and older records may have other fields, so read twice rather than buffer.
        columns = dict.fromkeys(self._declared)
        for row in self.rows():
            columns.update(dict.fromkeys(json_text.loads(row.values)))
        writer, count = csv.writer(out), 0
        writer.writerow(_cell(name) for name in (*columns, *(f"_meta.{name}" for name in META_FIELDS)))
        for row in self.rows():
            values = json_text.loads(row.values)
            writer.writerow(map(_cell, (*map(values.get, columns), *map(row.meta.get, META_FIELDS))))
            count += 1
        return count

    def parquet(self, out: BinaryIO) -> int:
        try:
            from scrapeline.operations.datasets.parquet import write_parquet
        except ImportError:
            raise UsageError(
                f"Parquet needs an extra. Install it with: {install_command('parquet')}"
            ) from None
        return write_parquet(lambda: (json_text.loads(row.line) for row in self.rows()), self._declared, out)

    def table(self) -> Any:
        """A `pyarrow.Table`. It is read from a Parquet export, so that the two have the same types."""
        self.parquet(file := io.BytesIO())
        return import_module("pyarrow.parquet").read_table(file)

    def save(self, file: Path, format: str | None = None) -> int:
        """Replaces the file once the export is whole. Without a format, its suffix names one."""
        if (format := format or file.suffix.lower()[1:]) not in FORMATS:
            raise UsageError(
                f"{file.name} names no format. End it with one of these, or give one: {', '.join(FORMATS)}."
            )
        if not file.parent.is_dir():
            raise UsageError(f"{file} cannot be written, since there is no folder {file.parent}.")
        with tempfile.TemporaryDirectory(dir=file.parent, prefix=".") as folder:
            draft = Path(folder) / "draft"
            if format == "parquet":
                with draft.open("wb") as binary:
                    count = self.parquet(binary)
            else:
                with draft.open("w", encoding="utf-8", newline="") as text:
                    count = self.csv(text) if format == "csv" else self.jsonl(text)
            draft.replace(file)
        return count


def _cell(value: object) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        return json_text.dumps(value)
    runs_as_formula = value.lstrip().startswith(_FORMULA_STARTS) or value.startswith(("\t", "\r"))
    return "'" + value if runs_as_formula else value
