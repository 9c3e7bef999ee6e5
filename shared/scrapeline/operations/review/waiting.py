"""The records that wait for a reviewer."""

import hashlib
import heapq
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

from scrapeline.extract import json_text
from scrapeline.extract.timestamps import iso
from scrapeline.jobs.ids import ID_LENGTH, OWNER_LENGTH, owner_prefix, submissions_of
from scrapeline.jobs.job import Job
from scrapeline.jobs.record import Record
from scrapeline.jobs.states import State
from scrapeline.operations.errors import Conflict, NotFound
from scrapeline.operations.workspace import Workspace
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.ports import Backend
from scrapeline.runs.target_state import TargetState
from scrapeline.storage.decisions import DECISIONS, ReviewDecision, decision_name

_QUOTED_VALUE = re.compile(r'(?<=: )".*" (?=is |does |has )|\[\d+\]')
_DUE = attrgetter("due")
_PARSED_AGAIN_WITHIN = 3600.0


class AlreadyDecided(Conflict):
    """Someone was there first, and that decision stands."""

    def __init__(self, decision: ReviewDecision) -> None:
        super().__init__(
            f"{decision.by} has already decided on this record, at {iso(decision.at)}, and {verdict_of(decision)}. "
            "That stands, and nothing was changed."
        )
        self.decision = decision


def verdict_of(decision: ReviewDecision) -> str:
    """Such as `approved it with price = 4.50`."""
    values = json_text.loads(decision.corrections)
    corrected = ", ".join(f"{name} = {json_text.dumps(value)[:200]}" for name, value in values.items())
    return (
        ("approved it" if decision.approved else "rejected it")
        + (f" with {corrected}" if corrected else "")
        + (f' ("{decision.reason[:200]}")' if decision.reason else "")
    )


class ReviewCase(NamedTuple):
    job: Job
    record: Record
    decision: ReviewDecision | None = None
    """A rejection, or a decision that has yet to take effect."""

    @property
    def id(self) -> str:
        """A hash of the record's content, so that nobody approves a version that they have not seen."""
        return _case_id(self.record.target, decision_name(self.record))

    @property
    def kind(self) -> str:
        """Its problems, without the values that they quote. Cases are grouped by it."""
        return "; ".join(dict.fromkeys(_QUOTED_VALUE.sub("", problem) for problem in self.record.problems))


def _case_id(target: str, decision: str) -> str:
    return owner_prefix(target) + hashlib.sha256(decision.encode()).hexdigest()[: ID_LENGTH - OWNER_LENGTH]


def cases(
    workspace: Workspace, name: str, *, problem: str = "", rejected: bool = False, since: float = 0.0
) -> Iterator[ReviewCase]:
    """The records of the latest run and of submissions that wait for review, or those that were `rejected`.

    Those that wait come in order of their jobs' `due`, from `since` on.
    """
    pipeline = workspace.pipeline
    backend, state = pipeline.backend, pipeline.states.get(workspace.known(name))
    decisions = DECISIONS.register(backend.documents, name).all()
    seen = _generations_decided_on(decisions, since=pipeline.clock.now() - _PARSED_AGAIN_WITHIN)
    listed, submission = _listed(pipeline, name, state, rejected, since), cache(pipeline.runs.get)
    # While a page is parsed again for one of its records, the others must not vanish from under their reviewers.
    decided_on = sorted((job for job in backend.jobs.get(seen).values() if job.due >= since), key=_DUE)
    for job in heapq.merge((job for job in listed if job.id not in seen), decided_on, key=_DUE):
        # No later run would apply a decision on a cancelled submission's record.
        run = submission(job.run) if job.is_submitted else state.run
        if not (run and run.id == job.run and (run.can_reopen or not job.is_submitted)):
            continue
        is_in_flux = job.state is State.FETCHED and job.id in seen
        if not (is_in_flux or job.invalid_records or job.rejected_records):
            continue
        for record in _quarantine(backend, job.id, job.token, state.forgotten):
            decision = decisions.get(decision_name(record))
            is_rejected = decision.approved is False if is_in_flux and decision else record.rejected
            is_out = record.generation < (seen[job.id] if is_in_flux else job.generation)
            if is_out or is_rejected != rejected or (is_in_flux and decision and decision.approved):
                continue
            if any(_mentions(text, problem) for text in record.problems):
                yield ReviewCase(job, record.but(rejected=is_rejected), decision)


def _listed(pipeline: Pipeline, name: str, state: TargetState, rejected: bool, since: float) -> Iterable[Job]:
    jobs, latest = pipeline.backend.jobs, [state.run.id] if state.run else []
    if not rejected:
        lists = [*latest, submissions_of(name)] if state.has_submissions else latest
        return heapq.merge(*(jobs.quarantined(each, since=since) for each in lists), key=_DUE)
    submissions = pipeline.runs.submissions(name) if state.has_submissions else ()
    decided_in = (run.id for run in submissions if run.reopened)  # A decision reopens its submission.
    return chain.from_iterable(map(jobs.scan, chain(latest, decided_in)))


def _generations_decided_on(decisions: Mapping[str, ReviewDecision], *, since: float) -> dict[str, int]:
    """By job: the latest of its parses that a recent decision was made on."""
    recent = (each for each in decisions.values() if each.at > since and each.job)
    return dict(sorted((decision.job, decision.generation) for decision in recent))


@lru_cache(maxsize=10_000)
def _quarantine(backend: Backend, job: str, token: str, forgotten: int) -> list[Record]:
    """A reviewer lists the cases anew for each one. The last two arguments change whenever the answer does."""
    return backend.records.quarantined(job)


def decisions_on(workspace: Workspace, name: str, ids: Collection[str]) -> dict[str, ReviewDecision]:
    """By case. They outlast their cases."""
    decisions = DECISIONS.register(workspace.pipeline.backend.documents, name).all()
    return {id: decision for key, decision in decisions.items() if (id := _case_id(name, key)) in ids}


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
        if name and (decision := decisions_on(workspace, name, unknown).get(min(unknown))):
            raise AlreadyDecided(decision)
        raise NotFound(
            f"No record of {name or 'any target'} waits for review as {min(unknown)}. It may "
            f"have changed. `review list {name or 'TARGET'}` shows those that wait."
        )
    return found
