"""Takes batches from the targets' fetch queues, and from the one queue of submissions."""

import sys
from collections.abc import Iterator, Sequence
from typing import Any

from aws_lambda_powertools.utilities.batch.types import PartialItemFailureResponse
from aws_lambda_powertools.utilities.typing import LambdaContext

from scrapeline.backends.aws.queues import FetchInbox
from scrapeline.functions.batches import process
from scrapeline.functions.runtime import Runtime
from scrapeline.jobs.message import Message
from scrapeline.monitoring.costs import BATCH_SIZE, requests_in_a_fetcher
from scrapeline.pipeline.deadline import Deadline
from scrapeline.stages.fetch import Fetcher, SideBySide

runtime = Runtime("fetcher")
fetcher = Fetcher(runtime.pipeline)


def handle(event: dict[str, Any], context: LambdaContext) -> PartialItemFailureResponse:
    queue = next((record["eventSourceARN"].rpartition(":")[2] for record in event["Records"]), "")
    target = runtime.pipeline.project.find(queue.removeprefix(runtime.names.fetch_queue("")))
    if not (target and target.has_several_hosts):
        # A batch of submissions may hold several targets, and a slow one must not hold up the others.
        return process(
            runtime,
            fetcher.handle,
            event,
            context,
            targets_at_once=BATCH_SIZE,
            batch_size=runtime.jobs_per_batch,
        )

    def side_by_side(messages: Sequence[Message], deadline: Deadline) -> Iterator[list[Message]]:
        return SideBySide(
            runtime.pipeline,
            runtime.pipeline.target(target.name) or target,
            fetcher.handle,
            FetchInbox(runtime.queues, queue, context.get_remaining_time_in_millis() // 1000 + 30),
            most_requests=requests_in_a_fetcher(int(context.memory_limit_in_mb)),
        ).handle(messages, deadline)

    return process(runtime, side_by_side, event, context, batch_size=lambda _: sys.maxsize)
