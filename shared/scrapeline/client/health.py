"""How targets and their environment are doing."""

from collections.abc import Iterator
from datetime import datetime

from pydantic import InstanceOf

from scrapeline.client.arguments import AnswerTime, Count, Name
from scrapeline.client.connection import Methods, public
from scrapeline.operations import health
from scrapeline.operations.actions import actions
from scrapeline.operations.command_lines import pastable_command
from scrapeline.operations.logs import logs
from scrapeline.operations.views import (
    ActionView,
    DoctorView,
    LogView,
    StatusView,
    action_view,
    doctor_view,
    log_view,
    status_view,
)


class HealthMethods(Methods):
    @public
    def targets(self) -> list[StatusView]:
        """The status of every target."""
        return list(map(self._status_view, health.status(self._workspace)))

    @public
    def status(self, target: Name) -> StatusView:
        """Where a target stands, and what to do about it."""
        return self._status_view(health.status(self._workspace, [target])[0])

    @public
    def logs(
        self,
        target: Name | None = None,
        *,
        job: Name | None = None,
        since: Name | InstanceOf[datetime] | None = None,
    ) -> Iterator[LogView]:
        """What has happened lately, in order. `since` is a time, or a duration such as "30min"."""
        start = since.isoformat() if isinstance(since, datetime) else since
        return map(log_view, logs(self._workspace, target, job=job, since=start))

    @public
    def actions(self, target: Name) -> list[ActionView]:
        """Who did what to the target lately, oldest first."""
        return list(map(action_view, actions(self._workspace, target)))

    @public
    def estimate(
        self, target: Name, pages: Count, *, hosts: Count | None = None, response: AnswerTime | None = None
    ) -> health.Estimate:
        """A run's duration, and its cost on AWS. `response` is how many seconds an answer takes."""
        return health.estimate(self._workspace, target, pages, hosts=hosts, response=response)

    @public
    def doctor(self) -> list[DoctorView]:
        """Checks credentials, quotas, secrets, schedules, functions and what is deployed."""
        return list(map(doctor_view, health.examine(self._connection.folder, self._workspace.env)))

    @public
    def report(self, *targets: Name, runs: Count = 30) -> str:
        """A page of HTML, with charts over the latest runs of these targets, or of all."""
        from scrapeline.operations.report import gather, render  # Its charts are slow to import.

        return render(gather(self._workspace, targets, runs=runs), self._pastable)

    def _status_view(self, found: health.Status) -> StatusView:
        return status_view(
            found, health.diagnose(found, is_deployed=bool(self._workspace.env)), self._pastable
        )

    def _pastable(self, words: str) -> str:
        return pastable_command(self._connection.folder, self._workspace.env, words)
