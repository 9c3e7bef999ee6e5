"""A target's own file, as `repair` shows and writes it."""

import codecs
import difflib
import hashlib
import shutil
import tempfile
from pathlib import Path

from scrapeline.operations.errors import Unavailable
from scrapeline.repair.editing import CannotEdit, edited
from scrapeline.repair.findings import RepairFinding
from scrapeline.targets import Project
from scrapeline.targets.families import read_definition
from scrapeline.targets.text_files import encoding_of


class TargetFile:
    """A target's file, edited without changing its encoding, byte-order mark or line endings."""

    def __init__(self, project: Project, name: str) -> None:
        self.name = f"targets/{name}.toml"
        self._path = (project.root / self.name).resolve()
        self._definition = read_definition(project.root, name)[0]
        self._bytes = self._path.read_bytes()
        self.digest = hashlib.sha256(self._bytes).hexdigest()
        self._encoding = encoding_of(self._bytes[:1024]).removesuffix("-sig")
        if self._encoding in ("utf-16", "utf-32"):
            self._encoding += "-le" if self._bytes.startswith(codecs.BOM_UTF16_LE) else "-be"
        text = self._bytes.decode(self._encoding)
        self._mark = "\ufeff" if text.startswith("\ufeff") else ""
        self._lines = _lines(text.removeprefix(self._mark))

    def with_repairs(self, findings: list[RepairFinding]) -> str:
        """The new text, with line feeds."""
        try:
            return edited("".join(map(_with_line_feed, self._lines)), self._definition, findings)
        except CannotEdit as error:
            raise Unavailable(
                f"{self.name}: {error} cannot be changed without harm to the file's layout. Make the change by hand."
            ) from None

    def diff(self, text: str) -> list[str]:
        old, new = ([line.rstrip("\r\n") for line in lines] for lines in (self._lines, _lines(text)))
        return list(difflib.unified_diff(old, new, self.name, self.name, n=2, lineterm=""))

    def write(self, text: str) -> None:
        """Replaces the file atomically, unless it has been edited meanwhile."""
        old, new = [*map(_with_line_feed, self._lines)], _lines(text)
        ending = self._lines[0].removeprefix(self._lines[0].rstrip("\r\n")) or "\n"
        lines: list[str] = []
        for change, start, end, new_start, new_end in difflib.SequenceMatcher(None, old, new).get_opcodes():
            fresh = (line.replace("\n", ending) for line in new[new_start:new_end])
            lines += self._lines[start:end] if change == "equal" else fresh
        if self._path.read_bytes() != self._bytes:
            raise Unavailable(
                f"{self.name} was edited meanwhile, and has been left as it is. Run the command again."
            )
        with tempfile.TemporaryDirectory(dir=self._path.parent, prefix=".") as folder:
            draft = Path(folder) / self._path.name
            draft.write_bytes((self._mark + "".join(lines)).encode(self._encoding))
            shutil.copymode(self._path, draft)
            draft.replace(self._path)


def _lines(text: str) -> list[str]:
    """Splits lines. `str.splitlines` would also break at characters that a TOML string may hold."""
    return [line.decode() for line in text.encode().splitlines(keepends=True)]


def _with_line_feed(line: str) -> str:
    return line.rstrip("\r\n") + "\n" if line.endswith(("\r", "\n")) else line
