"""The console's server on a free port, and a caller of its API."""

from contextlib import contextmanager
from decimal import Decimal

import requests

from scrapeline.console.server import serve_console

TOKEN = "the-token-of-the-tests-0123456789"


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
