"""The inputs and outputs of marking a record's sources in its capture. They cross a process boundary."""

from collections.abc import Iterator
from enum import StrEnum
from typing import Any, NamedTuple

from scrapeline.extract.files import awaited_file

VIEW_POLICY = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'"
"""The Content-Security-Policy of a view. It states this itself too, in case it is saved and opened alone."""
ValuePath = tuple[str | int, ...]


class StoredValue(NamedTuple):
    name: str
    """Within a group, a path such as `sizes[0].price`."""
    value: Any
    is_defined_alike: bool = False
    """Whether the field is still defined as it was when this was read."""
    has_problem: bool = False
    is_corrected: bool = False
    refused: str | None = None
    """What the page has, if that is invalid and so was not kept."""


class Basis(StrEnum):
    """What is known of where a value came from."""

    SELECTOR = "selector"
    """Its selector gives this very value. The mark, if there is one, is the place that it read."""
    TEXT = "text"
    """Its source is not known. The marks are places that have the same text."""
    CARRIED = "carried"
    DEFAULT = "default"
    ABSENT = "absent"
    """Its selectors find nothing."""
    UNKNOWN = "unknown"


class SourcedValue(NamedTuple):
    stored: StoredValue
    basis: Basis = Basis.UNKNOWN
    selector: str | None = None
    notes: tuple[str, ...] = ()
    """Why each selector that was passed over gave no value."""
    view: str | None = None
    """Which view shows its mark best: "page" or "source". None if it has no mark."""
    anchor: str = ""
    """The id of its first mark there. The source has every mark, by the same ids."""


class Marked(NamedTuple):
    values: list[SourcedValue]
    views: dict[str, str]
    """Whole HTML documents, by name. Only HTML has a "page", and a binary body has none."""


def flattened(values: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """A record's values by name, such as `sizes[0].price`. A file, and a list of plain values, are one value each."""
    return ((name, value) for name, _, value in _leaves(values, "", ()))


def paths_in(values: dict[str, Any]) -> Iterator[tuple[str, ValuePath]]:
    """The same names, and the keys that lead to each."""
    return ((name, path) for name, path, _ in _leaves(values, "", ()))


def _leaves(value: Any, name: str, path: ValuePath) -> Iterator[tuple[str, ValuePath, Any]]:
    if isinstance(value, dict) and (not path or (value and not is_file(value))):
        for key, inner in value.items():
            yield from _leaves(inner, f"{name}.{key}" if path else key, (*path, key))
    elif isinstance(value, list) and any(isinstance(item, dict) and not is_file(item) for item in value):
        for index, item in enumerate(value):
            yield from _leaves(item, f"{name}[{index}]", (*path, index))
    else:
        yield name, path, value


def is_file(value: Any) -> bool:
    return isinstance(value, dict) and value.keys() == awaited_file("").keys()
