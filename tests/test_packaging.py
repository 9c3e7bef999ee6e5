"""What a user installs works by itself, away from the checkout and its tools."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from uv import find_uv_bin

from scrapeline.version import code_version

ROOT = Path(__file__).parent.parent
PRINT_VERSION = "from scrapeline.version import code_version; print(code_version())"


def run(*command, cwd, status=0, **more):
    variables = {
        name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")
    }
    done = subprocess.run(
        command, cwd=cwd, env=variables | more, capture_output=True, text=True, timeout=600, umask=0o077
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stderr if status else done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The checkout as it stands, committed or not, in a repository of its own."""
    folder = tmp_path_factory.mktemp("repository")
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in filter(lambda name: name and (ROOT / name).exists(), listed.split("\0")):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name, follow_symlinks=False)
    settings = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    for words in (["init"], ["add", "."], ["commit", "--no-verify", "-m", "Snapshot"]):
        run("git", *settings, *words, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(find_uv_bin(), "build", "--wheel", "--python", sys.executable, "--out-dir", folder, cwd=repository)
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_only_the_package_and_says_that_it_is_typed(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = [name for name in archive.namelist() if ".dist-info/" not in name]
    assert {name.partition("/")[0] for name in names} == {"scrapeline"}
    assert {"scrapeline/py.typed", "scrapeline/extract/values/numbers/number_words.json"} <= set(names)
    pages = (path for path in (ROOT / "shared").glob("scrapeline/console/*/**/*.*") if path.suffix != ".pyc")
    assert {str(path.relative_to(ROOT / "shared")) for path in pages} <= set(names)
    assert {"scrapeline/console/static/console.css", "scrapeline/operations/demo/targets/teas.toml"} <= set(
        names
    )


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_the_demo_without_cdk_or_moto(source, repository, wheel, tmp_path):
    uv, python = find_uv_bin(), tmp_path / "venv/bin/python"
    requirement = wheel if source == "wheel" else f"git+{repository.as_uri()}"
    run(uv, "venv", "--python", sys.executable, "venv", cwd=tmp_path)
    run(uv, "pip", "install", "--python", python, requirement, cwd=tmp_path)
    installed = run(uv, "pip", "freeze", "--python", python, cwd=tmp_path)
    assert [tool for tool in ("aws-cdk", "moto", "powertools") if tool in installed] == []
    assert "Every record leads back" in run(python.with_name("scrapeline"), "demo", cwd=tmp_path)
    refusal = run(python.with_name("scrapeline"), "rehearse", cwd=tmp_path, status=2)
    origin = wheel.as_uri() if source == "wheel" else requirement
    assert f"pip install 'scrapeline[aws] @ {origin}" in refusal


def test_a_new_project_is_synthesized_from_the_wheel_for_anyone_to_read(wheel, tmp_path):
    """The wheel's files come before the clone's, and CDK is the one that is installed here."""
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
    variables = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PYTHONPATH": str(tmp_path / "site"),
        "PYTHONDONTWRITEBYTECODE": "",
        "CDK_OUTDIR": "cdk.out",
        "CDK_VALIDATION": "false",
    }
    run("scrapeline", "init", "own", cwd=tmp_path, **variables)
    own = tmp_path / "own"
    run(*json.loads((own / "cdk.json").read_text())["app"].split(), cwd=own, **variables)
    assert list((tmp_path / "site/scrapeline/infra/bundling/__pycache__").iterdir()), "the clone's code ran"
    code = next(own.glob("cdk.out/asset.*/scrapeline")).parent
    for folder in (tmp_path / "site", code):
        assert run(sys.executable, "-BSc", PRINT_VERSION, cwd=folder).strip() == code_version()
    paths = [path for asset in own.glob("cdk.out/asset.*") for path in (asset, *asset.rglob("*"))]
    assert {"handler.py", "example.toml", "boto3"} <= {path.name for path in paths}
    assert [path for path in paths if ~path.stat().st_mode & (0o005 if path.is_dir() else 0o004)] == []
