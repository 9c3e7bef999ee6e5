"""Moves parked jobs onto the queue, as far as the window and their hosts allow."""

from itertools import compress

from scrapeline.extract.urls import hostname_of
from scrapeline.fetch.pacing import HOSTS
from scrapeline.fetch.proxies import BENCHES, bench_name
from scrapeline.jobs import lifecycle
from scrapeline.jobs.job import Change, Job
from scrapeline.jobs.ledger import Tally
from scrapeline.pipeline.deadline import Deadline
from scrapeline.pipeline.frontier import Room
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.runs.run import Run
from scrapeline.runs.target_state import TargetState
from scrapeline.targets import Target

AT_ONCE = 200
_POSTPONE_FOR = 60.0
_PROBES_BEFORE_BLAMING_PAGES = 4
"""About 15 seconds of them, which a server's restart does not outlast."""


class Admission:
    """One sweep's admissions to one run."""

    def __init__(
        self, pipeline: Pipeline, target: Target, state: TargetState, run: Run, tally: Tally
    ) -> None:
        self._pipeline, self._target, self._run, self._tally = pipeline, target, run, tally
        self._now = pipeline.clock.now()
        self._room = Room(pipeline, target, state, run, tally)
        self._hosts = HOSTS.register(pipeline.backend.documents)
        self._trying_since = max(run.opened_at, run.reopened_at, state.resumed_at)
        self._admitted = 0
        self._outage: str | None = None

    def run(self, deadline: Deadline) -> None:
        if not (self._tally.parked and self._room):
            return
        if self._proxies_work():
            while self._admit_some() and not deadline.has_passed(self._pipeline.clock.now()):
                pass
        # Other hosts of the target finish their work first.
        if self._outage and not (self._tally.live or self._admitted):
            self._pipeline.states.pause(self._target.name, self._outage)

    def _due(self, limit: int) -> list[Job]:
        return self._pipeline.backend.jobs.parked(
            self._run.id, due_by=self._now, limit=limit, except_hosts=self._room.full_hosts
        )

    def _admit_some(self) -> bool:
        """Returns whether there may be more to admit."""
        due, were_full = self._due(AT_ONCE), len(self._room.full_hosts)
        by_host: dict[str, list[Job]] = {}
        for job in due:
            by_host.setdefault(hostname_of(job.detour.url if job.detour else job.url), []).append(job)
        allowed = {job.id for host, jobs in by_host.items() for job in self._allowed_at(host, jobs, len(due))}
        wanted = [job for job in due if job.id in allowed]
        admitted = list(compress(wanted, self._room.take_each(wanted)))
        changes: list[Change] = [lifecycle.admit(job, self._now) for job in admitted]
        if len(due) == AT_ONCE and self._target.has_several_hosts:
            # Jobs of a host that is backing off would stay at the head of the line, and hide the other hosts' jobs.
            changes += (
                lifecycle.postpone(job, self._now + _POSTPONE_FOR) for job in due if job.id not in allowed
            )
        stored = self._pipeline.commit(changes)
        self._admitted += len(admitted)
        has_found_full_hosts = len(self._room.full_hosts) > were_full
        return len(due) == AT_ONCE and (has_found_full_hosts or (len(changes) == AT_ONCE and bool(stored)))

    def _allowed_at(self, name: str, jobs: list[Job], seen: int) -> list[Job]:
        """The jobs that the host's health allows: all, none while it backs off, or one as a probe while it is down."""
        host = self._hosts.get(name)
        health = host.health
        if health.down_since is None:
            return [] if health.held_until > self._now else jobs
        all_tried = seen >= self._tally.parked and not self._tally.live and all(job.attempts for job in jobs)
        if all_tried and health.probes >= _PROBES_BEFORE_BLAMING_PAGES:
            # No untried page is left for the breaker to protect, and these may simply be broken.
            self._hosts.update(name, lambda host: host.health.close_breaker())
            return jobs
        if self._has_lasted(health.down_since, f"every request to {name}"):
            return []
        if host.closed_until() > self._now:
            return []
        # Broken pages lie side by side, so the next in line would tell nothing about the host.
        jobs = self._pipeline.random.sample(jobs, len(jobs))
        # Pages that have failed and pages that are untried alternate, since either kind may be at fault.
        return [(max if health.probes % 2 else min)(jobs, key=lambda job: job.attempts)]

    def _proxies_work(self) -> bool:
        if (group := self._target.fetch.proxy) is None:
            return True
        bench = BENCHES.register(self._pipeline.backend.documents).get(
            bench_name(self._target.name, group.group)
        )
        if bench.down_since is None:
            return True
        lasted = self._has_lasted(bench.down_since, f"every proxy of the group {group.group!r}")
        if not (lasted or self._tally.live or bench.next_try > self._now):
            self._pipeline.commit([lifecycle.admit(job, self._now) for job in self._due(1)])
        return False

    def _has_lasted(self, down_since: float, what: str) -> bool:
        """Whether the outage is longer than `fetch.outage`. If so, it is noted as the reason for a pause."""
        lasted = self._now - max(down_since, self._trying_since)
        if lasted < self._target.fetch.outage:
            return False
        self._outage = f"{what} has failed for {lasted:.0f} s, which is longer than fetch.outage."
        return True
