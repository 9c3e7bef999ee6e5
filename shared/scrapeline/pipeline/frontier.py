"""Adds jobs to a run. The queue holds about ten minutes' work, its window, and the rest is parked in the table."""

import sys
from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from scrapeline.extract.results import Link
from scrapeline.jobs import lifecycle
from scrapeline.jobs.ids import new_token
from scrapeline.jobs.job import Earlier, Job, Transition
from scrapeline.jobs.ledger import Tally
from scrapeline.jobs.states import State
from scrapeline.pipeline.host_backlogs import HostBacklogs
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.ports import Added
from scrapeline.runs.run import Run
from scrapeline.runs.target_state import TargetState
from scrapeline.storage.request_parts import folder_of, store_parts
from scrapeline.targets import SITEMAP, Priority, Target
from scrapeline.targets.units import HOUR

WINDOW_SECONDS = 600.0
"""Ten sweeps' worth of work, so that a late sweep starves no fetcher."""
SMALLEST_WINDOW = 10
LARGEST_WINDOW = 20_000
MOST_HOSTS = 256
"""That each add to a window."""
SUBMISSION_WINDOW_SECONDS = 10.0
"""A submission waits behind the windows of those before it, so each is short."""
LARGEST_SUBMISSION_WINDOW = 100
_HOSTS_COUNTED = 100_000


class Candidate(NamedTuple):
    """A link that may become a job."""

    id: str
    link: Link
    parent: Job | None = None
    earlier: Earlier | None = None

    @property
    def depth(self) -> int:
        """A sitemap's entries, a page's files and its sequel add no depth."""
        if self.parent is None:
            return 0
        return self.parent.depth + (self.parent.page != SITEMAP and not self.link.is_part_of_page)


def standstill(target: Target, state: TargetState, run: Run, now: float) -> str | None:
    """Why the run may make no request now. None if it may."""
    if state.paused:
        return "paused"
    if not run.is_submission and state.run and state.run.waiting_since is not None:
        return "waiting for a turn"
    return None if target.in_hours(now) else "outside fetch.hours"


def window(target: Target, hosts: int = 1) -> int:
    if target.fetch.rate is None:
        return LARGEST_WINDOW
    return min(max(int(target.fetch.rate * hosts * WINDOW_SECONDS), SMALLEST_WINDOW), LARGEST_WINDOW)


def submission_window(target: Target, hosts: int) -> int:
    fetch = target.fetch
    jobs = (
        max(int(fetch.rate * SUBMISSION_WINDOW_SECONDS), fetch.concurrency) * hosts
        if fetch.rate
        else sys.maxsize
    )
    return min(jobs, max(LARGEST_SUBMISSION_WINDOW, 2 * fetch.concurrency))


class Room:
    """How many more jobs may go on the queue. Workers that ask at once may overfill it by a batch each.

    The window is that of the hosts that this worker has seen. Where workers share the hosts' backlogs, it is one
    host's, and beyond it each host may fill its own.
    """

    def __init__(
        self,
        pipeline: Pipeline,
        target: Target,
        state: TargetState,
        run: Run,
        tally: Tally,
        share: float = 1.0,
    ) -> None:
        """Only that `share` of the window is filled."""
        now, hosts = pipeline.clock.now(), min(len(_hosts_seen(pipeline, run)) or 1, MOST_HOSTS)
        self._normal = int(window(target, hosts) * (share if tally.parked else 1.0)) - tally.live
        widest = window(target, MOST_HOSTS if target.has_several_hosts else 1)
        # An urgent job must not wait for a full window to drain, even that of a worker that saw more hosts.
        self._urgent = widest + window(target) - tally.live
        self._for_hosts = 0
        if pipeline.intervals.shares_backlogs and target.has_several_hosts and target.fetch.rate:
            self._for_hosts = int(widest * share) - tally.live
            self._add_to_backlog = partial(
                HostBacklogs(pipeline, target.name, state).add,
                rate=target.fetch.rate,
                most_seconds=WINDOW_SECONDS * share,
            )
        if run.is_submission:
            self._normal = self._urgent = submission_window(target, run.hosts or 1) - tally.live
            self._for_hosts = 0
        spread = None if run.is_submission else target.fetch.spread
        if standstill(target, state, run, now):
            self._normal = self._urgent = self._for_hosts = 0
        elif spread and (elapsed := (now - run.opened_at) / spread) < 1:
            ahead = int(elapsed * max(tally.total, run.expected_jobs)) + 1 - (tally.total - tally.parked)
            self._normal, self._for_hosts = min(self._normal, ahead), min(self._for_hosts, ahead)
        self.full_hosts: set[str] = set()
        """Those whose own window has been found full."""

    def __bool__(self) -> bool:
        return self._urgent > 0

    def take(self, priority: Priority) -> bool:
        if (self._urgent if priority == "high" else self._normal) <= 0:
            return False
        self._normal -= 1
        self._urgent -= 1
        self._for_hosts -= 1
        return True

    def take_each(self, wanted: Sequence[Link | Job]) -> list[bool]:
        """Whether each has room, in the window or else in its host's."""
        taken = [self.take(each.priority) for each in wanted]
        if self._for_hosts <= 0:
            return taken
        by_host: dict[str, list[int]] = {}
        for number, each in enumerate(wanted):
            if not (taken[number] or each.host in self.full_hosts):
                by_host.setdefault(each.host, []).append(number)
        for host, numbers in by_host.items():
            asked = min(len(numbers), self._for_hosts)
            added = self._add_to_backlog(host, asked) if asked else 0
            self._for_hosts -= added
            self._urgent -= added
            if added < asked:
                self.full_hosts.add(host)
            for number in numbers[:added]:
                taken[number] = True
        return taken


def room_in(pipeline: Pipeline, target: Target, run: Run) -> Room:
    """For jobs that are not parked yet."""
    state = pipeline.states.get(target.name, max_age=pipeline.intervals.pause_check_seconds)
    tally = pipeline.backend.jobs.tally(run.id)
    return Room(pipeline, target, state, run, tally, pipeline.intervals.share_for_new_jobs)


def _hosts_seen(pipeline: Pipeline, run: Run) -> set[str]:
    """The hosts for which this worker has made jobs. They widen the window, so a rough count will do."""
    return set() if run.is_submission else pipeline.cache.get(f"hosts of {run.target}", run.id, set)


def add_jobs(pipeline: Pipeline, target: Target, run: Run, candidates: Sequence[Candidate]) -> Added:
    """Makes jobs of candidates that a read has just found to be new, and sends those that fit the window."""
    if not candidates:
        return Added([], [], [])
    counts_hosts = target.has_several_hosts and not pipeline.intervals.shares_backlogs
    if counts_hosts and len(hosts := _hosts_seen(pipeline, run)) < MOST_HOSTS:
        hosts.update(candidate.link.host for candidate in candidates)
    room, now = room_in(pipeline, target, run), pipeline.clock.now()
    new_job = _JobMaker(pipeline, target, run, now).make
    in_order = sorted(candidates, key=lambda candidate: candidate.link.priority != "high")
    jobs = [
        new_job(candidate, State.QUEUED if has_room else State.PARKED)
        for candidate, has_room in zip(
            in_order, room.take_each([each.link for each in in_order]), strict=True
        )
    ]
    # Submitted URLs were counted before they were accepted, and two callers may be storing them at once.
    is_counted = run.is_submission and candidates[0].parent is None
    limit = sys.maxsize if is_counted else min(run.trial or target.limits.pages, target.limits.pages)
    if parts := {
        name: text for _, link, _, _ in candidates if link.parts for name, text in link.parts.items()
    }:
        store_parts(pipeline.backend.blobs, folder_of(target.name, run.id), parts)
    added = pipeline.backend.jobs.add(jobs, limit=limit)
    pipeline.wake(job for job in added.created if job.state is State.QUEUED)
    parked = [job for job in added.created if job.state is State.PARKED]
    # A run that was cancelled meanwhile has no sweep left to find them.
    if parked and not pipeline.runs.active(run.id, pipeline.states.get(target.name)):
        pipeline.commit([lifecycle.cancel(job, now, "its run has ended") for job in parked])
    return added


class _JobMaker:
    def __init__(self, pipeline: Pipeline, target: Target, run: Run, now: float) -> None:
        self._target, self._run, self._now = target, run, now
        self._admissions_per_host = pipeline.intervals.admissions_per_host
        self._blanks: dict[tuple[str, State], Job] = {}
        self._parked_before: dict[str, int] = {}
        self._parked: Counter[str] = (
            Counter()
            if run.is_submission
            else pipeline.cache.get(f"parked by host {target.name}", run.id, Counter)
        )
        if len(self._parked) > _HOSTS_COUNTED:
            self._parked.clear()

    def make(self, candidate: Candidate, state: State) -> Job:
        id, link, parent, earlier = candidate
        return (self._blanks.get((link.page, state)) or self._blank(link.page, state)).but(
            id=id,
            url=link.url,
            payload=link.payload,
            context=link.context,
            outline=link.outline and link.outline._replace(folder=folder_of(self._target.name, self._run.id)),
            handling=link.handling,
            lastmod=link.lastmod,
            page_before=link.page_before,
            earlier=earlier,
            priority=link.priority,
            depth=candidate.depth,
            parent=parent.id if parent else None,
            trace_id=parent.trace_id if parent else id,
            due=self._place_in_line(link.host) if state is State.PARKED else self._now,
        )

    def _blank(self, page: str, state: State) -> Job:
        """What the jobs of one write share, its token included."""
        blank = self._blanks[page, state] = Job(
            id="",
            run=self._run.id,
            target=self._target.name,
            page=page,
            url="",
            scheduled_at=self._run.scheduled_at,
            trace_id="",
            parser_version=self._target.parser_version(page),
            max_attempts=self._target.retry.attempts,
            state=state,
            token=new_token(),
            due=self._now,
            transitions=(Transition(state, round(self._now, 3)),),
        )
        return blank

    def _place_in_line(self, host: str) -> float:
        """Parked jobs are admitted by due time, so each host's first gets an earlier one than any host's second.

        Otherwise a list that is sorted by host would be crawled a host at a time. All these times have passed.
        """
        if not self._target.has_several_hosts:
            return self._now
        # Counted from this write's first, so that a round's end does not part jobs that could share their writes.
        before, size = self._parked_before.setdefault(host, self._parked[host]), self._admissions_per_host
        round_number = before // size + (self._parked[host] - before) // size
        self._parked[host] += 1
        return round(self._run.opened_at - HOUR + min(round_number / 1000, HOUR), 3)
