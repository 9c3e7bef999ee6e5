"""The bundle is precompiled, so that a function starts quickly."""

import subprocess
import sys

from scrapeline.infra.bundling import bytecode, files, platforms
from scrapeline.infra.bundling.platforms import Platform
from tests.infra.projects import target, write
from tests.infra.synthesis import synthesize_templates

RUNNING = Platform(f"{sys.version_info.major}.{sys.version_info.minor}", None, sys.executable)


def precompiled(folder, texts):
    files.write(
        bytecode.bytecode_for(RUNNING, files.files_in(write(folder, texts))), folder, files.link_or_copy
    )
    return folder


def printed_by(folder, expression):
    check = [sys.executable, "-B", "-c", f"import a, b; print({expression})"]
    return subprocess.run(check, cwd=folder, capture_output=True, text=True).stdout.strip()


def test_bytecode_stays_valid_when_zipping_changes_the_files_times(tmp_path):
    precompiled(tmp_path, {"a.py": "compiled = True", "b.py": ""})
    write(tmp_path, {"a.py": "compiled = False"})
    assert printed_by(tmp_path, "a.compiled") == "True"


def test_a_later_bundle_compiles_only_what_has_changed(tmp_path, monkeypatch):
    monkeypatch.setattr(bytecode, "CACHE", tmp_path / "cache")
    first = precompiled(tmp_path / "first", {"a.py": "x = 1", "b.py": "x = 1", "broken.py": "("})
    second = precompiled(tmp_path / "second", {"a.py": "x = 1", "b.py": "x = 2", "broken.py": "("})
    assert printed_by(second, "a.x, b.x") == "1 2"
    shared = {
        file.name.split(".")[0]: file.samefile(first / "__pycache__" / file.name)
        for file in (second / "__pycache__").iterdir()
    }
    assert shared == {"a": True, "b": False}


def test_synthesis_says_when_it_cannot_precompile(tmp_path, monkeypatch):
    monkeypatch.setattr(platforms, "_find_python", lambda version: None)
    folder = synthesize_templates(
        write(tmp_path / "project", {"targets/a.toml": target()}), tmp_path / "cdk.out"
    )
    assert "not precompiled" in (folder / "scrapeline-dev-pipeline.metadata.json").read_text()
