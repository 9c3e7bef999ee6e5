"""Turns a run's start URLs into jobs. A cursor on the run lets a long list span invocations."""

from collections.abc import Iterable, Iterator
from contextlib import closing

from scrapeline.errors import ScrapelineError
from scrapeline.extract.results import Link
from scrapeline.jobs.ids import job_id
from scrapeline.jobs.lifecycle import shorten
from scrapeline.jobs.states import State
from scrapeline.pipeline.deadline import Deadline
from scrapeline.pipeline.frontier import Candidate, add_jobs
from scrapeline.pipeline.known_pages import KnownPages
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.runs import lifecycle
from scrapeline.runs.run import Run, SeedCursor
from scrapeline.runs.states import RunState
from scrapeline.sandbox import STARTS_AT_ONCE, Starts
from scrapeline.stages.schedule.inheriting import inherit_settings
from scrapeline.stages.schedule.starts import read_starts
from scrapeline.targets import Target, TargetError

_TOO_SLOW = (
    "a whole invocation went on reading the dataset that it starts from, "
    f"and gave fewer than the {STARTS_AT_ONCE} new start URLs that are stored at a time. "
    "Make its start function quicker, or split that dataset."
)


class _OutOfTime(ScrapelineError):
    """The deadline passed while a dataset was being read."""


def seed(pipeline: Pipeline, target: Target, run: Run, deadline: Deadline) -> None:
    """Goes on from the run's cursor until the starts or the time run out. Does nothing if another worker is at it."""

    def take_lease(current: Run) -> Run | None:
        is_taken = pipeline.is_leased(current) and not current.is_leased_by(pipeline.worker)
        if current.state is not RunState.SEEDING or is_taken:
            return None
        return current.but(lease=pipeline.new_lease())

    if (leased := pipeline.runs.change(run.id, take_lease)) is None:
        return
    finished = False
    try:
        finished = _seed_from(pipeline, target, run, leased.cursor, deadline)
    except _OutOfTime:
        latest = _if_active(pipeline, run)
        if latest and latest.cursor == leased.cursor and not deadline.stop.is_set():
            pipeline.states.pause(target.name, _TOO_SLOW)
    except TargetError as error:
        if _if_active(pipeline, run):
            pipeline.states.pause(target.name, shorten(f"its start URLs cannot be read: {error}"))
    if not (finished and finish_seeding(pipeline, run)):
        pipeline.runs.release(run.id, pipeline.worker)


def _if_active(pipeline: Pipeline, run: Run) -> Run | None:
    """Cancelling is what an operator does about starts that hang or crawl, and must leave no pause behind."""
    latest = pipeline.runs.get(run.id)
    return latest if latest and latest.is_active else None


def finish_seeding(pipeline: Pipeline, run: Run) -> Run | None:
    return pipeline.runs.change(
        run.id, lambda current: lifecycle.finish_seeding(current) if _is_seeder(pipeline, current) else None
    )


def renew_lease(pipeline: Pipeline, run: Run) -> Run | None:
    return pipeline.runs.change(
        run.id,
        lambda current: current.but(lease=pipeline.new_lease()) if _is_seeder(pipeline, current) else None,
    )


def _is_seeder(pipeline: Pipeline, run: Run) -> bool:
    return run.state is RunState.SEEDING and run.is_leased_by(pipeline.worker)


def _seed_from(pipeline: Pipeline, target: Target, run: Run, cursor: SeedCursor, deadline: Deadline) -> bool:
    known_pages = KnownPages(pipeline, target, run)
    as_given, target = target, inherit_settings(pipeline, target, run.args)

    def between_parts() -> None:
        renew_lease(pipeline, run)
        if deadline.has_passed(pipeline.clock.now()):
            raise _OutOfTime

    with closing(read_starts(pipeline, as_given, run, cursor, between_parts)) as all_starts:
        for reached, starts in _gathered(all_starts, pipeline.intervals.seeds_per_write):
            candidates = {
                (job := job_id(run.id, *link.key)): Candidate(job, link) for link in reversed(starts.links)
            }
            wanted, spared = known_pages.sift(list(reversed(candidates.values())))
            existing = pipeline.backend.jobs.get([candidate.id for candidate in wanted])
            added = add_jobs(pipeline, target, run, [new for new in wanted if new.id not in existing])
            # The seeder before may have died between storing these and sending them.
            pipeline.wake(job for job in existing.values() if job.state is State.QUEUED)
            if not _save(pipeline, run, reached, len(added.refused), starts.unusable, len(spared)):
                return False
            if added.refused:
                return True
            is_full = starts.is_heavy or len(starts.links) + starts.unusable >= STARTS_AT_ONCE
            if is_full and deadline.has_passed(pipeline.clock.now()):
                return False
    return True


def _gathered(chunks: Iterable[tuple[SeedCursor, Starts]], most: int) -> Iterator[tuple[SeedCursor, Starts]]:
    """Joins small chunks, so that a hundred URLs in a target's file share their writes.

    Each is twice as large as the one before: the first pages are soon under way, and a long list takes few writes.
    """
    cursor, links, unusable, wanted = None, list[Link](), 0, STARTS_AT_ONCE
    for cursor, starts in chunks:
        links += starts.links
        unusable += starts.unusable
        if starts.is_heavy or len(links) + unusable >= wanted:
            yield cursor, Starts(links, unusable, cursor.row, starts.is_heavy)
            links, unusable, wanted = [], 0, min(2 * wanted, most)
    if cursor and (links or unusable):
        yield cursor, Starts(links, unusable, cursor.row)


def _save(pipeline: Pipeline, run: Run, cursor: SeedCursor, refused: int, unusable: int, known: int) -> bool:
    """Moves the cursor, and renews the lease. False if the run was cancelled, or another worker has taken over."""

    def advance(current: Run) -> Run | None:
        if not _is_seeder(pipeline, current):
            return None
        return current.but(
            cursor=cursor,
            starts_cut=current.starts_cut or refused > 0,
            unusable_starts=current.unusable_starts + unusable,
            known_starts=current.known_starts + known,
            lease=pipeline.new_lease(),
        )

    return pipeline.runs.change(run.id, advance) is not None
