"""Stores reviewers' decisions, of which the first on a record stands, and has them applied."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from scrapeline.extract import json_text
from scrapeline.jobs import lifecycle
from scrapeline.jobs.ids import owned_by
from scrapeline.jobs.states import PARSED, State
from scrapeline.operations.actions import record_action
from scrapeline.operations.errors import Conflict
from scrapeline.operations.review.corrections import RefusedCorrection, correct
from scrapeline.operations.review.waiting import AlreadyDecided, ReviewCase
from scrapeline.operations.runs import CaptureCheck, RunHandle, reopened
from scrapeline.operations.workspace import Workspace
from scrapeline.pipeline.batches import chunks
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.pipeline.tombstones import forgotten
from scrapeline.ports.documents import Register
from scrapeline.stages.publish import own_records
from scrapeline.storage.decisions import DECISIONS, ReviewDecision, decision_name
from scrapeline.targets import Target

_AT_ONCE = 100


class Decided(NamedTuple):
    run: RunHandle | None
    """The run that has been reopened for it."""
    deferred: int
    """The records whose decision takes effect only with the next run."""
    taken: Sequence[ReviewDecision] = ()
    """The decisions that others had made first on some of the records. Those stand."""
    submissions: Sequence[RunHandle] = ()
    """Those that have been reopened for their own records."""


class KeyInUse(RefusedCorrection, Conflict):
    pass


def decide(
    workspace: Workspace,
    chosen: Sequence[ReviewCase],
    *,
    approve: bool,
    by: str,
    corrections: Mapping[str, str] | None = None,
    reason: str = "",
) -> Decided:
    """Stores the decisions, and has the pages parsed again, which applies them. The cases are of one target.

    Only a case that was found as rejected can have that overturned. Raises `AlreadyDecided` if others were first
    on all of them.
    """
    pipeline, target = workspace.pipeline, workspace.target(chosen[0].record.target)
    decisions = []
    for case in chosen:  # A correction that does not fit is an error before anything changes.
        values, new_id = correct(target, case.record, corrections or {})
        made = ReviewDecision(approve, json_text.dumps(values), new_id, pipeline.clock.now(), by, reason)
        decisions.append(replace(made, job=case.job.id, generation=case.record.generation))
    register = DECISIONS.register(pipeline.backend.documents, target.name)
    if len(chosen) > 1 or _may_decide(chosen[0], register.get(decision_name(chosen[0].record))):
        _refuse_taken_keys(pipeline, target, chosen[0].record.page, decisions)
    firsts = [_store(register, case, decision) for case, decision in zip(chosen, decisions, strict=True)]
    taken = [first for first in firsts if first]
    if own := [case for case, first in zip(chosen, firsts, strict=True) if not first]:
        decided = own[0].id if len(own) == 1 else f"{len(own):,} records"
        record_action(workspace, target.name, by, "review approve" if approve else "review reject", decided)
        return _apply(workspace, target, own)._replace(taken=taken)
    raise AlreadyDecided(taken[0])


def _may_decide(case: ReviewCase, standing: ReviewDecision) -> bool:
    return standing.approved is None or (case.record.rejected and standing == case.decision)


def _store(
    register: Register[ReviewDecision], case: ReviewCase, new: ReviewDecision
) -> ReviewDecision | None:
    """Returns the decision that stands in its way, if one does."""
    name = decision_name(case.record)
    while True:
        if found := register.read(name):
            old = found.value
            # A repeat is let through, since its first try may have been cut off before it was applied.
            if (old.approved, old.corrections, old.by) == (new.approved, new.corrections, new.by):
                return None
            if not (new.approved and _may_decide(case, old)):
                return old
        if register.write(name, new, replaces=found):
            return None


def _apply(workspace: Workspace, target: Target, chosen: Sequence[ReviewCase]) -> Decided:
    pipeline = workspace.pipeline
    latest, captures = pipeline.states.get(target.name).run, CaptureCheck(pipeline.backend.blobs)
    ready: dict[str, list[str]] = {}
    for job in (case.job for case in chosen):
        if (job.is_submitted or (latest and latest.can_reopen and job.run == latest.id)) and captures.has(
            job
        ):
            ready.setdefault(job.run if job.is_submitted else "", []).append(job.id)
    handles = {}
    for submission, jobs in ready.items():
        with reopened(workspace, target.name, submission=submission) as keep_open:
            for ids in chunks(dict.fromkeys(jobs), _AT_ONCE):
                run = keep_open()
                _parse_again(pipeline, run.id, ids)
        handles[submission] = RunHandle(workspace, run, target)
    deferred = len(chosen) - sum(map(len, ready.values()))
    return Decided(handles.pop("", None), deferred, submissions=list(handles.values()))


def _parse_again(pipeline: Pipeline, run: str, ids: Collection[str]) -> None:
    """A page may be with the parser already, for an earlier decision on another of its records."""
    while ids:
        now, jobs = pipeline.clock.now(), pipeline.backend.jobs.get(ids).values()
        changes = [
            lifecycle.parse_again(job, now, "reviewed")
            if job.state in PARSED
            else lifecycle.restart_parsing(job, now)
            for job in jobs
            if job.run == run and job.state in (*PARSED, State.FETCHED)
        ]
        ids = {change.after.id for change in changes} - {job.id for job in pipeline.commit(changes)}


def _refuse_taken_keys(
    pipeline: Pipeline, target: Target, page: str, decisions: Sequence[ReviewDecision]
) -> None:
    """Refuses a correction that gives a record another's key, since only one of them would be published."""
    if not (ids := [decision.record for decision in decisions if decision.record]):
        return
    key = target.pages[page].key if page in target.pages else ()
    in_use = dict.fromkeys(key, "Another record has this already. If the two are the same, reject this one.")
    if len(set(ids)) < len(ids):
        raise RefusedCorrection(
            "--set would give several records the same key. Correct them one at a time.", in_use
        )
    if forgotten(pipeline, target.name).intersection(owned_by(target.name, id) for id in ids):
        raise KeyInUse(
            "--set gives the key of a record that was erased by `forget`. Nothing was changed.",
            dict.fromkeys(key, "The record that had this was erased on request, and may not come back."),
        )
    for other in pipeline.backend.records.get(ids).values():
        run = (
            pipeline.runs.get(other.run) if other.owner == other.run else pipeline.states.get(target.name).run
        )
        if run and own_records(pipeline.backend.jobs, run, [other]):
            raise KeyInUse(
                f"--set gives the key of record {other.id}, from {other.url}. Nothing was changed. "
                "If the two are the same, reject this one.",
                in_use,
            )
