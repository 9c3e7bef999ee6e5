"""Deciding on quarantined records: `review`."""

from scrapeline.operations.review.corrections import RefusedCorrection, field_at, unusual_values
from scrapeline.operations.review.deciding import Decided, decide
from scrapeline.operations.review.groups import ReviewGroup, groups
from scrapeline.operations.review.plain_words import PlainProblem, plain_problems
from scrapeline.operations.review.waiting import (
    AlreadyDecided,
    ReviewCase,
    cases,
    decisions_on,
    find,
    named,
    verdict_of,
    with_problem,
)

__all__ = [
    "AlreadyDecided",
    "Decided",
    "PlainProblem",
    "RefusedCorrection",
    "ReviewCase",
    "ReviewGroup",
    "cases",
    "decide",
    "decisions_on",
    "field_at",
    "find",
    "groups",
    "named",
    "plain_problems",
    "unusual_values",
    "verdict_of",
    "with_problem",
]
