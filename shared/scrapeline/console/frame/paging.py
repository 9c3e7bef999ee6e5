"""One page of a long list."""

from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

T = TypeVar("T")


class Paged(NamedTuple, Generic[T]):
    items: Sequence[T]
    number: int
    first: int
    """The place of its first item in the whole list, from 1."""
    total: int

    @property
    def last(self) -> int:
        return self.first + len(self.items) - 1


def paged(items: Sequence[T], number: int, size: int) -> Paged[T]:
    """A page past the end is the last one, since the list may have shrunk under an old link."""
    number = max(min(number, -(-len(items) // size)), 1)
    start = (number - 1) * size
    return Paged(items[start : start + size], number, start + 1, len(items))
