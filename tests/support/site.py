"""A site on loopback that does what a test tells it to, and remembers every request."""

import itertools
import os
import socket
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Answer:
    body: object = ""
    status: int = 200
    headers: dict = field(default_factory=dict)
    after: float = 0.0


@dataclass
class Raw:
    """Bytes for the socket as they are, or an iterator of them. The connection then closes."""

    wire: object


@dataclass
class Seen:
    method: str
    path: str
    headers: object
    body: bytes
    at: float
    visit: int


def moved(to, status=302, **headers):
    return Answer(
        status=status, headers={"Location": to} | {k.replace("_", "-"): v for k, v in headers.items()}
    )


def in_turn(*answers):
    """One answer for each visit, and the last for ever after."""
    return lambda seen: answers[min(seen.visit, len(answers)) - 1]


# Below the range that the system gives out, and a block for each worker, so that no other test takes one.
_PORTS = itertools.count(21_000 + 100 * int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw")))


def free_port():
    while True:
        with suppress(OSError), socket.create_server(("127.0.0.1", port := next(_PORTS))):
            return port


def eventually(condition, within=60):
    give_up = time.monotonic() + within
    while not (result := condition()):
        assert time.monotonic() < give_up, "the condition never held"
        time.sleep(0.01)
    return result


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        sent = self.rfile.read(int(self.headers.get("Content-Length") or 0))
        answer = self.server.site.answer(self.command, self.path, self.headers, sent)
        if isinstance(answer, Raw):
            self.close_connection = True
            for piece in [answer.wire] if isinstance(answer.wire, bytes) else answer.wire:
                self.wfile.write(piece)
            return
        body = answer.body.encode() if isinstance(answer.body, str) else answer.body
        self.send_response_only(answer.status)
        usual = {"Content-Type": "text/html; charset=utf-8", "Content-Length": len(body)}
        for name, value in (usual | answer.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_PUT = do_DELETE = do_GET

    def handle(self):
        with suppress(OSError):  # Clients under test hang up, time out and get killed.
            super().handle()


class _Server(ThreadingHTTPServer):
    request_queue_size = 200


class Site:
    def __init__(self, address="127.0.0.1", tls=None):
        self.pages = {}
        self.log = []
        self.most_at_once = 0
        self._at_once = 0
        self._lock = threading.Lock()
        self._server = _Server((address, 0), _Handler)
        self._server.site = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.port = self._server.server_port
        self.host = f"{address}:{self.port}"
        self.url = f"{'https' if tls else 'http'}://{self.host}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    @property
    def paths(self):
        """What was requested, in order, robots.txt aside."""
        return [seen.path for seen in self.log if seen.path != "/robots.txt"]

    @property
    def times(self):
        return [seen.at for seen in self.log if seen.path != "/robots.txt"]

    def visits(self, path):
        return sum(seen.path == path for seen in self.log)

    def answer(self, method, path, headers, body):
        with self._lock:
            seen = Seen(method, path, headers, body, time.monotonic(), self.visits(path) + 1)
            self.log.append(seen)
            self._at_once += 1
            self.most_at_once = max(self.most_at_once, self._at_once)
        try:
            page = self.pages.get(path, Answer("Not here", 404))
            page = page(seen) if callable(page) else page
            page = page if isinstance(page, Answer | Raw) else Answer(page)
            time.sleep(getattr(page, "after", 0))
            return page
        finally:
            with self._lock:
                self._at_once -= 1
