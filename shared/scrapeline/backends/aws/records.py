"""Records in DynamoDB. Values too large for an item lie in the bucket."""

import hashlib
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

from scrapeline.backends.aws import shards
from scrapeline.backends.aws.blobs import S3Blobs
from scrapeline.backends.aws.names import RECORDS_PREFIX
from scrapeline.backends.aws.table import LARGEST_BODY, Item, Table, text
from scrapeline.jobs import stored
from scrapeline.jobs.ids import ids_in_quarantine, is_submission, owner_prefix
from scrapeline.jobs.record import Record
from scrapeline.ports import MissingBlob, StoreError
from scrapeline.runs.ids import target_of

_KIND = "record"
_GRACE = 2 * 86400
"""A submission is deleted by a daily pass, and must not be listed after its records have gone."""


class DynamoRecords:
    def __init__(self, table: Table, blobs: S3Blobs, kept_for: Callable[[str], float]) -> None:
        """`kept_for` gives a target's retention of jobs, which also applies to quarantined and submitted records."""
        self._table, self._blobs, self._kept_for = table, blobs, kept_for

    def put(self, records: Sequence[Record]) -> None:
        self._table.clients.each(self._put_one, records)

    def get(self, ids: Collection[str]) -> dict[str, Record]:
        items = self._table.get_many([shards.key_of(_KIND, id) for id in ids])
        return {shards.id_of(item): self._load(item) for item in items}

    def scan(self, target: str, *, after: str = "") -> Iterator[Record]:
        return map(self._load, shards.scan(self._table, _KIND, target, after=after))

    def quarantined(self, job: str) -> list[Record]:
        return [self._load(item) for item in self._table.partition(_quarantine_of(job))]

    def drop(self, orders: Mapping[str, str]) -> None:
        def drop_one(id: str) -> None:
            self._table.delete(shards.key_of(_KIND, id), "write_order = :order", {":order": orders[id]})

        self._table.clients.each(drop_one, list(orders))

    def expire(self, submission: str) -> None:
        """The table's time to live deletes the items, at no charge. That leaves the values in the bucket."""
        spilled = f"{RECORDS_PREFIX}{target_of(submission)}/{owner_prefix(submission)}"
        self._blobs.delete(list(self._blobs.list(spilled)))

    def erase(self, target: str, record: str, jobs: Collection[str], copies: Collection[str] = ()) -> None:
        keys = [shards.key_of(_KIND, id) for id in (record, *copies)]
        keys += ((_quarantine_of(job), id) for job, id in ids_in_quarantine(record, copies, jobs))
        self._table.clients.each(self._table.delete, keys)
        for id in (record, *copies):
            self._blobs.delete(list(self._blobs.list(f"{RECORDS_PREFIX}{target}/{id}/")))

    def _put_one(self, record: Record) -> None:
        body, spilled_to = stored.dump(record), None
        if len(body.encode()) > LARGEST_BODY:
            # Named by content: a write that loses the race harms no other, and unchanged values are kept once.
            values = record.values.encode()
            spilled_to = (
                f"{RECORDS_PREFIX}{record.target}/{record.id}/{hashlib.sha256(values).hexdigest()[:32]}.json"
            )
            self._blobs.put(spilled_to, values)
            body = stored.dump(record.but(values=""))
        expires = None
        if record.problems or is_submission(record.run):
            expires = int(time.time() + self._kept_for(record.target) + (0 if record.problems else _GRACE))
        self._table.put(
            (_quarantine_of(record.job), record.id) if record.problems else shards.key_of(_KIND, record.id),
            {"body": body, "write_order": record.order, "spilled_to": spilled_to, "expires": expires},
            "attribute_not_exists(pk) OR write_order <= :order",
            {":order": record.order},
        )

    def _load(self, item: Item) -> Record:
        record = stored.load(Record, text(item, "body"))
        if not (key := text(item, "spilled_to")):
            return record
        try:
            return record.but(values=self._blobs.read(key).decode())
        except MissingBlob:
            raise StoreError(
                f"The values of record {record.id} have been deleted from the bucket: {key}"
            ) from None


def _quarantine_of(job: str) -> str:
    return f"quarantine#{job}"
