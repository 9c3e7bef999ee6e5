"""The waiting records, sorted into groups whose problems are all alike."""

import hashlib
from typing import NamedTuple

from scrapeline.operations.review.plain_words import plain_problems
from scrapeline.operations.review.waiting import ReviewCase, cases
from scrapeline.operations.workspace import Workspace

_SAMPLE = 20


class ReviewGroup(NamedTuple):
    id: str
    headings: list[str]
    """One for each problem. Every case has all of them and no other, so deciding them together hides nothing."""
    cases: list[ReviewCase]
    """In order of id."""

    @property
    def examples(self) -> list[str]:
        """What the first of their pages have in place of a valid value."""
        found = (problem.found for case in self.cases[:_SAMPLE] for problem in plain_problems(case.record))
        return list(dict.fromkeys(filter(None, found)))


def groups(workspace: Workspace, name: str) -> list[ReviewGroup]:
    """Largest first. It leaves out what has been decided, even if that has yet to take effect."""
    found: dict[tuple[str, ...], ReviewGroup] = {}
    for case in sorted(
        (case for case in cases(workspace, name) if not case.decision), key=lambda case: case.id
    ):
        headings = {problem.kind: problem.heading for problem in plain_problems(case.record)}
        if (kinds := (case.record.page, *sorted(headings))) not in found:
            id = hashlib.sha256(repr(kinds).encode()).hexdigest()[:12]
            found[kinds] = ReviewGroup(id, list(headings.values()), [])
        found[kinds].cases.append(case)
    return sorted(found.values(), key=lambda group: (-len(group.cases), group.id))
