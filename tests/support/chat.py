"""Stand-ins on loopback for chat services and a mail server, and what keeps Apprise from the real ones."""

import email
import email.policy
import json
import socket
import socketserver
import threading
import traceback
from contextlib import contextmanager
from urllib.parse import urlsplit

from requests.adapters import HTTPAdapter

NOTIFY = '[[notify]]\nurl = { secret = "chat" }\n'


def confine_apprise():
    """For the rest of the process, since a thread that Apprise hangs in may outlive its test."""
    look_up = socket.getaddrinfo

    def look_up_loopback(host, *args, **kwargs):
        callers = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(None))
        if host != "127.0.0.1" and any(name.startswith("apprise.") for name in callers):
            raise socket.gaierror(socket.EAI_NONAME, "tests reach only loopback")
        return look_up(host, *args, **kwargs)

    socket.getaddrinfo = look_up_loopback


confine_apprise()


def stand_in_for_services(monkeypatch, site):
    """A request to a real service's address goes to the site's /service."""
    send = HTTPAdapter.send

    def send_here(adapter, request, **options):
        if (host := urlsplit(request.url).hostname) != "127.0.0.1":
            request.url, request.headers["X-Meant-For"] = f"{site.url}/service", host
        return send(adapter, request, **options | {"proxies": {}})

    monkeypatch.setattr(HTTPAdapter, "send", send_here)


def chat_url(site, path="/chat"):
    site.pages.setdefault(path, "ok")
    return f"json://{site.host}{path}"


def messages(site, path="/chat"):
    sent = (json.loads(seen.body) for seen in site.log if seen.path == path)
    return [f"{each['title']}\n{each['message']}" for each in sent]


class _Smtp(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            verb = line[:4].upper()
            if verb == b"DATA":
                self.wfile.write(b"354 go on\r\n")
                lines = (each.removeprefix(b".") for each in iter(self.rfile.readline, b".\r\n"))
                self.server.mails.append(email.message_from_bytes(b"".join(lines), policy=email.policy.SMTP))
            answers = {
                b"RCPT": b"550 no such user" if b"left" in line else b"250 ok",
                b"EHLO": b"250-hello\r\n250 AUTH PLAIN",
                b"AUTH": b"535 no: " + line.strip(),
                b"QUIT": b"221 bye",
            }
            self.wfile.write(answers.get(verb, b"250 ok") + b"\r\n")


@contextmanager
def mail_server():
    """Yields its Apprise URL, and the list of the mails that it has got.

    It refuses every password, and any recipient with "left" in the address.
    """
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Smtp) as server:
        server.mails, server.daemon_threads = [], True
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        port = server.server_address[1]
        try:
            yield f"mailto://127.0.0.1:{port}?from=robot@shop.test&to=team@shop.test", server.mails
        finally:
            server.shutdown()
