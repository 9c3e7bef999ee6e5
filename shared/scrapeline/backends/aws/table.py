"""The one DynamoDB table: reads to their last page, and conditional writes."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from botocore.exceptions import ClientError

from scrapeline.backends.aws.clients import Clients, error_code, explained, rounds
from scrapeline.backends.aws.meter import size_of
from scrapeline.backends.aws.packing import SMALLEST_PACKED, packed, unpacked
from scrapeline.jobs.stored import Unreadable
from scrapeline.pipeline.batches import chunks
from scrapeline.ports import StoreError

Item = dict[str, Any]
Key = tuple[str, str]

INDEX = "waiting"
LARGEST_BODY = 380_000
"""An item may be 400 KB, names and keys included."""
_KEYS_PER_READ = 100


class Written(NamedTuple):
    applied: bool
    item: Item
    """For an update that applied, the item as it now is. If the condition failed, the item that failed it."""


def attributes(fields: Mapping[str, str | int | None]) -> Item:
    """Converts fields to DynamoDB's form. None is left out, which keeps an item out of the sparse index."""
    return {
        name: {"S": value} if isinstance(value, str) else {"N": str(value)}
        for name, value in fields.items()
        if value is not None
    }


def text(item: Item, name: str) -> str:
    value = item.get(name, {})
    try:
        return unpacked(value["B"]) if "B" in value else str(value.get("S", ""))
    except ValueError as error:
        raise Unreadable(
            f"The item {text(item, 'pk')} {text(item, 'sk')} is damaged ({error}). Restore it from a backup."
        ) from None


def _packed(item: Item) -> Item:
    if len(body := text(item, "body")) < SMALLEST_PACKED:
        return item
    return min(item, item | {"body": {"B": packed(body)}}, key=size_of)


def _key(key: Key) -> Item:
    return attributes({"pk": key[0], "sk": key[1]})


def _only_if(condition: str, values: Mapping[str, str] | None) -> dict[str, Any]:
    only_if = {"ConditionExpression": condition, "ExpressionAttributeValues": attributes(values or {})}
    return only_if if condition else {}


class Table:
    def __init__(self, clients: Clients, name: str) -> None:
        self.clients, self._name = clients, name

    def get(self, key: Key) -> Item | None:
        with explained():
            return self.clients.dynamodb.get_item(
                TableName=self._name, Key=_key(key), ConsistentRead=True
            ).get("Item")

    def get_many(self, keys: Sequence[Key], *, consistent: bool = True) -> list[Item]:
        batches = list(chunks(dict.fromkeys(keys), _KEYS_PER_READ))
        return [
            item
            for items in self.clients.each(partial(self._get_batch, consistent), batches)
            for item in items
        ]

    def _get_batch(self, consistent: bool, keys: list[Key]) -> list[Item]:
        """Reads up to 100 keys. Replies are limited in size, so only an empty one counts as a failed try."""
        left = [_key(key) for key in keys]
        items: list[Item] = []
        with explained():
            while asked := len(left):
                for _ in rounds("a read"):
                    response: Any = self.clients.dynamodb.batch_get_item(
                        RequestItems={self._name: {"Keys": left, "ConsistentRead": consistent}}
                    )
                    items += response["Responses"].get(self._name, [])
                    left = response.get("UnprocessedKeys", {}).get(self._name, {}).get("Keys", [])
                    if len(left) < asked:
                        break
        return items

    def put(
        self,
        key: Key,
        fields: Mapping[str, str | int | None],
        condition: str = "",
        values: Mapping[str, str] | None = None,
    ) -> Written:
        if (size := sum(len(str(value).encode()) for value in fields.values())) > LARGEST_BODY + 10_000:
            raise StoreError(f"The item {key[0]} has {size:,} bytes, which is more than DynamoDB holds.")
        item = _packed(_key(key) | attributes(fields))
        return self._conditionally("put_item", Item=item, **_only_if(condition, values))

    def update(self, key: Key, expression: str, condition: str, values: Mapping[str, str | int]) -> Written:
        return self._conditionally(
            "update_item",
            Key=_key(key),
            UpdateExpression=expression,
            ConditionExpression=condition,
            ExpressionAttributeValues=attributes(values),
            ReturnValues="ALL_NEW",
        )

    def delete(self, key: Key, condition: str = "", values: Mapping[str, str] | None = None) -> Written:
        return self._conditionally("delete_item", Key=_key(key), **_only_if(condition, values))

    def _conditionally(self, operation: str, **request: Any) -> Written:
        if self.clients.why_read_only:
            raise StoreError(self.clients.why_read_only)
        with explained():
            try:
                response = getattr(self.clients.dynamodb, operation)(
                    TableName=self._name, ReturnValuesOnConditionCheckFailure="ALL_OLD", **request
                )
            except ClientError as error:
                if error_code(error) != "ConditionalCheckFailedException":
                    raise
                failed: Any = error.response
                return Written(False, failed.get("Item", {}))
        return Written(True, response.get("Attributes", {}))

    def partition(self, pk: str, *, after: str = "") -> Iterator[Item]:
        return self._query(
            KeyConditionExpression="pk = :pk AND sk > :after" if after else "pk = :pk",
            ExpressionAttributeValues=attributes({":pk": pk, ":after": after or None}),
            ConsistentRead=True,
        )

    def between(self, pk: str, after: str, before: str, *, backwards: bool) -> Iterator[Item]:
        if after >= before:
            return iter(())
        items = self._query(
            # A key cannot be empty, and no name begins with a space.
            KeyConditionExpression="pk = :pk AND sk BETWEEN :after AND :before",
            ExpressionAttributeValues=attributes({":pk": pk, ":after": after or " ", ":before": before}),
            ConsistentRead=True,
            ScanIndexForward=not backwards,
            Limit=_KEYS_PER_READ,
        )
        return (item for item in items if text(item, "sk") not in (after, before))

    def waiting(self, wait_pk: str, *, since: str = "0", up_to: str, page: int) -> Iterator[Item]:
        """Queries the sparse index. It gives keys only, and lags a moment behind the table."""
        return self._query(
            IndexName=INDEX,
            KeyConditionExpression="wait_pk = :pk AND wait_sk BETWEEN :since AND :up_to",
            ExpressionAttributeValues=attributes({":pk": wait_pk, ":since": since, ":up_to": up_to}),
            Limit=page,
        )

    def _query(self, **request: Any) -> Iterator[Item]:
        while True:
            with explained():
                response = self.clients.dynamodb.query(TableName=self._name, **request)
            yield from response["Items"]
            if "LastEvaluatedKey" not in response:
                return
            request["ExclusiveStartKey"] = response["LastEvaluatedKey"]
