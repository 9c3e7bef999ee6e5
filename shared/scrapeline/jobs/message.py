"""Queue messages. A message only wakes a worker: the job's row says what there is to do."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import cycle

from scrapeline.errors import ScrapelineError
from scrapeline.jobs.ids import is_id, submissions_of
from scrapeline.jobs.job import Job
from scrapeline.jobs.states import LIVE, State
from scrapeline.jobs.stored import FORMAT, NewerFormat

LONGEST_DELAY = 900.0
"""SQS delays a message by 15 minutes at most. A job that must wait longer is parked."""
_MESSAGE_FORMAT = 1
"""The last format that changed messages. Under a higher one, old workers would dead-letter them during a deploy."""
_WITH_A_MESSAGE = LIVE | {State.DEAD}


class Queue(StrEnum):
    FETCH = "fetch"
    URGENT = "urgent"
    RENDER = "render"
    PARSE = "parse"
    DEAD = "dead"


class MalformedMessage(ScrapelineError):
    pass


@dataclass(slots=True, unsafe_hash=True)
class Message:
    """Never changed. It is not frozen only because that makes it several times slower to build."""

    queue: Queue
    target: str
    job: str
    delay: float = 0.0
    receives: int = 1
    """SQS's receive count. Above one, a worker took this message before and never acknowledged it."""
    receipt: str = ""
    """What the back end needs to delete this delivery."""
    host: str = field(default="", compare=False)
    """The host to fetch from. It lets a worker pass over a busy host without reading any row."""
    is_submitted: bool = field(default=False, compare=False)
    """It is work for a submission. That is not in the body, but decides where the message waits."""
    cohort: str = field(default="", compare=False)
    """Nor is this. Messages with the same one share a body, since their jobs are cheapest to fetch together."""

    @property
    def lane(self) -> str:
        """Whose messages it waits behind. A target's run and its submissions do not wait for each other."""
        return submissions_of(self.target) if self.is_submitted else self.target

    def body(self) -> str:
        return pack([self])


def pack(messages: Sequence[Message]) -> str:
    """One body for messages of the same queue and target."""
    first, ids = messages[0], [message.job for message in messages]
    named: dict[str, object] = {"jobs": ids} if len(ids) > 1 else {"job": first.job}
    if first.queue is Queue.FETCH and any(hosts := [message.host for message in messages]):
        named["hosts"] = hosts if len(set(hosts)) > 1 else hosts[:1]
    return json.dumps({"format": _MESSAGE_FORMAT, "queue": first.queue, "target": first.target, **named})


def unpack(body: str, *, receives: int, receipt: str) -> list[Message]:
    """Splits a body into one message for each job.

    They share the receipt, so delete it only when all are finished.
    """
    try:
        fields = json.loads(body)
        if fields["format"] > FORMAT:
            raise MalformedMessage(str(NewerFormat("The message", fields["format"])))
        target, ids = fields["target"], fields["jobs"] if "jobs" in fields else [fields["job"]]
        if not (isinstance(target, str) and ids and all(isinstance(id, str) and is_id(id) for id in ids)):
            raise ValueError("its target or its job id is not valid")
        queue, hosts = Queue(fields["queue"]), cycle(fields.get("hosts") or [""])
        return [Message(queue, target, id, 0.0, receives, receipt, str(next(hosts))) for id in ids]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise MalformedMessage(f"Not a scrapeline message: {error!r}") from error


def messages_for(jobs: Iterable[Job], now: float) -> list[Message]:
    """The message that each job's state calls for. Sending one too many is always harmless."""
    messages = []
    for job in jobs:
        if job.state not in _WITH_A_MESSAGE:
            continue
        wait = min(max(job.due - now, 0.0), LONGEST_DELAY)
        is_submitted = job.is_submitted
        is_urgent = job.priority == "high" and not is_submitted
        queue = Queue.RENDER if job.browser else Queue.URGENT if is_urgent else Queue.FETCH
        match job.state:
            case State.QUEUED | State.RETRYING | State.FETCHING:
                # Only a submission's job is queued for later: see `lifecycle.hand_back`.
                wait *= is_submitted or job.state is not State.QUEUED
                messages.append(
                    Message(queue, job.target, job.id, wait, 1, "", job.host, is_submitted, job.cohort)
                )
            case State.FETCHED:
                wait *= bool(job.parsing_by or job.store_errors)
                messages.append(Message(Queue.PARSE, job.target, job.id, wait, is_submitted=is_submitted))
            case State.DEAD:
                messages.append(Message(Queue.DEAD, job.target, job.id))
    return messages
