"""A store that refuses a parser's calls is waited for, and is not taken for a crash."""

from contextlib import suppress

import pytest

from scrapeline.jobs.message import Queue
from scrapeline.jobs.states import Failure, State
from scrapeline.ports import StoreError
from scrapeline.stages.parse.store_errors import WAITS
from tests.stages.fetch.test_own_errors import DENIED, refusing


@pytest.fixture
def fetched(rig, nursery):
    """The parse messages of three plants."""
    rig.target(start=", ".join(f'{{ url = "{{site}}/plants/{code}", page = "plant" }}' for code in range(3)))
    rig.start()
    rig.fetch()
    return rig.take(Queue.PARSE)


def parse_until_ended(rig, messages, backend, sent):
    delays = []
    while messages:
        assert len(delays) <= len(WAITS)
        with suppress(StoreError):
            rig.parse(messages, backend=backend)
        messages = [message for message in sent if message.queue is Queue.PARSE]
        sent.clear()
        delays += [round(message.delay) for message in messages[:1]]
        rig.clock.ahead += WAITS[-1]
    return delays


@pytest.mark.parametrize(("port", "method"), [("records", "put"), ("blobs", "get")])
def test_a_lasting_error_backs_off_and_ends_in_dead_letters_that_name_it(rig, fetched, port, method):
    with rig.clock.stopped():
        assert parse_until_ended(rig, fetched, *refusing(rig, port, method)) == list(WAITS)
    jobs = rig.jobs().values()
    assert {(job.state, job.failure, job.crashes) for job in jobs} == {(State.DEAD, Failure.PARSER_ERROR, 0)}
    assert all(str(DENIED) in job.gist and job.capture for job in jobs)


def test_a_record_that_the_store_will_never_take_costs_only_its_own_page(rig, fetched):
    def put(records):
        if any(record.url.endswith("/1") for record in records):
            raise DENIED
        rig.backend.records.put(records)

    backend, sent = refusing(rig, "records", "put")
    backend.records.put.side_effect = put
    parse_until_ended(rig, fetched, backend, sent)
    assert (rig.codes(), rig.states()["/plants/1"]) == ([0, 2], State.DEAD)


def test_a_passing_error_is_raised_and_loses_nothing(rig, fetched):
    backend, sent = refusing(rig, "records", "put")
    with pytest.raises(StoreError):
        rig.parse(fetched, backend=backend)
    rig.parse(sent)
    assert (rig.codes(), set(rig.states().values())) == ([0, 1, 2], {State.DONE})
