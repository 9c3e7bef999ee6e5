"""All that the publisher function does for a target: publish its run, deliver its events, and apply retention."""

from scrapeline.pipeline.deadline import Deadline
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.runs.states import RunState
from scrapeline.runs.target_state import TargetState
from scrapeline.stages.deliver import announce_failed_loads, deliver, has_new_loads, relay, request_new_loads
from scrapeline.stages.publish.publisher import publish
from scrapeline.stages.publish.retention import apply_retention
from scrapeline.targets.units import DAY


def has_work(pipeline: Pipeline, state: TargetState) -> bool:
    """Whether `publish_and_deliver` would do anything now."""
    if (run := state.run) and run.state is RunState.PUBLISHING:
        return not pipeline.is_leased(run)
    return has_chores(pipeline, state)


def has_chores(pipeline: Pipeline, state: TargetState) -> bool:
    """Whether `deliver_and_tidy` would."""
    now = pipeline.clock.now()
    has_deliveries = bool(state.outbox) or (state.deliver_at is not None and state.deliver_at <= now)
    return has_deliveries or has_new_loads(pipeline, state) or is_retention_due(state, now)


def is_retention_due(state: TargetState, now: float) -> bool:
    return (state.events > 0 or state.has_submissions) and now - state.tidied_at >= DAY


def publish_and_deliver(pipeline: Pipeline, name: str, deadline: Deadline) -> None:
    try:
        publish(pipeline, name, deadline)
    finally:
        # A publication that keeps failing must not hold back the news of a pause or a rollback.
        deliver_and_tidy(pipeline, name, deadline)


def deliver_and_tidy(pipeline: Pipeline, name: str, deadline: Deadline) -> None:
    if (target := pipeline.target(name)) is None:
        return
    request_new_loads(pipeline, target)
    relay(pipeline, target)
    deliver(pipeline, target, deadline)
    if announce_failed_loads(pipeline, target):
        deliver(pipeline, target, deadline)
    if is_retention_due(pipeline.states.get(name), pipeline.clock.now()) and not deadline.has_passed(
        pipeline.clock.now()
    ):
        apply_retention(pipeline, target, deadline)
