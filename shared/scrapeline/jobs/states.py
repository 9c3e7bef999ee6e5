"""The states of a job, the transitions between them, and the classes of failure."""

from enum import StrEnum


class State(StrEnum):
    QUEUED = "queued"
    """A fetch message is on its way."""
    FETCHING = "fetching"
    """Leased to a worker."""
    FETCHED = "fetched"
    """Its capture is stored, and a parse message is on its way."""
    RETRYING = "retrying"
    """It failed, and a delayed fetch message is on its way."""
    PARKED = "parked"
    """Open, and on no queue: the sweep admits it once it is due and there is room."""
    DONE = "done"
    """Parsed; its records and links are stored."""
    GONE = "gone"
    """The site answered 404 or 410."""
    SKIPPED = "skipped"
    """Its URL, or one that it redirects to, is forbidden by robots.txt or by policy."""
    CANCELLED = "cancelled"
    """Its run was cancelled, or it was a dead letter that was discarded or superseded."""
    QUARANTINED = "quarantined"
    """Parsed, but at least one of its records is invalid."""
    DEAD = "dead"
    """In the dead-letter queue."""


AWAITING_FETCH = frozenset({State.QUEUED, State.RETRYING})
LIVE = AWAITING_FETCH | {State.FETCHING, State.FETCHED}
"""The states that have a message, and so take up room in the queue's window."""
OPEN = LIVE | {State.PARKED}
PARSED = frozenset({State.DONE, State.QUARANTINED})

_AFTER_WAITING = frozenset({State.FETCHING, State.PARKED, State.RETRYING, State.DEAD, State.CANCELLED})
MOVES: dict[State, frozenset[State]] = {
    State.QUEUED: _AFTER_WAITING | {State.FETCHED},
    State.RETRYING: _AFTER_WAITING,
    State.PARKED: frozenset({State.QUEUED, State.CANCELLED}),
    State.FETCHING: (OPEN - {State.FETCHING}) | {State.GONE, State.SKIPPED, State.DEAD, State.CANCELLED},
    State.FETCHED: PARSED | {State.GONE, State.SKIPPED, State.DEAD, State.CANCELLED},
    State.DONE: frozenset({State.FETCHED}),
    State.QUARANTINED: frozenset({State.FETCHED}),
    State.DEAD: frozenset({State.QUEUED, State.PARKED, State.FETCHED, State.CANCELLED}),
}


class Failure(StrEnum):
    TIMEOUT = "timeout"
    CONNECTION = "connection"
    SERVER_ERROR = "server_error"
    RATE_LIMITED = "rate_limited"
    PROXY = "proxy"
    RENDER = "render"
    CRASHED = "crashed"
    BLOCKED = "blocked"
    CLIENT_ERROR = "client_error"
    REDIRECT_LOOP = "redirect_loop"
    TOO_LARGE = "too_large"
    NOT_FOUND = "not_found"
    ROBOTS = "robots"
    POLICY = "policy"
    PARSER_MISMATCH = "parser_mismatch"
    PARSER_ERROR = "parser_error"
    INVALID = "invalid"


UNANSWERED = frozenset({Failure.TIMEOUT, Failure.CONNECTION, Failure.ROBOTS, Failure.POLICY})
"""Failures of a request that got no response."""
PARSER_FAILURES = frozenset({Failure.PARSER_MISMATCH, Failure.PARSER_ERROR})
"""Failures that leave a good capture, so a replay parses it again and makes no request."""
