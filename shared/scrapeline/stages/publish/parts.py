"""Gathers a revision's rows, in order of id, and writes them a part at a time."""

from collections.abc import Iterable, Sequence

from scrapeline.datasets.changes import change_of
from scrapeline.datasets.files import file_id
from scrapeline.datasets.manifest import Manifest, Notes, Part
from scrapeline.datasets.rows import Row
from scrapeline.extract import json_text
from scrapeline.extract.files import files_in, with_downloads
from scrapeline.jobs.ids import new_token
from scrapeline.jobs.job import files_prefix
from scrapeline.jobs.record import Record
from scrapeline.ports import Blobs, Records
from scrapeline.storage.revisions import CHANGES, RECORDS, Revisions
from scrapeline.targets import Target

PART_CHARACTERS = 16_000_000


class PartWriter:
    def __init__(self, revisions: Revisions, manifest: Manifest, base: Manifest | None) -> None:
        self._revisions, self._manifest, self._base = revisions, manifest, base
        self._begin()

    def _begin(self) -> None:
        self._lines: dict[str, list[str]] = {RECORDS: [], CHANGES: []}
        self._size, self.notes = 0, Notes()

    @property
    def is_full(self) -> bool:
        return self._size >= PART_CHARACTERS

    def add(self, old: Row | None, new: Row | None) -> None:
        manifest, base, line = self._manifest, self._base, new.line if new else ""
        if new:
            self._add_line(RECORDS, line)
            if base and (version := new.meta["parser_version"]) in base.definitions:
                manifest.definitions.setdefault(version, base.definitions[version])
                manifest.columns.setdefault(version, base.columns.get(version, {}))
        if new is not old and (change := change_of(old, new, base, manifest, line)):
            self._add_line(CHANGES, change.line)
            manifest.changes[change.kind] = manifest.changes.get(change.kind, 0) + 1

    def _add_line(self, kind: str, line: str) -> None:
        self._lines[kind].append(line)
        self._size += len(line)

    def flush(self, last: str) -> None:
        manifest, records, changes = self._manifest, self._lines[RECORDS], self._lines[CHANGES]
        # The token keeps a publisher that stalled from writing over its successor's part.
        name = f"{len(manifest.parts):05}-{new_token()[:6]}"
        part = Part(name, last, len(records), len(changes), self.notes != Notes())
        for kind, lines in self._lines.items():
            if lines:
                self._revisions.write_lines(manifest.revision, kind, part, lines)
        if part.has_notes:
            self._revisions.write_notes(manifest.revision, part, self.notes)
        if records or changes or part.has_notes:
            manifest.parts.append(part)
        self._begin()


def relocated(row: Row, folder: str) -> Row:
    """With its files' `location` in `folder`, which is another one after the project has moved or been copied."""
    if '"sha256": "' not in row.values:
        return row
    values = json_text.loads(row.values)
    moved = [
        file
        for file in files_in(values)
        if f"/{file['sha256']}" in str(file["location"]) and not file["location"].startswith(folder)
    ]
    for file in moved:
        file["location"] = folder + file["location"].rpartition("/")[2]
    return row._replace(values=json_text.dumps(values)) if moved else row


def files_folder(blobs: Blobs, target: str) -> str:
    return blobs.uri(files_prefix(target)).removesuffix("/") + "/"


def rows_of(
    table: Records, target: Target, records: Sequence[Record], *, as_in: Iterable[Row] = (), owner: str = ""
) -> dict[str, Row]:
    """By id. A field of type `file` gets the latest download of its URL, or the one that a row of `as_in` has."""
    wanted = {url: file_id(target, url, owner=owner) for record in records for url in record.files}
    found = table.get(set(wanted.values())) if wanted else {}
    downloads = {url: json_text.loads(found[id].values) for url, id in wanted.items() if id in found}
    for row in as_in if wanted else ():
        downloads |= {file["url"]: file for file in files_in(json_text.loads(row.values))}
    rows = {record.id: Row.of(record) for record in records}
    for record in records:
        if record.files:
            values = json_text.dumps(with_downloads(json_text.loads(record.values), downloads))
            rows[record.id] = rows[record.id]._replace(values=values)
    return rows
