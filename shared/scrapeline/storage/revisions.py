"""Reads and writes a target's datasets. docs/how-to/dataset-files.md shows the layout."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import dropwhile
from operator import attrgetter
from typing import TypeVar

from isal import igzip, isal_zlib

from scrapeline.datasets.changes import change_of, id_of_change
from scrapeline.datasets.gate.findings import Finding
from scrapeline.datasets.known import ENTRY_BYTES, REQUEST_BYTES, KnownIndex, hinted, packed_request
from scrapeline.datasets.manifest import Manifest, Notes, Part
from scrapeline.datasets.pairing import paired
from scrapeline.datasets.refetch.history import HISTORY_BYTES
from scrapeline.datasets.rows import Row
from scrapeline.jobs import stored
from scrapeline.jobs.ids import new_token
from scrapeline.ports import Blobs, MissingBlob, StoreError, blob_exists
from scrapeline.runs.ids import stamp_of

DATASETS_PREFIX = "datasets/"
RECORDS, CHANGES = "records", "changes"
CURRENT = "current"
_KNOWN, _HISTORIES = "known", "histories"
_GZIP_LEVEL = 2
_GZIP_FORMAT = 16 + isal_zlib.MAX_WBITS
_LARGEST_BUFFER = 32 * 1024 * 1024
"""To begin with, since a damaged file may claim any size."""
_ID = attrgetter("id")

T = TypeVar("T")


class DamagedRevision(StoreError):
    """One of its files has been deleted, or cannot be read."""

    def __init__(self, file: str, *, is_deleted: bool = False) -> None:
        super().__init__(
            f"{file} {'has been deleted' if is_deleted else 'is damaged'}. Restore it from a backup. "
            "Or, if it is of the current dataset, go back to another with `rollback`, and run again."
        )
        self.file, self.is_deleted = file, is_deleted


class Revisions:
    def __init__(self, blobs: Blobs, target: str) -> None:
        self._blobs, self.folder = blobs, f"{DATASETS_PREFIX}{target}/"

    def manifest(self, revision: str) -> Manifest:
        return self._read_json(Manifest, f"{self.folder}{revision}/manifest.json")

    def findings(self, revision: str) -> list[Finding]:
        """Nothing if it is damaged: the commands that show them must still work then."""
        with suppress(DamagedRevision):
            return self.manifest(revision).findings
        return []

    def verify(self, revision: str) -> None:
        """Reads all of it. Raises DamagedRevision."""
        manifest = self.manifest(revision)
        self.known(manifest)
        for part in manifest.parts:
            self.lines(revision, RECORDS, part)
            self.lines(revision, CHANGES, part)
            self.notes(revision, part)

    def exists(self, revision: str) -> bool:
        return bool(revision) and blob_exists(self._blobs, f"{self.folder}{revision}/manifest.json")

    def write_manifest(self, manifest: Manifest) -> None:
        self._blobs.put(f"{self.folder}{manifest.revision}/manifest.json", stored.as_json(manifest).encode())

    def key(self, revision: str, kind: str, part: Part) -> str:
        return f"{self.folder}{revision}/{kind}/{part.name}.jsonl.gz"

    def lines(self, revision: str, kind: str, part: Part) -> list[str]:
        if not getattr(part, kind):
            return []
        key = self.key(revision, kind, part)
        try:
            return self.unpack(key, self.packed(key)).decode().split("\n")[:-1]
        except UnicodeDecodeError:
            raise DamagedRevision(self._blobs.uri(key)) from None

    def packed(self, key: str) -> bytes:
        """A file of lines, as it is stored."""
        return self._read(key)

    def unpack(self, key: str, packed: bytes) -> bytes:
        # A gzip file ends in its content's size. A buffer of that size halves the time.
        size = int.from_bytes(packed[-4:], "little")
        with suppress(isal_zlib.error):  # type: ignore[arg-type]
            content = isal_zlib.decompress(packed, _GZIP_FORMAT, min(size + 1, _LARGEST_BUFFER))
            if len(content) == size:
                return content
        raise DamagedRevision(self._blobs.uri(key))

    def write_lines(self, revision: str, kind: str, part: Part, lines: Sequence[str]) -> None:
        content = "\n".join([*lines, ""]).encode()
        self._blobs.put(self.key(revision, kind, part), igzip.compress(content, _GZIP_LEVEL, mtime=0))

    def rows(self, revision: str, *, after: str = "") -> Iterator[Row]:
        """In order of id."""
        for part in self.manifest(revision).parts:
            if part.last > after:
                yield from (
                    row for row in map(Row.from_line, self.lines(revision, RECORDS, part)) if row.id > after
                )

    def changes(self, first: str, last: str, *, after: str = "") -> Iterator[str]:
        """From one revision to another, as JSON lines in order of id. An empty name stands for no dataset."""
        new = self.manifest(last) if last else None
        if new and new.base == first:
            lines = (
                line for part in new.parts if part.last > after for line in self.lines(last, CHANGES, part)
            )
            return dropwhile(lambda line: id_of_change(line) <= after, lines)
        return self._compared(self.manifest(first) if first else None, new, after)

    def _compared(self, first: Manifest | None, last: Manifest | None, after: str) -> Iterator[str]:
        old, new = (self.rows(side.revision, after=after) if side else () for side in (first, last))
        if judged_by := last or first:
            changes = (change_of(*pair, first, judged_by) for pair in paired(old, new, _ID, _ID))
            yield from (change.line for change in changes if change)

    def row(self, revision: str, record: str) -> Row | None:
        part = self.manifest(revision).part_with(record)
        lines = self.lines(revision, RECORDS, part) if part else ()
        return next(
            (row for row in (Row.from_line(line) for line in lines if record in line) if row.id == record),
            None,
        )

    def notes(self, revision: str, part: Part) -> Notes:
        if not part.has_notes:
            return Notes()
        return self._read_json(Notes, f"{self.folder}{revision}/notes/{part.name}.json")

    def missed(self, manifest: Manifest) -> dict[str, int]:
        return {
            id: runs
            for part in manifest.parts
            for id, runs in self.notes(manifest.revision, part).missed.items()
        }

    def write_notes(self, revision: str, part: Part, notes: Notes) -> None:
        self._blobs.put(f"{self.folder}{revision}/notes/{part.name}.json", stored.as_json(notes).encode())

    def known(self, manifest: Manifest) -> KnownIndex:
        def joined(kind: str, unit: int) -> bytes:
            keys = (f"{self.folder}{manifest.revision}/{kind}/{name}" for name in manifest.known)
            return b"".join(self._read(key, unit=unit) for key in keys)

        pages = joined(_KNOWN, ENTRY_BYTES)
        histories = joined(_HISTORIES, HISTORY_BYTES) if manifest.refetching else b""
        if histories and len(histories) // HISTORY_BYTES != len(pages) // ENTRY_BYTES:
            raise DamagedRevision(self._blobs.uri(f"{self.folder}{manifest.revision}/{_HISTORIES}"))
        return KnownIndex(pages, histories)

    def write_known(self, revision: str, name: str, packed: bytes, histories: bytes) -> None:
        self._blobs.put(f"{self.folder}{revision}/{_KNOWN}/{name}", packed)
        if histories:
            self._blobs.put(f"{self.folder}{revision}/{_HISTORIES}/{name}", histories)

    def copy_known(self, source: Manifest, to: Manifest) -> None:
        to.known, to.refetching = source.known, source.refetching
        for kind in (_KNOWN, _HISTORIES) if source.refetching else (_KNOWN,):
            for name in source.known:
                content = self._read(f"{self.folder}{source.revision}/{kind}/{name}")
                self._blobs.put(f"{self.folder}{to.revision}/{kind}/{name}", content)

    def delete(self, revision: str) -> None:
        self._blobs.delete(list(self._blobs.list(f"{self.folder}{revision}/")))

    def unfinished(self) -> set[str]:
        """The revisions that were begun and have no manifest."""
        keys = (key.split("/") for key in self._blobs.list(self.folder))
        begun = {names[2] for names in keys if names[3] in (RECORDS, CHANGES, "drafts")}
        return begun.difference(self.names())

    def location(self, revision: str) -> str:
        return self._blobs.uri(f"{self.folder}{revision}")

    def files(self, manifest: Manifest, kind: str) -> list[str]:
        """Where other programs find its records, or its changes."""
        return [
            self._blobs.uri(self.key(manifest.revision, kind, part))
            for part in manifest.parts
            if getattr(part, kind)
        ]

    @property
    def symlink(self) -> str:
        """The key of the list of the current dataset's files."""
        return f"{self.folder}{CURRENT}/symlink.txt"

    def show_current(self, revision: str) -> None:
        self._blobs.put(self.symlink, self._listing(revision))

    def shows(self, revision: str) -> bool:
        """Whether that list is right. After the project has moved, it names files in the old folder."""
        with suppress(MissingBlob):
            return self._blobs.read(self.symlink) == self._listing(revision)
        return False

    def _listing(self, revision: str) -> bytes:
        files = self.files(self.manifest(revision), RECORDS) if revision else ()
        return "".join(f"{file}\n" for file in files).encode()

    def names(self) -> list[str]:
        """The revisions that are whole, oldest first."""
        return [key.split("/")[-2] for key in self._blobs.list(self.folder) if key.endswith("/manifest.json")]

    def delete_unused_files(self, manifest: Manifest, *, spare: str = "") -> None:
        """Drafts, and the parts of publishers that died before they could save one."""
        names = {"manifest", *manifest.known, *(part.name for part in manifest.parts)}
        keys = self._blobs.list(f"{self.folder}{manifest.revision}/")
        self._blobs.delete(
            [key for key in keys if key != spare and key.rpartition("/")[2].partition(".")[0] not in names]
        )

    def note_listed(self, run: str, jobs: Iterable[str], with_new_hints: Iterable[str] = ()) -> None:
        """Pages that a run found linked, and had no need to fetch."""
        hints = (hinted(packed_request(job)) for job in with_new_hints)
        if packed := b"".join((*map(packed_request, jobs), *hints)):
            self._blobs.put(f"{self.listed_folder(run)}{hashlib.sha256(packed).hexdigest()[:16]}", packed)

    def notes_of_listed(self, run: str) -> Iterator[str]:
        """Their keys, in order."""
        return self._blobs.list(self.listed_folder(run))

    def read_listed(self, key: str) -> set[bytes]:
        packed = self._read(key)
        return {packed[at : at + REQUEST_BYTES] for at in range(0, len(packed), REQUEST_BYTES)}

    def write_merged_listed(self, revision: str, requests: Iterable[bytes]) -> str:
        """Returns its key. It is deleted with the revision's drafts."""
        self._blobs.put(key := f"{self.folder}{revision}/drafts/listed-{new_token()}", b"".join(requests))
        return key

    def listed_folder(self, run: str) -> str:
        return f"{self.folder}{stamp_of(run)}-listed/"

    def _read(self, key: str, *, unit: int = 1) -> bytes:
        """No file here is ever empty, or holds part of an entry of `unit` bytes."""
        try:
            content = self._blobs.read(key)
        except MissingBlob:
            raise DamagedRevision(self._blobs.uri(key), is_deleted=True) from None
        if not content or len(content) % unit:
            raise DamagedRevision(self._blobs.uri(key))
        return content

    def _read_json(self, kind: type[T], key: str) -> T:
        try:
            return stored.from_json(kind, self._read(key).decode())
        except stored.NewerFormat:
            raise
        except (stored.Unreadable, UnicodeDecodeError):
            raise DamagedRevision(self._blobs.uri(key)) from None
