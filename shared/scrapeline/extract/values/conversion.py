"""Turns what a selector found into a value of its field's type."""

import re
from collections.abc import Callable
from datetime import date, datetime, time
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

from scrapeline.extract.cells import TypedCell
from scrapeline.extract.documents.document import Document
from scrapeline.extract.documents.text import collapse
from scrapeline.extract.json_text import dumps
from scrapeline.extract.results import InvalidValue
from scrapeline.extract.values.dates import DateReader
from scrapeline.targets import MAX_URL_LENGTH, Field, Target
from scrapeline.targets.locales import Conventions, conventions
from scrapeline.targets.selectors import compile_regex

_BOOLEANS = {
    **dict.fromkeys(("true", "yes", "y", "on", "1", "✓", "✔"), True),
    **dict.fromkeys(("false", "no", "n", "off", "0", "✗", "✘"), False),
}
_FORMULA_ERROR = re.compile(r"#\S+/0!|Err:\d{3}")
"""Those that have digits, in any language. A table that was exported from a spreadsheet keeps them as text."""
_FIGURES_ON_TWO_LINES = re.compile(r"\d *[\r\n]\s*\d{3}\b")
"""Joined by a space, 120 and 450 would read as one number."""


class Converter:
    def __init__(self, field: Field, target: Target) -> None:
        self._field = field
        self._zone = ZoneInfo(target.timezone)
        locale_name = field.locale or target.locale
        locale = conventions(locale_name) if locale_name else None
        if field.type in ("int", "decimal", "price"):
            self._numbers = _NumberReader(field.type, locale)
        self._dates = DateReader(self._zone, locale, field.format)
        self._map = {collapse(text).casefold(): self._literal(value) for text, value in field.map.items()}
        self._min, self._max = self._literal(field.min), self._literal(field.max)
        self.default = self._literal(field.default)

    def convert(self, found: Any, document: Document) -> Any:
        """Converts one match. None if it is blank. Raises `InvalidValue`."""
        if isinstance(found, (dict, list)):
            raise InvalidValue("is not a single value; select a part of it, or give this field fields")
        cell = None
        if isinstance(found, TypedCell):
            cell, found = found, (self._field.type in ("url", "file") and found.link) or found.text
        text = collapse(found) if isinstance(found, str) else dumps(found)
        if self._map and (mapped := self._map.get(text.casefold())) is not None:
            return None if mapped == "" else mapped
        if not text:
            return None
        value = self._of_cell(cell) if cell else None
        if value is None:
            value = self._typed(found, text, document)
        self._check(value)
        return value

    def _of_cell(self, cell: TypedCell) -> Any:
        """What a workbook's cell holds, if that is of the field's type. None if its text has to be read."""
        if cell.fault:
            raise InvalidValue(cell.fault)
        match self._field.type, cell.value:
            case "int" | "decimal" | "price", Decimal() as number:
                return self._numbers.of_number(number)
            case "date", date() as day:
                return day.date() if isinstance(day, datetime) else day
            case "datetime", date() as day:
                return self._literal(day if isinstance(day, datetime) else datetime.combine(day, time()))
            case "int" | "decimal" | "price", date():
                raise InvalidValue("is a date in the workbook, and not a number")
            case "date" | "datetime", Decimal() if not (self._field.format or _is_a_compact_date(cell.text)):
                raise InvalidValue(
                    "is a number in the workbook, and not a date; if it spells one, set format"
                )
        return None

    def _typed(self, found: Any, text: str, document: Document) -> Any:
        # A JSON number has one spelling, whatever the site's locale.
        is_number = isinstance(found, int | float) and not isinstance(found, bool) and text != "null"
        match self._field.type:
            case "int" | "decimal" | "price" if _FORMULA_ERROR.fullmatch(text):
                raise InvalidValue("is a formula's error, and not a number")
            case "int" | "decimal" | "price" if isinstance(found, str) and _FIGURES_ON_TWO_LINES.search(
                found
            ):
                raise InvalidValue("is several figures, on lines of their own; choose one with regex")
            case "int" | "decimal" | "price":
                return self._numbers.of_number(Decimal(text)) if is_number else self._numbers.of_text(text)
            case "date":
                return self._dates.read_date(text, document.fetched_at)
            case "datetime":
                return self._dates.read_datetime(text, document.fetched_at)
            case "bool":
                return _present(_BOOLEANS.get(text.casefold()), "is not true or false; translate it with map")
            case "url":
                return _present(document.resolve(str(found)), "is not a URL")
            case "file":
                url = (document.resolve(str(found)) or "").partition("#")[0]
                is_web = url.startswith(("http:", "https:")) and len(url) <= MAX_URL_LENGTH
                return _present(url if is_web else None, "is not an http(s) URL to download")
            case "text":  # An article keeps the breaks between its paragraphs.
                return (
                    found
                    if self._field.auto == "article.text" and isinstance(found, str) and "\n" in found
                    else text
                )

    def _check(self, value: Any) -> None:
        if self._min is not None and value < self._min:
            raise InvalidValue(f"is below the minimum, {self._min}")
        if self._max is not None and value > self._max:
            raise InvalidValue(f"is above the maximum, {self._max}")
        if self._field.pattern and not compile_regex(self._field.pattern).fullmatch(value):
            raise InvalidValue(f"does not fit the pattern {self._field.pattern}")

    def _literal(self, value: Any) -> Any:
        is_naive = isinstance(value, datetime) and value.tzinfo is None
        return value.replace(tzinfo=self._zone) if is_naive else value


class _NumberReader:
    def __init__(self, kind: str, locale: Conventions | None) -> None:
        # Imported here, since their many regular expressions would slow the start of a target without numbers.
        from scrapeline.extract.values.numbers.prices import parse_price
        from scrapeline.extract.values.numbers.reader import parse_decimal, parse_int, whole_number
        from scrapeline.extract.values.numbers.vocabulary import vocabulary

        self._parse = {"int": parse_int, "decimal": parse_decimal, "price": parse_price}[kind]
        self._notation = (locale.decimal_mark, vocabulary(locale.name)) if locale else (None, None)
        self.of_number: Callable[[Decimal], int | Decimal] = whole_number if kind == "int" else Decimal

    def of_text(self, text: str) -> object:
        return self._parse(text, *self._notation)


def _is_a_compact_date(digits: str) -> bool:
    return len(digits) == len("20300131") and digits.isdigit()


def _present(value: Any, otherwise: str) -> Any:
    if value is None:
        raise InvalidValue(otherwise)
    return value
