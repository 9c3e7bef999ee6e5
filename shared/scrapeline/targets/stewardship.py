"""The `[about]` and `[retention]` tables: who answers for a target, and what becomes of its data."""

from datetime import date
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, model_validator

from scrapeline.targets.base import Model, Text
from scrapeline.targets.units import DAY, Duration, parse_duration

# A dead letter waits for up to 14 days, and replaying it may need its row and its capture.
_LEAST_DAYS = 15


class About(Model):
    owner: Text | None = None
    """Who answers for the target."""
    purpose: Text | None = None
    """What its data is for."""
    escalation: Text | None = None
    """Whom to call when the owner does not answer."""
    sensitivity: Literal["public", "internal", "personal", "restricted"] | None = None
    """`"public"`, `"internal"`, `"personal"` or `"restricted"`."""
    robots_reviewed: date | None = None
    """When the site's robots.txt was last read, as a date without quotes."""
    terms_reviewed: date | None = None
    """When the site's terms were last read, as a date without quotes."""
    review_every: Duration = 365 * DAY
    """`check` warns of a review that is older."""

    def overdue(self, today: date) -> dict[str, date]:
        dates = {"robots_reviewed": self.robots_reviewed, "terms_reviewed": self.terms_reviewed}
        return {
            key: day for key, day in dates.items() if day and (today - day).days * DAY > self.review_every
        }


def _check_outlives_dead_letters(seconds: float) -> float:
    if seconds % DAY or seconds < _LEAST_DAYS * DAY:
        raise ValueError(f'must be whole days and at least "{_LEAST_DAYS}d", to outlive dead letters')
    return seconds


class Retention(Model):
    """In seconds. For captures and jobs, None means the environment's default; for datasets, for ever."""

    captures: Annotated[Duration, AfterValidator(_check_outlives_dead_letters)] | None = None
    """How long captures are kept. Default: the environment's."""
    jobs: Annotated[Duration, AfterValidator(_check_outlives_dead_letters)] | None = None
    """How long jobs are kept. Default: the environment's."""
    datasets: Duration | None = None
    """How long earlier datasets are kept. Default: for ever."""

    @model_validator(mode="before")
    @classmethod
    def _one_for_evidence(cls, data: Any) -> Any:
        if not isinstance(data, str):
            return data
        _check_outlives_dead_letters(parse_duration(data))  # Here, so that a mistake is reported once.
        return {"captures": data, "jobs": data}
