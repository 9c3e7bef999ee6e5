"""A proxy on loopback that answers for every site itself, from saved pages. It connects to nothing."""

import ssl
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

_KEY = ec.generate_private_key(ec.SECP256R1())


class StandIn(ThreadingHTTPServer):
    pages: dict[tuple[str, str, str], dict | None]
    """By method, URL and body. Any other request gets 404."""
    asked: list[tuple[str, str, str]]

    def handle_error(self, *_: object) -> None:
        """A client may hang up at any time."""


class _Handler(BaseHTTPRequestHandler):
    server: StandIn
    protocol_version = "HTTP/1.1"
    origin = ""

    def do_CONNECT(self) -> None:
        self.send_response(200)
        self.end_headers()
        self.origin = f"https://{self.path.removesuffix(':443')}"
        self.request = _tls_for(self.path.partition(":")[0]).wrap_socket(self.request, server_side=True)
        self.setup()
        self.close_connection = False

    def do_GET(self) -> None:
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode("latin-1")
        request = (self.command, self.origin + self.path, sent)
        if not self.path.endswith("/robots.txt"):
            self.server.asked.append(request)
        page = self.server.pages.get(request)
        body = page["body"].encode("latin-1") if page else b""
        self.send_response(200 if page else 404)
        if page:
            self.send_header("Content-Type", page["type"])
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def stand_in(authority: Path) -> Iterator[StandIn]:
    """Writes the certificate that a client must trust."""
    authority.write_bytes(_certificate("stand-in", x509.BasicConstraints(ca=True, path_length=None)))
    with StandIn(("127.0.0.1", 0), _Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@cache
def _tls_for(host: str) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with tempfile.NamedTemporaryFile() as file:
        file.write(_certificate("site", x509.SubjectAlternativeName([x509.DNSName(host)])))
        file.write(_KEY.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))
        file.flush()
        context.load_cert_chain(file.name)
    return context


def _certificate(subject: str, extension: x509.ExtensionType) -> bytes:
    names = (x509.Name.from_rfc4514_string(f"CN={name}") for name in ("stand-in", subject))
    days = (datetime.now(UTC) + timedelta(days) for days in (-1, 1))
    builder = x509.CertificateBuilder(*names, _KEY.public_key(), x509.random_serial_number(), *days)
    return builder.add_extension(extension, False).sign(_KEY, hashes.SHA256()).public_bytes(Encoding.PEM)
