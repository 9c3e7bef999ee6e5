"""Takes batches from the targets' fetch queues, and from the one queue of submissions."""

from typing import Any

from aws_lambda_powertools.utilities.batch.types import PartialItemFailureResponse
from aws_lambda_powertools.utilities.typing import LambdaContext

from scrapeline.functions.batches import process
from scrapeline.functions.runtime import Runtime
from scrapeline.monitoring.costs import BATCH_SIZE
from scrapeline.stages.fetch import Fetcher

runtime = Runtime("fetcher")
fetcher = Fetcher(runtime.pipeline)


def handle(event: dict[str, Any], context: LambdaContext) -> PartialItemFailureResponse:
    # A batch of submissions may hold several targets, and a slow one must not hold up the others.
    return process(
        runtime,
        fetcher.handle,
        event,
        context,
        targets_at_once=BATCH_SIZE,
        batch_size=runtime.jobs_per_batch,
    )
