"""Puts the back end together from the resources of one environment."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from scrapeline.backends.aws.blobs import S3Blobs
from scrapeline.backends.aws.clients import Clients
from scrapeline.backends.aws.documents import DynamoDocuments
from scrapeline.backends.aws.jobs import DynamoJobs
from scrapeline.backends.aws.names import Names
from scrapeline.backends.aws.notifying import EventBridgeBus, invoke
from scrapeline.backends.aws.queues import SqsQueues
from scrapeline.backends.aws.records import DynamoRecords
from scrapeline.backends.aws.secrets import ParameterSecrets
from scrapeline.backends.aws.table import Table
from scrapeline.backends.aws.tallies import Tallies
from scrapeline.jobs.message import Message, Queue
from scrapeline.monitoring.costs import BATCH_SIZE, LARGEST_BATCH, jobs_per_fetch_batch
from scrapeline.ports import Backend
from scrapeline.targets import Project, TargetError

_DAY = 86400


@dataclass(frozen=True)
class Resources:
    env: str
    table: str
    bucket: str
    queue_url_base: str
    active_targets: int
    retention_days: int
    schedules_armed: bool = True
    submission_fetchers: int = 0
    """0 if submissions have none of their own."""
    notify_secret: str | None = None

    @property
    def default_retention(self) -> float:
        return self.retention_days * _DAY


class AwsStore:
    """The AWS back end, and what the Lambda handlers need beside its ports."""

    def __init__(self, clients: Clients, resources: Resources, project: Project) -> None:
        self._project, self._default_retention = project, resources.default_retention
        names, table = Names(resources.env), Table(clients, resources.table)
        blobs = S3Blobs(clients, resources.bucket)
        self.queues = SqsQueues(clients, names, resources.queue_url_base, self._jobs_per_body)
        self.meter, self._tallies = clients.meter, Tallies(table)
        self.invoke = partial(invoke, clients, names)
        """Invokes a function, by name, for a target. It does not wait."""
        self.backend = Backend(
            jobs=DynamoJobs(table, self._retention, self.jobs_per_batch),
            queues=self.queues,
            records=DynamoRecords(table, blobs, self._retention),
            blobs=blobs,
            documents=DynamoDocuments(table),
            secrets=ParameterSecrets(clients, names),
            bus=EventBridgeBus(clients, names),
            env=resources.env,
            notify_secret=resources.notify_secret,
        )

    def charge(self, run: str) -> None:
        """Adds metered usage to a run's tally, after work that changed no job and so wrote no tally."""
        self._tallies.count(run, {})

    def jobs_per_batch(self, target: str) -> int:
        """How many jobs of one host a fetcher takes at once."""
        with suppress(TargetError):
            return jobs_per_fetch_batch(self._project.target(target))
        return BATCH_SIZE

    def _jobs_per_body(self, message: Message) -> int:
        if message.queue is not Queue.FETCH:
            return LARGEST_BATCH if message.queue is Queue.PARSE else 1
        with suppress(TargetError):
            if self._project.target(message.target).has_several_hosts and not message.is_submitted:
                return self.jobs_per_batch(message.target)  # Its fetchers make up their own batches.
        return self.jobs_per_batch(message.target) // BATCH_SIZE

    def _retention(self, target: str) -> float:
        try:
            return self._project.target(target).retention.jobs or self._default_retention
        except TargetError:
            return self._default_retention  # The target has been removed.
