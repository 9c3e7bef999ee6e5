"""Groups messages and rows into batches, which share their reads and writes."""

from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from operator import attrgetter
from typing import TypeVar

from scrapeline.jobs.job import Job
from scrapeline.jobs.message import Message

T = TypeVar("T")


def by_target(messages: Iterable[Message]) -> dict[str, list[Message]]:
    groups: dict[str, list[Message]] = {}
    for message in messages:
        groups.setdefault(message.target, []).append(message)
    return groups


def in_batches(messages: Iterable[Message], size: int) -> Iterator[list[Message]]:
    """Batches of up to `size` jobs. Jobs that came in one body stay together, even if they are more."""
    batch: list[Message] = []
    for _, of_one_body in groupby(messages, attrgetter("receipt")):
        if len(together := list(of_one_body)) + len(batch) > size and batch:
            yield batch
            batch = []
        batch += together
    if batch:
        yield batch


def answered(messages: Iterable[Message], jobs: Iterable[Job]) -> list[Message]:
    ids = {job.id for job in jobs}
    return [message for message in messages if message.job in ids]


def chunks(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while chunk := list(islice(remaining, size)):
        yield chunk
