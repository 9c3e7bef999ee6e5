"""An operator's work, done over HTTP."""

import base64
import re
import signal
import socket
import threading
from decimal import Decimal

import pytest

import scrapeline
from scrapeline.api import ApiLimits
from scrapeline.api.routes import ROUTES
from scrapeline.operations import review
from scrapeline.operations.workspace import open_workspace
from tests.support.api import TOKEN, caller_of, served_api
from tests.support.chat import chat_url, messages
from tests.support.nursery import PAGE_TYPES, RESTYLED_PAGE_TYPES, grow, plant, restyled
from tests.support.site import Answer, Site

# Each crawls, and together they take too long for --quick.
pytestmark = pytest.mark.slow

AT = "/targets/plants"


def prices(api, **query):
    return {record["code"]: record["price"] for record in api.all(f"{AT}/records", **query)}


def test_a_run_is_followed_at_its_location_and_its_actor_is_recorded(api):
    answer = api.send("POST", f"{AT}/runs", headers={"Scrapeline-Actor": "Zoë".encode()})
    ended = api.get(answer.headers["Location"].removeprefix("/api"), wait=50)
    assert (answer.status_code, ended["id"], ended["ok"], ended["records"]) == (
        202,
        answer.json()["id"],
        True,
        3,
    )
    api.post(f"{AT}/pause", expect=400, headers={"Scrapeline-Actor": b"\xff"})
    api.post(f"{AT}/pause")
    by = {action["action"]: action["by"] for action in api.all(f"{AT}/actions")}
    assert (by["run"], by["pause"][:5]) == ("Zoë", "api (")


def test_each_action_is_on_record_under_its_actors_name(api, site, troubled):
    letters, cases = (api.all(f"{AT}/{kind}") for kind in ("dead-letters", "review"))
    steps = [
        ("dlq discard", "dead-letters/discard", {"ids": [letters[0]["id"]]}),
        ("dlq replay", "dead-letters/replay", {}),
        ("review approve", "review/approve", {"ids": [cases[0]["id"]], "corrections": {"price": "1"}}),
        ("review reject", "review/reject", {"all": True}),
        ("reparse", "reparse", {}),
        ("rollback", "rollback", {}),
        ("deliveries --retry", "deliveries/retry", {}),
        ("pause", "pause", {}),
        ("resume", "resume", {}),
    ]
    for verb, path, body in steps:
        answer = api.send("POST", f"{AT}/{path}", body, headers={"Scrapeline-Actor": f"Ann of {verb}"})
        assert answer.ok, answer.text
        api.end_of("runs", troubled)
    id = api.all(f"{AT}/records")[0]["_meta"]["id"]
    api.post(f"/records/{id}/forget", headers={"Scrapeline-Actor": "Ann of forget"})
    assert [(action["action"], action["by"]) for action in api.all(f"{AT}/actions")[1:]] == [
        (verb, f"Ann of {verb}") for verb in (*(step[0] for step in steps), "forget")
    ]


def test_a_trial_takes_its_arguments_and_publishes_nothing(api):
    ended = api.run(limit=2, args={"since": "2030"}, partial=True)
    assert ended["partial"] is True
    assert "--arg since changes nothing" in ended["warnings"][0]
    assert (ended["trial"], ended["args"], ended["jobs"]) == (True, {"since": "2030"}, {"done": 2})
    assert (len(prices(api)), len(prices(api, live=True))) == (0, 1)


def test_a_run_is_paused_resumed_and_cancelled(api, site):
    release = threading.Event()
    site.pages["/"] = lambda _: release.wait(30) and "<ul></ul>"
    run = api.post(f"{AT}/runs", expect=202)
    assert api.post(f"{AT}/runs", {"limit": 5}, 409)["code"] == "conflict"
    assert api.post(f"{AT}/pause", {"reason": "Moving"}) == {"target": "plants", "paused": "Moving"}
    assert api.end_of("runs", run)["paused"] == api.get(AT)["paused"] == "Moving"
    assert api.post(f"{AT}/resume", expect=202)["run"]["id"] == run["id"]
    api.post(f"{AT}/cancel", expect=202)
    release.set()
    ended = api.end_of("runs", run)
    assert (ended["state"], ended["ok"], api.post(f"{AT}/cancel")) == ("cancelled", False, {"run": None})
    api.post(f"{AT}/pause")
    assert "paused" in api.post(f"{AT}/runs", expect=409)["detail"]


def test_a_submission_is_made_once_for_its_key_and_can_be_cancelled(api, site):
    order, key = {"urls": [f"{site.url}/plants/1"], "page": "plant"}, {"Idempotency-Key": "one"}
    api.post(f"{AT}/pause")
    first, again = (api.post(f"{AT}/submissions", order, 202, headers=key) for _ in range(2))
    assert first["id"] == again["id"]
    api.post(f"{AT}/submissions", order | {"follow": True}, 409, headers=key)
    assert "outside the hosts" in api.post(f"{AT}/submissions", {"urls": ["http://a.test/"]}, 400)["detail"]
    assert "10,000" in api.post(f"{AT}/submissions", {"urls": order["urls"] * 10_001}, 400)["detail"]
    api.post(f"/submissions/{first['id']}/cancel", expect=202)
    assert api.end_of("submissions", first)["state"] == "cancelled"
    assert (api.post(f"/submissions/{first['id']}/cancel")["ok"], site.paths) == (False, [])


def test_dead_letters_are_replayed_and_discarded_by_selection(api, site, troubled):
    first, *_ = api.all(f"{AT}/dead-letters")
    assert (troubled["ok"], "Dead letters: 3." in troubled["attention"]) == (False, True)
    api.post(f"{AT}/dead-letters/discard", {}, 400)
    api.post(f"{AT}/dead-letters/replay", {"ids": []}, 422)
    api.post(f"{AT}/dead-letters/replay", {"ids": ["0" * 32]}, 404)
    assert api.post(f"{AT}/dead-letters/replay", {"failures": ["timeout"]})["replayed"] == 0
    assert api.post(f"{AT}/dead-letters/discard", {"ids": [first["id"]]})["discarded"] == 1
    assert api.post(f"{AT}/dead-letters/replay", {"dry_run": True})["replayed"] == 2
    grow(site, 12)
    replay = api.post(f"{AT}/dead-letters/replay", expect=202)
    assert (replay["replayed"], api.end_of("runs", replay["run"])["records"]) == (2, 8)
    assert api.all(f"{AT}/dead-letters") == []


def test_records_in_review_are_corrected_rejected_and_approved(api, troubled):
    cases = {case["record"]["code"]: case for case in api.all(f"{AT}/review")}
    assert api.get(f"/review/{cases[6]['id']}") == cases[6]
    one = {"ids": [cases[6]["id"]]}
    assert (
        "cheap" in api.post(f"{AT}/review/approve", one | {"corrections": {"price": "cheap"}}, 400)["detail"]
    )
    api.post(f"{AT}/review/approve", one | {"all": True}, 400)
    api.post(f"{AT}/review/reject", {}, 400)
    api.end_of("runs", api.post(f"{AT}/review/approve", one | {"corrections": {"price": "4.50"}}, 202)["run"])
    rejection = api.post(f"{AT}/review/reject", {"problem": "price"}, 202)
    api.end_of("runs", rejection["run"])
    assert (rejection["decided"], prices(api)[6], api.all(f"{AT}/review")) == (2, Decimal("4.50"), [])
    assert sorted(case["record"]["code"] for case in api.all(f"{AT}/review", rejected=True, limit=1)) == [
        7,
        8,
    ]


def test_a_case_is_decided_only_under_its_own_target(history):
    ids = [history.api.all(f"{AT}/review")[0]["id"]]
    history.api.post("/targets/seeds/review/reject", {"ids": ids}, 404)


def test_a_record_that_another_has_decided_meanwhile_is_not_counted(api, troubled, monkeypatch):
    decide = review.decide

    def overtaken(workspace, chosen, **options):
        decide(workspace, chosen[:1], approve=False, by="bob")
        return decide(workspace, chosen, **options)

    monkeypatch.setattr(review, "decide", overtaken)
    answer = api.post(f"{AT}/review/reject", {"all": True}, 202)
    assert (answer["decided"], answer["taken"]) == (2, 1)


def test_a_held_run_is_judged_again_accepted_and_rolled_back(api, site):
    grow(site, 30)
    first = api.run()
    api.post(f"{AT}/accept", expect=409)
    site.pages |= {f"/plants/{code}": plant(code, f"€{code}20") for code in range(30)}
    held = api.run()
    assert (held["ok"], held["publication"]["held"], held["findings"][0]["field"]) == (False, True, "price")
    assert api.end_of("runs", api.post(f"{AT}/publish", expect=202)["run"])["publication"]["held"]
    accepted = api.post(f"{AT}/accept", {"reason": "Cents"}, headers={"Scrapeline-Actor": "ann"})
    assert (accepted["by"], accepted["reason"], prices(api)[1]) == ("ann", "Cents", 120)
    assert prices(api, as_of=first["id"])[1] == Decimal("1.20")
    assert api.post(f"{AT}/rollback")["revision"] == first["publication"]["revision"]
    assert prices(api)[1] == Decimal("1.20")


def test_a_test_message_says_which_channels_it_reached(api, workspace, site, monkeypatch):
    monkeypatch.setenv("SCRAPELINE_SECRET_CHAT", chat_url(site))
    workspace.target(top='notify.url.secret = "chat"')
    assert api.post(f"{AT}/test-message") == {"channels": [{"secret": "chat", "sent": True, "error": None}]}
    with scrapeline.connect(workspace.folder) as client:
        assert [channel["sent"] for channel in client.test_message("plants")] == [True]
    assert len(messages(site)) == 2
    monkeypatch.setenv("SCRAPELINE_SECRET_OTHER", chat_url(site, "/chat-secret"))
    site.pages["/chat-secret"] = Answer("There is no /chat-secret", 400)
    workspace.target(top='notify.url.secret = "other"')
    (channel,) = api.post(f"{AT}/test-message")["channels"]
    assert (channel["sent"], "400" in channel["error"], "chat-secret" in channel["error"]) == (
        False,
        True,
        False,
    )


def test_a_table_is_listed_and_loaded_from_scratch(api, workspace, monkeypatch):
    monkeypatch.setenv("SCRAPELINE_SECRET_DB", "sqlite:///plants.db")
    workspace.target(top='load = { database = { secret = "db" }, table = "plants" }')
    assert [table["state"] for table in api.all(f"{AT}/loads")] == ["unloaded"]
    api.post(f"{AT}/loads", expect=409)
    api.run()
    written = [api.post(f"{AT}/loads", body)["loads"][0]["written"] for body in ({}, {"from_scratch": True})]
    assert written == [0, len(prices(api))]
    assert [len(api.all(f"{AT}/loads", state=state)) for state in ("current", "failed")] == [1, 0]


@pytest.fixture
def silent_database(workspace, nursery, monkeypatch):
    """A socket that the target's load connects to, and hears nothing from."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(50)
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        monkeypatch.setenv("SCRAPELINE_SECRET_DB", f"mysql://ann:database-secret@{address}/shop")
        workspace.target(top='load = { database = { secret = "db" }, table = "plants" }')
        yield listener


def test_a_run_is_not_ok_before_its_load_has_ended_which_a_restart_takes_up(workspace, silent_database):
    with open_workspace(workspace.folder) as opened, served_api(opened) as api:
        run = api.post(f"{AT}/runs", expect=202)
        connection, _ = silent_database.accept()
        loading = api.get(f"/runs/{run['id']}", wait=0.2)
        threading.Timer(1, connection.close).start()  # Only once the workspace has begun to close.
    assert (loading["state"], loading["ok"]) == ("finished", None)
    silent_database.close()
    with open_workspace(workspace.folder) as opened, served_api(opened) as api:
        ended = api.end_of("runs", run)
        said = "".join(
            api.send("GET", path).text for path in (AT, f"{AT}/loads", "/doctor", "/logs", "/report")
        )
    assert (ended["ok"], "was not loaded" in ended["attention"][0]) == (False, True)
    assert ("cannot be reached" in said, "database-secret" in f"{said} {ended}") == (True, False)


def test_a_redesign_is_diagnosed_previewed_and_reparsed_without_a_request(api, workspace, site):
    grow(site, 8)
    api.run()
    site.pages |= {f"/plants/{code}": restyled(code) for code in range(8)}
    assert api.run()["ok"] is False
    assert "pages.plant.fields.price" in [finding["key"] for finding in api.get(f"{AT}/repair")["findings"]]
    workspace.target(pages=RESTYLED_PAGE_TYPES)
    requests = len(site.log)
    assert api.post(f"{AT}/reparse/dry-run")["records"] == {"before": 0, "after": 8}
    reparse = api.post(f"{AT}/reparse", expect=202)
    assert (reparse["pages"], api.end_of("runs", reparse["run"])["ok"], len(site.log)) == (9, True, requests)


def test_earlier_datasets_are_reparsed(api, workspace):
    first = api.run()
    api.run()
    workspace.target(pages=PAGE_TYPES + 'fields.title = { css = "h1" }')
    since = {"since": first["id"]}
    for dry_run in (True, False):
        earliest = api.post(f"{AT}/reparse/earlier", since | {"dry_run": dry_run})["datasets"][0]
        repaired = "title" in api.all(f"{AT}/records", as_of=first["id"])[0]
        assert (earliest["changes"], repaired) == ({"changed": 3}, not dry_run)


def test_a_record_is_traced_reproduced_and_forgotten(api, site):
    site.pages["/plants/1"] = page = plant(1) + "<script>alert(1)</script>"
    api.run()
    id = api.get("/trace", url=f"{site.url}/plants/1")["record"]["_meta"]["id"]
    assert "h1" in api.get(f"/jobs/{id}")["selectors"]["name"]
    assert api.post(f"/records/{id}/reproduce")["reproduced"] is True
    body = api.send("GET", f"/jobs/{id}/body")
    assert (body.text, body.headers["Content-Type"]) == (page, "application/octet-stream")
    assert (body.headers["X-Content-Type-Options"], body.headers["Content-Disposition"][:10]) == (
        "nosniff",
        "attachment",
    )
    assert body.headers["Content-Security-Policy"].startswith("sandbox;")
    assert "keep" in api.get(f"/jobs/{id}/screenshot", 404)["detail"]
    assert "no PDF" in api.get(f"/jobs/{id}/pdf", 404)["detail"]
    for dry_run, left in ((True, 3), (False, 2)):
        assert api.post(f"/records/{id}/forget", {"dry_run": dry_run})["erased"] is not dry_run
        assert len(prices(api)) == left
    assert "erased" in api.get(f"/jobs/{id}/body", 404)["detail"]


def test_the_estimate_and_the_report_are_of_the_runs_so_far(history):
    assert history.api.get(f"{AT}/estimate", pages=1000)["based_on"] == history.runs[1]["id"]
    report = history.api.send("GET", "/report", params={"target": "plants"}).text
    assert ("<svg" in report, "plants" in report, "seeds" in report) == (True, True, False)


def test_an_action_that_runs_out_of_time_stops_and_can_be_repeated(api, workspace, site, troubled, serve):
    id = api.all(f"{AT}/records")[0]["_meta"]["id"]
    grow(site, 12)
    with open_workspace(workspace.folder) as opened:
        hurried = serve(opened, limits=ApiLimits(seconds=1e-9))
        for path in (f"/records/{id}/forget", f"{AT}/reparse/dry-run", f"{AT}/reparse"):
            assert hurried.post(path, expect=503)["code"] == "interrupted"
        api.end_of("runs", api.post(f"{AT}/reparse", expect=202)["run"])
        assert hurried.post(f"{AT}/dead-letters/replay", expect=503)["code"] == "interrupted"
    api.end_of("runs", api.post(f"{AT}/dead-letters/replay", expect=202)["run"])
    assert (api.post(f"/records/{id}/forget")["erased"], len(prices(api))) == (True, 8)


def test_no_answer_and_no_log_holds_a_secret(workspace, nursery, monkeypatch, caplog):
    secrets = ["header-secret-1", "param-secret-2", "proxy-secret-3", "cookie-secret-4", "form-secret-5"]
    with Site() as proxy:
        proxy_url = f"http://ann:{secrets[2]}@{proxy.host}"
        for name, value in {
            "A": f"Bearer {secrets[0]}",
            "B": secrets[1],
            "P": proxy_url,
            "F": secrets[4],
        }.items():
            monkeypatch.setenv(f"SCRAPELINE_SECRET_{name}", value)

        def echo(method, url, headers, body):
            told = f"{url} {headers}"
            cookie = {
                "Set-Cookie": f"id={secrets[3]}-0123456789",
                "Authorization": headers["Authorization"] or "",
            }
            path = re.sub(r"^http://[^/]*|\?.*", "", url)
            code = path.rpartition("/")[2]
            pages = {"0": Answer(plant(0, note=told)), "1": Answer(plant(1, told)), "2": Answer(told, 400)}
            answer = pages.get(code) or Answer(nursery.pages.get(path, ""))
            return Answer(answer.body, answer.status, cookie)

        proxy.answer = echo
        workspace.target(
            top='session.login = { url = "{site}/login", form = { password = { secret = "f" } } }',
            headers='{ Authorization = { secret = "a" } }',
            params='{ key = { secret = "b" } }',
            proxy='{ group = "g", urls = [{ secret = "p" }] }',
        )
        caplog.set_level("DEBUG", "uvicorn")
        with open_workspace(workspace.folder) as opened, served_api(opened) as api:
            run, submission = api.run(), api.submit([f"{nursery.url}/plants/0"])
            assert run["jobs"] == {"done": 2, "quarantined": 1, "dead": 1}
            jobs = [job["id"] for job in api.all(f"{AT}/jobs")]
            ids = [*jobs, run["id"], submission["id"], api.all(f"{AT}/review")[0]["id"]]
            paths = {route.path[4:].format(target="plants", id=id) for route in ROUTES for id in ids}
            answers = [api.send("GET", path) for path in paths]
            answers.append(api.send("GET", "/targets", headers={"Authorization": f"Bearer {secrets[0]}"}))
    said = caplog.text + "".join(f"{answer.headers} {answer.text}" for answer in answers)
    assert ("Cookie: id=REDACTED" in said, "Proxy-Authorization: Basic REDACTED" in said) == (True, True)
    in_base64 = base64.b64encode(f"ann:{secrets[2]}".encode()).decode()
    assert [secret for secret in (*secrets, TOKEN, in_base64) if secret in said] == []


def test_a_submissions_dead_letter_is_replayed_in_its_submission(api, site):
    site.pages["/plants/1"] = Answer(status=400)
    submission = api.submit([f"{site.url}/plants/1"])
    grow(site, 3)
    answer = api.send("POST", f"{AT}/dead-letters/replay")
    assert (answer.status_code, answer.json()["submissions"]) == (202, [submission["id"]])
    assert (submission["ok"], api.get(answer.headers["Location"][4:], wait=50)["ok"]) == (False, True)


def test_the_console_takes_up_what_was_open_when_it_was_killed(workspace, nursery, monkeypatch):
    monkeypatch.setenv("SCRAPELINE_TOKEN", TOKEN)
    workspace.target()
    release = threading.Event()
    nursery.pages["/plants/1"] = lambda _: release.wait(30) and plant(1)

    def start():
        process = workspace.spawn("console", "--port", "0")
        return process, caller_of(re.search(r"http://[\d.:]+", process.stdout.readline())[0])

    process, caller = start()
    with caller as api:
        run = api.post(f"{AT}/runs", expect=202)
        submission = api.post(
            f"{AT}/submissions", {"urls": [f"{nursery.url}/plants/1"], "page": "plant"}, 202
        )
    process.send_signal(signal.SIGKILL)
    process.wait()
    release.set()
    with start()[1] as api:
        assert (api.end_of("runs", run)["records"], api.end_of("submissions", submission)["records"]) == (
            3,
            1,
        )


def test_the_cases_of_a_run_and_of_submissions_are_paged_together(api, site):
    site.pages |= {f"/plants/{code}": plant(code, "ask us") for code in (0, 1, 5)}
    submission = api.submit([f"{site.url}/plants/5"])
    api.run()
    cases = api.all(f"{AT}/review", limit=1)
    assert (cases[0]["record"]["code"], sorted(case["record"]["code"] for case in cases)) == (5, [0, 1, 5])
    approval = api.post(f"{AT}/review/approve", {"ids": [cases[0]["id"]]}, 202)
    assert (approval["run"], approval["submissions"]) == (None, [submission["id"]])
    assert api.end_of("submissions", submission)["records"] == 1
