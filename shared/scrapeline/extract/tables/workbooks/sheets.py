"""What the readers of workbooks have in common."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from scrapeline.extract.cells import Stored, number_cell

_LITERALS = re.compile(r'"[^"]*"|\\.|_.|\*.|\[[^]]*]')
_ZERO_PADDED = re.compile(r"0(?:[- ]?0)+")


class Sheet(NamedTuple):
    name: str
    is_visible: bool
    read: Callable[[str], list[list[Stored]]]
    """Gives the rows. It takes what messages call the sheet."""


class NumberFormat(NamedTuple):
    """The two things that a format adds to what a number means."""

    is_percent: bool
    mask: str
    """Such as `00000`, for a code with leading zeros."""

    def apply(self, number: float) -> Stored:
        return number_cell(number, mask=self.mask, percent=self.is_percent)


@lru_cache(maxsize=1024)
def number_format(code: str) -> NumberFormat | None:
    """None if the format changes only how a number looks."""
    first = code.partition(";")[0]
    mask = re.sub(r'[\\"]', "", first)
    found = NumberFormat("%" in _LITERALS.sub("", first), mask if _ZERO_PADDED.fullmatch(mask) else "")
    return found if any(found) else None
