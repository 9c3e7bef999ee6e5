"""A dataset that start URLs come from, read a part at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import Any

ReadPart = Callable[[int], list[str] | None]
"""Gives the lines of a dataset's part, by its number, and None after the last."""


@dataclass
class DatasetRows:
    """Its records, which can be read any number of times."""

    read_part: ReadPart
    parse: Callable[[str], Any]

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for number in count():
            if (lines := self.read_part(number)) is None:
                return
            yield from map(self.parse, lines)
