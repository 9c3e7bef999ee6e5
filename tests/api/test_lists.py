"""Every list can be paged and filtered, and gives what its command does."""

import csv
import io
import json
from decimal import Decimal

import pyarrow.parquet
import pytest

from scrapeline.api import ApiLimits, paging
from scrapeline.cli import main
from scrapeline.jobs import lifecycle
from scrapeline.jobs.states import State
from tests.support.nursery import grow, plant
from tests.support.rig_workspace import RigWorkspace
from tests.support.rigs import a_job

LISTS = {
    "/targets": 3,
    "/targets/plants/actions": 2,
    "/targets/plants/runs": 2,
    "/targets/plants/jobs": 13,
    "/runs/{run}/jobs": 13,
    "/targets/plants/records": 12,
    "/targets/plants/records?live=true&sort=price": 12,
    "/targets/plants/changes?start=2001-01-01": 12,
    "/targets/plants/datasets": 2,
    "/targets/plants/dead-letters": 3,
    "/targets/plants/review": 3,
    "/targets/plants/submissions": 2,
    "/submissions/{submission}/records": 3,
    "/submissions/{submission}/jobs": 3,
    "/logs": None,
    "/doctor": None,
}


def path_in(history, path):
    return path.format(run=history.runs[0]["id"], submission=history.submissions[1]["id"])


def steady(items):
    """Less what changes from one moment to the next."""
    return [item.get("check") or ("vitals" in item and item["target"]) or item for item in items]


@pytest.mark.parametrize(("path", "size"), LISTS.items())
def test_pages_of_one_item_add_up_to_the_whole_list(history, path, size):
    path = path_in(history, path)
    whole, first = history.api.get(path), history.api.get(path, limit=1)
    assert (whole["next"], len(first["items"]), bool(first["next"])) == (None, 1, True)
    assert len(whole["items"]) == (size or len(whole["items"]))
    assert steady(history.api.all(path, limit=1)) == steady(whole["items"])


def test_a_cursor_is_refused_by_every_other_list_and_once_it_is_altered(history):
    paths = [path_in(history, path) for path in LISTS]
    cursors = [history.api.get(path, limit=1)["next"] for path in paths]
    for at, path in enumerate(paths):
        own = cursors[at]
        for wrong in (cursors[at - 1], own[:-2], own[:12] + own[12:].swapcase(), "zz", "é"):
            assert "cursor" in history.api.get(path, 400, cursor=wrong)["detail"], path
    jobs = history.api.get("/targets/plants/jobs", limit=1)["next"]
    history.api.get("/targets/plants/jobs", 400, cursor=jobs, state="dead")
    history.api.get("/targets/seeds/jobs", 400, cursor=jobs)


@pytest.mark.parametrize(
    ("path", "size"),
    [
        ("/targets?search=SEED", 1),
        ("/targets?needs_attention=true", 2),
        ("/targets/plants/actions?by=nobody", 0),
        ("/targets/plants/runs?state=cancelled", 0),
        ("/targets/plants/jobs?state=dead&state=quarantined", 6),
        ("/targets/plants/records?where=code=3", 1),
        ("/targets/plants/records?search=plant 1", 3),
        ("/targets/plants/records?page=index", 0),
        ("/targets/plants/records?where=note=rare&sort=_meta.url", 0),
        ("/targets/plants/dead-letters?id=" + "0" * 32, 0),
        ("/targets/plants/changes?change=changed", 1),
        ("/targets/plants/changes?change=new", 0),
        ("/targets/plants/datasets?action=held", 0),
        ("/targets/plants/dead-letters?failure=timeout", 0),
        ("/targets/plants/dead-letters?failure=timeout&failure=client_error", 3),
        ("/targets/plants/review?problem=name", 0),
        ("/targets/plants/review?rejected=true", 0),
        ("/targets/plants/submissions?by=nobody", 0),
        ("/submissions/{submission}/records?page=index", 0),
        ("/logs?level=WARNING", 4),
        ("/logs?target=seeds", 0),
        ("/doctor?verdict=problem", 3),
    ],
)
def test_a_filter_holds_over_all_pages(history, path, size):
    assert len(history.api.all(path_in(history, path), limit=2)) == size


def test_every_list_has_a_filter(history):
    for path, methods in history.api.get("/openapi.json")["paths"].items():
        names = {
            each["name"] for each in methods.get("get", {}).get("parameters", ()) if each["in"] == "query"
        }
        assert "cursor" not in names or names > {"cursor", "limit"}, path


def test_a_submissions_records_refuse_a_misspelt_page_type(history):
    path = path_in(history, "/submissions/{submission}/records")
    assert 'did you mean "plant"' in history.api.get(path, 400, page="plnt")["detail"]


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("runs", "runs --json"),
        ("jobs", "jobs --json"),
        ("records", "export"),
        ("changes", "changes --json"),
        ("datasets", "datasets --json"),
        ("actions", "actions --json"),
        ("dead-letters", "dlq list --json"),
        ("review", "review list --json"),
    ],
)
def test_a_list_has_what_its_command_prints(history, capsys, path, words):
    main([*words.split(), "plants", "--project", str(history.workspace.pipeline.project.root)])
    printed = [json.loads(line, parse_float=Decimal) for line in capsys.readouterr().out.splitlines()]
    assert sorted(history.api.all(f"/targets/plants/{path}"), key=str) == sorted(printed, key=str) != []


@pytest.mark.parametrize("path", ["/targets/plants/records", "/targets/plants/jobs"])
@pytest.mark.parametrize("most", [1, 2000])
def test_a_page_is_bounded_in_bytes_and_always_moves_on(history, serve, path, most):
    api = serve(history.workspace, limits=ApiLimits(page_bytes=most))
    first = api.send("GET", path)
    assert len(first.json()["items"]) == 1 if most == 1 else 1000 < len(first.content) < most + 300
    assert api.all(path) == history.api.all(path)


def test_a_page_ends_early_when_little_passes_its_filter_or_time_is_up(history, serve, monkeypatch):
    path, dead = "/targets/plants/jobs", history.api.all("/targets/plants/jobs", state="dead")
    hurried = serve(history.workspace, limits=ApiLimits(seconds=1e-9))
    monkeypatch.setattr(paging, "_MOST_READ", 5)
    for api in (hurried, history.api):
        first = api.get(path, state="gone")
        assert (first["items"], bool(first["next"]), api.all(path, state="dead")) == ([], True, dead)


def test_a_cursor_stays_on_its_run_and_dataset_until_those_expire(api, site):
    first = api.run()
    jobs, records = (api.get(f"/targets/plants/{kind}", limit=1) for kind in ("jobs", "records"))
    site.pages |= {f"/plants/{code}": plant(code, f"€{code}.30") for code in range(3)}
    api.run()
    assert {job["run"] for job in api.get("/targets/plants/jobs", cursor=jobs["next"])["items"]} == {
        first["id"]
    }
    rest = api.get("/targets/plants/records", cursor=records["next"])["items"]
    assert sorted(str(record["price"]) for record in records["items"] + rest) == ["0.20", "1.20", "2.20"]


def test_a_cursor_into_jobs_that_have_expired_says_so(local_rig, serve):
    grow(local_rig.site, 2)
    local_rig.target()
    run = local_rig.start()
    local_rig.finish()
    api = serve(RigWorkspace(local_rig, local_rig.worker()))
    cursor = api.get("/targets/plants/jobs", limit=1)["next"]
    local_rig.backend.jobs.expire(run.id)
    assert "expired" in api.get("/targets/plants/jobs", 400, cursor=cursor)["detail"]


def test_dead_letters_of_one_moment_are_paged_without_loss_while_others_are_discarded(rig, serve):
    rig.target()
    run = rig.start()
    letters = [a_job(number, run.id, State.DEAD, due=100.0 + number // 4) for number in range(10)]
    rig.backend.jobs.add(letters, limit=100)
    api, seen, cursor = serve(RigWorkspace(rig, rig.worker())), [], None
    while not seen or cursor:
        page = api.get("/targets/plants/dead-letters", limit=3, cursor=cursor)
        seen, cursor = seen + [job["id"] for job in page["items"]], page["next"]
        rig.backend.jobs.swap(
            [lifecycle.cancel(job, 200, "discarded") for job in letters if job.id == seen[-1]]
        )
    assert seen == [job.id for job in sorted(letters, key=lambda job: (job.due, job.id))]


def test_runs_are_paged_newest_first_with_their_skipped_ticks(rig, serve):
    rig.target()
    for minute in range(3):
        rig.start(at=rig.clock.now() + 60 * minute)
    runs = serve(RigWorkspace(rig, rig.worker())).all("/targets/plants/runs", limit=1)
    assert [run["state"] for run in runs] == ["skipped", "skipped", "crawling"]
    assert runs[0]["id"] > runs[1]["id"] > runs[2]["id"]


def test_a_decimal_keeps_its_digits(api, site):
    site.pages["/plants/0"] = plant(0, "€12345678901234567.10")
    api.run()
    submission = api.submit([f"{site.url}/plants/0"])["id"]
    for path in ("/targets/plants/records", "/targets/plants/changes", f"/submissions/{submission}/records"):
        assert '"price": 12345678901234567.10,' in api.send("GET", path).text


def test_an_export_is_a_download_in_each_format(history):
    def export(format, **query):
        answer = history.api.send("GET", "/targets/plants/export", params={"format": format, **query})
        assert answer.headers["Content-Disposition"] == f'attachment; filename="plants.{format}"'
        return answer.content

    codes = [record["code"] for record in history.api.all("/targets/plants/records")]
    assert [json.loads(line)["code"] for line in export("jsonl").splitlines()] == codes
    assert [int(row["code"]) for row in csv.DictReader(export("csv").decode().splitlines())] == codes
    assert export("csv", fields=["price", "code"], raw=True).splitlines()[0] == b"price,code"
    assert export("csv", fields="code,name", search="plant 3", raw=True) == b"code,name\r\n3,Plant 3\r\n"
    assert export("xlsx").startswith(b"PK")
    assert pyarrow.parquet.read_table(io.BytesIO(export("parquet")))["code"].to_pylist() == codes


def test_a_download_that_does_not_fit_is_refused(history, serve):
    small = serve(history.workspace, limits=ApiLimits(answer_bytes=40))
    job = history.api.get("/targets/plants/jobs", state="done")["items"][0]["id"]
    assert "Page through" in small.get("/targets/plants/export", 413)["detail"]
    assert small.get(f"/jobs/{job}/body", 413)["code"] == "too_large"
    hurried = serve(history.workspace, limits=ApiLimits(seconds=1e-9))
    assert hurried.get("/targets/plants/export", 503)["code"] == "interrupted"
