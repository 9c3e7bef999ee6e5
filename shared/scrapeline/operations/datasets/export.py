"""A target's records, streamed or written as a file."""

import io
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from scrapeline.datasets.columns import merged_columns
from scrapeline.datasets.rows import Row
from scrapeline.operations.datasets.formats import (
    FORMATS,
    Declared,
    Exported,
    Format,
    Output,
    RecordTable,
    check_path,
    write_export,
)
from scrapeline.operations.datasets.history import History
from scrapeline.operations.datasets.matching import matching
from scrapeline.operations.errors import Interrupted, UsageError
from scrapeline.operations.workspace import Workspace
from scrapeline.pipeline.batches import chunks
from scrapeline.stages.publish import files_folder, relocated, rows_of
from scrapeline.storage.columns import dataset_columns
from scrapeline.storage.revisions import DamagedRevision, Revisions
from scrapeline.targets import Target, TargetError
from scrapeline.targets.errors import suggest

_AT_ONCE = 100


def check_page_type(workspace: Workspace, name: str, page: str) -> None:
    """Call it once no record of that type has been found, since records may outlast their page type."""
    with suppress(TargetError):
        if (pages := workspace.target(name).pages) and page not in pages:
            raise UsageError(f"--page: {name} has no page type {page!r}; {suggest(page, list(pages))}")


class Export:
    """The published records; those of an earlier dataset; or, if `live`, the newest valid ones.

    With `search`, only those that `browse` would find. Once `stop` is set, reading raises `Interrupted`.
    """

    def __init__(
        self,
        workspace: Workspace,
        name: str,
        *,
        page: str | None = None,
        live: bool = False,
        as_of: str | None = None,
        search: str = "",
        stop: threading.Event | None = None,
    ) -> None:
        if live and as_of:
            raise UsageError("Ask for the live records or for an earlier dataset, and not both.")
        self._backend, self.name = workspace.pipeline.backend, workspace.known(name)
        self._page, self._live, self._search, self._stop = page, live, search, stop
        self._revision = (
            History(workspace, name).as_of(as_of) if as_of else workspace.pipeline.states.get(name).dataset
        )
        self._target: Target | None = None
        # Stored records can be exported even if the target's file is broken or gone.
        with suppress(TargetError):
            self._target = workspace.target(name)
        if page and self._target and page not in self._target.pages and next(self.rows(), None) is None:
            check_page_type(workspace, name, page)

    def rows(self, *, after: str = "") -> Iterator[Row]:
        """In order of id."""
        folder = files_folder(self._backend.blobs, self.name)
        rows = (row for row in self._until_stopped(self._all_rows(after)) if self._page in (None, row.page))
        if self._search:
            lines = matching((row.line.encode() for row in rows), page=None, search=self._search, where={})
            rows = (Row.from_line(line.decode()) for line in lines)
        return (relocated(row, folder) for row in rows)

    def row(self, id: str) -> Row | None:
        row = next(self.rows(after=f"{max(int(id, 16) - 1, 0):032x}"), None)
        return row if row and row.id == id else None

    def check_fields(self, names: Iterable[str]) -> None:
        """Refuses a name that no page type declares and no record has. Dots may lead into a nested value."""
        declared = merged_columns(self._declared().pages.values())
        for name in names:
            check_path(name, declared, self.rows())

    def _until_stopped(self, rows: Iterator[Row]) -> Iterator[Row]:
        for row in rows:
            if self._stop and self._stop.is_set():
                raise Interrupted(
                    "The export was stopped before it was whole. Page through the records, or use the `export` command."
                )
            yield row

    def _all_rows(self, after: str) -> Iterator[Row]:
        table = self._backend.records
        if self._live:
            for records in chunks(table.scan(self.name, after=after), _AT_ONCE):
                yield from (
                    rows_of(table, self._target, records).values() if self._target else map(Row.of, records)
                )
        elif self._revision:
            yield from Revisions(self._backend.blobs, self.name).rows(self._revision, after=after)

    def write(
        self, out: Output, format: Format, *, fields: Sequence[str] | None = None, raw: bool = False
    ) -> Exported:
        """`fields` names the columns, and `raw` leaves text in CSV as it is."""
        with self._steady_rows(must_copy=self._live and format != "jsonl") as rows:
            return write_export(RecordTable(rows, self._declared(), fields), out, format, raw=raw)

    def table(self, *, fields: Sequence[str] | None = None) -> Any:
        """A `pyarrow.Table`. It is read from a Parquet export, so that the two have the same types."""
        self.write(file := io.BytesIO(), "parquet", fields=fields)
        return import_module("pyarrow.parquet").read_table(file)

    def save(
        self,
        file: Path,
        format: Format | None = None,
        *,
        fields: Sequence[str] | None = None,
        raw: bool = False,
    ) -> Exported:
        """Replaces the file once the export is whole. Without a format, its suffix names one."""
        if not (
            format := format or next((each for each in FORMATS if file.suffix.lower() == f".{each}"), None)
        ):
            raise UsageError(
                f"{file.name} names no format. End it with one of these, or give one: {', '.join(FORMATS)}."
            )
        if not file.parent.is_dir():
            raise UsageError(f"{file} cannot be written, since there is no folder {file.parent}.")
        with tempfile.TemporaryDirectory(dir=file.parent, prefix=".") as folder:
            with (draft := Path(folder) / "draft").open("wb") as out:
                written = self.write(out, format, fields=fields, raw=raw)
            draft.replace(file)
        return written

    @contextmanager
    def _steady_rows(self, *, must_copy: bool) -> Iterator[Callable[[], Iterator[Row]]]:
        """A table is read once for its columns and again for its values, and live records change meanwhile."""
        if not must_copy:
            yield self.rows
            return
        with tempfile.TemporaryFile() as copy:
            copy.writelines(f"{row.line}\n".encode() for row in self.rows())

            def read() -> Iterator[Row]:
                copy.seek(0)
                return (Row.from_line(line[:-1].decode()) for line in copy)

            yield read

    def _declared(self) -> Declared:
        target, revisions = self._target, Revisions(self._backend.blobs, self.name)
        manifest = None
        # Live records do not depend on the dataset, and are a way to the data when that is damaged.
        with suppress(*([DamagedRevision] if self._live else [])):
            manifest = revisions.manifest(self._revision) if self._revision else None
        own = manifest if manifest and manifest.columns and not (self._live and target) else None
        pages = dataset_columns(self._backend.documents, target, own)
        return Declared(
            {page: columns for page, columns in pages.items() if self._page in (None, page)},
            own.versions if own else {page: target.parser_version(page) for page in pages if target},
            manifest.columns if manifest else {},
            is_binding=self._live or own is not None,
        )
