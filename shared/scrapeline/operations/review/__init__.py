"""Deciding on quarantined records: `review`."""

from scrapeline.operations.review.waiting import ReviewCase, cases, decide, find, named, with_problem

__all__ = ["ReviewCase", "cases", "decide", "find", "named", "with_problem"]
