"""Tells without reading it whether a file or a folder has changed."""

from pathlib import Path
from typing import NamedTuple

_COARSEST_TIMESTAMP = 2.0
"""On some file systems, two edits that are this close leave the same time on a file."""


class Stamp(NamedTuple):
    changed_at: float = 0.0
    size: int = -1
    inode: int = 0

    def is_trusted(self, read_at: float) -> bool:
        """False if the file was so new when it was read that a further edit might not show."""
        return self.changed_at < read_at - _COARSEST_TIMESTAMP


def file_stamp(file: Path) -> Stamp:
    try:
        found = file.stat()
    except OSError:
        return Stamp()
    return Stamp(found.st_ctime, found.st_size, found.st_ino)
