"""Answers that are files. Each is sent as bytes to save, so that no browser shows what a site wrote."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import IO, Any

from starlette.responses import Response, StreamingResponse

from scrapeline.api.call import ApiCall
from scrapeline.api.problems import ApiError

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


def download_written(write: Callable[[IO[bytes]], object], name: str) -> Response:
    """The file is whole before it is sent, so a failure is a problem document, and never a file that is cut short."""
    with ExitStack() as until_written:
        write(file := until_written.enter_context(tempfile.TemporaryFile()))
        until_written.pop_all()

    def chunks() -> Iterator[bytes]:
        with file:
            file.seek(0)
            while chunk := file.read(_CHUNK_BYTES):
                yield chunk

    headers = _saved_as(name) | {"Content-Length": str(file.tell())}
    return StreamingResponse(chunks(), headers=headers, media_type=_MEDIA_TYPE)


def check_size(call: ApiCall, size: int, instead: str = "Use the command, which has no such limit.") -> None:
    if (most := call.limits.answer_bytes) and size > most:
        raise ApiError(
            413, "too_large", f"The answer would be over the {most:,} bytes that fit here. {instead}"
        )


def _saved_as(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"'}
