"""Captures, downloads and datasets as files, under the same keys as in S3."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from scrapeline.backends.local.errors import explained
from scrapeline.jobs.ids import new_token
from scrapeline.ports import MissingBlob


class FileBlobs:
    renewal_cost = 0.0

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def put(self, key: str, content: bytes) -> None:
        path = self._folder / key
        partial = path.with_name(f"{path.name}.{new_token()}.part")
        with explained(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                with partial.open("wb") as file:
                    file.write(content)
                    file.flush()
                    # The row that names this file must never outlive it in a power cut.
                    os.fsync(file.fileno())
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)

    def renew(self, key: str, content: bytes) -> None:
        # Whatever is amiss with the file, writing it anew will mend that or say why not.
        with suppress(OSError):
            if (path := self._folder / key).read_bytes() == content:
                os.utime(path)
                return
        self.put(key, content)

    def get(self, key: str, offset: int, length: int) -> bytes:
        path = self._folder / key
        with explained(path):
            try:
                with path.open("rb") as file:
                    file.seek(offset)
                    return file.read(length)
            except FileNotFoundError:
                raise MissingBlob(key) from None

    def read(self, key: str) -> bytes:
        return self.get(key, 0, -1)

    def list(self, folder: str) -> Iterator[str]:
        with explained(self._folder / folder):
            files = (
                Path(parent, name) for parent, _, names in os.walk(self._folder / folder) for name in names
            )
            return iter(sorted(file.relative_to(self._folder).as_posix() for file in files))

    def delete(self, keys: Sequence[str]) -> None:
        for key in keys:
            with explained(self._folder / key):
                (self._folder / key).unlink(missing_ok=True)
            with suppress(OSError):  # The folder is not empty yet.
                os.removedirs((self._folder / key).parent)

    def uri(self, key: str) -> str:
        return str(self._folder / key)

    def expire(self, prefix: str, *, before: float) -> None:
        """Does what a lifecycle rule does in S3."""
        with explained(self._folder / prefix):
            for path in (self._folder / prefix).rglob("*.gz*"):
                try:
                    if path.stat().st_mtime < before:
                        path.unlink()
                except FileNotFoundError:
                    continue  # Another runner was there first.
