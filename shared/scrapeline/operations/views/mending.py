"""What a changed parser makes of stored captures, and the selectors that `repair` proposes."""

from typing import TYPE_CHECKING, Any

from typing_extensions import TypedDict

from scrapeline.operations.views.runs import FindingView, finding_view

if TYPE_CHECKING:
    from scrapeline.operations.reparse import Backfill, Shadow
    from scrapeline.repair.findings import RepairFinding, Share


class CountsView(TypedDict):
    before: int
    after: int


class ShadowFieldView(TypedDict):
    """`before` and `after` are the shares of records that have a value."""

    page: str
    field: str
    before: float | None
    after: float | None
    differing: int
    examples: list[dict[str, Any]]


class ShadowView(TypedDict):
    """What a reparse would change."""

    run: str
    pages: int
    expired: int
    records: CountsView
    invalid_records: CountsView
    failed_pages: CountsView
    changes: dict[str, int]
    fields: list[ShadowFieldView]


class BackfillView(TypedDict):
    """An earlier dataset, parsed again. `revision` is null unless the result was stored."""

    original: str
    run: str
    revision: str | None
    held: bool
    records: int
    changes: dict[str, int]
    findings: list[FindingView]
    expired: int
    failed: int


class ShareView(TypedDict):
    found: int
    of: int


class RepairView(TypedDict):
    """A broken selector. `proposal` is null if the evidence is too weak for one."""

    key: str
    proposal: dict[str, Any] | None
    fallback: dict[str, Any] | None
    before: ShareView
    after: ShareView
    verified: ShareView
    changed: int
    fewer: dict[str, int] | None
    examples: list[dict[str, Any]]
    remark: str | None


def shadow_view(shadow: "Shadow") -> ShadowView:
    before, after = shadow.before, shadow.after
    fields = sorted(dict.fromkeys([*after.filled, *before.filled]), key=lambda field: field[0])
    return {
        "run": shadow.run,
        "pages": shadow.pages,
        "expired": shadow.expired,
        "records": {"before": before.records.total(), "after": after.records.total()},
        "invalid_records": {"before": before.invalid, "after": after.invalid},
        "failed_pages": {"before": before.failed_pages, "after": after.failed_pages},
        "changes": dict(shadow.changes),
        "fields": [
            {
                "page": page,
                "field": name,
                "before": before.completeness(page, name),
                "after": after.completeness(page, name),
                "differing": shadow.differing[page, name],
                "examples": [example._asdict() for example in shadow.examples.get((page, name), ())],
            }
            for page, name in fields
        ],
    }


def backfill_view(done: "Backfill") -> BackfillView:
    return {
        "original": done.original,
        "run": done.run,
        "revision": done.revision,
        "held": done.is_held,
        "records": done.records,
        "changes": done.changes,
        "findings": list(map(finding_view, done.findings)),
        "expired": done.expired,
        "failed": done.failed,
    }


def repair_view(finding: "RepairFinding") -> RepairView:
    return {
        "key": finding.key,
        "proposal": dict(finding.locator.written) if finding.locator else None,
        "fallback": dict(finding.fallback.written) if finding.fallback else None,
        "before": _share_view(finding.before),
        "after": _share_view(finding.after),
        "verified": _share_view(finding.verified),
        "changed": finding.changed,
        "fewer": {"found": finding.total.part, "known": finding.total.of} if finding.finds_fewer else None,
        "examples": [example._asdict() for example in finding.examples],
        "remark": finding.remark or None,
    }


def _share_view(share: "Share") -> ShareView:
    return {"found": share.part, "of": share.of}
