"""The `[retry]` table."""

from typing import Annotated, NamedTuple

import pydantic

from scrapeline.targets.base import Model
from scrapeline.targets.units import MINUTE, Duration

RETRIED = ("timeout", "connection", "server_error", "rate_limited", "render", "crashed")
NEVER_RETRIED = (
    *("blocked", "client_error", "redirect_loop", "too_large", "not_found", "robots", "policy"),
    *("parser_mismatch", "parser_error", "invalid"),
)

# A job's row keeps every transition, and has to fit a DynamoDB item.
Attempts = Annotated[int, pydantic.Field(ge=1, le=100)]


class RetryRule(NamedTuple):
    attempts: int
    """In all, the first included."""
    backoff: float
    cap: float


class RetryOverride(Model):
    attempts: Attempts | None = None
    """In place of the one under `[retry]`."""
    backoff: Duration | None = None
    """In place of the one under `[retry]`."""
    cap: Duration | None = None
    """In place of the one under `[retry]`."""


class RetrySettings(Model):
    attempts: Attempts = 4
    """How many attempts a job has, the first included. At most 100."""
    backoff: Duration = 2.0
    """The [backoff](failures.md#retries) before the first retry. It doubles with each further one."""
    cap: Duration = 10.0 * MINUTE
    """The longest backoff. It is never below `backoff`."""

    timeout: RetryOverride | None = None
    """Another `attempts`, `backoff` or `cap` for this class of failure."""
    connection: RetryOverride | None = None
    """Another `attempts`, `backoff` or `cap` for this class of failure."""
    server_error: RetryOverride | None = None
    """Another `attempts`, `backoff` or `cap` for this class of failure."""
    rate_limited: RetryOverride | None = None
    """Another `attempts`, `backoff` or `cap` for this class of failure."""
    render: RetryOverride | None = None
    """Another `attempts`, `backoff` or `cap` for this class of failure."""
    crashed: RetryOverride | None = None
    """Another `attempts`, `backoff` or `cap` for this class of failure."""

    def rule(self, failure: str) -> RetryRule:
        override = (getattr(self, failure) if failure in RETRIED else None) or self
        backoff = override.backoff or self.backoff
        return RetryRule(override.attempts or self.attempts, backoff, max(override.cap or self.cap, backoff))
