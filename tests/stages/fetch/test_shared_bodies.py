"""A body that does not change is stored once for all later runs."""

import io
import os
import time

import pytest
from warcio.archiveiterator import ArchiveIterator

from scrapeline.extract.captures import warc
from scrapeline.jobs.states import State
from scrapeline.storage.captures import read_record
from scrapeline.targets.units import DAY
from tests.operations.forget.test_forget_and_retention import everything, id_of
from tests.support.nursery import PAGE_TYPES, ballast, plant
from tests.support.rigs import WorkerDied
from tests.support.site import Answer, moved

ONE_PLANT = {"start": '{ url = "{site}/plants/1", page = "plant" }'}


def heavy(note="first", kilobytes=8):
    return plant(1, note=note) + ballast(kilobytes)


def answers(body, etag=False):
    def answer(seen):
        headers = {"X-Visit": str(seen.visit)} | ({"ETag": '"v1"'} if etag else {})
        return Answer(b"", 304, headers) if seen.headers.get("If-None-Match") else Answer(body, 200, headers)

    return answer


def crawl(rig, times=1):
    """The job of each run."""
    jobs = []
    for _ in range(times):
        rig.start()
        rig.finish()
        jobs.append(rig.jobs()["/plants/1"])
        assert jobs[-1].state is State.DONE
    return jobs


def bodies(rig):
    return list(rig.backend.blobs.list("captures/plants/bodies/"))


def capture_of(rig, job):
    return warc.decode(read_record(rig.backend.blobs, job.capture))


def body_files(workspace):
    return list(workspace.folder.glob(".scrapeline/captures/plants/bodies/*/*"))


def test_later_runs_share_one_body_and_keep_their_own_headers_and_times(rig, site):
    site.pages["/plants/1"] = answers(heavy())
    rig.target(**ONE_PLANT)
    (first,) = crawl(rig)
    assert (first.body, bodies(rig)) == (None, [])
    later = crawl(rig, 2)
    assert (len(bodies(rig)), [job.capture.length < 1000 for job in later]) == (1, [True, True])
    assert all(job.stored_bytes >= first.stored_bytes for job in later)
    captures = [capture_of(rig, job) for job in (first, *later)]
    assert {capture.body for capture in captures} == {heavy().encode()}
    assert (
        len({each.header("X-Visit") for each in captures}) == len({each.fetched_at for each in captures}) == 3
    )


def test_a_304_is_answered_from_the_shared_body(rig, site):
    site.pages["/plants/1"] = answers(heavy(), etag=True)
    rig.target(**ONE_PLANT)
    first, *_, last = crawl(rig, 3)
    capture = capture_of(rig, last)
    assert (capture.body, capture.downloaded_at) == (heavy().encode(), capture_of(rig, first).fetched_at)
    assert (len(bodies(rig)), last.capture.length < 1000, site.visits("/plants/1")) == (1, True, 3)


def test_each_run_leads_to_the_body_that_it_was_sent(local_rig, site):
    local_rig.target(**ONE_PLANT)
    notes, jobs = ["a", "a", "b", "c", "c", "c", "a", "a"], []
    for note in notes:
        site.pages["/plants/1"] = heavy(note)
        jobs += crawl(local_rig)
    assert [capture_of(local_rig, job).body.decode() for job in jobs] == list(map(heavy, notes))
    assert len(bodies(local_rig)) == 3


def test_another_reader_of_warc_can_follow_a_revisit_record(local_rig, site):
    def only_record(key):
        records = ArchiveIterator(io.BytesIO(local_rig.backend.blobs.read(key)), check_digests="raise")
        ((record, payload),) = [(record, record.content_stream().read()) for record in records]
        return record, payload

    site.pages["/plants/1"] = heavy()
    local_rig.target(**ONE_PLANT)
    revisit, nothing = only_record(crawl(local_rig, 3)[-1].capture.key)
    body, payload = only_record(revisit.rec_headers["Scrapeline-Body"])
    assert (revisit.rec_type, revisit.http_headers.get_statuscode(), nothing) == ("revisit", "200", b"")
    assert (body.rec_type, payload) == ("resource", heavy().encode())
    said = ("Refers-To", "Refers-To-Target-URI", "Refers-To-Date", "Payload-Digest")
    own = ("Record-ID", "Target-URI", "Date", "Payload-Digest")
    assert [revisit.rec_headers[f"WARC-{n}"] for n in said] == [body.rec_headers[f"WARC-{n}"] for n in own]


@pytest.mark.parametrize(
    ("back_end", "kilobytes", "retention", "is_shared"),
    [
        ("local", 1, "15d", False),
        ("local", 8, "15d", True),
        ("aws", 150, "30d", False),
        ("aws", 150, "90d", True),
    ],
)
def test_a_body_is_shared_only_where_that_pays(request, site, back_end, kilobytes, retention, is_shared):
    rig = request.getfixturevalue(f"{back_end}_rig")
    site.pages["/plants/1"] = heavy(kilobytes=kilobytes)
    rig.target(**ONE_PLANT, top=f'retention = "{retention}"')
    assert (crawl(rig, 2)[-1].body is not None, bool(bodies(rig))) == (is_shared, is_shared)


def test_on_s3_each_run_writes_the_body_again_so_that_the_lifecycle_rule_counts_anew(aws_rig, site):
    site.pages["/plants/1"] = heavy()
    aws_rig.target(**ONE_PLANT)
    crawl(aws_rig, 2)
    (key,) = bodies(aws_rig)
    where = {"Bucket": aws_rig.resources.bucket, "Key": key}
    aws_rig.clients.s3.put_object(
        **where, Body=aws_rig.backend.blobs.read(key), Metadata={"written": "before"}
    )
    crawl(aws_rig)
    assert aws_rig.clients.s3.head_object(**where)["Metadata"] == {}


def test_a_body_lasts_as_long_as_the_last_capture_that_needs_it_and_no_longer(workspace, site):
    def run_after(days):
        for path in workspace.folder.glob(".scrapeline/captures/**/*.gz"):
            os.utime(path, (time.time(), path.stat().st_mtime - days * DAY))
        workspace.run()
        return workspace.records()[0]["_meta"]["job"]

    site.pages["/plants/1"] = heavy("old")
    workspace.target(**ONE_PLANT, top='retention = "15d"')
    first, *_, last = [run_after(10) for _ in range(4)]
    assert "expired" in workspace("trace", first, "--body", expect=1).err
    site.pages["/plants/1"] = heavy("new")
    run_after(14)
    assert workspace("trace", last, "--body").out == heavy("old")
    run_after(2)
    assert [key for key, content in everything(workspace).items() if b'"note">old' in content] == []


def test_commands_read_a_shared_body_and_forget_erases_it(anywhere, nursery):
    nursery.pages["/plants/1"] = heavy("private words")
    anywhere.target()
    anywhere.run()
    anywhere.run()
    id = id_of(anywhere, 1)
    assert anywhere("trace", id, "--body").out == heavy("private words")
    anywhere("trace", id, "--reproduce")
    anywhere.target(pages=PAGE_TYPES + 'fields.title = { css = "h1" }')
    anywhere("reparse", "plants")
    assert {record["title"] for record in anywhere.records()} == {"Plant 0", "Plant 1", "Plant 2"}
    assert [key for key in everything(anywhere) if "/bodies/" in key]

    anywhere("forget", id)
    left = everything(anywhere)
    assert [key for key in left if b"private words" in left[key] or b"Scrapeline-Body" in left[key]] == []


def test_forgetting_a_page_leaves_the_body_of_another_that_is_the_same(workspace, site):
    site.pages["/a"] = site.pages["/b"] = heavy()
    start = ", ".join(f'{{ url = "{{site}}/{path}", page = "plant" }}' for path in "ab")
    workspace.target(start=start, pages='[pages.plant]\nfields.name = { css = "h1" }')
    workspace.run()
    workspace.run()
    forgotten, kept = (record["_meta"]["id"] for record in workspace.records())
    workspace("forget", forgotten)
    assert (len(body_files(workspace)), workspace("trace", kept, "--body").out) == (1, heavy())


def test_forget_erases_every_body_that_a_redirected_page_has_had(workspace, site):
    site.pages |= {f"/{name}": heavy(f"private {name}") for name in "ab"}
    workspace.target(**ONE_PLANT)
    for name in "aabbaa":
        site.pages["/plants/1"] = moved(f"/{name}")
        workspace.run()
    assert len(body_files(workspace)) == 3
    workspace("forget", id_of(workspace, 1))
    assert [key for key, content in everything(workspace).items() if b"private " in content] == []


def test_a_shared_body_holds_no_secret(workspace, site, monkeypatch):
    monkeypatch.setenv("SCRAPELINE_SECRET_KEY", "open-sesame")
    site.pages["/plants/1"] = heavy("open-sesame")
    workspace.target(**ONE_PLANT, headers='{ X-Key = { secret = "key" } }')
    workspace.run()
    workspace.run()
    assert len(body_files(workspace)) == 1
    assert [key for key, content in everything(workspace).items() if b"open-sesame" in content] == []


def test_a_worker_may_die_between_the_body_and_the_capture(local_rig, site):
    rig = local_rig
    site.pages["/plants/1"] = heavy()
    rig.target(**ONE_PLANT)
    crawl(rig)
    rig.start()
    with pytest.raises(WorkerDied):
        rig.fetch(backend=rig.failing("blobs", "put"))
    assert (len(bodies(rig)), rig.jobs()["/plants/1"].capture) == (1, None)
    rig.worker().wake(rig.jobs().values())
    rig.finish()
    assert (len(bodies(rig)), capture_of(rig, rig.jobs()["/plants/1"]).body) == (1, heavy().encode())


@pytest.mark.parametrize("etag", [False, True])
@pytest.mark.parametrize("left", [None, b"", b"junk"], ids=["deleted", "emptied", "damaged"])
def test_a_lost_body_is_named_and_the_next_run_restores_it(workspace, site, left, etag):
    site.pages["/plants/1"] = answers(heavy(), etag)
    workspace.target(**ONE_PLANT)
    workspace.run()
    workspace.run()
    job, (file,) = workspace.records()[0]["_meta"]["job"], body_files(workspace)
    file.unlink() if left is None else file.write_bytes(left)
    assert ("deleted" if left is None else "damaged") in workspace("trace", job, "--body", expect=1).err
    workspace.run()
    assert workspace("trace", job, "--body").out == heavy()
