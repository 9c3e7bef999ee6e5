"""A value of any shape as a line of text, for a table's cell."""

from collections.abc import Mapping, Sequence
from itertools import takewhile
from operator import eq
from typing import Any

from scrapeline.extract import json_text
from scrapeline.extract.sourcing import flattened, is_file

_MOST_ITEMS = 30
_LEAD = 30


def brief(value: Any) -> str:
    if is_file(value):
        return str(value["url"])
    if isinstance(value, dict):
        return ", ".join(f"{name}: {_inner(item)}" for name, item in list(value.items())[:_MOST_ITEMS])
    if isinstance(value, list):
        return ", ".join(map(_inner, value[:_MOST_ITEMS])) + ", …" * (len(value) > _MOST_ITEMS)
    return "" if value is None else value if isinstance(value, str) else json_text.dumps(value)


def _inner(value: Any) -> str:
    if isinstance(value, dict | list) and not is_file(value):
        return f"({brief(value)})"
    return brief(value) or "–"


def title_of(record: Mapping[str, Any], key: Sequence[str] = ()) -> str:
    """What a person would call the record: its name or title, or else its key, or else its first value."""
    for name in ("name", "title", "headline", *key, *record):
        if name != "_meta" and (text := brief(record.get(name))):
            return text if isinstance(record[name], str) else f"{name}: {text}"
    return ""


def contrasted(old: Any, new: Any, name: str) -> list[tuple[str, str, str]]:
    """Each value within a field that differs: its path, and both texts from just before where they part."""
    before, after = (dict(flattened({name: value})) for value in (old, new))
    paths = [path for path in after | before if before.get(path) != after.get(path)]
    pairs = [(path, before.get(path), after.get(path)) for path in paths[:_MOST_ITEMS]] or [(name, old, new)]
    return [(path, *_from_the_difference(was, now)) for path, was, now in pairs]


def _from_the_difference(*values: Any) -> tuple[str, str]:
    was, now = (
        ", ".join(map(_inner, value)) if isinstance(value, list) else brief(value) for value in values
    )
    if was == now:  # Such as a file with new content at its old address, or a number that became text.
        was, now = map(json_text.dumps, values)
    start = sum(1 for _ in takewhile(bool, map(eq, was, now))) - _LEAD
    return (f"…{was[start:]}", f"…{now[start:]}") if start > 2 * _LEAD else (was, now)


def picked(record: dict[str, Any], names: Sequence[str]) -> list[str]:
    return [brief(value) for name, value in flattened(record) if name in names]
