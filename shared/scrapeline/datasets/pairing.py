"""Walks two sorted streams side by side."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, repeat
from typing import Any, TypeVar

A = TypeVar("A")
B = TypeVar("B")


def paired(
    left: Iterable[A], right: Iterable[B], left_key: Callable[[A], Any], right_key: Callable[[B], Any]
) -> Iterator[tuple[A | None, B | None]]:
    """Joins two sorted streams by key. An item with no match is paired with None."""
    lefts, rights = iter(left), iter(right)
    a, b = next(lefts, None), next(rights, None)
    while a is not None and b is not None:
        key_a, key_b = left_key(a), right_key(b)
        takes_a, takes_b = key_a <= key_b, key_b <= key_a
        yield a if takes_a else None, b if takes_b else None
        a, b = next(lefts, None) if takes_a else a, next(rights, None) if takes_b else b
    if a is not None:
        yield from zip(chain([a], lefts), repeat(None))
    if b is not None:
        yield from zip(repeat(None), chain([b], rights))
