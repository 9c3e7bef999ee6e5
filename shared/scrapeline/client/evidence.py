"""What happened to a job, and where a record came from."""

from collections.abc import Iterator

from scrapeline.client.arguments import IdOrUrl, Name, StateName
from scrapeline.client.connection import Methods, public
from scrapeline.operations import evidence
from scrapeline.operations.views import JobView, TraceView, job_view, trace_view


class EvidenceMethods(Methods):
    @public
    def jobs(self, target: Name, *, state: StateName | None = None) -> Iterator[JobView]:
        """Streams the latest run's jobs."""
        jobs = evidence.latest_jobs(self._workspace, target)
        return (job_view(job) for job in jobs if state in (None, job.state))

    @public
    def trace(self, id: IdOrUrl, *, reproduce: bool = False) -> TraceView:
        """The history and evidence of a job, a record or a URL. With `reproduce`, its capture is parsed again."""
        found = evidence.trace(self._workspace, id)
        return trace_view(found, evidence.reproduce(self._workspace, found) if reproduce else ())

    @public
    def body(self, id: IdOrUrl) -> bytes:
        """The captured response's body."""
        return evidence.trace(self._workspace, id).body()

    @public
    def screenshot(self, id: IdOrUrl) -> bytes:
        """The PNG of a rendered page."""
        return evidence.screenshot(self._workspace, evidence.trace(self._workspace, id))

    @public
    def pdf(self, id: IdOrUrl) -> bytes:
        """The PDF of a rendered page whose type keeps one."""
        return evidence.pdf(self._workspace, evidence.trace(self._workspace, id))
