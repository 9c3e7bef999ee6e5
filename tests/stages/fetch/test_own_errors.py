"""An error that is not the page's fault is waited out, and pauses the target if it lasts."""

from contextlib import suppress
from dataclasses import replace
from unittest.mock import Mock

import pytest

from scrapeline.jobs.message import Queue
from scrapeline.jobs.states import State
from scrapeline.ports import StoreError
from scrapeline.stages.fetch.own_errors import PAUSE_AFTER
from tests.support.nursery import grow

DENIED = StoreError("A permission is missing for PutObject.")


def refusing(rig, port, method):
    """Also gives the list that collects the fetcher's messages, whose delays the queues would sleep through."""
    sent, faulty = [], Mock(wraps=getattr(rig.backend, port))
    getattr(faulty, method).side_effect = DENIED
    return replace(rig.backend, queues=Mock(send=sent.extend), **{port: faulty}), sent


def fetch_until_paused(rig, backend, sent):
    messages, delays = rig.take(Queue.FETCH), []
    while not rig.state().paused:
        assert len(delays) < 10
        with suppress(StoreError):
            rig.fetch(messages, backend=backend)
        messages = [sent.pop()]
        delays.append(round(messages[0].delay))
        rig.clock.ahead += messages[0].delay
    return messages, delays


@pytest.mark.parametrize(
    ("port", "method", "robots"),
    [("blobs", "put", 404), ("blobs", "put", 200), ("secrets", "get", 404)],
    ids=["storing the capture", "storing robots.txt", "reading a secret"],
)
def test_a_lasting_error_backs_off_and_ends_in_a_pause_that_names_it(rig, site, port, method, robots):
    grow(site, 1)
    if robots == 200:
        site.pages["/robots.txt"] = "User-agent: *\nAllow: /"
    rig.target(**{"headers": '{ X-Key = { secret = "key" } }'} if port == "secrets" else {})
    rig.start()
    with rig.clock.stopped():
        _, delays = fetch_until_paused(rig, *refusing(rig, port, method))
    assert delays == sorted(delays)
    assert delays[0] == 1 and PAUSE_AFTER <= sum(delays[:-1]) < 2 * PAUSE_AFTER
    assert str(DENIED) in rig.state().paused
    assert rig.jobs()["/"].attempts == 0


def test_nothing_is_lost_once_the_error_is_mended(local_rig, site):
    rig = local_rig
    grow(site, 2)
    rig.target()
    rig.start()
    messages, _ = fetch_until_paused(rig, *refusing(rig, "blobs", "put"))
    rig.fetch(messages)
    assert rig.states() == {"/": State.PARKED}
    rig.worker().states.update("plants", lambda state: setattr(state, "paused", None))
    rig.finish()
    assert rig.codes() == [0, 1]


def test_errors_that_are_far_apart_and_few_do_not_pause(local_rig, site):
    rig = local_rig
    rig.target()
    rig.start()
    messages, (backend, _) = rig.take(Queue.FETCH), refusing(rig, "blobs", "put")
    for _ in range(3):
        with pytest.raises(StoreError):
            rig.fetch(messages, backend=backend)
        rig.clock.ahead += 3600
    assert rig.state().paused is None
