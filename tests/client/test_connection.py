"""Mistakes in the use of the client, and its life in someone else's program."""

import gc
import os
import pickle
import re
import subprocess
import sys
import threading
from datetime import date
from operator import attrgetter

import pytest

import scrapeline
from scrapeline.backends.local import LocalStore
from scrapeline.cli.arguments import build
from scrapeline.operations.workspace import open_deployment
from tests.docs.markdown import DOCS
from tests.support.site import eventually


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda c: c.run("plant"), scrapeline.NotFound, "plants"),
        (lambda c: c.records("plant"), scrapeline.NotFound, "plants"),
        (lambda c: c.dlq.list("plant"), scrapeline.NotFound, "plants"),
        (lambda c: c.logs("plant"), scrapeline.NotFound, "plants"),
        (lambda c: c.review.list("plant"), scrapeline.NotFound, "plants"),
        (lambda c: c.wait("plants@never"), scrapeline.NotFound, "no run"),
        (lambda c: c.reparse("plants"), scrapeline.Conflict, "has not run yet"),
        (lambda c: c.run(None), scrapeline.InputError, "`target`"),
        (lambda c: c.run("plants", limit=0), scrapeline.InputError, "`limit`"),
        (lambda c: c.run("plants", args={"since": date(2030, 1, 1)}), scrapeline.InputError, "`args`"),
        (lambda c: c.run("plants", timeout=float("nan")), scrapeline.InputError, "`timeout`"),
        (lambda c: c.records("plants", as_of=""), scrapeline.InputError, "`as_of`"),
        (lambda c: c.records("plants", as_of=2030), scrapeline.InputError, "`as_of`"),
        (lambda c: c.records("plants", as_of="2030-01-01", live=True), scrapeline.InputError, "not both"),
        (lambda c: c.submit("plants", "http://127.0.0.1/"), scrapeline.InputError, "`urls`.*list"),
        (lambda c: c.submit("plants", [float("nan")]), scrapeline.InputError, "`urls`.*nan"),
        (lambda c: c.jobs("plants", state="daed"), scrapeline.InputError, "'dead'"),
        (lambda c: c.pause("plants", reason="\ud800"), scrapeline.InputError, "`reason`"),
        (lambda c: c.report("plants", 5), scrapeline.InputError, "`targets`"),
        (lambda c: c.set_secret("key", b"hunter2"), scrapeline.InputError, "must be a string.$"),
    ],
)
def test_a_mistake_is_named_at_once_and_survives_pickling(client, site, call, error, words):
    with pytest.raises(error, match=words) as raised:
        call(client)
    again = pickle.loads(pickle.dumps(raised.value))
    assert (type(again), str(again), site.paths) == (type(raised.value), str(raised.value), [])


def test_a_folder_that_is_no_project_and_an_empty_env_are_refused(tmp_path):
    with pytest.raises(scrapeline.InputError, match="targets"):
        scrapeline.connect(tmp_path)
    with pytest.raises(scrapeline.InputError, match="`env`"):
        scrapeline.connect(tmp_path, env="")
    assert list(tmp_path.iterdir()) == []


def test_an_error_of_the_system_is_one_of_ours(client, tmp_path):
    (tmp_path / "out.csv").mkdir()
    with pytest.raises(scrapeline.OperationalError, match=r"out\.csv"):
        client.export("plants", tmp_path / "out.csv")


def test_a_closed_client_says_so_also_in_the_middle_of_a_list(client):
    client.run("plants")
    next(begun := client.jobs("plants"))
    client.close()
    for call in (client.targets, begun.__next__):
        with pytest.raises(scrapeline.InputError, match="closed"):
            call()


def test_a_client_is_refused_after_a_fork(client, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(scrapeline.InputError, match="fork"):
        patch.setattr(os, "getpid", lambda: 1)
        client.targets()


def test_a_forked_child_that_ends_leaves_its_parent_the_deployed_targets(aws_rig, monkeypatch):
    aws_rig.target()
    with open_deployment(aws_rig.announce()) as deployment, monkeypatch.context() as child:
        child.setattr(os, "getpid", lambda: 1)
        deployment.close()
        assert (deployment.project.root / "targets/plants.toml").exists()


def test_a_client_outlives_a_change_of_directory(workspace, nursery, monkeypatch, tmp_path):
    workspace.target()
    monkeypatch.chdir(workspace.folder)
    with scrapeline.connect() as client:
        monkeypatch.chdir(tmp_path)
        assert client.run("plants").ok


def test_a_list_keeps_a_client_open_that_nothing_else_holds(client, workspace):
    client.run("plants")
    assert len(list(scrapeline.connect(workspace.folder).jobs("plants"))) == 4


def test_a_client_that_is_dropped_stops_its_work_at_once(client, workspace):
    workspace.target(rate='"1/min"')
    dropped = scrapeline.connect(workspace.folder)
    dropped.run("plants", wait=False)
    eventually(has_workers := client._workspace.has_workers)
    del dropped
    assert not has_workers()


@pytest.mark.slow
def test_a_client_that_its_own_runner_finds_to_be_garbage_is_closed_too(client, workspace, monkeypatch):
    release_the_dead = LocalStore.release_the_dead

    def collecting(store):
        if threading.current_thread() is not threading.main_thread():
            gc.collect()
        release_the_dead(store)

    monkeypatch.setattr(LocalStore, "release_the_dead", collecting)
    workspace.target(rate='"1/min"')
    dropped = scrapeline.connect(workspace.folder)
    dropped.run("plants", wait=False)
    eventually(has_workers := client._workspace.has_workers)
    dropped.cycle = dropped
    del dropped
    eventually(lambda: not has_workers())


@pytest.mark.slow
def test_import_loads_nothing_and_a_program_that_never_closes_its_client_ends_quietly(workspace, nursery):
    workspace.target(rate='"1/min"')
    program = (
        "import sys, scrapeline\n"
        "assert [name for name in sys.modules if name.startswith(('scrapeline.', 'pydantic'))] == []\n"
        "client = scrapeline.connect()\n"
        "client.run('plants', wait=False)\n"
    )
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=workspace.folder, capture_output=True, timeout=60
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_the_manual_gives_every_command_a_method_that_exists_or_says_that_it_has_none(client):
    section = (DOCS / "reference/client.md").read_text("utf-8").partition("## Results")[0]
    commands = next(action.choices for action in build()._actions if isinstance(action.choices, dict))
    assert set(commands) - set(re.findall(r"`([\w-]+)`", section)) == set()
    for left, right in re.findall(r"^\| (`.*) \| (.*) \|$", section, re.MULTILINE):
        for name in re.findall(r"`([\w.]+)`", right + left * ("same names" in right)):
            assert attrgetter(name)(client).__doc__, name
