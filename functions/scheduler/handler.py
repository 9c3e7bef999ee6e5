"""Starts a run for a schedule's tick, or seeds the run that `scrapeline run` has opened."""

from aws_lambda_powertools.utilities.typing import LambdaContext
from pydantic import AwareDatetime, BaseModel

from scrapeline.functions.runtime import Runtime
from scrapeline.runs.states import RunState
from scrapeline.stages.schedule import tick

# Seeding checks its deadline between chunks, so one more chunk must fit. Another invocation does the rest.
_LONGEST = 240.0

runtime = Runtime("scheduler")


class Tick(BaseModel):
    target: str
    scheduled_at: AwareDatetime | None = None


def handle(event: object, context: LambdaContext) -> None:
    asked = Tick.model_validate(event)
    scheduled_at = asked.scheduled_at.timestamp() if asked.scheduled_at else None
    with runtime.invocation(context, longest=_LONGEST, target=asked.target) as deadline:
        run = tick(runtime.pipeline, asked.target, scheduled_at, deadline)
        seeded = run and runtime.pipeline.runs.get(run.id)
        if seeded and seeded.state in (RunState.CRAWLING, RunState.CANCELLING):
            runtime.sweeps.prompt(seeded.id)  # No sweep could close it while it was being seeded.
        keys = {"target": asked.target, "run": run and run.id}
        runtime.telemetry.logger.info("run_seeded" if run else "tick_skipped", extra=keys)
