"""A held revision, laid out for the person who must decide on it."""

from itertools import islice
from typing import Any, NamedTuple

from scrapeline.datasets.changes import CHANGED, REMOVED
from scrapeline.datasets.gate.findings import Finding, Rule
from scrapeline.datasets.manifest import Manifest
from scrapeline.extract import json_text
from scrapeline.operations.datasets.history import History
from scrapeline.operations.workspace import Workspace
from scrapeline.runs.target_state import Held

_EXAMPLES = 3
_CHANGES_READ = 20_000


class ShownValues(NamedTuple):
    url: str
    old: Any
    new: Any
    record: str


class Hold(NamedTuple):
    held: Held
    manifest: Manifest
    findings: list[tuple[Finding, list[ShownValues]]]


def hold_of(workspace: Workspace, name: str) -> Hold | None:
    """Each finding comes with a few old and new values. None if nothing is held."""
    if (held := workspace.pipeline.states.get(workspace.known(name)).held) is None:
        return None
    history = History(workspace, name)
    manifest = history.revisions.manifest(held.revision)
    findings = [
        (finding, [ShownValues(each.url, each.old, each.new, each.records[-1]) for each in finding.changes])
        for finding in manifest.findings
    ]
    # The rules on totals keep no values, so those are looked for among the revision's changes.
    wanting = [(f, pairs) for f, pairs in findings if not pairs and (f.field or f.rule is Rule.SHRINK)]
    for line in islice(history.changes_between(manifest.base, held.revision), _CHANGES_READ):
        if not (wanting := [(finding, pairs) for finding, pairs in wanting if len(pairs) < _EXAMPLES]):
            break
        change = json_text.loads(line)
        for finding, pairs in wanting:
            if pair := _example(finding, change):
                pairs.append(pair)
    return Hold(held, manifest, findings)


def _example(finding: Finding, change: dict[str, Any]) -> ShownValues | None:
    values = dict(change["record"])
    meta = values.pop("_meta")
    if finding.page not in (None, meta["page"]):
        return None
    if finding.rule is Rule.SHRINK:
        return ShownValues(meta["url"], values, None, change["id"]) if change["change"] == REMOVED else None
    top, *path = (finding.field or "").split(".")
    if change["change"] != CHANGED or top not in change["fields"]:
        return None
    old, new = (_within(change["fields"][top][side], path) for side in ("old", "new"))
    return ShownValues(meta["url"], old, new, change["id"]) if old != new else None


def _within(value: Any, path: list[str]) -> Any:
    if path and isinstance(value, list):
        return [_within(item, path) for item in value]
    return _within(value.get(path[0]), path[1:]) if path and isinstance(value, dict) else value
