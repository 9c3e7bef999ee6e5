"""A long `limits.parse_time`, against what waits for a parser."""

import pytest

from scrapeline.jobs.message import Queue
from scrapeline.pipeline.deadline import Deadline
from scrapeline.stages.parse import parser
from scrapeline.stages.sweep.audit import audit
from tests.support.nursery import grow

LONG = 'limits.parse_time = "12min"'


@pytest.fixture
def fetched(local_rig, site):
    """The parse messages of two pages."""
    grow(site, 2)
    local_rig.target(
        pages='[pages.p.fields]\ncode = { css = "#code" }',
        start='"{site}/plants/0", "{site}/plants/1"',
        top=LONG,
    )
    local_rig.start()
    local_rig.fetch()
    return local_rig.take(Queue.PARSE)


def test_a_page_is_begun_only_with_all_its_time_left_which_lambdas_longest_has(local_rig, fetched):
    local_rig.parse(fetched, deadline=Deadline(local_rig.clock.now() + 700))
    assert set(local_rig.states().values()) == {"fetched"}
    local_rig.parse(deadline=Deadline(local_rig.clock.now() + 900 - 60))
    assert set(local_rig.states().values()) == {"done"}


def test_the_sweep_hands_a_page_to_no_second_parser_while_the_first_has_time(local_rig, fetched):
    resent = []
    for local_rig.clock.ahead in (700, 800):
        audit(local_rig.worker(), local_rig.state().run, Deadline(), stall_seconds=60)
        resent.append(len(local_rig.take(Queue.PARSE)))
    assert resent == [0, 2]


def test_after_a_slow_page_the_rest_of_its_batch_goes_back_on_the_queue(local_rig, fetched, monkeypatch):
    monkeypatch.setattr(parser, "_LONGEST_TOGETHER", 0.0)
    local_rig.parse(fetched)
    assert (sorted(local_rig.states().values()), len(local_rig.take(Queue.PARSE))) == (["done", "fetched"], 1)


def test_more_than_lambda_allows_is_refused(workspace):
    workspace.target(top='limits.parse_time = "15min"')
    assert 'limits.parse_time: must be at most "12min"' in workspace("check", expect=2).said
