"""Stores a small project in today's format. Never change what it wrote.

scripts/uv run python -m tests.formats.make [NAME]

Run it once for each format, and with a name for each release that adds to a format.
"""

import shutil
import sys
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

import pytest

import tests.conftest  # noqa: F401 (keeps boto3 from any real account)
from scrapeline.infra.rehearsal import moto_server
from scrapeline.jobs.message import Queue
from scrapeline.jobs.stored import FORMAT
from scrapeline.pipeline import frontier
from scrapeline.pipeline.deadline import Deadline
from scrapeline.stages.publish.pending import publish_and_deliver
from tests.formats.stored_project import ORIGIN, contents, save_aws, save_local, serve, write_json
from tests.support.nursery import ballast, plant
from tests.support.rigs import TARGETS, AwsRig, LocalRig
from tests.support.site import Answer, Site

FOLDER = Path(__file__).with_name("-".join(["format", str(FORMAT), *sys.argv[1:2]]))


def crawl(rig):
    rig.start()
    rig.finish()
    publish_and_deliver(rig.worker(), "plants", Deadline())


def fill(rig, monkeypatch):
    """`plants` gets two datasets, a quarantined record and a dead letter, and its page 0 a shared body.

    `seeds` is left in mid-run. Of its four pages one is done, two share a message, and one is still
    parked, which on AWS is in a cohort.
    """
    for name in TARGETS:
        rig.target(name, start=f'"{ORIGIN}/"', proxy='{ secret = "proxy" }')
    serve(rig, monkeypatch, range(4))
    rig.site.pages[f"{ORIGIN}/plants/0"] += ballast()
    crawl(rig)
    rig.start("seeds")
    rig.fetch(name="seeds")
    with monkeypatch.context() as narrow:
        narrow.setattr(frontier, "LARGEST_WINDOW", 0)
        rig.parse(name="seeds")
        narrow.setattr(frontier, "LARGEST_WINDOW", 3)
        rig.sweep("seeds")
    first, *others = rig.take(Queue.FETCH, "seeds")
    rig.fetch([first])
    rig.backend.queues.send(others)
    rig.site.pages[f"{ORIGIN}/plants/1"] = plant(1, "€9.90", "Größer")
    rig.site.pages[f"{ORIGIN}/plants/2"] = plant(2, "ask us")
    rig.site.pages[f"{ORIGIN}/plants/3"] = Answer("Go away", 403)
    crawl(rig)


def main():
    if FOLDER.exists():
        sys.exit(f"{FOLDER} exists. Every later version must open it as it is.")
    with (
        tempfile.TemporaryDirectory() as scratch,
        pytest.MonkeyPatch.context() as monkeypatch,
        moto_server.serve() as moto,
        Site() as site,
    ):
        monkeypatch.setenv("AWS_ENDPOINT_URL", moto)
        # So that nothing stored lies in the future of a machine whose clock is behind.
        now, ago = time.time, time.time() - datetime(2025, 1, 1, tzinfo=UTC).timestamp()
        monkeypatch.setattr(time, "time", lambda: now() - ago)
        for name, kind, save in (("local", LocalRig, save_local), ("aws", AwsRig, save_aws)):
            with kind(Path(scratch, name), site) as rig:
                fill(rig, monkeypatch)
                save(rig, FOLDER / name)
                write_json(FOLDER / f"{name}.json", contents(rig))
        shutil.copytree(rig.folder / "targets", FOLDER / "targets")


if __name__ == "__main__":
    main()
