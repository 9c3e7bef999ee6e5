"""The sweep, which EventBridge sets off every minute. Given a target, it sweeps its run or some submissions."""

from aws_lambda_powertools.utilities.typing import LambdaContext
from pydantic import BaseModel

from scrapeline.functions.monitor import Monitor
from scrapeline.functions.runtime import Runtime
from scrapeline.stages.sweep import sweep_all, sweep_one, sweep_submissions

_UNTIL_THE_NEXT = 50.0

runtime = Runtime("retry")
monitor = Monitor(runtime.pipeline, runtime.telemetry)


class SweepEvent(BaseModel):
    target: str | None = None
    submissions: list[str] = []


def handle(event: object, context: LambdaContext) -> None:
    asked = SweepEvent.model_validate(event)
    target = asked.target
    runtime.meter.take()  # What idle sweeps have used is the environment's cost, and no run's.
    with runtime.invocation(context, longest=_UNTIL_THE_NEXT, target=target) as deadline:
        if target and asked.submissions:
            runs = map(runtime.pipeline.runs.get, asked.submissions)
            sweep_submissions(runtime.pipeline, target, runs, deadline, runtime.invoke)
            return
        if target:
            sweep_one(runtime.pipeline, target, deadline, runtime.invoke)
            return
        try:
            sweep_all(runtime.pipeline, deadline, runtime.invoke)
        finally:
            monitor.report()
    runtime.queues.keep_render_metrics_awake()
