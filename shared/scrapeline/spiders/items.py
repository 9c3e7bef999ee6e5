"""Makes records of the items that have passed the pipelines."""

from collections import Counter
from typing import Any

from itemadapter import ItemAdapter, is_item

from scrapeline.extract import python, urls
from scrapeline.extract.files import File
from scrapeline.extract.records import ItemMaker
from scrapeline.extract.results import Item, ParserFault
from scrapeline.jobs.ids import OF_ANY_PAGE
from scrapeline.spiders.media import file_for
from scrapeline.spiders.volatile import VolatileValues
from scrapeline.targets import PageType


class PageItems:
    """Without a key each item is a record, as in Scrapy's feed, even if it equals another."""

    def __init__(self, page: PageType, url: str, origin: str, volatile: VolatileValues) -> None:
        """`origin` is the identity of the page's request."""
        self._page, self._url, self._origin, self._volatile = page, url, origin, volatile
        self._keyed = ItemMaker(page)
        self._keyless = ItemMaker(page.model_copy(update={"key": ()})) if page.key else self._keyed
        self._repeats = Counter[str]()
        self.items: list[Item] = []

    def add(self, item: Any, ids: list[Any]) -> None:
        """`ids` are what the project's duplicates pipelines know it by."""
        assert self._page.parser
        if not is_item(item):
            raise ParserFault(f"The spider yields a {type(item).__name__}. Yield an item, a request or None.")
        adapter = ItemAdapter(item)
        values = {name: _as_plain(value) for name, value in adapter.items()}
        for name in values if not isinstance(item, dict) else ():
            if serializer := adapter.get_field_meta(name).get("serializer"):
                values[name] = serializer(adapter[name])
        record = python.record_of(values, self._page.parser, self._resolve)
        if self._page.model:
            record = python.validated(record, python.load_model(self._page.model), self._resolve)
        if not set(self._page.key).isdisjoint([*adapter.field_names(), *record.values]):
            made = self._keyed.make(record, self._origin)
            # A product and a review may both have the id 1.
            kind = "" if type(item) is dict else f" {type(item).__name__}"
            self.items.append(made._replace(key=made.key + kind, key_suffix=kind if made.problems else ""))
            return
        made = self._keyless.make(record, self._origin)
        is_numbered = not (ids or self._page.merges_items)
        key = f"{OF_ANY_PAGE}{ids!r}" if ids else self._volatile.masked(made.key, uuids=is_numbered)
        if is_numbered:
            self._repeats[key] += 1
            key = f"{key} {self._origin} {self._repeats[key]}"
        self.items.append(made._replace(key=key))

    def _resolve(self, href: str) -> str | None:
        return urls.resolve(href, self._url)


def _as_plain(value: Any) -> Any:
    """As `ItemAdapter.asdict`, which would take a `File` for an item."""
    if file := file_for(value):
        return file
    if isinstance(value, str | File):
        return value
    if isinstance(value, list | tuple):
        return [_as_plain(item) for item in value]
    return {name: _as_plain(item) for name, item in ItemAdapter(value).items()} if is_item(value) else value
