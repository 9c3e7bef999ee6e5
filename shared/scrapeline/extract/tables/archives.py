"""Unpacks a table that is published as a gzip file, or alone in a zip file."""

import gzip
import io
import zlib
from zipfile import BadZipFile, ZipFile

from scrapeline.extract.results import UnreadableFile

MOST_UNPACKED = 100 * 10**6
_TABLES = (".csv", ".tsv", ".txt", ".xls", ".xlsx", ".ods")


def packed_table(body: bytes) -> bytes | None:
    """None if the body is no such archive. A workbook is a zip file too, and is none."""
    try:
        if body.startswith(b"\x1f\x8b"):
            content = gzip.GzipFile(fileobj=io.BytesIO(body)).read(MOST_UNPACKED + 1)
        elif body.startswith(b"PK\x03\x04") and (name := _only_table(archive := ZipFile(io.BytesIO(body)))):
            content = archive.open(name).read(MOST_UNPACKED + 1)
        else:
            return None
    except (BadZipFile, EOFError, OSError, zlib.error, NotImplementedError) as error:
        raise UnreadableFile(
            f"it is a workbook or an archive that is damaged or cut off ({error})."
        ) from None
    except RuntimeError:
        raise UnreadableFile("it is a zip file that is encrypted, and needs a password.") from None
    if len(content) > MOST_UNPACKED:
        raise UnreadableFile(f"it unpacks to over {MOST_UNPACKED // 10**6} MB, which is the limit.")
    return content


def _only_table(archive: ZipFile) -> str | None:
    names = [name for name in archive.namelist() if not name.startswith("__MACOSX/")]
    tables = [name for name in names if name.lower().endswith(_TABLES)]
    tables = [name for name in tables if not name.lower().endswith(".txt")] or tables  # Beside a README.
    is_a_document = not {"[Content_Types].xml", "content.xml"}.isdisjoint(names)
    return tables[0] if len(tables) == 1 and not is_a_document else None
