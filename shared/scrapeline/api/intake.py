"""What every request passes before it is routed: admission, and then the bounds on its body."""

import json
import re
from collections.abc import Callable

from starlette.datastructures import MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from scrapeline.api.call import ApiCall
from scrapeline.api.problems import ApiError, problem

_DEEPEST, _MOST_KEYS = 8, 100
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_HEADERS = {
    "Content-Security-Policy": "sandbox; default-src 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Intake:
    def __init__(self, app: ASGIApp, admit: Callable[[Request], ApiCall]) -> None:
        self._app, self._admit = app, admit

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        request = Request(scope, receive)
        try:
            call = request.state.call = self._admit(request)
            _check_text("The URL", scope["path"] + "".join(map("".join, request.query_params.multi_items())))
            if body := await _read(request, call.limits.request_bytes):
                _check_json(request, body)
        except ApiError as error:
            return await problem(error)(scope, receive, send_with_headers)
        except ClientDisconnect:
            return None
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, receive_again, send_with_headers)


async def _read(request: Request, most: int) -> bytes:
    """It counts what arrives, since a chunked body states no length."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most:
            raise ApiError(413, "too_large", f"The body is over {most:,} bytes. Send it in several requests.")
    return bytes(body)


def _check_json(request: Request, body: bytes) -> None:
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise ApiError(
            415, "bad_request", "The body must be JSON, sent with `Content-Type: application/json`."
        )
    too_deep = ApiError(400, "bad_request", f"The body is nested more than {_DEEPEST} deep.")
    try:
        level = [json.loads(body.decode("utf-8-sig"), object_pairs_hook=_without_repeats)]
    except ValueError as error:
        raise ApiError(400, "bad_request", f"The body is not valid JSON in UTF-8: {error}.") from None
    except RecursionError:
        raise too_deep from None
    for _ in range(_DEEPEST):
        _check_text("The body", "".join(value for value in level if isinstance(value, str)))
        level = [inner for value in level if isinstance(value, list) for inner in value]
    if level:
        raise too_deep


def _without_repeats(pairs: list[tuple[str, object]]) -> list[object]:
    """An object's keys and values, in one list."""
    if len(pairs) > _MOST_KEYS:
        raise ApiError(400, "bad_request", f"An object in the body has more than {_MOST_KEYS} keys.")
    if len(dict(pairs)) < len(pairs):
        raise ValueError("an object has the same key twice")
    return [each for pair in pairs for each in pair]


def _check_text(where: str, text: str) -> None:
    if found := _UNSTORABLE.search(text):
        raise ApiError(
            400, "bad_request", f"{where} holds U+{ord(found[0]):04X}, which is not text. Remove it."
        )
