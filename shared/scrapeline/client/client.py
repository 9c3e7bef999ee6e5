"""`connect`, and the client that it gives."""

from pathlib import Path
from typing import Self

from pydantic import SkipValidation

from scrapeline.client.arguments import Name, Seconds, Texts, check_arguments
from scrapeline.client.connection import Connection, own_errors, public
from scrapeline.client.datasets import DatasetMethods
from scrapeline.client.dlq import DeadLetterMethods
from scrapeline.client.evidence import EvidenceMethods
from scrapeline.client.health import HealthMethods
from scrapeline.client.mending import MendingMethods
from scrapeline.client.results import SubmissionResult
from scrapeline.client.review import ReviewMethods
from scrapeline.client.runs import RunMethods
from scrapeline.client.submissions import SubmissionMethods
from scrapeline.jobs.states import State
from scrapeline.operations import secrets, submissions
from scrapeline.operations.errors import UsageError


class Client(RunMethods, DatasetMethods, EvidenceMethods, HealthMethods, MendingMethods):
    """Does what the commands do. It prints nothing, and any threads may share it.

    On one machine it also does the work, in the background, for as long as it is open.
    """

    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        self.submissions = SubmissionMethods(connection)
        self.dlq = DeadLetterMethods(connection)
        self.review = ReviewMethods(connection)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Work that is still open on this machine stops, and loses nothing. `run` or `wait` takes it up again."""
        with own_errors():
            self._connection.close()

    @public
    def submit(
        self,
        target: Name,
        urls: Texts,
        *,
        page: Name | None = None,
        follow: bool = False,
        key: Name | None = None,
        timeout: Seconds | None = None,
    ) -> SubmissionResult:
        """Scrapes these URLs now, and gives their records, which stay out of the dataset.

        A repeat with the same `key` gives the same submission.
        """
        id = self.submissions.start(target, urls, page=page, follow=follow, key=key)
        result = self.wait(id, timeout=timeout)
        failures = (
            [] if result.ok else [job for job in self.submissions.jobs(id) if job["state"] != State.DONE]
        )
        records = list(self.submissions.records(id))
        if warning := submissions.shortfall(result.valid_records, len(records)):
            result.warnings.append(warning)
        return SubmissionResult(**vars(result), records=records, failures=failures)

    @public
    def set_secret(self, name: Name, value: SkipValidation[str]) -> list[str]:
        """Sets a secret of a deployed environment, and returns warnings."""
        if not isinstance(value, str):  # Checked here, since the usual message would quote the value.
            raise UsageError("set_secret: `value` must be a string.")
        return secrets.set_secret(self._workspace.env, name, lambda: value)


def connect(project: str | Path = ".", env: Name | None = None, *, by: Name | None = None) -> Client:
    """Opens the project in that folder, or with `env` its deployment on AWS.

    `by` is who acts, for the record. By default it is this machine's user, or the caller's ARN.
    """
    check_arguments(connect, project, env, by=by)
    with own_errors():
        # Absolute, so that a later change of directory does no harm.
        return Client(Connection(Path(project).expanduser().absolute(), env, by))
