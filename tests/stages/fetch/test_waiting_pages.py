"""What a batch holds while it waits for its slowest page."""

import threading

import pytest

from scrapeline.extract.captures import warc
from scrapeline.jobs.states import State
from scrapeline.pipeline.intervals import AWS_INTERVALS, LOCAL_INTERVALS
from tests.support.nursery import plant
from tests.support.rigs import LocalRig


@pytest.mark.parametrize(
    ("intervals", "size", "at_once"),
    [(LOCAL_INTERVALS, 10, False), (LOCAL_INTERVALS, 40_000, True), (AWS_INTERVALS, 10, True)],
)
def test_a_page_is_compressed_at_once_unless_it_is_small_and_will_soon_be_stored(
    tmp_path, site, monkeypatch, intervals, size, at_once
):
    encode, threads = warc.encode, []
    monkeypatch.setattr(warc, "encode", lambda *args: threads.append(threading.get_ident()) or encode(*args))
    site.pages["/"] = plant(0, note="x" * size)
    with LocalRig(tmp_path, site) as rig:
        rig.target()
        rig.start()
        rig.fetch(intervals=intervals)
        assert rig.states() == {"/": State.FETCHED}
    assert [thread != threading.get_ident() for thread in threads] == [at_once]
