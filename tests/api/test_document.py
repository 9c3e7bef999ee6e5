"""The OpenAPI document is whole and true, and programs that know nothing else can work from it."""

import json
import os
import re
import subprocess
import sys
from collections import defaultdict
from importlib import import_module

import pytest

from scrapeline.api.routes import ROUTES
from scrapeline.cli.arguments import build
from tests.docs.api_reference import COMMANDS, LEFT_OUT
from tests.docs.command_reference import parsers
from tests.support.api import TOKEN


def test_every_command_has_a_route_or_a_reason():
    commands = {name for name, parser in parsers(build()) if parser.get_default("handler")}
    served = {
        name for name in commands if any(f"{words} ".startswith(f"{name} ") for words in COMMANDS.values())
    }
    assert sorted(commands - served) == sorted(LEFT_OUT)


# A command's flags are in the request under the same names, but for these.
RENAMED = {"arg": "args", "set": "corrections", "key": "idempotency_key", "failure": "failures", "id": "ids"}
RENAMED_IN = {"changes": {"from": "start", "to": "end"}, "repair": {"from": "known_from", "limit": "pages"}}
OF_THE_TERMINAL = {"help", "project", "env", "json", "no_wait", "watch", "every", "follow", "output"}
OF_FILES = {"submit": {"file", "column"}, "repair": {"write"}}


def test_every_flag_of_a_command_is_a_parameter_a_key_or_a_route_of_its_own():
    offered = defaultdict(set)
    for route in ROUTES:
        takers = route.dependant, *route.dependant.dependencies
        names = {each.alias for taker in takers for each in (*taker.query_params, *taker.header_params)}
        names |= set(route.body_field.field_info.annotation.model_fields if route.body_field else ())
        command, _, flag = COMMANDS[route.operation_id].removesuffix(" TARGET").partition(" --")
        offered[command] |= {name.lower().replace("-", "_") for name in (*names, flag)}
    offered["dlq show"] |= offered["trace"]
    missing = []
    for command, parser in (each for each in parsers(build()) if each[0] in offered):
        renamed = RENAMED | RENAMED_IN.get(command, {})
        for flag in re.findall(r"(?<![\w-])--([\w-]+)", " ".join(parser._option_string_actions)):
            name = flag.replace("-", "_")
            if not {name, renamed.get(name)} & {
                *offered[command],
                *OF_THE_TERMINAL,
                *OF_FILES.get(command, ()),
            }:
                missing.append(f"{command} --{flag}")
    assert missing == []


def test_the_operations_keep_their_ids(history):
    paths = history.api.get("/openapi.json")["paths"].values()
    assert sorted(operation["operationId"] for path in paths for operation in path.values()) == sorted(
        COMMANDS
    )
    assert len(ROUTES) == len(COMMANDS)


@pytest.mark.slow
def test_a_generated_client_runs_submits_and_pages(api, site, tmp_path, monkeypatch):
    (tmp_path / "openapi.json").write_bytes(api.send("GET", "/openapi.json").content)
    (tmp_path / "config.json").write_text(json.dumps({"post_hooks": []}))
    words = (
        "generate --path openapi.json --config config.json --meta none --output-path made --fail-on-warning"
    )
    subprocess.run([sys.executable, "-m", "openapi_python_client", *words.split()], cwd=tmp_path, check=True)
    monkeypatch.syspath_prepend(tmp_path)
    models = import_module("made.models")

    with import_module("made").AuthenticatedClient(api.url, TOKEN, httpx_args={"trust_env": False}) as client:

        def call(operation, *args, **options):
            return import_module(f"made.api.{operation}").sync(*args, client=client, **options)

        run = call("operate.start_run", "plants", body=models.RunRequest())
        assert call("read.get_run", run.id, wait=50).ok is True
        first = call("read.list_records", "plants", limit=2)
        rest = call("read.list_records", "plants", cursor=first.next_)
        assert (sorted(record["code"] for record in first.items + rest.items), rest.next_) == (
            [0, 1, 2],
            None,
        )
        order = models.SubmissionRequest(urls=[f"{site.url}/plants/1"], page="plant")
        submission = call("submit.submit", "plants", body=order, idempotency_key="one")
        assert call("read.get_submission", submission.id, wait=50).ok is True
        (job,) = call("read.list_submission_jobs", submission.id, state=[models.State.DONE]).items
        assert b"Plant 1" in call("read.download_body", job.id).payload.read()
        assert call("read.get_target", "plants").run.id == run.id
        assert call("read.get_target", "nothing").code == "not_found"


@pytest.mark.slow
def test_schemathesis_finds_no_500_and_no_answer_that_the_document_denies(own_history, tmp_path):
    """For a longer search, set API_EXAMPLES and API_SEED."""
    api = own_history.api
    to_trace, to_forget, *_ = (record["_meta"]["id"] for record in api.all("/targets/plants/records"))
    # Without real names and ids, nearly every request would end as a 404.
    ids = {
        "runs": own_history.runs[1]["id"],
        "submissions": own_history.submissions[1]["id"],
        "jobs": to_trace,
        "records": to_forget,
        "review": api.all("/targets/plants/review")[0]["id"],
    }
    config = '[parameters]\n"path.target" = "plants"\n"query.wait" = 0\n' + "".join(
        f'[[operations]]\ninclude-path-regex = "^/api/{kind}/"\nparameters = {{ "path.id" = "{id}" }}\n'
        for kind, id in ids.items()
    )
    (tmp_path / "schemathesis.toml").write_text(config)
    checks = (
        "not_a_server_error,status_code_conformance,content_type_conformance,response_headers_conformance,"
        "response_schema_conformance,negative_data_rejection,unsupported_method"
    )
    options = {
        "--header": f"Authorization: Bearer {TOKEN}",
        "--checks": checks,
        "--phases": "coverage,fuzzing",
        "--max-examples": os.environ.get("API_EXAMPLES", "5"),
        "--seed": os.environ.get("API_SEED", "1"),
        "--generation-database": "none",
        "--suppress-health-check": "all",
    }
    words = ["run", f"{api.url}/api/openapi.json", *(f"{flag}={value}" for flag, value in options.items())]
    ran = subprocess.run(
        [sys.executable, "-m", "schemathesis.cli", *words],
        cwd=tmp_path,
        env=os.environ | {"no_proxy": "127.0.0.1"},
        capture_output=True,
        text=True,
    )
    print(ran.stdout, ran.stderr)
    assert (ran.returncode, f"Tested: {len(ROUTES)}" in ran.stdout) == (0, True)
