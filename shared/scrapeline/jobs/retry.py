"""The retry policy: given a failure, where does the job go, and after how long?"""

from random import Random
from typing import NamedTuple

from scrapeline.jobs.states import Failure, State
from scrapeline.targets import RetryRule

RETRYABLE = frozenset(
    {
        Failure.TIMEOUT,
        Failure.CONNECTION,
        Failure.SERVER_ERROR,
        Failure.RATE_LIMITED,
        Failure.RENDER,
        Failure.CRASHED,
    }
)

_ENDS_IN = {
    Failure.NOT_FOUND: State.GONE,
    Failure.ROBOTS: State.SKIPPED,
    Failure.POLICY: State.SKIPPED,
    Failure.INVALID: State.QUARANTINED,
}


class Decision(NamedTuple):
    state: State
    delay: float = 0.0


def decide(failure: Failure, attempts: int, rule: RetryRule, random: Random) -> Decision:
    """Decides a failed job's next state and delay.

    `attempts` includes the one that just failed, if it counts.
    """
    if failure is Failure.PROXY:
        # No backoff: the failed proxy is taken out of rotation, and another may be ready now.
        return Decision(State.RETRYING)
    if failure in RETRYABLE and attempts < rule.attempts:
        return Decision(State.RETRYING, backoff(attempts, rule, random))
    return Decision(end_of(failure))


def end_of(failure: Failure) -> State:
    return _ENDS_IN.get(failure, State.DEAD)


def backoff(attempts: int, rule: RetryRule, random: Random) -> float:
    # The cap comes before the jitter, or jobs at the cap would all return together.
    step = min(rule.backoff * 2.0 ** min(attempts - 1, 64), rule.cap)
    return step * random.uniform(0.5, 1.0)
