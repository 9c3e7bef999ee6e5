"""Gives each failure its status, and writes it as a problem document (RFC 9457)."""

from collections.abc import Mapping
from http import HTTPStatus

from pydantic import BaseModel
from starlette.responses import Response

from scrapeline.errors import InputError, OperationalError, ScrapelineError
from scrapeline.extract import json_text
from scrapeline.extras import MissingExtra
from scrapeline.operations.errors import Conflict, Interrupted, NotFound, Unavailable, for_the_operator
from scrapeline.ports import MissingSecret, StoreError
from scrapeline.targets import TargetError

MEDIA_TYPE = "application/problem+json"

_KINDS: list[tuple[type[Exception], int, str]] = [
    (NotFound, 404, "not_found"),
    (Conflict, 409, "conflict"),
    # The next three are no fault of the request's, and pass once the project or the machine is mended.
    (TargetError, 409, "broken_target"),
    (MissingSecret, 409, "missing_secret"),
    (MissingExtra, 409, "missing_extra"),
    (InputError, 400, "bad_request"),
    (Unavailable, 404, "unavailable"),
    (Interrupted, 503, "interrupted"),
    (StoreError, 503, "store_error"),
    (OperationalError, 503, "failed"),
]
"""The first that fits counts."""


class Problem(BaseModel):
    """`detail` names the cause and the fix, for a person. `code` names the kind, for a program."""

    type: str
    title: str
    status: int
    code: str
    detail: str


class ApiError(ScrapelineError):
    """An answer that is not a success."""

    def __init__(self, status: int, code: str, detail: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(detail)
        self.status, self.code, self.detail, self.headers = status, code, detail, headers


def api_error(error: Exception) -> ApiError:
    """An error of no known kind is a bug. Its text could hold anything, so only the server's log gets it."""
    if isinstance(error, ApiError):
        return error
    for kind, status, code in _KINDS:
        if isinstance(error, kind):
            return ApiError(status, code, for_the_operator(error))
    if isinstance(error, OSError):  # Such as a full disk. Its whole text could hold an address with a secret.
        cause = error.strerror or type(error).__name__
        return ApiError(503, "failed", f"The server's machine could not serve it: {cause}.")
    return ApiError(500, "bug", "This is a bug in scrapeline. The server's log has the details.")


def problem(error: ApiError) -> Response:
    document = {
        "type": "about:blank",
        "title": HTTPStatus(error.status).phrase,
        "status": error.status,
        "code": error.code,
        "detail": error.detail,
    }
    return Response(json_text.dumps(document), error.status, error.headers, MEDIA_TYPE)
