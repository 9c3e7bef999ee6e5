"""`console`: its token, its port, its end, and whom it answers."""

import asyncio
import re
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from starlette.responses import Response

from scrapeline.console.guard import SiteGuard
from scrapeline.operations.workspace import open_workspace
from tests.support.api import TOKEN, caller_of, served_api


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("project")).joinpath("targets").mkdir()
    with open_workspace(folder) as workspace, served_api(workspace, hosts=["Console.example"]) as caller:
        yield caller


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9000"}, 200),
        ({"Host": "[::1]:9000"}, 200),
        ({"Host": "console.example:443"}, 200),
        ({"Host": "rebound.example"}, 421),
        ({"Host": "localhost.rebound.example"}, 421),
        ({"Host": "localhost:80@rebound.example"}, 421),
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 200),
        ({"Origin": "https://console.example"}, 200),
        ({"Host": "localhost:9000", "Origin": "http://localhost:9001"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_it_answers_only_to_its_own_hosts_and_origins(api, headers, status):
    api.call("GET", "/targets", expect=status, headers=headers)


@pytest.mark.parametrize(
    ("address", "host", "status"),
    [
        ("192.0.2.5", "192.0.2.5:8420", 200),
        ("2001:db8::5", "[2001:db8::5]", 200),
        ("192.0.2.5", "192.0.2.6", 421),
    ],
)
def test_on_every_interface_it_answers_to_the_address_that_it_was_reached_at(address, host, status):
    sent = []

    async def send(message):
        sent.append(message)

    scope = {"type": "http", "server": (address, 8420), "headers": [(b"host", host.encode())]}
    with ThreadPoolExecutor() as pool:  # This thread may have Playwright's event loop.
        pool.submit(asyncio.run, SiteGuard(Response(), [])(scope, None, send)).result()
    assert sent[0]["status"] == status


def test_pages_have_the_same_checks_and_headers(api):
    refused = api.session.get(api.url, headers={"Host": "rebound.example"})
    assert (refused.status_code, "--allow-host" in refused.text) == (421, True)
    for answer in (refused, api.session.get(f"{api.url}/nothing"), api.send("GET", "/nothing")):
        assert answer.headers["X-Content-Type-Options"] == "nosniff"
        assert "default-src 'none'" in answer.headers["Content-Security-Policy"]


@pytest.mark.parametrize("token", ["", "secret", "long enough but spaced"])
def test_a_weak_token_is_refused(workspace, monkeypatch, token):
    monkeypatch.setenv("SCRAPELINE_TOKEN", token)
    assert "$SCRAPELINE_TOKEN must be at least 16" in workspace("console", "--port", "0", expect=2).err


def test_a_taken_port_is_named(workspace):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        assert f"Port {port} is taken" in workspace("console", "--port", port, expect=1).err


@pytest.mark.parametrize(("flag", "value"), [("--host", ""), ("--allow-host", "https://a.example/")])
def test_a_bad_host_is_named(workspace, flag, value):
    assert flag in workspace("console", "--port", "0", flag, value, expect=2).err


def test_without_its_extra_it_names_the_install(workspace, monkeypatch):
    monkeypatch.setitem(sys.modules, "fastapi", None)
    assert "scrapeline[console]" in workspace("console", expect=2).err


@pytest.mark.parametrize(("ending", "given"), [(signal.SIGINT, None), (signal.SIGTERM, TOKEN)])
def test_it_prints_a_token_only_if_it_made_it_and_ends_cleanly(workspace, monkeypatch, ending, given):
    if given:
        monkeypatch.setenv("SCRAPELINE_TOKEN", given)
    process = workspace.spawn("console", "--port", "0", stderr=subprocess.PIPE)
    url, made = re.search(r"(http://127.0.0.1:\d+)/(?:\?token=(\S+))?", process.stdout.readline()).groups()
    assert bool(made) != bool(given)
    with caller_of(url, given or made) as api:
        assert api.all("/targets") == []
        api.session.get(f"{url}/?token={given or made}")
        process.send_signal(ending)
        out, err = process.communicate(timeout=30)
    assert (process.returncode, err, (given or made) in out) == (0, "", False)
