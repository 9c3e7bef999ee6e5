"""A project that is kept open sees edits."""

import os
import time
from unittest.mock import Mock

import pytest

from scrapeline.targets import TargetError, stamps
from scrapeline.targets.live_project import LiveProject

FILES = {
    "targets/_base.toml": 'pages.item.parser = "shop:parse"\nfetch.concurrency = 2',
    "targets/shop.toml": 'extends = "_base"\nstart = { file = "urls.txt" }\nlimits.pages = 10',
    "parsers/shop.py": "import helper\ndef parse(page): ...",
    "parsers/helper.py": "SIZE = 1",
    "urls.txt": "https://shop.example/",
}


@pytest.fixture(params=[2.0, 0.0], ids=["just written", "written long ago"])
def project(tmp_path, request, monkeypatch):
    monkeypatch.setattr("scrapeline.targets.stamps._COARSEST_TIMESTAMP", request.param)
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    return LiveProject(tmp_path)


@pytest.mark.parametrize("file", FILES)
def test_a_target_is_the_same_object_until_a_file_behind_it_changes(project, file):
    before = project.target("shop")
    assert project.target("shop") is before
    (project.root / file).write_text(FILES[file] + "\n")
    assert project.target("shop") is not before


def test_targets_come_break_and_go(project):
    file = project.root / "targets/new.toml"
    assert project.find("new") is None
    file.write_text(FILES["targets/shop.toml"])
    assert project.find("new").limits.pages == 10
    file.write_text("start = 3")
    with pytest.raises(TargetError, match="start"):
        project.find("new")
    file.unlink()
    assert (project.find("new"), project.names()) == (None, ["shop"])


def test_prices_follow_their_file(project):
    assert project.prices.logs_gb != 9
    (project.root / "prices.toml").write_text("logs_gb = 9")
    assert project.prices.logs_gb == 9


def test_the_folder_is_listed_again_only_when_it_has_changed(tmp_path, monkeypatch):
    (tmp_path / "targets").mkdir()
    for name in "abc":
        (tmp_path / f"targets/{name}.toml").write_text('start = "https://site.example/"\n[pages.page]')
    monkeypatch.setattr(stamps, "_COARSEST_TIMESTAMP", 0.02)
    time.sleep(0.03)
    monkeypatch.setattr(os, "scandir", scandir := Mock(wraps=os.scandir))
    project = LiveProject(tmp_path)
    assert [project.target(name).name for name in project.names()] == ["a", "b", "c"]
    assert scandir.call_count == 1
    (tmp_path / "targets/c.toml").rename(tmp_path / "targets/d.toml")
    assert project.names() == ["a", "b", "d"]
