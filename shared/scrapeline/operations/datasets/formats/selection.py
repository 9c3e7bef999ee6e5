"""The columns that `--fields` names."""

from collections.abc import Collection, Iterable, Sequence

from scrapeline.datasets.rows import META_FIELDS, Row
from scrapeline.extract import json_text
from scrapeline.operations.errors import UsageError
from scrapeline.targets.errors import suggest

META = "_meta"
META_COLUMNS = {f"{META}.{name}": name for name in META_FIELDS}


def field_names(text: str) -> list[str]:
    """From a list as it is typed, such as "name, price"."""
    return [name.strip() for name in text.split(",")]


def flattened(names: Iterable[str]) -> list[str]:
    """For a format with no nesting, in which each part of `_meta` is a column."""
    return [each for name in names for each in (META_COLUMNS if name == META else [name])]


def check_path(path: str, declared: Collection[str], rows: Iterable[Row]) -> None:
    """As `check_selection`, for a field to filter or sort by, such as `seller.name`."""
    names, known = {path, path.partition(".")[0]}, dict.fromkeys(declared)
    if META in names or not names.isdisjoint(known):
        return
    for row in rows:
        known.update(dict.fromkeys(json_text.loads(row.values)))
        if not names.isdisjoint(known):
            return
    if known:
        raise UsageError(f'There is no field "{path}"; {suggest(path, known)}')


def check_selection(fields: Sequence[str], declared: Collection[str], rows: Iterable[Row]) -> None:
    """Each must be named once, and be declared or in some record. It reads no more rows than that takes."""
    if not fields or "" in fields:
        raise UsageError("--fields: a name is empty. Give names with commas between, such as name,price.")
    flat = flattened(fields)
    if repeated := next((name for at, name in enumerate(flat) if name in flat[:at]), None):
        whole = f", since {META} includes it" if META in fields and repeated in META_COLUMNS else ""
        raise UsageError(f'--fields: "{repeated}" is named twice{whole}. Name it once.')
    known = dict.fromkeys(declared)
    unknown, has_rows = [name for name in flat if name not in known and name not in META_COLUMNS], False
    for row in rows if unknown else ():
        known.update(dict.fromkeys(json_text.loads(row.values)))
        unknown, has_rows = [name for name in unknown if name not in known], True
        if not unknown:
            break
    for name in unknown:
        is_meta = name.startswith(f"{META}.")
        # With no record and no model, nothing says which fields a parser gives.
        if is_meta or known or has_rows:
            fix = suggest(name, META_COLUMNS if is_meta else [*known, META])
            raise UsageError(f'--fields: there is no field "{name}"; {fix}')
