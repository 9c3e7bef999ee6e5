"""A spider's first requests."""

import random
from collections.abc import AsyncIterator, Iterator, Mapping
from typing import Any

from itemadapter import is_item
from scrapy import Request

from scrapeline.extract.results import Link, ParserFault
from scrapeline.spiders.carrying import pass_on
from scrapeline.spiders.engine import SpiderEngine
from scrapeline.spiders.links import START, RequestQueue
from scrapeline.spiders.loading import complete_opening
from scrapeline.spiders.volatile import VolatileValues
from scrapeline.targets import Target


def start_links(
    target: Target, args: Mapping[str, str], run: str, skip: int, at_once: int, heaviest: int
) -> Iterator[tuple[list[Link], int, int, bool]]:
    """Chunks of links, each with the number of unusable requests, the number of all that have now been read,
    and whether it was cut short at `heaviest` bytes."""
    random.seed(run)  # So that a start that is taken up again draws the same numbers.
    engine = complete_opening(SpiderEngine.open(target, args))
    queue, outputs, rows = RequestQueue(engine, START, VolatileValues(engine.opened_at)), engine.start(), 0
    at_opening = engine.scheduled
    with engine.afresh():
        engine.scheduled = at_opening
        while True:
            # Those to skip are counted too, since they decide the identity of a later one that repeats them.
            most = min(skip - rows, at_once) if rows < skip else at_once
            chunk, is_heavy = complete_opening(_next(outputs, most, heaviest))
            if not (chunk or engine.scheduled):
                return
            for output in (*chunk, *engine.scheduled):
                if isinstance(output, Request):
                    queue.add(output)
                elif is_item(output):
                    queue.add_item(output)
                elif output is not None:
                    raise ParserFault(
                        f"The spider's start yields a {type(output).__name__}. Yield a request or an item."
                    )
            engine.scheduled, rows = [], rows + len(chunk)
            links, unusable = queue.take(pass_on(engine, {}, len(queue)).context)
            for fault in queue.faults:
                raise fault
            if rows > skip or not chunk:
                yield links, sum(unusable.values()), rows, is_heavy


async def _next(outputs: AsyncIterator[Any], most: int, heaviest: int) -> tuple[list[Any], bool]:
    chunk, weight, weighed = list[Any](), 0, set[int]()
    async for output in outputs:
        chunk.append(output)
        for value in _carried_by(output):
            if id(value) not in weighed:  # A value that requests share is stored once.
                weighed.add(id(value))
                weight += len(value if isinstance(value, str | bytes) else repr(value))
        if len(chunk) == most or weight > heaviest:
            break
    return chunk, weight > heaviest


def _carried_by(output: object) -> list[object]:
    if isinstance(output, Request):
        return [output.body, *output.meta.values(), *output.cb_kwargs.values()]
    return [output]
