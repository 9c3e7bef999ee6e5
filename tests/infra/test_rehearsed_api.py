"""Both of the API's functions, behind the rehearsal's URLs and each under its own role."""

import json
import os
import re
import subprocess
import sys
from decimal import Decimal
from urllib.parse import quote, urlencode

import pytest
import requests
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from botocore.exceptions import ClientError

from scrapeline.functions.api.url_events import LARGEST_ANSWER
from scrapeline.infra.rehearsal.functions import aws_variables
from tests.docs.markdown import DOCS, blocks
from tests.infra.projects import write
from tests.infra.rehearsing import command, eventually, rehearsal
from tests.infra.synthesis import synthesize_here
from tests.support.chat import chat_url
from tests.support.nursery import grow, index, plant, restyled, write_target
from tests.support.site import Answer, Site

HUGE = LARGEST_ANSWER - 1000
SUBMITTER = "arn:aws:iam::123456789012:user/submitter"
TOP = """
gate.dead_letters = "50%"
notify = { url.secret = "chat", events = ["late"] }
load = { database.secret = "db", table = "plants" }
"""


class Caller:
    def __init__(self, cloud, function, key):
        self.url, self._key = cloud.wait_for(rf"^scrapeline-dev-{function} is at (\S+)")[1], key

    def send(self, method, path, body=None, *, service="lambda", headers=None, **query):
        address = f"{self.url}api/{quote(path)}?{urlencode(query, doseq=True, quote_via=quote)}"
        data = None if body is None else json.dumps(body).encode()
        request = AWSRequest(method, address, {"Content-Type": "application/json", **(headers or {})}, data)
        if self._key:
            SigV4Auth(Credentials(self._key, "any"), service, "us-east-1").add_auth(request)
        return requests.request(method, address, headers=dict(request.headers), data=data, timeout=120)

    def __call__(self, *request, **options):
        answer = self.send(*request, **options)
        assert answer.ok, (request, answer.text)
        return (
            answer.json(parse_float=Decimal) if "json" in answer.headers["Content-Type"] else answer.content
        )


class Tour:
    """Calls a function's routes by the names in its own OpenAPI document, and notes which are left."""

    def __init__(self, caller):
        self._caller, paths = caller, caller("GET", "openapi.json")["paths"]
        self.routes = {
            route["operationId"]: (method.upper(), path.removeprefix("/api/"), route["tags"][0])
            for path, methods in paths.items()
            for method, route in methods.items()
        }
        self.left = set(self.routes)

    def __call__(self, name, body=None, *, id=None, **options):
        self.left.discard(name)
        method, path, _ = self.routes[name]
        return self._caller(method, path.format(target="plants", id=id), body, **options)

    def finish(self, run):
        ended = self("get_run", id=run["id"], wait=60)
        assert ended["ok"] is not None, ended
        return ended

    def read_all(self, ids, url):
        """`ids` are by the first part of a route's path."""
        queries = {"trace_url": {"url": url}, "estimate_run": {"pages": 10}}
        for name, (method, path, _) in self.routes.items():
            if method == "GET":
                path = path.format(target="plants", id=ids.get(path.partition("/")[0]))
                answer = self._caller.send("GET", path, **queries.get(name, {}))
                has_none = name in ("download_screenshot", "download_pdf")  # No page is rendered here.
                assert answer.status_code == (404 if has_none else 200), (name, answer.text)
                self.left.discard(name)


@pytest.fixture(scope="module")
def site():
    with Site() as site:
        grow(site, 7)
        site.pages |= {"/plants/0": plant(0, "ask"), "/plants/1": plant(1, "ask")}
        site.pages |= {"/plants/2": Answer(status=400), "/plants/3": Answer(status=400)}
        yield site


@pytest.fixture(scope="module")
def cloud(site, tmp_path_factory):
    folder = tmp_path_factory.mktemp("api")
    project = write(folder / "project", {"environments.toml": "[dev]\napi = true"})
    write_target(
        project,
        site,
        top=TOP,
        headers='{ X-Key = { secret = "key" } }',
        retry="attempts = 1",
    )
    assembly = synthesize_here(project, folder / "cdk.out", rehearsal="true")
    options = ("--assembly", assembly, "--sweep-every", "86400")
    secrets = {"KEY": "open-sesame", "CHAT": chat_url(site), "DB": f"sqlite:///{folder}/plants.db"}
    variables = {f"SCRAPELINE_SECRET_{name}": value for name, value in secrets.items()}
    with rehearsal(folder / "log", *options, **variables) as cloud:
        cloud.project = project
        yield cloud


@pytest.mark.parametrize(
    ("function", "key", "service"),
    [
        ("api", None, "lambda"),
        ("api", "caller", "execute-api"),
        ("api", "submitter", "lambda"),
        ("api", "operator", "lambda"),
        ("submit-api", "scrapeline-dev-retry", "lambda"),
    ],
)
def test_a_url_admits_only_a_signed_request_under_its_own_policy(cloud, function, key, service):
    assert Caller(cloud, function, key).send("GET", "targets", service=service).status_code == 403


@pytest.mark.parametrize("key", ["caller", "operator"])
def test_no_policy_lets_its_holder_hand_the_function_an_event(cloud, key, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", key)
    with pytest.raises(ClientError, match="not authorized"):
        cloud.client("lambda").invoke(FunctionName="scrapeline-dev-api", Payload="{}")


@pytest.mark.parametrize(
    "event", [{}, [], {"version": "2.0", "rawPath": "/api/targets", "requestContext": {}}]
)
def test_an_event_without_a_caller_is_refused(cloud, event):
    reply = cloud.client("lambda").invoke(FunctionName="scrapeline-dev-api", Payload=json.dumps(event))
    answer = json.load(reply["Payload"])
    assert (answer["statusCode"], json.loads(answer["body"])["code"]) == (403, "forbidden")


def test_doctor_shows_both_urls_and_logs_shows_who_called(cloud):
    submitter = Caller(cloud, "submit-api", "submitter")
    submitter("GET", "targets")
    assert submitter.url in command(cloud, cloud.project, "doctor")
    eventually(lambda: "user/submitter" in command(cloud, cloud.project, "logs --json"), lambda: "the line")


def test_every_route_of_each_function_works_under_its_role(cloud, site):
    refused_before = cloud.output.count("REFUSED")
    submitter, operator = Tour(Caller(cloud, "submit-api", "submitter")), Tour(Caller(cloud, "api", "caller"))
    assert submitter.routes == {
        name: route for name, route in operator.routes.items() if route[2] != "operate"
    }
    assert Caller(cloud, "submit-api", "submitter").send("POST", "targets/plants/runs").status_code == 405

    order, named = {"urls": [f"{site.url}/plants/4"], "page": "plant"}, {"Scrapeline-Actor": "ann"}
    submission = submitter("submit", order, headers=named | {"Idempotency-Key": "1"})
    assert submitter("submit", order, headers={"Idempotency-Key": "1"})["id"] == submission["id"]
    ended = submitter("get_submission", id=submission["id"], wait=60)
    assert (ended["ok"], ended["by"]) == (True, SUBMITTER)
    (record,) = submitter("list_submission_records", id=submission["id"])["items"]
    assert str(record["price"]) == "4.20"

    run = operator.finish(operator("start_run"))
    cases, letters = (operator(name)["items"] for name in ("list_cases", "list_dead_letters"))
    assert len(submitter("list_jobs", state=["dead", "quarantined"])["items"]) == 4
    record = operator("list_records")["items"][0]["_meta"]
    ids = {
        "runs": run["id"],
        "submissions": submission["id"],
        "jobs": record["job"],
        "review": cases[0]["id"],
    }
    for tour in (submitter, operator):
        tour.read_all(ids, record["url"])
    assert operator("list_checks", verdict="problem")["items"] == []

    operator("reproduce_record", id=record["id"])
    operator("preview_reparse")
    operator("reparse_datasets", {"since": "2020-01-01"})
    operator("reject_cases", {"ids": [cases[0]["id"]]})
    operator.finish(run)
    operator("approve_cases", {"ids": [cases[1]["id"]], "corrections": {"price": "1.50"}})
    operator.finish(run)
    assert operator("discard_dead_letters", {"ids": [letters[0]["id"]]})["discarded"] == 1
    site.pages |= {"/plants/2": plant(2), "/plants/3": plant(3)}
    operator.finish(operator("replay_dead_letters", {})["run"])
    operator.finish(operator("reparse_run")["run"])

    site.pages |= {f"/plants/{code}": restyled(code) for code in range(7)}
    held = operator.finish(operator("start_run"))
    assert held["publication"]["held"], held
    operator.finish(operator("publish_held_run")["run"])
    operator("accept_held_run")
    operator("roll_back")
    operator("retry_deliveries")
    assert operator("test_message")["channels"] == [{"secret": "chat", "sent": True, "error": None}]
    assert [table["table"] for table in operator("load_tables")["loads"]] == ["plants"]
    assert operator("forget_record", id=record["id"])["erased"]

    site.pages["/"] = site.pages["/slow"] = Answer(index([]), after=3)
    opened = operator("start_run")
    operator("pause_target")
    for tour in (submitter, operator):  # Their jobs are parked, and so many that they form a cohort.
        parked = tour("submit", {"urls": [f"{site.url}/slow?{n}" for n in range(30)]})
        tour("cancel_submission", id=parked["id"])
        assert tour("get_submission", id=parked["id"], wait=60)["state"] == "cancelled"
    operator("resume_target")
    operator("cancel_run")
    operator.finish(opened)

    assert (submitter.left, operator.left) == (set(), set())
    assert cloud.output.count("REFUSED") == refused_before, re.findall("REFUSED.*", cloud.output)
    assert "open-sesame" not in cloud.output


def test_the_largest_answer_gets_through_whatever_its_bytes_and_a_larger_one_is_explained(cloud, site):
    submitter = Caller(cloud, "submit-api", "submitter")
    bodies = {f"/escapes/{size}": b'"\x01' * (size // 2) for size in (HUGE, HUGE + 2000)}
    site.pages |= {path: Answer(body, 400) for path, body in bodies.items()}
    submission = submitter(
        "POST", "targets/plants/submissions", {"urls": [site.url + path for path in bodies]}
    )
    submitter("GET", f"submissions/{submission['id']}", wait=60)
    jobs = sorted(
        submitter("GET", f"submissions/{submission['id']}/jobs")["items"], key=lambda job: job["url"]
    )
    fits, too_large = (submitter.send("GET", f"jobs/{job['id']}/body") for job in jobs)
    assert fits.content == bodies[f"/escapes/{HUGE}"]
    assert (too_large.status_code, too_large.json()["code"]) == (413, "too_large")


def test_lambda_refuses_a_request_that_is_too_large_once_it_is_escaped(cloud):
    answer = Caller(cloud, "api", "caller").send(
        "POST", "targets/plants/submissions", {"urls": ['"' * 2_000_000]}
    )
    assert (answer.status_code, answer.headers["x-amzn-ErrorType"]) == (413, "RequestEntityTooLargeException")


def test_an_export_whose_extra_is_not_deployed_says_how_to_deploy_it(cloud):
    answer = Caller(cloud, "api", "caller").send("GET", "targets/plants/export", format="parquet")
    assert (answer.status_code, "requirements.txt" in answer.json()["detail"]) == (409, True), answer.text


def test_a_path_is_decoded_only_once(cloud):
    answer = Caller(cloud, "api", "caller").send("GET", "targets/%70lants")
    assert answer.status_code == 404


def test_the_manuals_script_scrapes_a_url(cloud, site):
    (script,) = (text for language, text in blocks(DOCS / "how-to/api-on-aws.md") if language == "python")
    site.pages["/plants/9"] = plant(9)
    api = Caller(cloud, "submit-api", "submitter").url
    ran = subprocess.run(
        [sys.executable, "-c", script, api, "plants", "plant", f"{site.url}/plants/9"],
        env=os.environ | aws_variables("submitter", cloud.endpoint),
        capture_output=True,
        text=True,
    )
    assert "'price': Decimal('9.20')" in ran.stdout, ran.stderr


def test_a_function_that_cannot_read_its_deployment_says_so_and_doctor_repeats_it(cloud):
    ssm, name = cloud.client("ssm"), "/scrapeline/dev/deployment"
    described, operator = ssm.get_parameter(Name=name)["Parameter"]["Value"], Caller(cloud, "api", "caller")
    newer = json.dumps(json.loads(described) | {"format": 99})
    ssm.put_parameter(Name=name, Type="String", Value=newer, Overwrite=True)
    try:
        eventually(lambda: operator.send("GET", "targets/plants/actions").status_code == 503, lambda: "a 503")
    finally:
        ssm.put_parameter(Name=name, Type="String", Value=described, Overwrite=True)
    cloud.wait_for("has format 99")
    assert "has format 99" in command(cloud, cloud.project, "doctor")
    operator("GET", "targets/plants/actions")
