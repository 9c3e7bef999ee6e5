"""What one place in a page says of a field, and how such clues are weighed against each other."""

from collections.abc import Hashable, Iterable
from typing import Any, Literal, NamedTuple

from scrapeline.extract.documents.markup import Element

Origin = Literal[
    "JSON-LD",
    "microdata",
    "RDFa",
    "meta tag",
    "script",
    "attribute",
    "page text",
    "URL",
    "header",
    "locale",
    "trafilatura",
]
_CLEAR_LEAD = 0.25


class CluePlace(NamedTuple):
    origin: Origin
    detail: str = ""
    element: Element | None = None
    attribute: str = ""
    holder: Any = None
    """In JSON, the object that has the value under `key`."""
    key: str = ""

    def __str__(self) -> str:
        return f"{self.origin} {self.detail}".strip()


class Clue(NamedTuple):
    value: Any
    weight: float
    place: CluePlace


class Verdict(NamedTuple):
    value: Any = None
    places: tuple[CluePlace, ...] = ()
    """Those that gave the value, the weightiest first."""
    why_none: str = "finds nothing"

    @property
    def source(self) -> str:
        first, *others = map(str, self.places)
        return f"{first}, confirmed by {' and '.join(others)}" if others else first


class Reading(NamedTuple):
    verdicts: dict[str, Verdict]
    mismatch: str = ""
    """Why the page is not of the kind that was asked for. There are then no verdicts."""


def weigh(clues: Iterable[Clue], least: float = 1) -> Verdict:
    """The value with the most weight, if it has `least` and a clear lead.

    Each origin counts once for a value, since a template repeats its own mistakes.
    """
    by_value: dict[Hashable, dict[Origin, Clue]] = {}
    for clue in sorted(clues, key=lambda clue: -clue.weight):
        same = clue.value.casefold() if isinstance(clue.value, str) else clue.value
        by_value.setdefault(same, {}).setdefault(clue.place.origin, clue)
    ranked = sorted((list(each.values()) for each in by_value.values()), key=_total, reverse=True)
    if not ranked:
        return Verdict()
    best, *rivals = ranked
    if _total(best) < least:
        return Verdict(why_none=f"finds {_told(best[0])}, and too little to confirm it")
    if rivals and _total(best) - _total(rivals[0]) < _CLEAR_LEAD:
        return Verdict(why_none=f"finds {_told(best[0])} and {_told(rivals[0][0])}, and cannot choose")
    return Verdict(best[0].value, tuple(clue.place for clue in best))


def first(*choices: Iterable[Clue]) -> Verdict:
    """The first clue, for a field whose sources differ in wording and not in fact."""
    clue = next((clue for clues in choices for clue in clues), None)
    return Verdict(clue.value, (clue.place,)) if clue else Verdict()


def tag_of(element: Element) -> str:
    """Such as `span.price`, to tell a reader which element is meant."""
    name, classes = element.get("id", "").strip(), element.get("class", "").split()
    return f"{element.tag!s}{f'#{name}' if name else f'.{classes[0]}' if classes else ''}"[:60]


def _total(clues: list[Clue]) -> float:
    return sum(clue.weight for clue in clues)


def _told(clue: Clue) -> str:
    return f"{str(clue.value)[:60]} in {clue.place}"
