"""Takes a batch of parse messages. Each capture gives records, quarantined records and new jobs.

Parsing twice gives the same writes, so a job is not claimed for it, unless it may have crashed a worker.
"""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress

from scrapeline.extract.results import BinaryBody, UnreadableFile
from scrapeline.jobs import lifecycle
from scrapeline.jobs.ids import owned_by, record_code
from scrapeline.jobs.job import Change, Job
from scrapeline.jobs.message import Message
from scrapeline.jobs.record import Record
from scrapeline.jobs.states import Failure, State
from scrapeline.pipeline.batches import answered, by_target
from scrapeline.pipeline.deadline import Deadline
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.pipeline.tombstones import forgotten
from scrapeline.pipeline.triage import triage
from scrapeline.ports import StoreError
from scrapeline.runs.run import Run
from scrapeline.runs.target_state import TargetState
from scrapeline.sandbox import Borrow, Parsed, SandboxInterrupted, Unparsed, asked_by, longest_parse
from scrapeline.stages.parse.links import LinkFollower, UnfollowedLinks
from scrapeline.stages.parse.models import note_models
from scrapeline.stages.parse.record_writer import RecordWriter
from scrapeline.stages.parse.records import checksum_of_page, keep_file, records_of
from scrapeline.stages.parse.store_errors import after_store_error
from scrapeline.storage.captures import read_records
from scrapeline.storage.decisions import decided
from scrapeline.storage.request_parts import RequestLost, WholeRequests
from scrapeline.targets import FILE, SITEMAP, Target

MISMATCHES_TO_PAUSE = 20
_TIME_TO_STORE = 45.0
_TIME_FOR_A_CHUNK = 15.0
_LEASE_ALONE = 330.0
_LONGEST_TOGETHER = 30.0
"""After this long the pages so far are stored, and the rest go back on the queue for any parser."""
_BYTES_TOGETHER = 8 * 1024 * 1024
"""Of packed captures and large requests. A sandbox holds all that it is sent, within `limits.parser_memory`."""
EXPIRED = Unparsed("Its capture has expired or was deleted.", damaged=True)


class Parser:
    """One for each worker. Any number of threads may call `handle` at once."""

    def __init__(self, pipeline: Pipeline, borrow: Borrow) -> None:
        self._pipeline, self._links, self._borrow = pipeline, LinkFollower(pipeline), borrow

    def handle(self, messages: Sequence[Message], deadline: Deadline) -> Generator[list[Message], None, None]:
        refusal = None
        for name, group in by_target(messages).items():
            ready, finished, _ = triage(self._pipeline, name, group, frozenset({State.FETCHED}))
            yield finished
            if (target := self._pipeline.target(name)) is None:
                continue
            redelivered = {message.job for message in group if message.receives > 1}
            for run, jobs in ready:
                suspects = {
                    job.id: job for job in jobs if job.crashes or job.store_errors or job.id in redelivered
                }
                together = _portions([job for job in jobs if job.id not in suspects])
                for portion in (*filter(None, together), *([job] for job in suspects.values())):
                    is_suspect = portion[0].id in suspects
                    taken = self._claim(target, portion[0], deadline) if is_suspect else portion
                    try:
                        self._parse(target, run, taken, deadline)
                    except StoreError as error:
                        refusal, now = error, self._pipeline.clock.now()
                        # The messages of jobs that had moved on come again, to send what those call for.
                        put_off = self._pipeline.commit([after_store_error(job, now, error) for job in taken])
                        yield answered(group, put_off)
                    else:
                        yield answered(group, portion)
        if refusal:
            raise refusal

    def _claim(self, target: Target, job: Job, deadline: Deadline) -> list[Job]:
        """For a job that may have killed a worker, so that another death is counted against it."""
        pipeline = self._pipeline
        until = min(deadline.at, pipeline.clock.now() + _LEASE_ALONE + target.limits.extra_parse_time)
        return pipeline.backend.jobs.swap(
            [lifecycle.claim_for_parsing(job, worker=pipeline.worker, until=until)]
        )

    def _parse(self, target: Target, run: Run, jobs: list[Job], deadline: Deadline) -> None:
        if not jobs:
            return
        pipeline = self._pipeline
        outcomes = self._extract(target, jobs, deadline)
        parsed = [(job, page) for job in jobs if isinstance(page := outcomes.get(job.id), Parsed)]
        records = {job.id: records_to_keep(pipeline, target, run, job, page) for job, page in parsed}
        writer = RecordWriter(pipeline.backend.records, target, [(job, records[job.id]) for job, _ in parsed])

        def is_out_of_time() -> bool:
            return deadline.has_passed(pipeline.clock.now() + _TIME_FOR_A_CHUNK)

        pages = [(job, page.extraction) for job, page in parsed]
        unfollowed = (
            self._links.follow(target, run, pages, is_out_of_time) if writer.write(is_out_of_time) else None
        )
        now, changes = pipeline.clock.now(), []
        for job in jobs:
            outcome = outcomes.get(job.id)
            if isinstance(outcome, Unparsed):
                changes.append(_failed(target, job, outcome, now))
            elif outcome and unfollowed:
                changes.append(
                    _done(pipeline, target, job, outcome, records[job.id], unfollowed[job.id], now)
                )
            elif outcome or job.parsing_by:
                changes.append(lifecycle.release_from_parsing(job, now, writer.stored_so_far.get(job.id)))
        ended = [job for job in pipeline.commit(changes) if job.state is not State.FETCHED]
        if not run.is_submission:
            self._count_mismatches(target, ended)
        pipeline.wake(job for job in jobs if job.id not in outcomes and not job.parsing_by)

    def _extract(self, target: Target, jobs: list[Job], deadline: Deadline) -> dict[str, Parsed | Unparsed]:
        """Leaves out the jobs for which there is no time before the deadline."""
        blobs, outcomes = self._pipeline.backend.blobs, dict[str, Parsed | Unparsed]()
        time_for_a_page = longest_parse(target) + _TIME_TO_STORE

        def has_time() -> bool:
            return not deadline.has_passed(self._pipeline.clock.now() + time_for_a_page)

        if not has_time():
            return outcomes
        records = read_records(blobs, (job.capture for job in jobs if job.capture))
        with suppress(SandboxInterrupted), self._borrow() as sandbox:
            note_models(self._pipeline, target, sandbox)
            pages, requests = {}, WholeRequests(blobs)
            for job in jobs:
                if (record := job.capture and records.get(job.capture)) is None:
                    outcomes[job.id] = EXPIRED
                elif job.page == FILE:
                    outcomes[job.id] = keep_file(blobs, job, record)
                else:
                    try:
                        pages[job.id] = asked_by(requests.of(job)), record
                    except RequestLost as lost:
                        outcomes[job.id] = Unparsed(str(lost))
            with closing(sandbox.parse(target, list(pages.values()))) as replies:
                began = self._pipeline.clock.now()
                for id in pages:
                    if not has_time():
                        break
                    outcomes[id] = next(replies)
                    if self._pipeline.clock.now() - began > _LONGEST_TOGETHER:
                        break
        return outcomes

    def _count_mismatches(self, target: Target, jobs: list[Job]) -> None:
        # A job with a generation was replayed. Those fail in a row because they failed before, whatever the site does.
        jobs = [job for job in jobs if not job.generation and job.failure is not Failure.PARSER_ERROR]
        # Nor does a row of links to files say anything about the site's design.
        of_files = (BinaryBody.OPENING, UnreadableFile.OPENING)
        jobs = [job for job in jobs if not (job.detail or "").startswith(of_files)]
        streaks = self._pipeline.states.get(
            target.name, max_age=self._pipeline.intervals.pause_check_seconds
        ).mismatches
        if not any(job.failure is Failure.PARSER_MISMATCH or job.page in streaks for job in jobs):
            return

        def count(state: TargetState) -> None:
            # An old capture says nothing of today's site.
            for job in (job for job in jobs if not job.is_spared):
                streak = state.mismatches.pop(job.page, 0) + 1
                if job.failure is Failure.PARSER_MISMATCH:
                    state.mismatches[job.page] = streak
                    if streak >= MISMATCHES_TO_PAUSE:
                        reason = (
                            f"{streak} pages in a row of type {job.page!r} did not match, "
                            f"so the site may have been redesigned. {job.url[:300]}: {job.gist}"
                        )
                        state.pause(reason, self._pipeline.clock.now())

        self._pipeline.states.update(target.name, count)


def _portions(jobs: list[Job]) -> Iterator[list[Job]]:
    def is_large(job: Job) -> bool:
        """It may fill the memory, or an invocation's time, by itself."""
        return job.page in (SITEMAP, FILE) or job.stored_so_far is not None

    together, size = list[Job](), 0
    for job in (job for job in jobs if not is_large(job)):
        length = job.stored_bytes + (job.outline.size if job.outline else 0)
        if together and size + length > _BYTES_TOGETHER:
            yield together
            together, size = [], 0
        together.append(job)
        size += length
    yield together
    yield from ([job] for job in jobs if is_large(job))


def records_to_keep(pipeline: Pipeline, target: Target, run: Run, job: Job, page: Parsed) -> list[Record]:
    """The page's records, without those that were forgotten, and with reviewers' decisions applied."""
    if job.is_spared:
        return []  # The dataset has them.
    erased = forgotten(pipeline, target.name)
    kept = [
        record
        for record in records_of(target, run, job, page)
        if owned_by(target.name, record.id) not in erased
    ]
    return decided(pipeline.backend.documents, target.name, kept)


def _done(
    pipeline: Pipeline,
    target: Target,
    job: Job,
    page: Parsed,
    records: list[Record],
    unfollowed: UnfollowedLinks,
    now: float,
) -> Change:
    valid, kind = [record.id for record in records if not record.problems], target.pages.get(job.page)
    is_adaptive = kind is not None and kind.refetch == "adaptive" and not job.is_spared
    result = lifecycle.ParseResult(
        records=0 if job.page == FILE else len(valid),
        merged_rows=len(valid) - len(set(valid)) if kind and kind.is_keyed_by_values else 0,
        problems=[
            "; ".join(record.problems) for record in records if record.problems and not record.rejected
        ],
        rejected=sum(record.rejected for record in records),
        links_to=tuple(sorted({link.page for link in page.extraction.links})),
        checksum=checksum_of_page(pipeline.scope(target), page.extraction, is_spiders=kind.takes_any_response)
        if kind and is_adaptive
        else None,
        sole_record=record_code(valid[0]) if is_adaptive and len(valid) == 1 else 0,
        known_links=unfollowed.known,
        dropped=unfollowed.dropped,
        notes=page.extraction.notes,
        stats=page.extraction.stats,
        fault=page.extraction.fault,
    )
    if page.extraction.unhandled:
        return lifecycle.left_unhandled(job, now, result, page.extraction.unhandled)
    return lifecycle.parsed(job, now, result, version=target.parser_version(job.page))


def _failed(target: Target, job: Job, why: Unparsed, now: float) -> Change:
    failure = Failure.PARSER_MISMATCH if why.mismatch else Failure.PARSER_ERROR
    detail, capture = why.detail, job.capture
    if why.damaged:
        detail, capture = f"{detail} A replay will fetch the page again.", None
    return lifecycle.unparsable(
        job, now, failure, detail, version=target.parser_version(job.page), capture=capture
    )
