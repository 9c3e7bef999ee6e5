"""Makes a record of what was read: gives it its key, and decides whether it needs review."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from typing import Any

from jmespath.exceptions import JMESPathError

from scrapeline.extract.documents.scripts import parse_json
from scrapeline.extract.files import File, awaited_file
from scrapeline.extract.json_text import dumps
from scrapeline.extract.records.fields import RawRecord
from scrapeline.extract.results import Item, has_value, is_nan
from scrapeline.targets import Field, PageType
from scrapeline.targets.selectors import compile_jmespath

# The default context rounds to 28 digits, which would merge two long keys.
_EXACT = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)
_MOST_PROBLEMS = 20


class ItemMaker:
    def __init__(self, page: PageType) -> None:
        self._page, self._may_have_files = page, bool(page.has_files or page.parser or page.model)

    def make_all(self, records: list[RawRecord], page_identity: str) -> list[Item]:
        items = [self.make(record, page_identity) for record in records]
        return _numbered(items) if self._page.duplicates == "keep" else items

    def make(self, record: RawRecord, page_identity: str) -> Item:
        values, problems = record.values, record.problems
        missing = [name for name in self._page.key if not has_value(values.get(name))]
        # An empty cell may be a part of a key, but all rows whose key is nothing else would become one record.
        if all(is_nan(values.get(name)) for name in self._page.key):
            missing = list(self._page.key)
        for name in missing:
            if not any(problem.startswith(f"{name}:") for problem in problems):
                problems.append(f"{name}: is part of the key, and has no value")

        if missing:
            key = dumps({"url": page_identity, "values": _comparable(values)})
        elif self._page.key:
            key = dumps([_comparable(values[name]) for name in self._page.key])
        else:
            key = dumps(_comparable(values)) if self._page.is_keyed_by_values else page_identity

        files: list[str] = []
        text = dumps(_with_files(values, self._page.fields, files) if self._may_have_files else values)
        problems += (f"review: {rule}" for rule in self._page.review if _holds(rule, text))
        if len(problems) > _MOST_PROBLEMS:
            problems[_MOST_PROBLEMS - 1 :] = [f"{problems[_MOST_PROBLEMS - 1]} (and more problems)"]
        return Item(key, text, tuple(problems), tuple(files))


def _numbered(items: list[Item]) -> list[Item]:
    """Tells equal rows apart by their count, and not by their place, which any row above them would change.

    The first keeps its key. Valid rows are counted first, so that an invalid twin moves none of them.
    """
    numbered, seen = list(items), Counter[str]()
    for place, item in sorted(enumerate(items), key=lambda placed: bool(placed[1].problems)):
        seen[item.key] += 1
        if seen[item.key] > 1:
            numbered[place] = item._replace(key=f"{item.key} {seen[item.key]}")
    return numbered


def _comparable(value: Any) -> Any:
    """One spelling for equal values: 6.5 and 6.50, one instant in two zones, fields in another order."""
    match value:
        case Decimal() | float():
            return Decimal(str(value)).normalize(_EXACT) if value else 0
        case datetime() if value.tzinfo:
            return value.timestamp()
        case File():
            return value.url
        case list():
            return [_comparable(item) for item in value]
        case dict():
            return {name: _comparable(value[name]) for name in sorted(value)}
    return value


def _holds(rule: str, values: str) -> bool:
    with suppress(JMESPathError, TypeError):  # A function or a comparison met an absent value.
        return compile_jmespath(rule).search(parse_json(values)) not in (None, False, "", [], {})
    return False


def _with_files(values: dict[str, Any], fields: Mapping[str, Field], files: list[str]) -> dict[str, Any]:
    def convert(value: Any, field: Field | None) -> Any:
        if isinstance(value, list):
            return [convert(item, field) for item in value]
        if isinstance(value, dict):
            return _with_files(value, field.fields if field else {}, files)
        if field and field.type == "file" and isinstance(value, str):
            value = File(value)
        if isinstance(value, File) and value.url:
            files.append(value.url)
            return awaited_file(value.url)
        return value

    return {name: convert(value, fields.get(name)) for name, value in values.items()}
