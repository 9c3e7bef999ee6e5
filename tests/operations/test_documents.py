"""Workbooks and PDFs go through the commands as any page does."""

import io
import json
import zlib
from contextlib import closing
from datetime import date

import pyarrow.parquet
import pytest

from scrapeline import Mismatch, Page
from scrapeline.operations.datasets import Export
from scrapeline.operations.evidence import Marker
from tests.support.documents import PICTURE, Styled, drawn_table, pdf, text_at, xlsx
from tests.support.rig_workspace import RigWorkspace
from tests.support.scraping import crawl
from tests.support.site import Answer

PAGES = """
[pages.sheet]
each = { rows = true }
key = ["code"]
fields.code = { column = "Code", required = true }
fields.sown = { column = "Sown", type = "date" }
fields.trays = { column = "Trays", type = "int" }
"""
HEAD = ["Code", "Sown", "Trays"]
ROWS = [[f"P{n}", date(2030, 3, n), 10 * n] for n in range(1, 5)]
FILES = {
    "workbook": lambda head=HEAD: xlsx(Spring=[["Sowings"], head, *ROWS, [], ["Counted in March"]]),
    "pdf": lambda head=HEAD: pdf(drawn_table([head, *ROWS])),
    "csv": lambda head=HEAD: "".join(f"{a};{b};{c}\n" for a, b, c in [head, *ROWS]),
    "html": lambda head=HEAD: "<table>" + "".join(f"<tr><td>{a}<td>{b}<td>{c}" for a, b, c in [head, *ROWS]),
}
PLACES = {
    "workbook": 'sheet "Spring", row 3',
    "pdf": "page 1, row 2",
    "csv": "row 2",
    "html": "table 1, row 2",
}

each_file = pytest.mark.parametrize("kind", FILES)


def serve(site, body, path="/"):
    site.pages[path] = Answer(body, 200, {"Content-Type": "application/octet-stream"})


@each_file
def test_try_tells_each_values_cell_and_a_fixture_keeps_the_file(workspace, site, kind):
    serve(site, FILES[kind]())
    workspace.target(pages=PAGES)
    said = workspace("try", "plants", site.url).out
    assert f'column "Trays" ({PLACES[kind]})' in said
    assert ('"Counted in March", is passed over as a note' in said) == (kind == "workbook")
    workspace("fixture", "add", "plants", site.url)
    workspace("check")
    workspace.target(pages=PAGES.replace('"Trays"', '"Pots"'))
    assert 'lacks "Pots"' in workspace("check", expect=None).said


@each_file
def test_a_renamed_heading_is_repaired_and_read_again_without_a_request(workspace, site, kind):
    serve(site, FILES[kind]())
    workspace.target(pages=PAGES)
    workspace.run()
    serve(site, FILES[kind](["Code", "Sown", "Seed trays"]))
    workspace.run(expect=3)
    assert '"Seed trays"' in workspace("trace", f"{site.url}/").out
    requests = len(site.log)
    said = workspace("repair", "plants", "--write").out
    assert '+fields.trays = { column = "Seed trays", type = "int" }' in said
    for line in said.partition("Next:\n")[2].splitlines():
        workspace(*line.partition(" --project")[0].split()[1:], expect=None)
    assert workspace.jobs()["/"]["state"] == "done" and len(site.log) == requests


def test_an_export_has_the_fields_types(workspace, site):
    serve(site, FILES["workbook"]())
    workspace.target(pages=PAGES)
    workspace.run()
    file = io.BytesIO(workspace("export", "plants", "--format", "parquet").raw)
    rows = pyarrow.parquet.read_table(file, columns=["code", "sown", "trays"]).sort_by("code").to_pylist()
    assert [list(row.values()) for row in rows] == ROWS


@each_file
def test_a_records_sources_name_its_cells(rig, kind):
    serve(rig.site, FILES[kind]())
    crawl(rig, PAGES)
    workspace = RigWorkspace(rig, rig.worker())
    row = next(row for row in Export(workspace, "plants").rows() if json.loads(row.values)["code"] == "P1")
    with closing(Marker(workspace, 10)) as marker:
        found = marker.of_record("plants", row, revision=rig.state().dataset)
    assert found.values[0].selector == f'column "Code" ({PLACES[kind]})'
    assert bool(found.values[0].view) == bool(found.views) == (kind in ("csv", "html"))


def test_files_that_cannot_be_read_cost_their_own_jobs_and_pause_nothing(workspace, site):
    site.pages["/"] = "".join(f"<a href=/{n}>file</a>" for n in range(26))
    for n in range(25):
        serve(site, pdf(PICTURE), f"/{n}")
    serve(site, FILES["pdf"](), "/25")
    workspace.target(pages=f'[pages.list]\nfollow = {{ css = "a", page = "sheet" }}\n{PAGES}')
    workspace.run(expect=3)
    jobs = workspace.jobs()
    assert jobs["/25"]["state"] == "done" and "scanned" in jobs["/24"]["detail"]


@pytest.mark.slow
def test_a_pdf_that_unpacks_to_more_than_the_parsers_memory_says_so(workspace, site):
    packer = zlib.compressobj(1)
    bomb = b"".join(packer.compress(b" " * 10**7) for _ in range(29)) + packer.flush()
    small = zlib.compress(b"x")
    body = pdf("x").replace(
        b"%d>>\nstream\n%s" % (len(small), small), b"%d>>\nstream\n%s" % (len(bomb), bomb)
    )
    site.pages["/"] = "<a href=/bomb>a</a><a href=/sound>b</a>"
    serve(site, body, "/bomb")
    serve(site, FILES["pdf"](), "/sound")
    pages = (
        f'[limits]\nparser_memory = "300MB"\n[pages.list]\nfollow = {{ css = "a", page = "sheet" }}\n{PAGES}'
    )
    workspace.target(pages=pages)
    workspace.run(expect=3)
    jobs = workspace.jobs()
    assert jobs["/sound"]["state"] == "done" and "parser_memory" in jobs["/bomb"]["detail"]


def saved(tmp_path, body):
    (tmp_path / "file").write_bytes(body)
    return Page.from_file(tmp_path / "file", "https://site.test/")


def test_a_parser_gets_rows_with_all_their_columns(tmp_path):
    sheet = [
        ["CODE", "Sown", 2030, None],
        [Styled(7, "000"), date(2030, 3, 1), 1.5, "x"],
        ["P2", None, "#N/A"],
    ]
    page = saved(tmp_path, xlsx(A=sheet))
    assert page.rows("Code", sheet="A", on_invalid="null") == [
        {"Code": "007", "Sown": date(2030, 3, 1), "2030": 1.5, 4: "x"},
        {"Code": "P2", "Sown": None, "2030": None, 4: None},
    ]
    with pytest.raises(Mismatch, match='row 3: "#N/A" is a formula\'s error'):
        page.rows("Code")


def test_a_parser_gets_a_pdfs_text(tmp_path):
    page = saved(tmp_path, pdf(text_at(40, 60, "One") + text_at(40, 80, "Two"), text_at(40, 60, "Three")))
    assert page.pdf_text == "One\nTwo\n\fThree\n"
    assert page.css("line::text").getall() == ["One", "Two", "Three"]
    with pytest.raises(Mismatch, match="not a page but a PDF"):
        page.css("h1")
