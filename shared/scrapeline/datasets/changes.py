"""The change feed's entries: what differs between two datasets, and whether the site or the parser did it."""

from typing import NamedTuple

from scrapeline.datasets.diff import differences
from scrapeline.datasets.manifest import Manifest
from scrapeline.datasets.rows import Row
from scrapeline.extract import json_text

NEW, CHANGED, REMOVED = "new", "changed", "removed"
SITE, PARSER = "site", "parser"


class FeedEntry(NamedTuple):
    kind: str
    line: str


def change_of(
    old: Row | None, new: Row | None, before: Manifest | None, after: Manifest, new_line: str = ""
) -> FeedEntry | None:
    """`new_line` is `new.line`, for a caller that has it already."""
    if (row := new or old) is None:
        return None
    fields = "{}"
    if old and new and before:
        changed = {
            name: {"old": was, "new": now, "cause": _cause_of_value(name, old, new, before, after)}
            for name, (was, now) in differences(old.values, new.values).items()
        }
        if not changed:
            return None
        # Someone who reads only the site's changes must miss none.
        kind, cause = CHANGED, SITE if any(field["cause"] == SITE for field in changed.values()) else PARSER
        fields = json_text.dumps(changed)
    else:
        kind, cause = NEW if new else REMOVED, _cause_of_presence(row.page, before, after)
    head = f'"change": "{kind}", "cause": "{cause}", "id": "{row.id}", "fields": {fields}'
    return FeedEntry(kind, f'{{{head}, "record": {new_line or row.line}}}')


def kind_of_change(line: str) -> str:
    return line.split('"', 4)[3]


def id_of_change(line: str) -> str:
    """Its record's id, read without parsing the line."""
    return line.split('"', 12)[11]


def _cause_of_value(name: str, old: Row, new: Row, before: Manifest, after: Manifest) -> str:
    was, now = old.meta["parser_version"], new.meta["parser_version"]
    if old.meta["capture"] == new.meta["capture"]:
        # The capture is the same. If the parser is too, the change is a file that was downloaded since.
        return PARSER if was != now or old.meta["code_version"] != new.meta["code_version"] else SITE
    if was == now:
        return SITE
    first, second = before.definitions.get(was), after.definitions.get(now)
    is_same = first and second and first.get(name, first[""]) == second.get(name, second[""])
    return SITE if is_same else PARSER


def _cause_of_presence(page: str, before: Manifest | None, after: Manifest) -> str:
    if before is None:
        return SITE
    was, now = before.versions.get(page, ""), after.versions.get(page, "")
    if before.run == after.run:
        return SITE if was == now else PARSER
    is_same = before.definitions.get(was, {}).get("") == after.definitions.get(now, {}).get("")
    return SITE if is_same else PARSER
