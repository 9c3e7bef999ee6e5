"""A run's state machine."""

import pytest

from scrapeline.jobs.ledger import Ledger
from scrapeline.jobs.lifecycle import IllegalMove
from scrapeline.jobs.states import State
from scrapeline.runs import lifecycle
from scrapeline.runs.ids import is_submission, run_id, submission_id, target_of, time_of
from scrapeline.runs.run import Audit, Lease, Publication, Run
from scrapeline.runs.states import MOVES, RunState

ONE_DONE = Ledger({State.DONE: 1})
MOVERS = [
    lambda run: lifecycle.skip(run, 200, "paused"),
    lifecycle.finish_seeding,
    lambda run: lifecycle.begin_cancelling(run, "asked"),
    lambda run: lifecycle.close(run, 200, ONE_DONE),
    lambda run: lifecycle.close(run.but(trial=5), 200, Ledger()),
    lambda run: lifecycle.finish_publishing(run, 200, Publication("revision")),
    lambda run: lifecycle.reopen(run, 200),
]


def a_run(state, id=None, **fields):
    return Run(
        id=id or run_id("plants", 100),
        target="plants",
        scheduled_at=100,
        opened_at=100,
        state=state,
        **fields,
    )


@pytest.mark.parametrize("state", RunState)
def test_the_table_lists_exactly_the_moves_that_can_be_made(state):
    reached = set()
    for move in MOVERS:
        try:
            reached.add(move(a_run(state)).state)
        except IllegalMove:
            continue
    assert reached - {state} == MOVES[state]


def test_a_cancelled_run_does_not_reopen():
    with pytest.raises(IllegalMove):
        lifecycle.reopen(a_run(RunState.CANCELLED), 200)


def test_only_a_whole_run_goes_on_to_be_published():
    runs = [
        a_run(RunState.CRAWLING),
        a_run(RunState.CRAWLING, trial=5),
        a_run(RunState.CRAWLING, submission_id("plants", 100)),
    ]
    states = [lifecycle.close(run, 200, ONE_DONE).state for run in runs]
    assert states == [RunState.PUBLISHING, RunState.FINISHED, RunState.FINISHED]


def test_a_run_that_read_no_page_is_published_only_if_there_is_a_dataset():
    earlier = ({}, {"base": "revision"}, {"publication": Publication("revision")})
    closed = [
        lifecycle.close(a_run(RunState.CRAWLING, **each), 200, Ledger({State.DEAD: 1})) for each in earlier
    ]
    assert [run.state for run in closed] == [RunState.FINISHED, RunState.PUBLISHING, RunState.PUBLISHING]


def test_reopening_voids_the_audit_and_the_draft_and_keeps_the_first_end():
    publishing = a_run(RunState.PUBLISHING, audit=Audit(), draft="key", lease=Lease("publisher", 500))
    reopened = lifecycle.reopen(lifecycle.finish_publishing(publishing, 200, Publication("one")), 9000)
    assert (reopened.audit, reopened.draft, reopened.lease, reopened.ended_at) == (None, "", None, None)
    ended = lifecycle.finish_publishing(lifecycle.close(reopened, 9100, Ledger()), 9200, Publication("two"))
    assert (ended.first_ended_at, ended.ended_at, ended.reopened) == (200, 9200, 1)


def test_an_id_tells_its_target_its_time_and_its_kind():
    ids = [run_id("tea-shop", 100.5), submission_id("tea-shop", 100.5)]
    assert [(target_of(id), time_of(id), is_submission(id)) for id in ids] == [
        ("tea-shop", 100.5, False),
        ("tea-shop", 100.5, True),
    ]
