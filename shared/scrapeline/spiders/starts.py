"""A spider's first requests."""

from collections.abc import AsyncIterator, Iterator, Mapping
from typing import Any

from scrapy import Request

from scrapeline.extract.results import Link, ParserFault
from scrapeline.spiders.carrying import pass_on
from scrapeline.spiders.engine import SpiderEngine
from scrapeline.spiders.links import RequestQueue
from scrapeline.spiders.loading import complete
from scrapeline.spiders.volatile import VolatileValues
from scrapeline.targets import Target


def start_links(
    target: Target, args: Mapping[str, str], skip: int, at_once: int
) -> Iterator[tuple[list[Link], int, int]]:
    """Chunks of links, each with the number of unusable requests, and of all that have now been read."""
    engine = complete(SpiderEngine.open(target, args))
    queue, outputs, rows = RequestQueue(engine, "start", VolatileValues(engine.opened_at)), engine.start(), 0
    with engine.afresh():
        # Those to skip are counted too, since they decide the identity of a later one that repeats them.
        while chunk := complete(_next(outputs, min(skip - rows, at_once) if rows < skip else at_once)):
            for output in (*chunk, *engine.scheduled):
                if isinstance(output, Request):
                    queue.add(output)
                elif output is not None:
                    raise ParserFault(
                        f"The spider's start yields a {type(output).__name__}. A record needs a page as its "
                        "evidence, so yield it from a callback."
                    )
            engine.scheduled, rows = [], rows + len(chunk)
            links, unusable = queue.take(pass_on(engine, {}, len(queue)).context)
            for fault in queue.faults:
                raise fault
            if rows > skip:
                yield links, sum(unusable.values()), rows


async def _next(outputs: AsyncIterator[Any], most: int) -> list[Any]:
    chunk = []
    async for output in outputs:
        chunk.append(output)
        if len(chunk) == most:
            break
    return chunk
