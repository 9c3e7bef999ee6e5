"""Keeps other sites from using the console through a browser that can reach it."""

import re
from collections.abc import Sequence

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from scrapeline.api import ApiError, problem
from scrapeline.operations.errors import UsageError

_LOOPBACK = {"localhost", "127.0.0.1", "[::1]"}
_HOST = re.compile(r"(?P<name>[a-z0-9._-]+|\[[0-9a-f:.]+\])(:[0-9]{1,5})?")
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    # Under no-referrer, a browser gives a form's Origin as null.
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class SiteGuard:
    """Checks `Host` and `Origin`, and adds each security header that an answer has not set itself."""

    def __init__(self, app: ASGIApp, hosts: Sequence[str]) -> None:
        self._app, self._hosts = app, {host.lower() for host in hosts}
        for host in (host for host in self._hosts if not _name_of(host)):
            raise UsageError(
                f"--allow-host: {host!r} is not a host. Write it as console.example or console.example:8443."
            )
        self._names = _LOOPBACK.union(map(_name_of, self._hosts))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        error = self._refusal(Headers(scope=scope), scope["server"][0])
        await (problem(error) if error else self._app)(scope, receive, send_with_headers)

    def _refusal(self, headers: Headers, address: str) -> ApiError | None:
        """`address` is the one that the request came to. No other site can have it as its name."""
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        # Any port will do, as through a tunnel: a site that points its own name at this machine still sends that name.
        if _name_of(host) not in (*self._names, address, f"[{address}]"):
            fix = "If that name is yours, start the console with --allow-host NAME."
            return ApiError(421, "unknown_host", f"The console does not answer to the Host {host!r}. {fix}")
        # Here the port counts, since another program on the same machine is another site.
        if origin is not None and origin.lower().partition("://")[2] not in (host, *self._hosts):
            fix = "If that is a proxy in front of it, start the console with --allow-host NAME."
            return ApiError(
                403, "foreign_origin", f"The console takes no request from the Origin {origin!r}. {fix}"
            )
        return None


def _name_of(host: str) -> str:
    return found["name"] if (found := _HOST.fullmatch(host)) else ""
