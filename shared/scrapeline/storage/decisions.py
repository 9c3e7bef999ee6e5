"""Reviewers' decisions. One holds for a record for as long as its values and its problems stay the same."""

import hashlib
from dataclasses import dataclass

from scrapeline.extract import json_text
from scrapeline.jobs.job import Job
from scrapeline.jobs.record import Record
from scrapeline.ports import Documents, Records
from scrapeline.ports.documents import DocumentKind

_MOST_READ_SINGLY = 20
"""For more, it is quicker to list all of the target's decisions."""


@dataclass
class ReviewDecision:
    approved: bool | None = None
    """None while there is none."""
    corrections: str = "{}"
    """A JSON object, whose values replace the record's."""
    record: str = ""
    """The record's new id, if a correction changes its key."""
    at: float = 0.0
    by: str = ""
    reason: str = ""
    job: str = ""
    generation: int = 0
    """The page that is parsed again for it, and which parse of that the reviewer saw."""


DECISIONS = DocumentKind("decisions", ReviewDecision, "by target")


def decision_name(record: Record) -> str:
    content = "\n".join((record.values, *record.problems)).encode(errors="replace")
    return f"{record.id} {hashlib.sha256(content).hexdigest()[:16]}"


def decided(documents: Documents, target: str, records: list[Record]) -> list[Record]:
    """The records, with the decisions on the invalid ones applied."""
    if not (names := {decision_name(record) for record in records if record.problems}):
        return records
    register = DECISIONS.register(documents, target)
    decisions = (
        register.all() if len(names) > _MOST_READ_SINGLY else {name: register.get(name) for name in names}
    )
    return [
        _applied(decisions.get(decision_name(record)), record) if record.problems else record
        for record in records
    ]


def _applied(decision: ReviewDecision | None, record: Record) -> Record:
    if decision is None:
        return record
    if not decision.approved:
        return record.but(rejected=decision.approved is False)
    values = json_text.loads(record.values) | json_text.loads(decision.corrections)
    return record.but(id=decision.record or record.id, values=json_text.dumps(values), problems=())


def in_quarantine_of(table: Records, job: Job) -> list[Record]:
    """The records that waited, or were rejected, when the job was last parsed."""
    found = table.quarantined(job.id) if job.invalid_records or job.rejected_records else ()
    return [record for record in found if record.generation == job.generation]
