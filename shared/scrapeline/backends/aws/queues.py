"""Queues in SQS. Lambda receives for its functions, so most queues are only written here."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from botocore.exceptions import ClientError

from scrapeline.backends.aws.clients import Clients, error_code, explained, rounds
from scrapeline.backends.aws.names import Names
from scrapeline.jobs.message import LONGEST_DELAY, MalformedMessage, Message, Queue, pack, unpack
from scrapeline.pipeline.batches import chunks
from scrapeline.ports import StoreError

_BATCH = 10
_LARGEST_BODY = 1_000_000
_HIDDEN_WHILE_SIFTED = 120
_EMPTY_REPLIES_AT_THE_END = 2
_WAIT_FOR_DEPLOY = 60
_NO_SUCH_QUEUE = ("QueueDoesNotExist", "AWS.SimpleQueueService.NonExistentQueue")


class SqsQueues:
    def __init__(
        self, clients: Clients, names: Names, url_base: str, jobs_per_body: Callable[[Message], int]
    ) -> None:
        """`jobs_per_body` gives the most jobs that one SQS message may name, of those like the given one."""
        self._clients, self._names, self._url_base = clients, names, url_base
        self._jobs_per_body = jobs_per_body

    def send(self, messages: Sequence[Message]) -> None:
        alike: dict[tuple[Queue, str, int, str], list[Message]] = {}
        for message in messages:
            cohort = message.cohort if message.queue is Queue.FETCH and not message.is_submitted else ""
            alike.setdefault((message.queue, message.lane, _delay_of(message), cohort), []).append(message)
        by_queue: dict[str, list[list[Message]]] = {}
        for (*_, cohort), group in alike.items():
            group.sort(key=lambda message: message.host)
            bodies = [group] if cohort else chunks(group, self._jobs_per_body(group[0]))
            by_queue.setdefault(self._name_for(group[0]), []).extend(bodies)
        self._clients.each(
            self._send_batch, [batch for group in by_queue.values() for batch in chunks(group, _BATCH)]
        )

    def reject(self, source: str, body: str, reason: str) -> None:
        """Puts a message that cannot be read into the dead-letter queue of the queue named `source`."""
        with explained():
            self._clients.sqs.send_message(
                QueueUrl=self._url(self._names.dead_queue_of(source)),
                MessageBody=body.encode()[:_LARGEST_BODY].decode(errors="ignore"),
                # SQS refuses an empty value, and most control characters.
                MessageAttributes={
                    "reason": {"DataType": "String", "StringValue": ascii(reason[:500])[1:-1] or "?"}
                },
            )

    def receive_render(self, *, wait: int) -> list[Message]:
        """Receives at most one message, since a browser takes one page at a time."""
        return self.receive(self._names.render_queue, WaitTimeSeconds=wait)

    def delete_renders(self, receipts: Sequence[str]) -> None:
        self.delete(self._names.render_queue, receipts)

    def receive(self, queue: str, **options: Any) -> list[Message]:
        """From the queue of that name. What cannot be read is rejected."""
        with explained():
            response = self._clients.sqs.receive_message(QueueUrl=self._url(queue), **options)
        messages = []
        for entry in response.get("Messages", []):
            try:
                messages += unpack(entry["Body"], receives=1, receipt=entry["ReceiptHandle"])
            except MalformedMessage as malformed:
                self.reject(queue, entry["Body"], str(malformed))
                self.delete(queue, [entry["ReceiptHandle"]])
        return messages

    def delete(self, queue: str, receipts: Sequence[str]) -> None:
        entries = [{"ReceiptHandle": receipt} for receipt in receipts]
        call = partial(self._batch_call, "delete_message_batch", self._url(queue))
        self._clients.each(call, list(chunks(entries, _BATCH)))

    def keep_render_metrics_awake(self) -> None:
        """Touches the render queue.

        After six hours with no call, SQS stops reporting its metrics, and a task then takes 15 minutes to
        start.
        """
        with explained():
            try:
                self._clients.sqs.get_queue_attributes(
                    QueueUrl=self._url(self._names.render_queue), AttributeNames=["QueueArn"]
                )
            except ClientError as error:
                if error_code(error) not in _NO_SUCH_QUEUE:  # No target renders.
                    raise

    def sift_dead(
        self, target: str | None, finished: Callable[[list[Message]], list[Message]], *, limit: int | None
    ) -> None:
        url = self._url(self._names.dead_queue(target) if target else self._names.parse_dead_queue)
        kept: dict[str, str] = {}
        seen = empty_replies = 0
        try:
            # A poll can come back empty although the queue is not. With a limit, the next sweep gets the
            # rest.
            while empty_replies < (1 if limit else _EMPTY_REPLIES_AT_THE_END) and seen < (limit or math.inf):
                received = self._receive(url, min(limit - seen, _BATCH) if limit else _BATCH)
                fresh = [entry for entry in received if entry["MessageId"] not in kept]
                empty_replies, seen = 0 if fresh else empty_replies + 1, seen + len(fresh)
                kept |= {entry["MessageId"]: entry["ReceiptHandle"] for entry in received}
                done = _receipts_finished(_readable(fresh), finished) if fresh else set()
                self._batch_call(
                    "delete_message_batch", url, [{"ReceiptHandle": receipt} for receipt in done]
                )
                for entry in fresh:
                    if entry["ReceiptHandle"] in done:
                        kept.pop(entry["MessageId"], None)  # One reply may hold a message twice.
        finally:
            # Make the kept messages visible again, or the queue's depth and the next command would miss them.
            for receipts in chunks(kept.values(), _BATCH):
                with suppress(StoreError):
                    entries = [{"ReceiptHandle": receipt, "VisibilityTimeout": 0} for receipt in receipts]
                    self._batch_call("change_message_visibility_batch", url, entries)

    def _receive(self, url: str, most: int) -> list[Any]:
        with explained():
            response = self._clients.sqs.receive_message(
                QueueUrl=url,
                MaxNumberOfMessages=most,
                WaitTimeSeconds=1,
                VisibilityTimeout=_HIDDEN_WHILE_SIFTED,
            )
        return list(response.get("Messages", []))

    def _send_batch(self, bodies: list[list[Message]]) -> None:
        first, entries = bodies[0][0], [_entry(body) for body in bodies]
        try:
            self._batch_call("send_message_batch", self._url(self._name_for(first)), entries)
        except StoreError as error:
            cause = error.__cause__
            if not (first.queue in (Queue.URGENT, Queue.RENDER) and isinstance(cause, ClientError)):
                raise
            if error_code(cause) not in _NO_SUCH_QUEUE:
                raise
            # A deploy in mid-run has removed the queue, or has yet to create it. In the second case the
            # fetcher sends the job straight back, so delay it to avoid a busy loop.
            least = _WAIT_FOR_DEPLOY if first.queue is Queue.RENDER else 0
            self.send(
                [replace(m, queue=Queue.FETCH, delay=max(m.delay, least)) for body in bodies for m in body]
            )

    def _batch_call(self, operation: str, url: str, entries: Sequence[dict[str, Any]]) -> None:
        """Makes a batch call, and retries the entries that failed. SQS answers 200 even if some did."""
        left = {str(number): entry for number, entry in enumerate(entries)}
        if not left:
            return
        with explained():
            for _ in rounds("a batch of messages"):
                call = getattr(self._clients.sqs, operation)
                failed = call(QueueUrl=url, Entries=[{"Id": id, **entry} for id, entry in left.items()]).get(
                    "Failed"
                )
                if not failed:
                    return
                if refused := next((entry for entry in failed if entry["SenderFault"]), None):
                    raise StoreError(
                        f"SQS refused a message of {url} ({refused['Code']}): {refused.get('Message')}"
                    )
                left = {entry["Id"]: left[entry["Id"]] for entry in failed}

    def _name_for(self, message: Message) -> str:
        match message.queue:
            case Queue.FETCH if message.is_submitted:
                return self._names.submissions_queue
            case Queue.FETCH:
                return self._names.fetch_queue(message.target)
            case Queue.URGENT:
                return self._names.urgent_queue(message.target)
            case Queue.RENDER:
                return self._names.render_queue
            case Queue.PARSE:
                return self._names.parse_queue
            case Queue.DEAD:
                return self._names.dead_queue(message.target)

    def _url(self, name: str) -> str:
        return f"{self._url_base}/{name}"


@dataclass(frozen=True)
class FetchInbox:
    """A fetch queue, for a fetcher that takes more from it than Lambda has handed over."""

    queues: SqsQueues
    name: str
    hidden_for: int
    """If the fetcher dies, what it has taken comes again after so many seconds."""

    def receive(self) -> list[Message]:
        # Without a wait, SQS asks only some of its servers.
        return self.queues.receive(
            self.name, MaxNumberOfMessages=_BATCH, WaitTimeSeconds=1, VisibilityTimeout=self.hidden_for
        )

    def delete(self, receipts: Sequence[str]) -> None:
        self.queues.delete(self.name, receipts)


def _delay_of(message: Message) -> int:
    return math.ceil(min(max(message.delay, 0), LONGEST_DELAY))


def _entry(body: list[Message]) -> dict[str, Any]:
    message = body[0]
    entry = {"MessageBody": pack(body), "DelaySeconds": _delay_of(message)}
    # On a standard queue, a group id turns on fair queueing, so a busy lane cannot starve a quiet one.
    is_shared = message.queue in (Queue.PARSE, Queue.RENDER) or message.is_submitted
    return entry | {"MessageGroupId": message.lane} if is_shared else entry


def _readable(received: list[Any]) -> list[Message]:
    messages = []
    for entry in received:
        with suppress(MalformedMessage):
            messages += unpack(entry["Body"], receives=1, receipt=entry["ReceiptHandle"])
    return messages


def _receipts_finished(
    messages: list[Message], finished: Callable[[list[Message]], list[Message]]
) -> set[str]:
    done = set(finished(messages))
    return {message.receipt for message in done} - {m.receipt for m in messages if m not in done}
