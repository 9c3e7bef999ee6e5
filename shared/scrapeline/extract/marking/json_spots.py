"""Where in a body's JSON, or a script's, a selector's match stands. JMESPath gives values and no paths."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import Any

from scrapeline.extract.documents.references import unescape
from scrapeline.extract.documents.selection import PagePart, select
from scrapeline.extract.marking.marks import JsonSpot
from scrapeline.targets.fields import Source

_MOST_PROBES = 300
_PROBE = "\x00probe"


class JsonFinder:
    def __init__(self, source: Source, part: PagePart) -> None:
        self._source, self._part = source, part
        self._probed: dict[tuple[int, object], list[int]] = {}

    def spots_of(self, matches: list[Any], index: int) -> list[JsonSpot]:
        """The one place that a match was read from, or none if it was computed."""
        match = matches[index]
        same = [spot for spot in self._spots if spot.holder[spot.key] is match]
        # The decoder makes an object for each value, but Python shares small numbers and single letters.
        if len(same) == 1 and (isinstance(match, dict | list | float) or len(str(match)) > len("False")):
            return same
        if isinstance(match, str):  # In JSON-LD it may have been unescaped.
            same = [
                s for s in self._spots if isinstance(v := s.holder[s.key], str) and match in (v, unescape(v))
            ]
        same.sort(key=lambda spot: str(spot.key) not in (self._source.path or ""))
        return list(islice((spot for spot in same if index in self._probe(spot, len(matches))), 1))

    @cached_property
    def _spots(self) -> list[JsonSpot]:
        source, part = self._source, self._part
        if source.carried:
            return []
        if part.data is None or part.data_from or source.script or source.jsonld:
            return list(spots_in(values for _, values in part.document.json_read()))
        return list(spots_in([part.data]))

    def _probe(self, spot: JsonSpot, count: int) -> list[int]:
        """Which matches change when the value at this place does."""
        holder, key = spot
        if (id(holder), key) not in self._probed and len(self._probed) < _MOST_PROBES:
            value, holder[key] = holder[key], _PROBE
            try:
                again = select(self._source, self._part)
            finally:
                holder[key] = value
            changed = [index for index, match in enumerate(again) if match == _PROBE]
            self._probed[id(holder), key] = changed if len(again) == count else []
        return self._probed.get((id(holder), key), [])


def spots_in(holders: Iterable[Any]) -> Iterator[JsonSpot]:
    """Of every value at any depth."""
    pending = list(holders)[::-1]
    while pending:
        if isinstance(holder := pending.pop(), dict | list):
            keys = list(holder) if isinstance(holder, dict) else range(len(holder))
            yield from (JsonSpot(holder, key) for key in keys)
            pending += (holder[key] for key in reversed(keys))
