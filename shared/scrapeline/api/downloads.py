"""Answers that are files. Each is sent as bytes to save, so that no browser shows what a site wrote."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import IO, Any, NamedTuple

from starlette.responses import Response, StreamingResponse

from scrapeline.api.problems import ApiError
from scrapeline.operations.datasets import Export, Format

_MEDIA_TYPE = "application/octet-stream"
_CHUNK_BYTES = 2**18

DOWNLOAD: dict[str, Any] = {
    "response_class": Response,
    "responses": {
        200: {
            "description": "A file",
            "content": {_MEDIA_TYPE: {"schema": {"type": "string", "format": "binary"}}},
        }
    },
}
"""The options of a route that answers with one."""


def download(content: bytes, name: str) -> Response:
    return Response(content, headers=_saved_as(name), media_type=_MEDIA_TYPE)


def export_download(
    export: Export,
    format: Format,
    *,
    fields: Sequence[str] | None,
    raw: bool,
    most_bytes: int | None = None,
) -> Response:
    """The file is whole before it is sent, so a failure is an error, and never a file that is cut short."""
    with ExitStack() as until_written:
        file = until_written.enter_context(tempfile.TemporaryFile())
        export.write(_BoundedFile(file, most_bytes) if most_bytes else file, format, fields=fields, raw=raw)
        file.flush()
        until_written.pop_all()

    def chunks() -> Iterator[bytes]:
        with file:
            file.seek(0)
            while chunk := file.read(_CHUNK_BYTES):
                yield chunk

    headers = _saved_as(f"{export.name}.{format}") | {"Content-Length": str(file.tell())}
    return StreamingResponse(chunks(), headers=headers, media_type=_MEDIA_TYPE)


class _BoundedFile(NamedTuple):
    file: IO[bytes]
    most_bytes: int

    def write(self, content: bytes, /) -> None:
        instead = "Page through the records, or use the `export` command."
        check_size(self.file.tell() + len(content), self.most_bytes, instead)
        self.file.write(content)


def check_size(
    size: int, most: int | None, instead: str = "Use the command, which has no such limit."
) -> None:
    if most and size > most:
        raise ApiError(
            413, "too_large", f"The answer would be over the {most:,} bytes that fit here. {instead}"
        )


def _saved_as(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"'}
