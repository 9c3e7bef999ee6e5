"""Places in a capture, and how a mark on one is written."""

import html
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, Literal, NamedTuple

from scrapeline.extract.documents.markup import Element

TEXT, TAIL = "#text", "#tail"
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\ud800-\udfff]")


class TreeSpot(NamedTuple):
    element: Element
    slot: str = ""
    """TEXT, TAIL or the name of an attribute. Empty for the whole element."""
    span: tuple[int, int] | None = None
    """A part of that text."""


class JsonSpot(NamedTuple):
    holder: Any
    """The very list or object that has the value."""
    key: str | int


Spot = TreeSpot | JsonSpot
Tone = Literal["source", "problem", "guess"]


class ValueMark(NamedTuple):
    spot: Spot
    number: int
    """Of its value in the record."""
    label: str
    tone: Tone


class MarkWriter:
    """Writes the marks of one view. A page's own classes and ids never reach a view, so it cannot fake these."""

    def __init__(self, marks: Iterable[ValueMark]) -> None:
        self.written: set[int] = set()
        self._at: dict[tuple[object, object], list[ValueMark]] = {}
        for mark in marks:
            holder, slot = mark.spot[:2]
            self._at.setdefault((id(holder), slot), []).append(mark)

    def at(self, holder: object, slot: str | int = "") -> Sequence[ValueMark]:
        return self._at.get((id(holder), slot), ())

    def label(self, mark: ValueMark, detail: str = "") -> str:
        anchor = "" if mark.number in self.written else f' id="{anchor_of(mark.number)}"'
        self.written.add(mark.number)
        text = f"{mark.label}{' · text match' if mark.tone == 'guess' else ''}{detail}"
        return f'<span class="label {mark.tone} v{mark.number}"{anchor}>{escaped(text)}</span>'

    def around(self, markup: str, marks: Sequence[ValueMark]) -> str:
        if not marks:
            return markup
        return f'{"".join(map(self.label, marks))}<mark class="{classes_of(marks)}">{markup}</mark>'

    def text(self, text: str, marks: Sequence[ValueMark], most: int | None = None) -> str:
        """The text, escaped, with its marks. With `most`, each stretch that is longer loses its middle."""
        spans = [(isinstance(m.spot, TreeSpot) and m.spot.span) or (0, len(text)) for m in marks]
        pieces: list[str] = []
        for start, end in pairwise(sorted({0, len(text), *(edge for span in spans for edge in span)})):
            piece = escaped(shortened(text[start:end], most) if most else text[start:end])
            over = [(m, span) for m, span in zip(marks, spans, strict=True) if span[0] <= start < span[1]]
            pieces += (self.label(mark) for mark, span in over if span[0] == start)
            pieces.append(
                f'<mark class="{classes_of([m for m, _ in over])}">{piece}</mark>' if over else piece
            )
        return "".join(pieces)


def text_at(element: Element, slot: str) -> str:
    return (element.text if slot == TEXT else element.tail if slot == TAIL else element.get(slot)) or ""


def anchor_of(number: int) -> str:
    return f"v{number}"


def classes_of(marks: Sequence[ValueMark]) -> str:
    return " ".join(["marked", *dict.fromkeys(word for m in marks for word in (m.tone, f"v{m.number}"))])


def escaped(text: str) -> str:
    return html.escape(_UNPRINTABLE.sub("\ufffd", text))


def shortened(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    return f"{text[: most // 2]} … {len(text) - most:,} characters left out … {text[-most // 2 :]}"
