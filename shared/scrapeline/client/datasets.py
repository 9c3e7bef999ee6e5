"""Reading a target's data, and choosing which dataset is current."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from scrapeline.client.arguments import Name, Seconds, Text, Texts, When, as_text
from scrapeline.client.connection import Methods, public
from scrapeline.client.results import RunResult, result_after
from scrapeline.extract import json_text
from scrapeline.operations import datasets
from scrapeline.operations.datasets import Export, Format, History
from scrapeline.operations.forget import forget
from scrapeline.operations.messages import send_test_message
from scrapeline.operations.views import (
    ChangeView,
    ChannelView,
    DatasetView,
    DeliveryView,
    ErasureView,
    EventView,
    LoadView,
    RecordView,
    channel_view,
    dataset_views,
    delivery_view,
    erasure_view,
    event_view,
    load_view,
)


class DatasetMethods(Methods):
    @public
    def records(
        self, target: Name, *, page: Name | None = None, live: bool = False, as_of: When | None = None
    ) -> Iterator[RecordView]:
        """Streams the published records, as `export` gives them. A number with a fraction is a `Decimal`."""
        rows = Export(self._workspace, target, page=page, live=live, as_of=as_text(as_of)).rows()
        return (json_text.loads(row.line) for row in rows)

    @public
    def table(
        self,
        target: Name,
        *,
        fields: Texts | None = None,
        page: Name | None = None,
        live: bool = False,
        as_of: When | None = None,
    ) -> Any:
        """The records as a `pyarrow.Table`, typed as a Parquet export is. It needs the `parquet` extra."""
        return Export(self._workspace, target, page=page, live=live, as_of=as_text(as_of)).table(
            fields=_listed(fields)
        )

    @public
    def export(
        self,
        target: Name,
        file: Path | str,
        *,
        format: Format | None = None,
        fields: Texts | None = None,
        raw: bool = False,
        page: Name | None = None,
        live: bool = False,
        as_of: When | None = None,
    ) -> int:
        """Writes the records to a file, whole or not at all, and returns their number.

        Without `format`, the file's suffix names it.
        """
        records = Export(self._workspace, target, page=page, live=live, as_of=as_text(as_of))
        return records.save(Path(file).expanduser(), format, fields=_listed(fields), raw=raw).records

    @public
    def changes(
        self, target: Name, *, start: When | None = None, end: When | None = None
    ) -> Iterator[ChangeView]:
        """Streams what changed between two datasets. By default, what the last publication changed."""
        return map(json_text.loads, History(self._workspace, target).changes(as_text(start), as_text(end)))

    @public
    def datasets(self, target: Name) -> list[DatasetView]:
        """What was published, held and rolled back, oldest first."""
        return list(dataset_views(History(self._workspace, target)))

    @public
    def publish(self, target: Name, *, wait: bool = True, timeout: Seconds | None = None) -> RunResult | None:
        """Puts a held run before the gate as it is set now. None if no run is held or open."""
        run = datasets.judge_again(self._workspace, target, by=self._by)
        return result_after(run, wait, timeout) if run else None

    @public
    def accept(self, target: Name, *, reason: Text = "") -> EventView | None:
        """Releases a held run, as `publish --accept` does. None if no run is held."""
        event = datasets.accept(self._workspace, target, reason, by=self._by)
        return event_view(event) if event else None

    @public
    def rollback(self, target: Name, *, to: When | None = None, reason: Text = "") -> EventView:
        """Makes an earlier dataset the current one: by default, the one before."""
        return event_view(datasets.rollback(self._workspace, target, as_text(to), reason, by=self._by))

    @public
    def deliveries(self, target: Name, *, retry: bool = False) -> list[DeliveryView]:
        """The events that have not arrived. With `retry`, they are sent again first."""
        if retry:
            datasets.retry_deliveries(self._workspace, target, by=self._by)
        return list(map(delivery_view, datasets.deliveries(self._workspace, target)))

    @public
    def test_message(self, target: Name) -> list[ChannelView]:
        """Sends a test message to each of the target's channels, and says which it reached."""
        return list(map(channel_view, send_test_message(self._workspace, target, by=self._by)))

    @public
    def load(
        self,
        target: Name,
        *,
        table: Name | None = None,
        from_scratch: bool = False,
        take_over: bool = False,
        wait: bool = True,
        timeout: Seconds | None = None,
    ) -> list[LoadView]:
        """Takes the target's tables to the current dataset. One whose load has failed has the `state` "failed"."""
        standings = datasets.load(
            self._workspace,
            target,
            by=self._by,
            table=table,
            from_scratch=from_scratch,
            take_over=take_over,
            wait=wait,
            timeout=timeout,
        )
        return list(map(load_view, standings))

    @public
    def forget(self, id: Name, *, reason: Text = "", dry_run: bool = False) -> ErasureView:
        """Erases one record for good."""
        forgotten = forget(self._workspace, id, by=self._by, reason=reason, dry_run=dry_run)
        return erasure_view(forgotten, erased=not dry_run)


def _listed(fields: Iterable[str] | None) -> list[str] | None:
    return None if fields is None else list(fields)
