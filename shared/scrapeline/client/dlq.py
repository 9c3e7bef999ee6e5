"""`client.dlq`."""

from collections.abc import Iterator

from scrapeline.client.arguments import Count, FailureName, Name, Seconds, Texts
from scrapeline.client.connection import Methods, public
from scrapeline.client.results import RunResult, result_of_reopened
from scrapeline.jobs.states import Failure
from scrapeline.operations import dlq
from scrapeline.operations.errors import UsageError
from scrapeline.operations.views import JobView, job_view


class DeadLetterMethods(Methods):
    @public
    def list(
        self, target: Name, *, failure: FailureName | None = None, limit: Count | None = None
    ) -> Iterator[JobView]:
        """Streams the dead letters."""
        return map(job_view, dlq.select(self._workspace, target, _selection(failure, (), limit)))

    @public
    def replay(
        self,
        target: Name,
        *,
        failure: FailureName | None = None,
        ids: Texts | None = None,
        limit: Count | None = None,
        refetch: bool = False,
        wait: bool = True,
        timeout: Seconds | None = None,
    ) -> RunResult | None:
        """Tries dead letters again: by default, all. None if there are none, or `ids` is empty."""
        if ids is not None and not ids:
            return None
        selection = _selection(failure, ids or (), limit)
        replayed = dlq.replay(self._workspace, target, selection, by=self._by, refetch=refetch)
        return result_of_reopened(replayed.run, replayed.submissions, wait, timeout)

    @public
    def discard(
        self, target: Name, *, failure: FailureName | None = None, ids: Texts | None = None, all: bool = False
    ) -> int:
        """Gives dead letters up, and returns their number."""
        if ids is not None and not ids:
            return 0
        if not (all or failure or ids):
            raise UsageError("Say which dead letters to discard: `failure`, `ids`, or `all=True`.")
        return dlq.discard(self._workspace, target, _selection(failure, ids or (), None), by=self._by)


def _selection(failure: str | None, ids: Texts, limit: int | None) -> dlq.Selection:
    return dlq.Selection([Failure(failure)] if failure else (), tuple(ids), limit)
