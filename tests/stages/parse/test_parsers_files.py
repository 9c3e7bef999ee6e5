"""Files that a parser names, and files that are not downloaded again."""

import json
from pathlib import Path

import pydantic
import pytest

from scrapeline import File
from scrapeline.datasets.columns import FILE, ColumnType
from scrapeline.datasets.model_columns import columns_of_model
from scrapeline.storage.revisions import Revisions
from tests.support.scraping import crawl

PAGES = '[pages.p]\nparser = "code:parse"\nkey = "id"\n'
CODE = """
import pydantic
from scrapeline import File

class Issue(pydantic.BaseModel):
    id: int
    scan: File | None
    pages: list[File] = []

def parse(page):
    yield Issue(id=1, scan=File("a.bin#top"), pages=["/b.bin"])
    yield {"id": 2, "scan": File(None), "pages": [File("b.bin")]}
    yield {"id": 3, "scan": File("javascript:open()")}
"""
FIELDS = '[pages.p]\nrefetch_files = "never"\nfields.scan = { css = "a", type = "file" }\n'


@pytest.fixture(autouse=True)
def files(site):
    site.pages |= {"/": "<a href=a.bin></a>", "/a.bin": b"\0a", "/b.bin": b"\0bb"}


@pytest.mark.parametrize("model", ["", 'model = "code:Issue"'])
def test_a_file_is_downloaded_from_any_depth_and_through_a_model(workspace, site, model):
    workspace.write("parsers/code.py", CODE)
    workspace.target(pages=PAGES + model, top="gate.quarantined = false")
    workspace.run(expect=3)
    first, second = sorted(workspace.records(), key=lambda record: record["id"])
    assert (first["scan"]["url"], Path(first["scan"]["location"]).read_bytes()) == (
        f"{site.url}/a.bin",
        b"\0a",
    )
    assert (second["scan"], second["pages"], first["pages"][0]["size"]) == (None, first["pages"], 3)
    assert sorted(site.paths) == ["/", "/a.bin", "/b.bin"]
    assert "is not an http(s) URL to download" in workspace("review", "list", "plants", expect=None).said


def test_a_models_file_has_the_column_of_one():
    model = pydantic.create_model("Issue", scan=File | None, pages=list[File])
    assert columns_of_model(model, {}) == {"scan": FILE, "pages": ColumnType("list", FILE)}


def run_again(rig, after=60):
    rig.clock.ahead += after
    rig.start()
    rig.finish()
    (row,) = Revisions(rig.backend.blobs, "plants").rows(rig.state().dataset)
    return json.loads(row.values)["scan"]["size"]


def test_a_known_file_is_downloaded_again_only_once_it_is_deleted_or_too_old(rig, site):
    crawl(rig, FIELDS + 'max_age = "1h"')
    assert (run_again(rig), site.paths.count("/a.bin")) == (2, 1)
    rig.backend.blobs.delete(list(rig.backend.blobs.list("files/")))
    assert (run_again(rig), site.paths.count("/a.bin"), len(list(rig.backend.blobs.list("files/")))) == (
        2,
        2,
        1,
    )
    site.pages["/a.bin"] = b"\0new"
    assert run_again(rig, after=3700) == 4


def test_a_known_file_outlasts_its_capture_and_a_reparse_and_goes_with_its_record(workspace, site):
    workspace.target(pages=FIELDS)
    workspace.run()
    for capture in (workspace.folder / ".scrapeline/captures").rglob("*.warc.gz"):
        capture.unlink()
    workspace.run()
    workspace("reparse", "plants")
    (record,) = workspace.records()
    assert (Path(record["scan"]["location"]).exists(), site.paths.count("/a.bin")) == (True, 1)
    workspace("forget", record["_meta"]["id"])
    assert not Path(record["scan"]["location"]).exists()


def test_no_record_names_a_deleted_file_that_the_site_no_longer_has(rig, site):
    crawl(rig, FIELDS)
    rig.backend.blobs.delete(list(rig.backend.blobs.list("files/")))
    content = site.pages.pop("/a.bin")
    assert run_again(rig) is None
    site.pages["/a.bin"] = content
    assert run_again(rig) == 2
