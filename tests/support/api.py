"""The console's server on a free port, and a caller of its API."""

import json
import socket
import threading
from contextlib import contextmanager
from decimal import Decimal
from functools import cache
from urllib.parse import urlsplit

import requests
import uvicorn
from jsonschema import Draft202012Validator

from scrapeline.api import BearerToken, create_api
from scrapeline.api.document import openapi_document
from scrapeline.api.routes import ROUTES
from scrapeline.console.server import serve_console

TOKEN = "the-token-of-the-tests-0123456789"


@cache
def _document():
    return json.loads(openapi_document(ROUTES, BearerToken(TOKEN, "tester")))


def _validator(method, path, status):
    """Holds an answer to the OpenAPI document, also in states that Schemathesis does not reach, such as a held run."""
    for route in (route for route in ROUTES if method in route.methods and route.path_regex.match(path)):
        promised = _document()["paths"][route.path][method.lower()]["responses"][str(status)]
        return Draft202012Validator(
            promised["content"]["application/json"]["schema"] | {"components": _document()["components"]}
        )
    return None


class Caller:
    def __init__(self, url, session):
        self.url, self.session = url, session

    def send(self, method, path, body=None, **options):
        return self.session.request(method, f"{self.url}/api{path}", json=body, timeout=60, **options)

    def call(self, method, path, body=None, *, expect, **options):
        answer = self.send(method, path, body, **options)
        assert answer.status_code == expect, answer.text
        kind = "application/problem+json" if expect >= 400 else "application/json"
        assert answer.headers["Content-Type"] == kind
        if expect < 400 and (validator := _validator(method, urlsplit(answer.url).path, expect)):
            validator.validate(answer.json())
        return answer.json(parse_float=Decimal)

    def get(self, path, expect=200, **query):
        return self.call("GET", path, expect=expect, params=query)

    def post(self, path, body=None, expect=200, **options):
        return self.call("POST", path, body, expect=expect, **options)

    def all(self, path, **query):
        """The items of every page of a list."""
        page = self.get(path, **query)
        items = page["items"]
        while page["next"]:
            page = self.get(path, **query, cursor=page["next"])
            items += page["items"]
        return items

    def end_of(self, kind, work):
        """How a run or a submission ends."""
        ended = self.get(f"/{kind}/{work['id']}", wait=50)
        assert ended["ok"] is not None, ended
        return ended

    def run(self, name="plants", **body):
        return self.end_of("runs", self.post(f"/targets/{name}/runs", body, 202))

    def submit(self, urls, name="plants", page="plant"):
        return self.end_of(
            "submissions", self.post(f"/targets/{name}/submissions", {"urls": urls, "page": page}, 202)
        )


@contextmanager
def caller_of(url, token=TOKEN):
    with requests.Session() as session:
        session.trust_env = False
        session.headers["Authorization"] = f"Bearer {token}"
        yield Caller(url, session)


@contextmanager
def served_api(workspace, **options):
    with serve_console(workspace, token=TOKEN, **options) as served, caller_of(served.url) as api:
        yield api


@contextmanager
def api_with(workspace, **options):
    """The API alone, with these options of `create_api`."""
    app = create_api(workspace, BearerToken(TOKEN, "tester"), **options)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off"))
    listener = socket.create_server(("127.0.0.1", 0))  # The server closes it.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    threading.Thread(target=server.run, args=[[listener]], daemon=True).start()
    try:
        with caller_of(f"http://127.0.0.1:{listener.getsockname()[1]}") as api:
            yield api
    finally:
        server.should_exit = True
