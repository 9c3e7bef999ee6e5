"""The records that wait for a reviewer, and the reviewer's decisions."""

import hashlib
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from scrapeline.extract import json_text
from scrapeline.jobs import lifecycle
from scrapeline.jobs.ids import ID_LENGTH, OWNER_LENGTH, owner_prefix
from scrapeline.jobs.job import Job
from scrapeline.jobs.record import Record
from scrapeline.jobs.states import PARSED
from scrapeline.operations.actions import record_action
from scrapeline.operations.errors import Conflict, NotFound, UsageError
from scrapeline.operations.review.corrections import correct
from scrapeline.operations.runs import CaptureCheck, RunHandle, reopened
from scrapeline.operations.workspace import Workspace
from scrapeline.pipeline.batches import chunks
from scrapeline.pipeline.tombstones import forgotten
from scrapeline.stages.publish import own_records
from scrapeline.storage.decisions import DECISIONS, ReviewDecision, decision_name, in_quarantine_of

_AT_ONCE = 100
_QUOTED_VALUE = re.compile(r'(?<=: )".*" (?=is |does |has )|\[\d+\]')


class ReviewCase(NamedTuple):
    job: Job
    record: Record

    @property
    def id(self) -> str:
        """A hash of the record's content, so that nobody approves a version that they have not seen."""
        digest = hashlib.sha256(decision_name(self.record).encode()).hexdigest()
        return owner_prefix(self.record.target) + digest[: ID_LENGTH - OWNER_LENGTH]

    @property
    def kind(self) -> str:
        """Its problems, without the values that they quote. Cases are grouped by it."""
        return "; ".join(dict.fromkeys(_QUOTED_VALUE.sub("", problem) for problem in self.record.problems))


class Decided(NamedTuple):
    run: RunHandle | None
    """The run that has been reopened for it."""
    deferred: int
    """The records whose decision takes effect only with the next run."""


def cases(
    workspace: Workspace, name: str, *, problem: str = "", rejected: bool = False
) -> Iterator[ReviewCase]:
    """The latest run's records that wait for review, or with `rejected` those that were rejected."""
    backend = workspace.pipeline.backend
    if (run := workspace.pipeline.states.get(workspace.known(name)).run) is None:
        return
    for job in backend.jobs.scan(run.id) if rejected else backend.jobs.quarantined(run.id):
        for record in in_quarantine_of(backend.records, job):
            if record.rejected == rejected and any(_mentions(text, problem) for text in record.problems):
                yield ReviewCase(job, record)


def _mentions(text: str, problem: str) -> bool:
    return problem.casefold() in text.casefold()


def with_problem(
    workspace: Workspace, name: str, problem: str, *, approve: bool
) -> tuple[list[ReviewCase], int]:
    """The cases to decide together, and how many more have the problem and are left waiting.

    Approving one problem must not wave another through unseen.
    """
    found = list(cases(workspace, name, problem=problem))
    chosen = [
        case
        for case in found
        if not approve or all(_mentions(text, problem) for text in case.record.problems)
    ]
    return chosen, len(found) - len(chosen)


def find(workspace: Workspace, name: str, ids: Collection[str]) -> list[ReviewCase]:
    """The cases with these ids. Rejected ones are found too, so that they can be approved after all."""
    found: list[ReviewCase] = []
    for rejected in (False, True):
        if set(ids) - {case.id for case in found}:
            found += (case for case in cases(workspace, name, rejected=rejected) if case.id in ids)
    return found


def named(workspace: Workspace, ids: Sequence[str]) -> list[ReviewCase]:
    """As `find`, but an id that names no case is an error."""
    name = workspace.owner_of(ids[0])
    found = find(workspace, name, ids) if name else []
    if unknown := set(ids) - {case.id for case in found}:
        raise NotFound(
            f"No record of {name or 'any target'} waits for review as {min(unknown)}. It may have been "
            f"approved, or have changed. `review list {name or 'TARGET'}` shows those that wait."
        )
    return found


def decide(
    workspace: Workspace,
    chosen: Sequence[ReviewCase],
    *,
    approve: bool,
    by: str,
    corrections: Mapping[str, str] | None = None,
    reason: str = "",
) -> Decided:
    """Stores the decisions, and has the pages parsed again, which applies them. The cases are of one target."""
    pipeline, target = workspace.pipeline, workspace.target(chosen[0].record.target)
    register = DECISIONS.register(pipeline.backend.documents, target.name)
    decisions = {}
    for case in chosen:  # A correction that does not fit is an error before anything changes.
        values, new_id = correct(target, case.record, corrections or {})
        decisions[decision_name(case.record)] = ReviewDecision(
            approve, json_text.dumps(values), new_id, pipeline.clock.now(), by, reason
        )
    _refuse_taken_keys(workspace, chosen, decisions)
    for name, decision in decisions.items():
        register.put(name, decision)
    decided = chosen[0].id if len(chosen) == 1 else f"{len(chosen):,} records"
    record_action(workspace, target.name, by, "review approve" if approve else "review reject", decided)

    latest, captures = pipeline.states.get(target.name).run, CaptureCheck(pipeline.backend.blobs)
    is_open_to_it = latest is not None and latest.can_reopen
    ready = [
        case
        for case in chosen
        if is_open_to_it and latest and case.job.run == latest.id and captures.has(case.job)
    ]
    run = None
    if ready:
        with reopened(workspace, target.name) as keep_open:
            for ids in chunks({case.job.id: None for case in ready}, _AT_ONCE):
                run, now = keep_open(), pipeline.clock.now()
                jobs = (job for job in pipeline.backend.jobs.get(ids).values() if job.state in PARSED)
                pipeline.commit(
                    [lifecycle.parse_again(job, now, "reviewed") for job in jobs if job.run == run.id]
                )
    return Decided(RunHandle(workspace, run, target) if run else None, len(chosen) - len(ready))


def _refuse_taken_keys(
    workspace: Workspace, chosen: Sequence[ReviewCase], decisions: Mapping[str, ReviewDecision]
) -> None:
    """Refuses a correction that gives a record another's key, since only one of them would be published."""
    ids = [decision.record for decision in decisions.values() if decision.record]
    if not ids:
        return
    pipeline, name = workspace.pipeline, chosen[0].record.target
    if len(set(ids)) < len(ids):
        raise UsageError("--set would give several records the same key. Correct them one at a time.")
    if forgotten(pipeline, name).intersection(ids):
        raise Conflict("--set gives the key of a record that was erased by `forget`. Nothing was changed.")
    run, stored = pipeline.states.get(name).run, list(pipeline.backend.records.get(ids).values())
    for other in own_records(pipeline.backend.jobs, run, stored) if run else ():
        raise Conflict(
            f"--set gives the key of record {other.id}, from {other.url}. Nothing was changed. "
            "If the two are the same, reject this one."
        )
