"""`init`."""

import json
from pathlib import Path

import pytest


@pytest.mark.slow
def test_a_new_project_runs_as_it_is(workspace, copy):
    workspace("init")
    copy("targets/example.toml", (workspace.folder / "targets/example.toml").read_text(encoding="utf-8"))
    assert workspace("check").said == "example: ok\n"
    workspace.run(name="example")
    prices = {record["name"]: record["price"] for record in workspace.records(name="example")}
    assert (len(prices), prices["Assam"], prices["Matcha"]) == (12, 4.5, None)


def test_the_example_points_editors_at_the_schema(workspace):
    assert f"cd '{workspace.folder}/my shop'" in workspace("init", "my shop").out
    example = workspace.folder / "my shop/targets/example.toml"
    named = example.read_text(encoding="utf-8").splitlines()[0].removeprefix("#:schema ")
    assert (example.parent / named).read_text(encoding="utf-8") == workspace("schema").out


def test_files_that_exist_are_kept(workspace):
    workspace.write("targets/example.toml", "# mine")
    assert "example.toml, which was there" in workspace("init").out
    assert (workspace.folder / "targets/example.toml").read_text() == "# mine"


def test_a_folder_that_cannot_be_made_is_named(workspace):
    workspace.write("notes", "")
    assert "notes/targets cannot be made" in workspace("init", "notes", expect=2).err


def test_new_targets_use_the_browsers_tree(workspace):
    workspace("init")
    assert '\nhtml = "browser"\n' in (workspace.folder / "targets/example.toml").read_text(encoding="utf-8")
    workspace.write("page.html", "<ul><li>Assam<div></li><li>Sencha</li></ul>")
    page = str(workspace.folder / "page.html")
    said = workspace("suggest", page, "--example=name=Assam", "--example=name=Sencha")
    assert '\nhtml = "browser"\n' in said.out
    workspace.write("page.html", "%PDF-1.7")
    assert "is a PDF" in workspace("suggest", page, "--example=name=Assam", expect=2).err


def test_an_existing_project_gets_the_deployments_files_and_no_example(workspace):
    workspace.write("targets/mine.toml", "# mine")
    workspace.write("environments.toml", "# mine")
    assert "npx cdk deploy --all" in workspace("init", "--deploy").out
    assert [file.name for file in (workspace.folder / "targets").iterdir()] == ["mine.toml"]
    assert (workspace.folder / "environments.toml").read_text() == "# mine"
    assert json.loads((workspace.folder / "cdk.json").read_text())["app"] == "scrapeline cdk-app"
    tested, pinned = (
        json.loads((folder / "package.json").read_text())
        for folder in (Path(__file__).parents[3], workspace.folder)
    )
    assert pinned["devDependencies"] == tested["devDependencies"]


def test_a_kept_file_comes_with_what_it_may_lack(workspace):
    workspace.write("targets/mine.toml", "# mine")
    workspace.write("cdk.json", '{"app": "python mine.py"}')
    assert "cdk deploys that app" in workspace("init", "--deploy").out


def test_the_deployments_files_go_only_into_a_project(workspace):
    assert "has no targets/ folder" in workspace("init", "elsewhere", "--deploy", expect=2).err
    assert not (workspace.folder / "elsewhere").exists()
