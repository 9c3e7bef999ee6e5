"""Shared documents in DynamoDB."""

import zlib
from collections.abc import Iterator
from itertools import chain

from scrapeline.backends.aws.shards import SHARDS
from scrapeline.backends.aws.table import Item, Key, Table, text
from scrapeline.jobs.ids import new_token
from scrapeline.ports import StoredText

_SPREAD = "targets"
"""This group is sharded: every fetcher reads it twice a second, and a partition serves 3,000 reads a second.
"""


class DynamoDocuments:
    def __init__(self, table: Table) -> None:
        self._table = table

    def read(self, group: str, name: str) -> StoredText | None:
        item = self._table.get(_key(group, name))
        return _document(item) if item else None

    def write(self, group: str, name: str, text: str, *, replaces: str | None) -> bool:
        token = new_token()
        if replaces is None:
            condition, values = "attribute_not_exists(pk) OR tok = :own", {":own": token}
        else:
            condition, values = "tok IN (:before, :own)", {":before": replaces, ":own": token}
        return self._table.put(_key(group, name), {"tok": token, "body": text}, condition, values).applied

    def scan(self, group: str) -> Iterator[tuple[str, StoredText]]:
        return ((text(item, "sk"), _document(item)) for item in self._items(group))

    def between(
        self, group: str, after: str, before: str, *, backwards: bool = False
    ) -> Iterator[tuple[str, StoredText]]:
        assert group != _SPREAD
        items = self._table.between(group, after, before, backwards=backwards)
        return ((text(item, "sk"), _document(item)) for item in items)

    def delete(self, group: str, name: str, *, only_if: str | None = None) -> None:
        self._table.delete(_key(group, name), "tok = :token" if only_if else "", {":token": only_if or ""})

    def _items(self, group: str) -> Iterator[Item]:
        if group != _SPREAD:
            return self._table.partition(group)
        parts = self._table.clients.each(lambda n: list(self._table.partition(f"{group}#{n}")), range(SHARDS))
        return iter(sorted(chain.from_iterable(parts), key=lambda item: text(item, "sk")))


def _key(group: str, name: str) -> Key:
    return f"{group}#{zlib.crc32(name.encode()) % SHARDS}" if group == _SPREAD else group, name


def _document(item: Item) -> StoredText:
    return StoredText(text(item, "body"), text(item, "tok"))
