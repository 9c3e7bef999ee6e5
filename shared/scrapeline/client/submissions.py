"""`client.submissions`."""

from collections.abc import Iterator

from scrapeline.client.arguments import Name, Seconds, Texts
from scrapeline.client.connection import Methods, public
from scrapeline.client.results import RunResult, result_after
from scrapeline.extract import json_text
from scrapeline.operations import submissions
from scrapeline.operations.runs import outcome_of
from scrapeline.operations.views import (
    JobView,
    ListedSubmissionView,
    RecordView,
    job_view,
    listed_submission_view,
)


class SubmissionMethods(Methods):
    @public
    def start(
        self,
        target: Name,
        urls: Texts,
        *,
        page: Name | None = None,
        follow: bool = False,
        key: Name | None = None,
    ) -> str:
        """As `submit`, but returns the submission's id as soon as its URLs are stored."""
        self._workspace.warm_up()
        return submissions.submit(
            self._workspace, target, urls, by=self._by, page=page, follow=follow, key=key
        ).id

    @public
    def list(self, target: Name) -> Iterator[ListedSubmissionView]:
        """Newest first."""
        workspace = self._workspace
        return (
            listed_submission_view(outcome_of(workspace, target, run.id), submissions.cost(workspace, run))
            for run in submissions.history(workspace, target)
        )

    @public
    def records(self, id: Name) -> Iterator[RecordView]:
        """Its valid records so far."""
        return map(json_text.loads, submissions.records(self._workspace, id))

    @public
    def jobs(self, id: Name) -> Iterator[JobView]:
        """One for each URL, with what became of it."""
        return map(job_view, submissions.jobs(self._workspace, id))

    @public
    def cancel(self, id: Name, *, wait: bool = True, timeout: Seconds | None = None) -> RunResult | None:
        """Stops its requests, and keeps the records that it has. None if it has ended."""
        run = submissions.cancel(self._workspace, id, by=self._by)
        return result_after(run, wait, timeout) if run else None
