"""`client.review`."""

from collections.abc import Iterator, Mapping, Sequence

from scrapeline.client.arguments import Name, Seconds, Text, Texts
from scrapeline.client.connection import Methods, public
from scrapeline.client.results import ReviewResult, result_of_reopened
from scrapeline.operations import review
from scrapeline.operations.views import CaseView, case_view


class ReviewMethods(Methods):
    @public
    def list(self, target: Name, *, problem: Text = "", rejected: bool = False) -> Iterator[CaseView]:
        """Streams the records in quarantine, or those whose problem mentions `problem`."""
        return map(case_view, review.cases(self._workspace, target, problem=problem, rejected=rejected))

    @public
    def show(self, id: Name) -> CaseView:
        """One record, with its problems."""
        return case_view(review.named(self._workspace, [id])[0])

    @public
    def approve(
        self,
        ids: Texts,
        *,
        corrections: Mapping[Name, str] | None = None,
        reason: Text = "",
        wait: bool = True,
        timeout: Seconds | None = None,
    ) -> ReviewResult:
        """Publishes records of one target. An invalid value becomes null, unless `corrections` gives its text."""
        return self._decide(tuple(ids), True, corrections, reason, wait, timeout)

    @public
    def reject(
        self, ids: Texts, *, reason: Text = "", wait: bool = True, timeout: Seconds | None = None
    ) -> ReviewResult:
        """Drops records of one target."""
        return self._decide(tuple(ids), False, None, reason, wait, timeout)

    def _decide(
        self,
        ids: Sequence[str],
        approve: bool,
        corrections: Mapping[str, str] | None,
        reason: str,
        wait: bool,
        timeout: float | None,
    ) -> ReviewResult:
        if not ids:
            return ReviewResult(decided=0, deferred=0, run=None)
        chosen = review.named(self._workspace, ids)
        done = review.decide(
            self._workspace, chosen, approve=approve, by=self._by, corrections=corrections, reason=reason
        )
        run = result_of_reopened(done.run, done.submissions, wait, timeout)
        return ReviewResult(decided=len(chosen) - len(done.taken), deferred=done.deferred, run=run)
