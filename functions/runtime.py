"""What a function sets up once per process, from its environment variables."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from aws_lambda_powertools.utilities.typing import LambdaContext
from pydantic import BaseModel, Field, PositiveInt

from scrapeline.backends.aws.clients import Clients
from scrapeline.backends.aws.names import PROJECT_FOLDER, Names
from scrapeline.backends.aws.wiring import AwsStore, Resources
from scrapeline.functions.telemetry import Telemetry
from scrapeline.jobs.ids import new_token
from scrapeline.jobs.job import Job
from scrapeline.pipeline.deadline import Deadline
from scrapeline.pipeline.intervals import AWS_INTERVALS
from scrapeline.pipeline.invoking import SweepPrompter
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.targets import Project

_TIME_TO_RETURN = 10.0


class Variables(BaseModel):
    # A function has its project in layers, and the renderer's image has it beside the code.
    project: Path = Field(
        default=Path(__file__).parents[2] / PROJECT_FOLDER, alias="SCRAPELINE_PROJECT_FOLDER"
    )
    env: str = Field(alias="SCRAPELINE_ENV", min_length=1)
    table: str = Field(alias="SCRAPELINE_TABLE", min_length=1)
    bucket: str = Field(alias="SCRAPELINE_BUCKET", min_length=1)
    queue_url_base: str = Field(alias="SCRAPELINE_QUEUE_URL_BASE", min_length=1)
    active_targets: PositiveInt = Field(alias="SCRAPELINE_ACTIVE_TARGETS")
    retention_days: PositiveInt = Field(alias="SCRAPELINE_RETENTION_DAYS")
    schedules_armed: bool = Field(alias="SCRAPELINE_SCHEDULES_ARMED")
    submission_fetchers: int = Field(alias="SCRAPELINE_SUBMISSION_FETCHERS")
    notify_secret: str | None = Field(default=None, alias="SCRAPELINE_NOTIFY_SECRET")
    service: str = Field(alias="POWERTOOLS_SERVICE_NAME", min_length=1)
    namespace: str = Field(alias="POWERTOOLS_METRICS_NAMESPACE", min_length=1)

    # An error would otherwise quote the whole environment, with the role's credentials in it.
    model_config = {"hide_input_in_errors": True}


class Runtime:
    def __init__(self, function: str) -> None:
        variables = Variables.model_validate(dict(os.environ))
        resources = Resources(**variables.model_dump(exclude={"project", "service", "namespace"}))
        project = Project(variables.project)
        store = AwsStore(Clients(), resources, project)
        self.queues, self.meter, self.charge = store.queues, store.meter, store.charge
        self.names = Names(resources.env)
        self.invoke, self.jobs_per_batch = store.invoke, store.jobs_per_batch
        self.telemetry = Telemetry(variables.service, variables.namespace)
        self.sweeps = SweepPrompter(store.backend.jobs, store.invoke)
        self.pipeline = Pipeline(
            backend=store.backend,
            project=project,
            worker=f"{function}-{new_token()}",
            intervals=AWS_INTERVALS,
            most_active_targets=resources.active_targets,
            submissions_borrow=not resources.submission_fetchers,
            default_retention=resources.default_retention,
            schedules_fire=resources.schedules_armed,
            observe=self._observe,
        )

    def _observe(self, moved: Sequence[Job]) -> None:
        self.telemetry.observe(moved)
        self.sweeps.observe(moved)

    @contextmanager
    def invocation(
        self,
        context: LambdaContext,
        *,
        longest: float = float("inf"),
        from_queue: bool = False,
        target: str | None = None,
    ) -> Iterator[Deadline]:
        self.telemetry.logger.append_keys(worker=self.pipeline.worker, request_id=context.aws_request_id)
        time_left = context.get_remaining_time_in_millis() / 1000 - _TIME_TO_RETURN
        try:
            with self.meter.invocation(int(context.memory_limit_in_mb), from_queue=from_queue):
                yield Deadline(self.pipeline.clock.now() + min(time_left, longest))
        except Exception:
            # Lambda logs it too, but not whose work it was.
            self.telemetry.logger.exception("invocation_failed", extra={"target": target})
            raise
        finally:
            self.telemetry.flush()
