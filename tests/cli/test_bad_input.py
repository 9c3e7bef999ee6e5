"""Each mishap gives one message that names the cause and the fix, and loses nothing."""

import errno
import os
import resource
import signal
import sqlite3
from contextlib import closing

import pytest

from scrapeline.backends.local import blobs, database
from scrapeline.jobs.stored import FORMAT
from tests.support.nursery import PAGE_TYPES, grow, plant


@pytest.fixture
def crawled(workspace, site):
    grow(site, 3)
    workspace.target()
    workspace.run()
    return workspace


def store(workspace):
    return closing(sqlite3.connect(workspace.folder / ".scrapeline/store.db", isolation_level=None))


@pytest.mark.parametrize("command", [["check"], ["run", "plants"]])
def test_a_bad_target_is_named_and_nothing_is_requested(workspace, site, command):
    workspace.target(pages=PAGE_TYPES.replace("required", "requird", 1))
    said = workspace(*command, expect=2).err
    assert all(word in said for word in ("plants.toml", "requird", "required"))
    assert site.log == []


def test_a_bad_target_does_not_keep_another_from_running(crawled):
    crawled.write("targets/other.toml", "start = [")
    assert "plants: ok" in crawled("check", expect=2).out
    crawled.run()


@pytest.mark.parametrize("command", [["check"], ["run", "plants"]])
def test_a_fault_anywhere_in_a_url_list_is_found_before_any_request(workspace, site, command):
    workspace.target(start='{ file = "urls.txt", page = "plant" }')
    assert "urls.txt" in workspace(*command, expect=2).err
    workspace.write("urls.txt", "{site}/plants/1\n" * 900 + "http://[\n")
    assert "901" in workspace(*command, expect=2).err
    assert site.log == []


def test_an_unset_secret_is_named_before_any_request(workspace, site):
    workspace.target(headers='{ X-Key = { secret = "acme-key" } }')
    assert "SCRAPELINE_SECRET_ACME_KEY" in workspace.run(expect=2).err
    assert "SCRAPELINE_SECRET_ACME_KEY" in workspace("check").err
    assert site.log == []


@pytest.mark.parametrize("command", ["run", "export", "jobs", "pause"])
def test_a_misspelt_target_gets_the_nearest_name(crawled, command):
    assert "plants" in crawled(command, "plnats", expect=2).err.rpartition(";")[2]


def test_a_targets_path_is_answered_with_its_name(workspace):
    workspace.target()
    assert 'write "plants"' in workspace("run", "targets/plants.toml", expect=2).err


@pytest.mark.parametrize("id", ["nonsense", "0" * 32])
def test_an_unknown_id_says_where_to_find_one(crawled, id):
    assert "jobs TARGET" in crawled("trace", id, expect=2).err


def test_a_folder_that_is_no_project_is_left_untouched(workspace, tmp_path):
    assert "targets/" in workspace("run", "plants", "--project", str(tmp_path), expect=2).err
    assert not (tmp_path / ".scrapeline").exists()


def test_a_store_of_a_newer_format_is_refused_and_left_alone(crawled):
    with store(crawled) as sql:
        sql.execute(f"PRAGMA user_version = {FORMAT + 1}")
        assert "Upgrade scrapeline" in crawled.run(expect=1).err
        sql.execute(f"PRAGMA user_version = {FORMAT}")
    assert crawled.codes() == [0, 1, 2]


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("''", "is damaged"),
        ("substr(body, 1, 50)", "is damaged"),
        ("x'ff00fe'", "is damaged"),
        (f"'{FORMAT + 1}' || substr(body, 2)", "Upgrade scrapeline"),
    ],
)
def test_an_unreadable_job_among_sound_ones_is_not_passed_over(crawled, body, said):
    with store(crawled) as sql:
        sql.execute(f"UPDATE jobs SET body = {body} WHERE rowid = 2")
    assert said in crawled("jobs", "plants", expect=1).err


def test_a_locked_store_is_named_and_can_still_be_read(crawled, monkeypatch):
    monkeypatch.setattr(database, "LOCK_WAIT", 0.1)
    with store(crawled) as sql:
        sql.execute("BEGIN IMMEDIATE")
        assert "locked by another program" in crawled.run(expect=1).err
        assert crawled.codes() == [0, 1, 2]
    crawled.run()


def test_a_file_that_is_no_store_is_named(workspace):
    workspace.target()
    workspace.write(".scrapeline/store.db", "Something else entirely, and long enough to have a header." * 9)
    assert "not a scrapeline store" in workspace.run(expect=1).err


@pytest.mark.slow
def test_a_disk_that_fills_under_the_captures_costs_no_attempt(workspace, site, monkeypatch):
    def no_space(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    grow(site, 3)
    workspace.target(retry="attempts = 1")
    with monkeypatch.context() as full:
        full.setattr(blobs.os, "fsync", no_space)
        for _ in range(3):
            assert "is full" in workspace.run(expect=1).err
    workspace.run()
    assert workspace.codes() == [0, 1, 2]


def test_a_store_that_cannot_grow_stops_the_run_with_one_message(workspace, site):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))

    grow(site, 200)
    workspace.target()
    process = workspace.spawn("run", "plants", preexec_fn=limit_file_size)
    said = process.communicate()[0]
    assert (process.returncode, "Traceback" in said, said.count("nothing that was stored is lost")) == (
        1,
        False,
        1,
    )
    workspace.run()
    assert workspace.codes() == list(range(200))


def test_output_to_a_full_disk_is_an_error(crawled):
    with open("/dev/full", "w") as full:  # noqa: PTH123
        process = crawled.spawn("export", "plants", stdout=full, stderr=-1)
    assert ("disk is full" in process.communicate()[1], process.returncode) == (True, 1)


@pytest.mark.parametrize("buggy", ["fetch.verdict.block_in", "stages.fetch.batch.validators_of"])
def test_a_page_that_trips_a_bug_in_the_fetcher_costs_only_its_own_job(workspace, site, monkeypatch, buggy):
    grow(site, 3)
    site.pages["/plants/1"] = plant(1, note="boom")
    monkeypatch.setattr(f"scrapeline.{buggy}", lambda capture, *_: 1 / 0 if b"boom" in capture.body else None)
    workspace.target()
    workspace.run(expect=3)
    assert (workspace.codes(), workspace.endings()["/plants/1"]) == ([0, 2], ("dead", "crashed", 3))
