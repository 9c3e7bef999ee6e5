"""Runs a stage over an SQS batch, and tells Lambda which messages must come again.

Powertools' batch processor takes one record at a time. The stages take a whole batch, to share its writes.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from aws_lambda_powertools.utilities.batch.types import PartialItemFailureResponse
from aws_lambda_powertools.utilities.data_classes.sqs_event import SQSEvent, SQSRecord
from aws_lambda_powertools.utilities.typing import LambdaContext

from scrapeline.functions.metrics import EnvironmentMetric
from scrapeline.functions.runtime import Runtime
from scrapeline.jobs.message import MalformedMessage, Message, unpack
from scrapeline.monitoring.costs import LARGEST_BATCH
from scrapeline.pipeline.batches import by_target, in_batches
from scrapeline.pipeline.deadline import Deadline
from scrapeline.ports import StoreError

Stage = Callable[[Sequence[Message], Deadline], Iterator[list[Message]]]


def process(
    runtime: Runtime,
    stage: Stage,
    event: dict[str, Any],
    context: LambdaContext,
    *,
    targets_at_once: int = 1,
    batch_size: Callable[[str], int] = lambda _: LARGEST_BATCH,
) -> PartialItemFailureResponse:
    telemetry = runtime.telemetry
    with runtime.invocation(context, from_queue=True) as deadline:
        messages, unfinished = list[Message](), set()
        for record in SQSEvent(event).records:
            try:
                receives = int(record.attributes.approximate_receive_count)
                messages += unpack(record.body, receives=receives, receipt=record.message_id)
            except MalformedMessage as malformed:
                if not _reject(runtime, record, str(malformed)):
                    unfinished.add(record.message_id)
        left = set(messages)

        def work_on(target: str, group: list[Message]) -> None:
            for batch in in_batches(group, batch_size(target)):
                try:
                    for finished in stage(batch, deadline):
                        left.difference_update(finished)
                except Exception:
                    # The other batches go on, and what this one has finished is not done again.
                    telemetry.logger.exception("batch_failed", extra={"target": target})

        groups = by_target(messages)
        with ThreadPoolExecutor(targets_at_once) as pool:
            deque((pool.map if len(groups) > 1 else map)(work_on, groups, groups.values()), maxlen=0)
        runtime.sweeps.prompt()
        unfinished |= {message.receipt for message in left}
        # The invocation succeeds, so Lambda's own error count does not show these.
        telemetry.count(EnvironmentMetric.UNFINISHED_MESSAGES, number=len(unfinished))
    return {"batchItemFailures": [{"itemIdentifier": message} for message in sorted(unfinished)]}


def _reject(runtime: Runtime, record: SQSRecord, reason: str) -> bool:
    runtime.telemetry.logger.error(
        "message_rejected", extra={"reason": reason, "message_id": record.message_id}
    )
    runtime.telemetry.count(EnvironmentMetric.MALFORMED_MESSAGES)
    try:
        runtime.queues.reject(record.event_source_arn.rpartition(":")[2], record.body, reason)
    except StoreError:
        runtime.telemetry.logger.exception("reject_failed")
        return False
    return True
