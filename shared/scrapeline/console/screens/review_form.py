"""A record's values as a form's fields, and what was typed there as corrections."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from scrapeline.console.frame.cells import brief
from scrapeline.extract import json_text
from scrapeline.extract.sourcing import flattened, paths_in
from scrapeline.jobs.record import Record
from scrapeline.operations import review
from scrapeline.operations.text import printable
from scrapeline.targets import Field, Target

_LONGEST_LINE = 70
_LONGEST_TEXT = 5_000
"""A longer value is only shown, so that a form stays small."""


class ValueInput(NamedTuple):
    id: str
    name: str
    value: Any
    field: Field | None
    is_offered: bool = False
    """The value is the page's, which the record lacks until someone vouches for it."""

    @property
    def is_list(self) -> bool:
        return isinstance(self.value, list) or bool(self.field and self.field.many)

    @property
    def is_editable(self) -> bool:
        items = self.value if isinstance(self.value, list) else [self.value]
        is_plain = (
            not any(isinstance(item, dict | list) for item in items) and len(self.text) <= _LONGEST_TEXT
        )
        return is_plain and not (self.field and (self.field.fields or self.field.type == "file"))

    @property
    def text(self) -> str:
        if isinstance(self.value, bool) and self.field:
            return "yes" if self.value else "no"
        return printable(
            "\n".join(map(brief, self.value)) if isinstance(self.value, list) else brief(self.value)
        )

    @property
    def rows(self) -> int:
        """0 for a single line."""
        rows = self.text.count("\n") + len(self.text) // _LONGEST_LINE
        return min(rows + 2, 6) if rows or self.is_list else 0

    def correction(self, typed: str) -> str | None:
        """As `review.decide` takes it. None if nothing was changed."""
        if (lines := _lines(typed)) == _lines(self.text) and not self.is_offered:
            return None
        # A Python parser's field has no declared type, so text stays text even if it looks like a number.
        was_text = any(isinstance(item, str) for item in (self.value if self.is_list else [self.value]) or ())
        if self.is_list:
            return json_text.dumps(lines if self.field or was_text else [*map(_number_or_text, lines)])
        text = typed.replace("\r\n", "\n").strip()
        return json_text.dumps(text) if was_text and text and not self.field else text


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _number_or_text(text: str) -> Any:
    try:
        return json_text.loads(text)
    except (ValueError, ArithmeticError):
        return text


def inputs_of(target: Target | None, record: Record) -> list[ValueInput]:
    values = json_text.loads(record.values)
    fields = target.pages[record.page].fields if target and record.page in target.pages else {}
    offered = review.unusual_values(target, record) if target else {}
    return [
        ValueInput(
            f"value-{number}", name, offered.get(name, value), review.field_at(fields, path), name in offered
        )
        for number, ((name, value), (_, path)) in enumerate(
            zip(flattened(values), paths_in(values), strict=True)
        )
    ]


def corrections_in(form: Mapping[str, str], inputs: list[ValueInput]) -> dict[str, str]:
    typed = (
        (each.name, each.correction(form[each.id])) for each in inputs if each.is_editable and each.id in form
    )
    return {name: text for name, text in typed if text is not None}
