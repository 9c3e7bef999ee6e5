"""Listens on a port, and serves the console from a thread."""

import errno
import ipaddress
import logging
import re
import secrets
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from typing import NamedTuple
from urllib.parse import quote

import uvicorn

from scrapeline.console.app import create_app
from scrapeline.operations.errors import Unavailable, UsageError
from scrapeline.operations.evidence import Marker
from scrapeline.operations.runs import take_up_open_work
from scrapeline.operations.workspace import LocalWorkspace, Workspace

TOKEN_VARIABLE = "SCRAPELINE_TOKEN"
_SHORTEST_TOKEN = 16
_GRACE_SECONDS = 5


class Served(NamedTuple):
    url: str
    """With no slash at its end."""
    token: str
    is_loopback: bool

    @property
    def link(self) -> str:
        """It signs a browser in."""
        return f"{self.url}/?token={quote(self.token, safe='')}"


@contextmanager
def serve_console(
    workspace: Workspace,
    *,
    token: str | None = None,
    host: str = "127.0.0.1",
    port: int = 0,
    hosts: Sequence[str] = (),
) -> Iterator[Served]:
    """Serves until the block is left. Without a token it makes one. `hosts` are further names that it answers to."""
    token = secrets.token_urlsafe(32) if token is None else _checked(token)
    stop = threading.Event()
    with _listen(host, port) as listener, closing(Marker(workspace)) as marker:
        bound, port = listener.getsockname()[:2]
        address = ipaddress.ip_address(bound)
        name = "localhost" if address.is_unspecified else f"[{host}]" if ":" in host else host
        config = uvicorn.Config(
            create_app(workspace, token, hosts=[f"{name}:{port}", *hosts], stop=stop, marker=marker),
            log_config=None,
            access_log=False,  # It would hold the link's token.
            server_header=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        server = uvicorn.Server(config)
        # The socket already listens, so a request that comes before the thread is ready waits for it.
        threads = [threading.Thread(target=server.run, args=[[listener]], name="console", daemon=True)]
        if isinstance(workspace, LocalWorkspace) and workspace.works:
            # Callers may still be waiting for runs and submissions from before a restart.
            log = partial(logging.getLogger(__name__).warning, "%s %s")
            threads.append(
                threading.Thread(target=take_up_open_work, args=[workspace, log, stop], daemon=True)
            )
        for thread in threads:
            thread.start()
        try:
            yield Served(f"http://{name}:{port}", token, address.is_loopback)
        finally:
            stop.set()
            server.should_exit = True
            for thread in threads:
                thread.join()


def _checked(token: str) -> str:
    if not re.fullmatch(f"[!-~]{{{_SHORTEST_TOKEN},}}", token):
        raise UsageError(
            f"${TOKEN_VARIABLE} must be at least {_SHORTEST_TOKEN} characters of ASCII, with no space. "
            "Set it to the output of `openssl rand -hex 32`, or unset it to be given a token."
        )
    return token


def _listen(host: str, port: int) -> socket.socket:
    if not host:  # As from an unset variable, which must not stand for every address.
        raise UsageError("--host is empty. Give an address of this machine, or leave it out.")
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, TypeError) as error:
        if isinstance(error, OSError) and error.errno == errno.EADDRINUSE:
            raise Unavailable(
                f"Port {port} is taken. Choose another with --port, or 0 for a free one."
            ) from None
        raise UsageError(f"Cannot listen on {host}, port {port}: {error}. Check --host and --port.") from None
    # Or each answer's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
