"""What an earlier version stored still opens, and what a later one stored is refused."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from scrapeline.jobs.message import Queue
from scrapeline.jobs.stored import FORMAT
from tests.formats.stored_project import ORIGIN, contents, read_json, restore_aws, serve
from tests.support.rig_workspace import RigWorkspace
from tests.support.rigs import LocalRig

FOLDERS = {number: Path(__file__).with_name(f"format-{number}") for number in range(1, FORMAT + 1)}
WITH_ADDITIONS = sorted(Path(__file__).parent.glob("format-*-*"))


def restore_local(workspace, folder):
    shutil.copytree(folder / "targets", workspace.folder / "targets", dirs_exist_ok=True)
    return shutil.copytree(folder / "local", workspace.folder / ".scrapeline")


def known_then(now, then):
    """Less the fields that have been added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {name: known_then(now[name], then[name]) for name in then if name in now}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(known_then, now, then))
    return now


@pytest.mark.parametrize("back_end", ["local", "aws"])
@pytest.mark.parametrize("folder", [*FOLDERS.values(), *WITH_ADDITIONS], ids=lambda folder: folder.name)
def test_a_stored_project_reads_as_it_did_and_its_work_goes_on(
    request, workspace, site, monkeypatch, tmp_path, folder, back_end
):
    store = restore_local(workspace, folder)
    if back_end == "aws":
        shutil.rmtree(store)
        rig = request.getfixturevalue("aws_rig")
        restore_aws(rig, folder / "aws")
        monkeypatch.setattr(
            "scrapeline.operations.workspace.LocalWorkspace",
            lambda project, resources, works: RigWorkspace(rig, rig.worker()),
        )
    else:
        shutil.copytree(store, tmp_path / "copy/.scrapeline")
        request.addfinalizer((rig := LocalRig(tmp_path / "copy", site)).close)
    rig.folder, then = workspace.folder, read_json(folder / f"{back_end}.json")
    assert known_then(contents(rig), then) == then

    def prices(*options, name="plants"):
        return {record["code"]: record["price"] for record in workspace.records(*options, name=name)}

    datasets = workspace("datasets", "plants", "--json").rows
    assert prices() == {0: 0.2, 1: 9.9, 2: 2.2, 3: 3.2}
    assert prices("--as-of", min(row["revision"] for row in datasets))[1] == 1.2
    (change,) = workspace("changes", "plants", "--json").rows
    assert "Größer" in workspace("trace", change["id"], "--body").out
    (unchanged,) = (record["_meta"] for record in workspace.records() if record["code"] == 0)
    assert "Plant 0" in workspace("trace", unchanged["id"], "--body").out
    assert [row["failure"] for row in workspace("dlq", "list", "plants", "--json").rows] == ["client_error"]

    serve(rig, monkeypatch, range(4))
    (invalid,) = workspace("review", "list", "plants", "--json").rows
    workspace("review", "approve", invalid["id"], expect=3)
    workspace("dlq", "replay", "plants")
    assert prices() == {0: 0.2, 1: 9.9, 2: None, 3: 3.2}
    workspace.run(name="seeds")
    assert prices(name="seeds") == {0: 0.2, 1: 1.2, 2: 2.2, 3: 3.2}
    assert len([path for path in site.paths if path.startswith(f"{ORIGIN}/plants/")]) == 1 + 3
    if back_end == "local":
        workspace.run()
        assert prices() == prices(name="seeds")


def test_an_older_store_keeps_its_format_until_it_is_written(workspace):
    def format_now():
        with closing(sqlite3.connect(store / "store.db")) as database:
            return database.execute("PRAGMA user_version").fetchone()[0]

    store = restore_local(workspace, FOLDERS[1])
    for command in ("check", "status", "export plants", "jobs seeds", "reparse plants --dry-run"):
        workspace(*command.split(), expect=None)
        assert format_now() == 1, command
    workspace("pause", "plants")
    assert format_now() == FORMAT


def test_an_environment_of_an_older_format_is_read_but_not_written(workspace, aws_rig):
    def everything():
        return aws_rig.table_text(), {key: blobs.read(key) for key in blobs.list("")}

    restore_aws(aws_rig, FOLDERS[1] / "aws")
    shutil.copytree(FOLDERS[1] / "targets", aws_rig.folder / "targets", dirs_exist_ok=True)
    aws_rig.backend.secrets.put("proxy", workspace.site.url)
    env, blobs = ("--env", aws_rig.announce(format=1)), aws_rig.backend.blobs
    before = everything()
    id = workspace.records(*env)[0]["_meta"]["id"]
    assert "Plant" in workspace("trace", id, "--body", *env).out
    assert "plants" in workspace("status", *env, expect=None).out
    for command in (
        "run plants",
        "pause plants",
        "dlq replay plants",
        f"forget {id}",
        f"submit plants {ORIGIN}/plants/1 --page plant",
    ):
        assert "Deploy it again" in workspace(*command.split(), *env, expect=1).err, command
    assert everything() == before


def rewrite(store, table, body):
    with closing(sqlite3.connect(store / "store.db")) as database, database:
        if body:
            database.execute(f"UPDATE {table} SET body = {body}")
        return database.execute(f"SELECT body FROM {table}").fetchall()


@pytest.mark.parametrize(
    ("body", "advice"),
    [(f"'{FORMAT + 1}:{{}}'", "Upgrade scrapeline"), ("substr(body, 1, 9)", "damaged"), ("'?'", "damaged")],
)
@pytest.mark.parametrize(
    ("table", "command"),
    [
        ("jobs", "jobs plants"),
        ("jobs", "run seeds"),
        ("records", "export plants --live"),
        ("quarantine", "review list plants"),
        ("documents", "pause plants"),
    ],
)
def test_a_row_that_is_newer_or_damaged_is_named_and_left_alone(
    workspace, monkeypatch, table, command, body, advice
):
    monkeypatch.setenv("SCRAPELINE_SECRET_PROXY", workspace.site.url)
    store = restore_local(workspace, FOLDERS[FORMAT])
    before = rewrite(store, table, body)
    assert advice in workspace(*command.split(), expect=1).err
    assert (rewrite(store, table, None), workspace.site.log) == (before, [])


@pytest.mark.parametrize(("text", "advice"), [(f'{{"format": {FORMAT + 1}}}', "Upgrade"), ("[]", "damaged")])
@pytest.mark.parametrize("command", ["export", "changes"])
def test_a_dataset_that_is_newer_or_damaged_is_refused(workspace, command, text, advice):
    for manifest in restore_local(workspace, FOLDERS[FORMAT]).rglob("manifest.json"):
        manifest.write_text(text)
    ran = workspace(command, "plants", expect=1)
    assert (advice in ran.err, ran.out) == (True, "")


def test_an_environment_of_a_newer_format_is_refused(workspace, aws_rig):
    aws_rig.target()
    env, ssm, name = aws_rig.announce(), aws_rig.clients.ssm, aws_rig.names.deployment_parameter
    ssm.put_parameter(Name=name, Type="String", Value=json.dumps({"format": FORMAT + 1}), Overwrite=True)
    assert "Upgrade scrapeline" in workspace("run", "plants", "--env", env, expect=1).err
    assert (aws_rig.state().run, aws_rig.take(Queue.FETCH)) == (None, [])
