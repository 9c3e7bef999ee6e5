"""Every way in which a job changes. Each function returns the write to attempt; none stores anything."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from scrapeline.errors import ScrapelineError
from scrapeline.jobs.counts import NOT_MODIFIED
from scrapeline.jobs.ids import new_token
from scrapeline.jobs.job import BodyNote, CaptureRef, Change, Detour, Job, StoredSoFar, Transition, Validators
from scrapeline.jobs.message import LONGEST_DELAY
from scrapeline.jobs.retry import Decision, end_of
from scrapeline.jobs.states import MOVES, PARSER_FAILURES, UNANSWERED, Failure, State
from scrapeline.targets import RetryRule

MOST_TRANSITIONS = 40
LONGEST_DETAIL = 2000
REPLAYED = "replayed"
HANDED_BACK = "handed back"
OWN_ERROR = "an error of ours"
ERASED_URL = "about:erased"


class IllegalMove(ScrapelineError):
    """A bug: the state machine has no such move."""


def _amend(job: Job, /, **fields: Any) -> Change:
    return Change(job, replace(job, token=new_token(), **fields))


def _move(job: Job, state: State, now: float, note: str = "", /, **fields: Any) -> Change:
    if state not in MOVES.get(job.state, ()):
        raise IllegalMove(f"job {job.id} cannot go from {job.state} to {state}")
    history = job.transitions
    if len(history) >= MOST_TRANSITIONS:
        history = history[:1] + history[2:]
    # Workers' clocks differ, and a history must still read in order.
    step = Transition(state, max(round(now, 3), history[-1].at), note)
    fields.setdefault("due", now)
    fields.update(state=state, transitions=(*history, step), parsing_by=None, stored_so_far=None)
    return Change(job, replace(job, token=new_token(), **fields))


def shorten(detail: str) -> str:
    text = detail.encode(errors="replace").decode()
    half = LONGEST_DETAIL // 2
    return text if len(text) <= LONGEST_DETAIL else f"{text[:half]} ... {text[-half:]}"


def claim(job: Job, now: float, *, worker: str, until: float, proxy_group: str | None) -> Change:
    return _move(job, State.FETCHING, now, worker=worker, due=until, proxy_group=proxy_group)


def hand_back(job: Job, now: float, detour: Detour | None = None, *, until: float = 0.0) -> Change:
    """Requeues a job whose worker ran out of time or was told to stop. It costs no attempt.

    A submission's job can wait on its queue `until` its host has a slot, since parked it would wait for the sweep.
    """
    return _move(job, State.QUEUED, now, HANDED_BACK, due=max(now, until), detour=detour or job.detour)


def retry_after_own_error(job: Job, now: float, wait: float) -> Change:
    """After an error that is not the page's. It costs no attempt."""
    return _move(job, State.RETRYING, now, OWN_ERROR, due=now + wait)


def reroute(job: Job, now: float, *, browser: bool) -> Change:
    """Moves a job to the render queue, or back from it.

    A plain fetch that proved useless costs no attempt.
    """
    if job.state is State.FETCHING:
        return _move(job, State.QUEUED, now, "needs a browser", browser=browser, detour=None)
    return _amend(job, browser=browser)


def park(job: Job, now: float, why: str, *, until: float = 0.0, detour: Detour | None = None) -> Change:
    return _move(job, State.PARKED, now, why, due=max(now, until), detour=detour or job.detour)


def admit(job: Job, now: float) -> Change:
    return _move(job, State.QUEUED, now)


def postpone(job: Job, until: float) -> Change:
    return _amend(job, due=until)


def cancel(job: Job, now: float, why: str) -> Change:
    return _move(job, State.CANCELLED, now, why)


def fetched(
    job: Job,
    now: float,
    capture: CaptureRef,
    validators: Validators | None = None,
    *,
    not_modified: bool = False,
    picture_bytes: int = 0,
    body: BodyNote | None = None,
) -> Change:
    return _move(
        job,
        State.FETCHED,
        now,
        NOT_MODIFIED if not_modified else "",
        validators=validators,
        attempts=job.attempts + 1,
        crashes=0,
        capture=capture,
        screenshot=None,
        picture_bytes=picture_bytes,
        body=body,
        detour=None,
        failure=None,
        detail="",
    )


def spare(job: Job, now: float, earlier: Job) -> Change:
    """Gives it an earlier job's capture, in place of a request."""
    taken = {name: getattr(earlier, name) for name in ("capture", "body", "validators", "worker")}
    return _move(job, State.FETCHED, now, "spared", **taken)


def unspare(job: Job) -> Change:
    return _amend(job, earlier=None)


def fetch_failed(
    job: Job,
    now: float,
    failure: Failure,
    detail: str,
    decision: Decision,
    *,
    attempts: int,
    max_attempts: int,
    capture: CaptureRef | None,
    screenshot: CaptureRef | None = None,
) -> Change:
    state = State.PARKED if decision.delay > LONGEST_DELAY else decision.state
    return _move(
        job,
        state,
        now,
        failure.value,
        due=now + decision.delay,
        attempts=attempts,
        max_attempts=max_attempts,
        failure=failure,
        detail=shorten(detail),
        capture=capture,
        body=None,
        screenshot=screenshot,
        picture_bytes=0,
        validators=None,
        detour=None,
    )


def claim_for_parsing(job: Job, *, worker: str, until: float) -> Change:
    return _amend(job, parsing_by=worker, due=until)


def release_from_parsing(job: Job, now: float, stored_so_far: StoredSoFar | None = None) -> Change:
    """The parser ran out of time, and the next one goes on from there."""
    return _amend(job, parsing_by=None, due=now, stored_so_far=stored_so_far or job.stored_so_far)


def put_off_parsing(job: Job, until: float) -> Change:
    """After an error of the store's."""
    return _amend(job, parsing_by=None, due=until, store_errors=job.store_errors + 1)


class ParseResult(NamedTuple):
    """The counts and problems from parsing one page."""

    records: int = 0
    problems: Sequence[str] = ()
    """One entry for each record that waits for review."""
    rejected: int = 0
    links_to: tuple[str, ...] = ()
    checksum: int | None = None
    sole_record: int = 0
    known_links: int = 0
    dropped: Mapping[str, int] = {}
    merged_rows: int = 0
    notes: tuple[str, ...] = ()
    stats: Mapping[str, int] = {}
    fault: str = ""
    """Makes the job a dead letter, although its records and links stand."""


def parsed(job: Job, now: float, result: ParseResult, *, version: str) -> Change:
    problems = result.problems
    failure = Failure.PARSER_ERROR if result.fault else Failure.INVALID if problems else None
    return _move(
        job,
        end_of(failure) if failure else State.DONE,
        now,
        Failure.PARSER_ERROR.value if result.fault else "",
        parser_version=version,
        records=result.records,
        invalid_records=len(problems),
        rejected_records=result.rejected,
        merged_rows=result.merged_rows,
        failure=failure,
        detail=shorten(result.fault or (problems[0] if problems else "")),
        links_to=result.links_to,
        checksum=result.checksum,
        sole_record=result.sole_record,
        known_links=result.known_links,
        dropped=dict(result.dropped),
        notes=result.notes,
        stats=dict(result.stats),
    )


def left_unhandled(job: Job, now: float, result: ParseResult, detail: str) -> Change:
    """Ends a job whose parser has made nothing of its failure, as it would have ended without being asked."""
    failure = job.failure or Failure.CLIENT_ERROR  # A replay, for one, has cleared it.
    return _move(
        job,
        end_of(failure),
        now,
        failure.value,
        failure=failure,
        detail=job.detail or shorten(detail),
        capture=None if failure in UNANSWERED else job.capture,
        notes=result.notes,
        stats=dict(result.stats),
    )


def unparsable(
    job: Job, now: float, failure: Failure, detail: str, *, version: str, capture: CaptureRef | None
) -> Change:
    return _move(
        job,
        State.DEAD,
        now,
        failure.value,
        failure=failure,
        detail=shorten(detail),
        parser_version=version,
        capture=capture,
    )


def crashed(job: Job, now: float, rule: RetryRule, detail: str) -> Change:
    """Records that a worker died with the job claimed.

    The first crash is not counted against the job, since any job of the batch may have caused it. From then
    on the job is handled alone, so each crash is its own.
    """
    fields = {"crashes": job.crashes + 1, "failure": Failure.CRASHED, "detail": detail}
    if job.crashes >= rule.attempts:
        capture = job.capture if job.state is State.FETCHED else None
        return _move(job, State.DEAD, now, Failure.CRASHED.value, capture=capture, **fields)
    if job.state is State.FETCHED:
        return _amend(job, parsing_by=None, due=now, **fields)
    return _move(job, State.RETRYING, now, Failure.CRASHED.value, **fields)


def can_reparse(job: Job) -> bool:
    return job.capture is not None and job.failure in {*PARSER_FAILURES, Failure.CRASHED}


def replay(job: Job, now: float, state: State) -> Change:
    """Revives a dead letter: as `fetched` to parse its capture again, or else with fresh attempts."""
    return _move(
        job,
        state,
        now,
        REPLAYED,
        attempts=job.attempts if state is State.FETCHED else 0,
        generation=job.generation + 1,
        offline=False,
        store_errors=0,
        crashes=0,
        failure=None,
        detail="",
    )


def parse_again(job: Job, now: float, why: str, *, offline: bool = True) -> Change:
    """Returns a job to `fetched`, so that its stored capture is parsed again. No request is made."""
    counts = dict.fromkeys(("records", "invalid_records", "rejected_records", "merged_rows", "crashes"), 0)
    return _move(
        job,
        State.FETCHED,
        now,
        why,
        generation=job.generation + 1,
        offline=offline,
        store_errors=0,
        failure=None,
        detail="",
        **counts,
    )


def restart_parsing(job: Job, now: float) -> Change:
    """For a job that is `fetched`. A parser that has begun on it may have read outdated decisions, and so loses."""
    return _amend(job, generation=job.generation + 1, parsing_by=None, stored_so_far=None, due=now)


def erase(job: Job, *, with_url: bool, invalid: int, rejected: int) -> Change:
    """Removes all that came from the page.

    `invalid` and `rejected` count its records that stay in quarantine.
    """
    fields: dict[str, Any] = dict.fromkeys(("capture", "body", "screenshot", "validators", "detour"))
    fields["detail"] = ""
    if with_url:
        fields |= {"url": ERASED_URL, "payload": None, "context": "", "outline": None}
    if job.state is State.QUARANTINED and not invalid:
        fields |= {"state": State.DONE, "failure": None}
    elif job.state is State.DEAD and with_url:
        fields |= {"state": State.CANCELLED}
    return _amend(job, invalid_records=invalid, rejected_records=rejected, **fields)
