"""Lists, a page at a time. A cursor holds the key of the last item, so a page goes on from there."""

import base64
import hashlib
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import Annotated, Any, Generic, TypeVar

import msgspec
from fastapi import Depends, Query, Request
from typing_extensions import TypedDict

from scrapeline.api.call import ApiCall
from scrapeline.extract import json_text
from scrapeline.operations.datasets import Slice
from scrapeline.operations.errors import UsageError

T = TypeVar("T")
View = TypeVar("View")
Key = tuple[str, ...]

MOST_ITEMS = 1000
_MOST_READ = 20_000
"""A filter that few items pass ends its page here, so that no request reads a whole run."""
_CHECK_BYTES = 8


class Listing(TypedDict, Generic[View]):
    """A page of a list. It may be short, or even empty: the list has ended only when `next` is null."""

    items: list[View]
    next: str | None


class Pager:
    def __init__(self, request: Request, limit: int, cursor: str | None) -> None:
        self._call: ApiCall = request.state.call
        self.limit, self._cursor = limit, cursor
        filters = sorted(
            pair for pair in request.query_params.multi_items() if pair[0] not in ("limit", "cursor")
        )
        self._question = ascii((request.scope["path"], filters)).encode()

    @property
    def after(self) -> Key:
        """The key of the last item that has been read. Empty on the first page."""
        if self._cursor is None:
            return ()
        try:
            key = msgspec.msgpack.decode(
                base64.urlsafe_b64decode(f"{self._cursor}==")[_CHECK_BYTES:], type=Key
            )
        except (ValueError, msgspec.DecodeError):
            key = ()
        if not key or self._cursor_at(key) != self._cursor:
            raise UsageError(
                "That cursor is not of this list. Give it as it came, with the same path and filters, "
                "or start again without it."
            )
        return key

    @property
    def last(self) -> str:
        """As `after`, for a list whose keys have one part."""
        return self.after[-1] if self.after else ""

    def page(
        self,
        rest: Iterable[T],
        key: Callable[[T], Key],
        view: Callable[[T], View],
        keep: Callable[[T], object] = lambda _: True,
    ) -> Listing[View]:
        """`rest` is the list from `after` on. It is read only as far as is needed."""
        items: list[View] = []
        last: Key = ()
        room = self._call.limits.page_bytes
        for read, each in enumerate(rest):
            if read and (read >= _MOST_READ or len(items) == self.limit or self._call.stop.is_set()):
                return {"items": items, "next": self._cursor_at(last)}
            if keep(each):
                room -= len(json_text.dumps(shown := view(each)).encode()) + len(", ")
                if room < 0 and items:
                    return {"items": items, "next": self._cursor_at(last)}
                items.append(shown)
            last = key(each)
        return {"items": items, "next": None}

    def page_of_all(
        self,
        whole: Iterable[T],
        key: Callable[[T], Key],
        view: Callable[[T], View],
        keep: Callable[[T], object] = lambda _: True,
    ) -> Listing[View]:
        """For a list that is stored whole, and so is read whole."""
        after = self.after
        return self.page(sorted((each for each in whole if key(each) > after), key=key), key, view, keep)

    def page_by_time(
        self,
        since: Callable[[float | None], Iterable[T]],
        key: Callable[[T], tuple[float, str]],
        view: Callable[[T], View],
        keep: Callable[[T], object] = lambda _: True,
    ) -> Listing[View]:
        """For a list that can be read from a time on, with those of one millisecond in any order."""

        def as_text(each: T) -> Key:
            at, id = key(each)
            return f"{at:015.3f}", id

        def rest(after: Key) -> Iterator[T]:
            found = since(float(after[0]) - 0.001 if after else None)
            for _, together in groupby(found, key=lambda each: as_text(each)[0]):
                yield from sorted((each for each in together if as_text(each) > after), key=as_text)

        return self.page(rest(self.after), as_text, view, keep)

    def slice(self, browse: Callable[[str | None, int], Slice]) -> Slice:
        """For a dataset, which has cursors of its own. `browse` takes a cursor and a limit."""
        found, room = browse(self._cursor, self.limit), self._call.limits.page_bytes
        for fitting, line in enumerate(found.lines):
            if (room := room - len(line.encode()) - len(", ")) < 0 and fitting:
                return browse(self._cursor, fitting)
        return found

    def _cursor_at(self, key: Key) -> str:
        packed = msgspec.msgpack.encode(key)
        check = hashlib.blake2b(self._question + packed, digest_size=_CHECK_BYTES).digest()
        return base64.urlsafe_b64encode(check + packed).decode().rstrip("=")


async def _pager(
    request: Request,
    limit: Annotated[
        int, Query(ge=1, le=MOST_ITEMS, description="The most items that the page may have.")
    ] = 100,
    cursor: Annotated[
        str | None, Query(min_length=1, max_length=1000, description="The `next` of the page before.")
    ] = None,
) -> Pager:
    return Pager(request, limit, cursor)


Paging = Annotated[Pager, Depends(_pager)]


class ObjectListing(TypedDict):
    """A page of a list whose items have keys of their own."""

    items: list[dict[str, Any]]
    next: str | None
