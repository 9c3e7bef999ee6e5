"""What is refused before it reaches an operation, and how every failure is told."""

import errno
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from http.client import HTTPConnection
from urllib.parse import quote

import pytest

from scrapeline.api import ApiLimits, RouteKind
from scrapeline.api.routes import ROUTES
from scrapeline.operations.workspace import open_workspace
from scrapeline.ports import StoreError
from tests.support.api import TOKEN, caller_of, served_api
from tests.support.nursery import plant

JSON = {"Content-Type": "application/json"}


@pytest.mark.parametrize("header", [None, "Bearer", "Bearer wrong", f"Basic {TOKEN}", f"Bearer {TOKEN}é"])
def test_no_route_answers_without_the_token(history, header):
    requests = [(min(route.methods), route.path[4:].format(target="plants", id="x")) for route in ROUTES]
    for method, path in [*requests, ("GET", "/openapi.json"), ("GET", "/nothing")]:
        headers = {"Authorization": header}
        answer = history.api.send(method, path, headers=headers, params={"token": TOKEN}, data=b"{")
        assert (answer.status_code, answer.headers["WWW-Authenticate"]) == (401, "Bearer"), path


def test_a_signed_in_browsers_cookie_does_not_open_the_api(history):
    with caller_of(history.api.url) as browser:
        del browser.session.headers["Authorization"]
        browser.session.get(f"{browser.url}/?token={TOKEN}")
        assert browser.session.cookies
        browser.get("/targets", 401)


@pytest.mark.parametrize(
    ("body", "status", "said"),
    [
        (b'{"urls": ["a"], "folow": true}', 422, 'no key "folow"; did you mean "follow"?'),
        (b'{"urls": [1, 2]}', 422, "urls.0"),
        (json.dumps(dict.fromkeys(range(101))).encode(), 400, "more than 100 keys"),
        ('{"urls": []}'.encode("utf-8-sig"), 400, "at least one URL"),
        (b'{"urls": ["a"], "follow": "no"}', 422, "follow"),
        (b'{"urls": "a"}', 422, "urls"),
        (b'{"urls": [NaN]}', 422, "urls.0"),
        (b"", 422, "body"),
        (b'{"urls": []}', 400, "at least one URL"),
        (b'{"urls": ["a"], "urls": ["b"]}', 400, "same key twice"),
        (b'{"urls": ["a\\u0000"]}', 400, "U+0000"),
        (b'{"urls": ["a"], "\\ud800": 1}', 400, "U+D800"),
        (b'{"urls": [' + b"9" * 5000 + b"]}", 400, "not valid JSON"),
        (b"[" * 100_000 + b"]" * 100_000, 400, "nested"),
        (b"[" * 20 + b"]" * 20, 400, "nested"),
        ('{"urls": ["é"]}'.encode("latin-1"), 400, "UTF-8"),
        (b'{"urls": ["a"]', 400, "not valid JSON"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_body_is_refused_with_its_cause(history, body, status, said):
    problem = history.api.post("/targets/plants/submissions", expect=status, data=body, headers=JSON)
    assert said in problem["detail"]
    assert problem["status"] == status


def test_no_action_is_taken_on_a_body_that_it_does_not_understand(history):
    before = history.api.all("/targets/plants/actions")
    for route in (route for route in ROUTES if "POST" in route.methods):
        path = route.path[4:].format(target="plants", id="0" * 32)
        assert history.api.post(path, {"only_pretend": True}, 422)["detail"].startswith("body: "), path
    assert history.api.all("/targets/plants/actions") == before
    assert history.api.post("/targets/plants/cancel", {}) == {"run": None}


def test_a_wrong_method_is_told_all_the_right_ones(history):
    assert {"GET", "POST"} <= set(
        history.api.send("PUT", "/targets/plants/runs").headers["Allow"].split(", ")
    )


def test_a_form_is_told_to_be_json(history):
    assert (
        "application/json" in history.api.post("/targets/plants/pause", expect=415, data={"a": 1})["detail"]
    )


@pytest.mark.parametrize(
    ("path", "status", "code", "said"),
    [
        ("/nothing", 404, "no_route", "openapi.json"),
        ("/targets/", 404, "no_route", "openapi.json"),
        ("/targets/plants/pause", 405, "no_route", "GET /api/targets/plants/pause"),
        ("/targets/plnts/records", 404, "not_found", 'did you mean "plants"'),
        ("/targets/plnts/estimate?pages=1", 404, "not_found", 'did you mean "plants"'),
        ("/targets/broken/estimate?pages=1", 409, "broken_target", "targets/broken.toml: "),
        ("/targets/a%00", 400, "bad_request", "U+0000"),
        ("/targets/plants/records?search=%00", 400, "bad_request", "U+0000"),
        ("/targets/plants/jobs?stat=dead", 422, "invalid", 'did you mean "state"'),
        ("/targets/plants/records?page=plant&page=index", 422, "invalid", "page: it takes one value"),
        ("/targets/plants/records?where=cdoe=3", 400, "bad_request", 'did you mean "code"'),
        ("/targets/plants/records?sort=prise&live=true", 400, "bad_request", 'did you mean "price"'),
        ("/logs?level=warn", 422, "invalid", "WARNING"),
        ("/targets/plants/jobs?limit=1001", 422, "invalid", "limit"),
        ("/targets/plants/records?page=plnt", 400, "bad_request", "plnt"),
        ("/targets/plants/records?as_of=2001-01-01", 404, "unavailable", "Nothing had been published"),
        ("/targets/plants/records?where=a=1&where=a=2", 400, "bad_request", "twice"),
        (f"/targets/plants/estimate?pages={'9' * 400}", 422, "invalid", "pages"),
        ("/runs/plants@1?wait=nan", 422, "invalid", "wait"),
        ("/runs/@", 404, "not_found", "no run"),
        ("/submissions/x", 404, "not_found", "no submission"),
        ("/jobs/x/body", 404, "not_found", "not an id"),
        (f"/jobs/{'0' * 32}", 404, "not_found", "No job or record"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_request_is_a_problem_document_that_names_its_cause(history, path, status, code, said):
    problem = history.api.get(path, status)
    assert (problem["code"], said in problem["detail"]) == (code, True), problem


@pytest.mark.parametrize("body", [b" " * 2000, iter([b" " * 600] * 3)], ids=["sized", "chunked"])
def test_a_body_is_bounded(history, serve, body):
    api = serve(history.workspace, limits=ApiLimits(request_bytes=1000))
    assert "1,000 bytes" in api.post("/targets/plants/pause", expect=413, data=body, headers=JSON)["detail"]


def test_a_store_that_fails_is_a_503_and_a_bug_tells_the_caller_nothing(history, monkeypatch, caplog):
    errors = iter([StoreError("It is locked."), OSError(errno.ENOSPC, "No space"), KeyError("private")])

    def fail(*_):
        raise next(errors)

    monkeypatch.setattr(history.workspace.pipeline.runs, "get", fail)
    with caller_of(history.api.url) as api:
        assert api.get("/runs/plants@1", 503)["detail"] == "It is locked."
        assert "No space" in api.get("/runs/plants@1", 503)["detail"]
        assert "private" not in str(api.get("/runs/plants@1", 500))


def test_an_api_for_submitters_has_no_route_that_operates(history, serve):
    api = serve(history.workspace, kinds=[RouteKind.READ, RouteKind.SUBMIT])
    posts = [path for path, methods in api.get("/openapi.json")["paths"].items() if "post" in methods]
    assert posts == ["/api/targets/{target}/submissions", "/api/submissions/{id}/cancel"]
    api.post("/targets/plants/pause", expect=404)
    api.post("/targets/plants/runs", expect=405)
    assert api.get("/targets/plants")["paused"] is None


def test_waiting_requests_hold_no_thread_and_are_answered_when_the_server_closes(workspace, nursery):
    workspace.target()
    with ExitStack() as callers, open_workspace(workspace.folder, works=False) as idle:
        with served_api(idle) as api:
            path = api.send("POST", "/targets/plants/runs").headers["Location"]
            waiting = [HTTPConnection(api.url.removeprefix("http://"), timeout=30) for _ in range(100)]
            for connection in waiting:
                callers.callback(connection.close)
                connection.request("GET", f"{path}?wait=60", headers={"Authorization": f"Bearer {TOKEN}"})
            assert api.get(path.removeprefix("/api"), wait=0.1)["ok"] is None
        assert {connection.getresponse().status for connection in waiting} == {200}


def test_a_wait_ends_with_the_work(api, site):
    release = threading.Event()
    site.pages["/plants/0"] = lambda _: release.wait(30) and plant(0)
    path = f"/runs/{api.post('/targets/plants/runs', expect=202)['id']}"
    with ThreadPoolExecutor() as pool, caller_of(api.url) as other:
        ended = pool.submit(other.get, path, wait=50)
        assert (api.get(path, wait=0.1)["ok"], ended.done()) == (None, False)
        release.set()
        assert (ended.result(20)["state"], ended.result()["ok"]) == ("finished", True)


AWKWARD = [
    "0001-01-01",
    "9999-12-31",
    "0001-01-01T00:00+23:59",
    "9999-12-31T23:59:59.999999-23:59",
    "2030-02-30",
    "9" * 150 + "d",
    "1e999999999999999999999",
    "1e999999999",
    "sNaN",
    "-inf",
    "²",
    "..",
    "plants@",
    "plants@-",
    "@é-é",
    "_meta",
    "http://[",
    "[" * 190,
    "İ\u202e\n%s{0}",
]


@pytest.mark.slow
def test_text_that_an_operation_must_interpret_is_never_a_500(own_history):
    api, at = own_history.api, "/targets/plants"
    case = api.all(f"{at}/review")[0]["id"]
    queries = {
        f"{at}/records": ["as_of", "sort", "search", "page"],
        f"{at}/export": ["as_of", "fields"],
        f"{at}/changes": ["start", "end"],
        f"{at}/repair": ["known_from"],
        "/logs": ["since", "job", "target"],
        "/trace": ["url"],
    }
    answers = []
    for text in AWKWARD:
        answers += (api.send("GET", path, params={name: text}) for path in queries for name in queries[path])
        answers += (
            api.send("GET", f"/{kind}/{quote(text)}") for kind in ("targets", "runs", "submissions", "review")
        )
        answers.append(api.send("GET", f"{at}/records", params={"where": f"price={text}"}))
        bodies = {
            "submissions": {"urls": [text]},
            "reparse/earlier": {"since": text, "dry_run": True},
            "review/approve": {"ids": [case], "corrections": {"code": text, "price": text, "none": ""}},
        }
        answers += (api.send("POST", f"{at}/{path}", body) for path, body in bodies.items())
    answers += (api.send("POST", f"{at}/rollback", {"to": text}) for text in AWKWARD)
    assert [(answer.url, answer.request.body) for answer in answers if answer.status_code >= 500] == []
