"""`keep`: the screenshot and the PDF of a rendered page."""

import asyncio
import base64
import gzip
import struct

import pytest

from scrapeline.backends.aws import shards
from scrapeline.backends.aws.table import Table
from scrapeline.jobs.counts import Count
from scrapeline.operations import evidence
from scrapeline.operations.errors import Unavailable
from scrapeline.operations.workspace import open_workspace
from scrapeline.renderer import pictures
from scrapeline.renderer.client import Endpoint
from scrapeline.renderer.protocol import Order, Rendering
from scrapeline.targets import Project
from tests.renderer.serving import PNG, scripted
from tests.support.api import served_api
from tests.support.nursery import PAGE_TYPES, ballast, index, plant
from tests.support.rigs import AwsRig
from tests.support.site import Answer

ONE_PLANT = '{ url = "{site}/plant", page = "plant" }'


def keeping(mode="always", more=""):
    keys = f'render = "{mode}"\nwait_for = "b"\nkeep = ["screenshot", "pdf"]\n{more}\nkey ='
    return PAGE_TYPES.replace("key =", keys)


def size_of(png):
    return struct.unpack(">II", png[16:24])


@pytest.fixture
def project(workspace, renderer, monkeypatch):
    monkeypatch.setenv("SCRAPELINE_RENDERER", renderer.url)
    monkeypatch.setenv("SCRAPELINE_BROWSERS", "1")
    return workspace


def test_a_record_leads_to_its_pictures_after_its_job_has_expired(rig, site, renderer):
    site.pages["/plant"] = plant(1)
    rig.target(pages=keeping(), start=ONE_PLANT)
    rig.start()
    rig.fetch()
    rig.render(Endpoint(renderer.url))
    (job,) = rig.jobs().values()
    stored = rig.backend.blobs.read(job.capture.key)
    assert rig.backend.jobs.tally(job.run).counts[Count.BYTES] == len(stored) > job.capture.length
    rig.finish()
    rig.backend.jobs.expire(job.run)
    if isinstance(rig, AwsRig):  # As the table's time to live does.
        Table(rig.clients, rig.resources.table).delete(shards.key_of("job", job.id))

    workspace = rig.workspace()
    found = evidence.trace(workspace, job.url)
    assert found.job is None
    assert evidence.screenshot(workspace, found).startswith(PNG)
    assert evidence.pdf(workspace, found).rstrip().endswith(b"%%EOF")
    rig.backend.blobs.delete([job.capture.key])
    with pytest.raises(Unavailable, match=r"no PDF.*has expired"):
        evidence.pdf(workspace, evidence.trace(workspace, job.url))


def test_a_rendered_page_shares_its_body_and_keeps_each_runs_pictures(aws_rig, site, renderer):
    rig, site.pages["/plant"] = aws_rig, plant(1) + ballast()
    rig.target(pages=keeping(), start=ONE_PLANT)
    for _ in range(3):
        rig.start()
        rig.fetch()
        rig.render(Endpoint(renderer.url))
        rig.finish()
    found = evidence.trace(workspace := rig.workspace(), f"{site.url}/plant")
    assert (found.warc_headers["WARC-Type"], ballast().encode() in found.capture.body) == ("revisit", True)
    assert evidence.screenshot(workspace, found).startswith(PNG)


def test_pictures_outlast_a_reparse_and_a_run_that_carries_the_page_over_but_not_forget(
    project, site, tmp_path
):
    site.pages |= {"/": index([1]), "/plants/1": plant(1)}
    project.target(pages=keeping(more='refetch = "never"'))
    project.run()
    project("reparse", "plants")
    project.run()
    assert site.visits("/plants/1") == 1
    (meta,) = (record["_meta"] for record in project.records())
    for number, what in enumerate((meta["id"], meta["url"], meta["job"])):
        png, pdf = tmp_path / f"{number}.png", tmp_path / f"{number}.pdf"
        project("trace", what, "--screenshot", str(png), "--pdf", str(pdf))
        assert (png.read_bytes()[:4], pdf.read_bytes()[:4]) == (PNG, b"%PDF")

    with open_workspace(project.folder) as opened, served_api(opened) as api:
        for kind, file in (("screenshot", png), ("pdf", pdf)):
            assert api.send("GET", f"/jobs/{meta['id']}/{kind}").content == file.read_bytes()

    (file,) = project.folder.rglob(meta["capture"].partition("#")[0].rpartition("/")[2])
    assert PNG in gzip.decompress(file.read_bytes())
    project("forget", meta["id"])
    left = gzip.decompress(file.read_bytes())
    assert PNG not in left and b"%PDF" not in left


def test_trace_says_why_a_page_has_no_picture_and_its_record_is_kept(project, site, tmp_path, monkeypatch):
    monkeypatch.setenv("SCRAPELINE_SECRET_KEY", "open-sesame")
    site.pages |= {
        "/": index(range(3)),
        "/plants/0": plant(0),
        "/plants/1": scripted(plant(1) + "open-sesame"),
        "/plants/2": scripted(plant(2)),
    }
    project.target(pages=keeping("auto"), headers='{ X-Key = { secret = "key" } }', max_size='"2KB"')
    project.run()
    assert project.codes() == [0, 1, 2]
    for code, why in enumerate(("needed no browser", "secrets", "more than max_size")):
        url = f"{site.url}/plants/{code}"
        assert why in project("trace", url, "--json").rows[0]["evidence"]["screenshot_note"]
        assert why in project("trace", url, "--pdf", str(tmp_path / "a.pdf"), expect=1).err
    assert (
        'keep = ["pdf"]' in project("trace", f"{site.url}/", "--pdf", str(tmp_path / "a.pdf"), expect=1).err
    )
    assert not (tmp_path / "a.pdf").exists()


def test_an_endless_page_is_cut_off_and_print_styles_hide_nothing(renderer, site):
    hidden_in_print = "<style>@media print { div { display: none } }</style>"
    site.pages["/"] = f'{hidden_in_print}<div style="height: 1000000px"><b>Fern</b></div>'
    page = renderer.render(site.url, steps={"wait_for": "b"}, screenshot=True, pdf=True)
    assert size_of(base64.b64decode(page["screenshot"]))[1] == pictures.TALLEST
    assert [problem.partition(":")[0] for problem in page["problems"]] == ["screenshot", "pdf"]
    assert "stops at 100 pages" in page["problems"][1]


def test_a_picture_waits_for_images_and_the_page_stays_where_it_was_read(renderer, site):
    svg = '<svg xmlns="http://www.w3.org/2000/svg" width="10" height="3000"/>'
    site.pages["/tall.svg"] = Answer(svg, headers={"Content-Type": "image/svg+xml"}, after=0.5)
    site.pages["/"] = """<b>Fern</b><img src="/tall.svg" onload="location = '/next'">"""
    page = renderer.render(site.url, steps={"wait_for": "b", "block": []}, screenshot=True)
    assert size_of(base64.b64decode(page["screenshot"]))[1] > 3000
    assert site.visits("/next") == 0


def test_a_browser_that_hangs_or_crashes_while_drawing_costs_only_the_pictures(monkeypatch):
    class Broken:
        async def send(self, *_):
            await asyncio.Event().wait()

        async def emulate_media(self, **_):
            raise RuntimeError("Target crashed")

    monkeypatch.setattr(pictures, "TIME_FOR_EACH", 0.01)
    order = Order(url="http://shop.test/", screenshot=True, pdf=True)
    read = Rendering(url=order.url, html="<b>Fern</b>")
    drawn = asyncio.run(pictures.with_pictures(read, order, Broken(), Broken()))
    assert (drawn.html, drawn.failure, drawn.screenshot, drawn.pdf) == (read.html, None, None, None)
    assert "had not drawn" in drawn.problems[0] and "failed" in drawn.problems[1]


def test_keep_needs_a_browser_and_changes_no_parser_version(workspace):
    workspace.target(pages=keeping("never"))
    assert 'set render = "always", or remove keep' in workspace("check", expect=2).said
    versions = set()
    for pages in (PAGE_TYPES, keeping()):
        workspace.target(pages=pages)
        versions.add(Project(workspace.folder).target("plants").parser_version("plant"))
    assert len(versions) == 1
