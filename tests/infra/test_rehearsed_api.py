"""Both of the API's functions, behind the rehearsal's URLs and each under its own role."""

import json
from decimal import Decimal
from urllib.parse import quote, urlencode

import pytest
import requests
from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from botocore.exceptions import ClientError

from tests.infra.projects import write
from tests.infra.rehearsing import command, eventually, rehearsal
from tests.infra.synthesis import synthesize_here
from tests.support.nursery import grow, write_target
from tests.support.site import Site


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


@pytest.fixture(scope="module")
def site():
    with Site() as site:
        grow(site, 4)
        yield site


@pytest.fixture(scope="module")
def cloud(site, tmp_path_factory):
    folder = tmp_path_factory.mktemp("api")
    project = write(folder / "project", {"environments.toml": "[dev]\napi = true"})
    write_target(project, site, headers='{ X-Key = { secret = "key" } }', retry="attempts = 1")
    assembly = synthesize_here(project, folder / "cdk.out", rehearsal="true")
    options = ("--assembly", assembly, "--sweep-every", "86400")
    with rehearsal(folder / "log", *options, SCRAPELINE_SECRET_KEY="open-sesame") as cloud:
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
