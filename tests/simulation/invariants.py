"""What must hold whatever has gone wrong. It reads the store directly, and asks the shop for the truth."""

import json
from itertools import combinations, groupby, pairwise, takewhile

from scrapeline.extract.captures import warc
from scrapeline.extract.results import RequestInfo
from scrapeline.fetch.pacing.host import LATENESS
from scrapeline.jobs.states import MOVES, OPEN, PARSED, Failure, State
from scrapeline.pipeline.intervals import AWS_INTERVALS
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.runs.ids import is_submission
from scrapeline.runs.states import MOVES as RUN_MOVES
from scrapeline.runs.states import RunState
from scrapeline.stages.deliver.outbox import events_of
from scrapeline.storage.revisions import Revisions
from tests.simulation.cluster import ATTEMPTS, CONCURRENCY, MOST_SKEW, RATE, TARGET, InProcess, project
from tests.simulation.shop import FLOOD, HOPELESS, ORIGIN


class Invariants:
    def __init__(self, world, faults, broker, store, shop):
        self._world, self._faults, self._broker, self._store, self._shop = world, faults, broker, store, shop
        self._require, self._closed = world.require, set()
        self._last_steps, self._run_states, self._submitted = {}, {}, {}
        self._keys = {}
        self._view = Pipeline(
            backend=store.real, project=project("first"), worker="judge", intervals=AWS_INTERVALS
        )

    @property
    def state(self):
        return self._view.states.get(TARGET)

    @property
    def runs(self):
        return self._view.runs

    def jobs(self, run):
        return {job.url.removeprefix(ORIGIN): job for job in self._store.real.jobs.scan(run.id)}

    def rows(self):
        revision = self.state.dataset
        return list(Revisions(self._store.real.blobs, TARGET).rows(revision)) if revision else []

    def prices(self):
        values = [json.loads(row.values) for row in self.rows()]
        prices = {record["code"]: record["price"] for record in values}
        self._require(len(prices) == len(values), "a record is doubled")
        # An older run's dead letter joins the latest run when it is replayed, listed today or not.
        jobs = self.jobs(self.state.run)
        return {
            code: price
            for code, price in prices.items()
            if code in self._shop.habits or f"/plants/{code}" not in jobs
        }

    def when_state_is_written(self):
        if run := self.state.run:
            self._check_move(run)
        if run and run.state is RunState.PUBLISHING and (run.id, run.reopened) not in self._closed:
            self._closed.add((run.id, run.reopened))
            # A command that has outlasted its lease may be reviving jobs. It then opens the run again.
            open_jobs = [
                path for path, job in self.jobs(run).items() if job.state in OPEN and not job.generation
            ]
            self._require(not open_jobs, f"the run closed early, with {open_jobs} open")
            self._require(
                run.ledger.total == len(self.jobs(run)),
                "the run closed early, and never saw some of its jobs",
            )

    def when_submission_is_written(self, id):
        run = self.runs.get(id)
        if self._check_move(run) and run.state is RunState.FINISHED:
            jobs = self.jobs(run).values()
            # As in a run, a command that has outlasted its lease may be reviving jobs.
            is_whole = run.ledger.total == len(jobs) and all(
                job.state not in OPEN or job.generation for job in jobs
            )
            self._require(is_whole, f"{id} closed early")

    def _check_move(self, run):
        """Whether the run has moved to another state."""
        before = self._run_states.get(run.id, RunState.SEEDING)
        self._require(
            run.state in {before, *RUN_MOVES[before]}, f"{run.id} went from {before} to {run.state}"
        )
        self._run_states[run.id] = run.state
        return run.state is not before

    def when_submitted(self, run, codes, key):
        self._submitted[run.id] = codes
        self._require(
            key is None or self._keys.setdefault(key, run.id) == run.id, "a key made two submissions"
        )

    def when_jobs_are_written(self, ids):
        for job in self._store.real.jobs.get(ids).values():
            last = self._last_steps.get(job.id, job.transitions[0])
            self._require(last in job.transitions, f"a stale write has undone {job.url} being {last.state}")
            self._last_steps[job.id] = job.transitions[-1]

    def when_acknowledged(self, messages):
        for job in self._store.real.jobs.get([message.job for message in messages]).values():
            process = (job.worker or "").partition(".")[0]
            is_own_doing = process == self._world.process.name and not (job.generation or job.crashes)
            if (
                is_own_doing
                and job.state in (State.FETCHING, State.FETCHED)
                and job.id not in self._broker.lost
            ):
                self._require(
                    self._broker.has_message_for(job.id),
                    f"{job.url} was acknowledged, and left with no message",
                )

    def when_settled(self):
        submissions = [self.runs.get(id) for id in self._run_states if is_submission(id)]
        self._require(all(submissions), "a submission was lost")
        for run in (*self.runs.history(TARGET), *submissions):
            self._require(not run.is_open, f"{run.id} stayed open")
            for path, job in self.jobs(run).items():
                self._require(job.state not in OPEN, f"{path} of {run.id} stayed {job.state}")
                self._require(job.attempts <= ATTEMPTS, f"{path} had {job.attempts} attempts")
                steps = list(pairwise(step.state for step in job.transitions[1:]))
                self._require(
                    all(after in MOVES[before] for before, after in steps), f"{path} made an illegal move"
                )
        if (run := self.state.run) and run.state is RunState.FINISHED:
            self._check_finished(run)
        while self._submitted:
            self._check_submission(*self._submitted.popitem())
        self._check_evidence()
        if self._faults.injected.keys() == {"flood"}:
            self._check_not_starved(self.state.run)

    def _check_finished(self, run):
        shop, jobs, prices = self._shop, self.jobs(run), self.prices()
        self._require("/" in jobs, "the start URL has no job")
        for path, job in jobs.items():
            self._require(job.state is not State.CANCELLED, f"{path} was cancelled in a run that was not")
            if job.state is State.DEAD:
                self._require(
                    self._is_honestly_dead(path, job), f"{path} is dead of {job.failure}: {job.detail}"
                )
            if job.state in PARSED and (lost := shop.links.get(path, set()) - jobs.keys()):
                self._require(
                    "found only by a reparse" in job.dropped, f"{lost} was linked from {path}, and lost"
                )
            if job.state is State.DONE and job.page == "plant" and shop.habit_at(path):
                code = int(path.rpartition("/")[2])
                self._require(
                    prices.get(code) == shop.dataset[code],
                    f"{path} is done, and published as {prices.get(code)}",
                )
        for code, price in prices.items():
            self._require(
                price in (shop.dataset.get(code), shop.before.get(code)), f"plant {code} never cost {price}"
            )

    def _check_submission(self, id, codes):
        run = self.runs.get(id)
        if run.state is RunState.CANCELLED:
            self._require(run.reason == "simulated", f"{id} was accepted, and then cancelled: {run.reason}")
            return
        jobs = self.jobs(run)
        self._require(jobs.keys() == {f"/plants/{code}" for code in codes}, f"{id} has the jobs {list(jobs)}")
        for path, job in jobs.items():
            is_lost = job.state is State.CANCELLED or (
                job.state is State.DEAD and not self._is_honestly_dead(path, job)
            )
            self._require(not is_lost, f"{path} of {id} is {job.state}: {job.detail}")
        values = [json.loads(record.values) for record in self._store.real.records.scan(id)]
        done = [code for code in codes if jobs[f"/plants/{code}"].state is State.DONE]
        found = {(record["code"], record["price"]) for record in values}
        self._require(
            {(code, self._shop.price(code)) for code in done} <= found, f"{id} has the records {found}"
        )

    def _check_not_starved(self, run):
        """While a page of the run waits, a flood gets the host for a turn or two, and then the run does."""
        flood = {f"/plants/{code}" for code in FLOOD}
        for path, job in self.jobs(run).items():
            if any(step.state is State.PARKED for step in job.transitions):
                continue
            since = (request.path for request in self._shop.log if request.start > job.transitions[0].at)
            streaks = groupby(takewhile(path.__ne__, since), flood.__contains__)
            longest = max((len(list(paths)) for is_flood, paths in streaks if is_flood), default=0)
            self._require(longest <= 6 * RATE, f"{path} was starved, behind {longest} requests of a flood")

    def _is_honestly_dead(self, path, job):
        if job.failure is Failure.CRASHED:
            return job.crashes > ATTEMPTS and self._faults.injected.total() >= ATTEMPTS
        if job.failure is Failure.PARSER_MISMATCH:
            return job.parser_version == project("mistaken").target(TARGET).parser_version("plant")
        return self._shop.habit_at(path) in (*HOPELESS, None)

    def _check_evidence(self):
        for row in self.rows():
            self._require(
                not is_submission(row.meta["run"]), f"a submission's record {row.id} is in the dataset"
            )
            record = self._store.real.blobs.get(*row.capture)
            capture = warc.decode(record)
            self._require(
                (capture.url, capture.body) in self._shop.served, f"the site never sent {row.capture}"
            )
            (page,) = InProcess().parse(project("first").target(TARGET), [(RequestInfo(row.page), record)])
            self._require(
                [item.values for item in page.extraction.items] == [row.values], f"{row.id} is not reproduced"
            )

    def when_mended(self):
        self.when_settled()
        prices = self.prices()
        self._require(prices == self._shop.dataset, f"the dataset is {prices}, and not {self._shop.dataset}")

    def at_the_end(self):
        self._check_manners()
        events = events_of(self._view, TARGET)
        moves = [event for event in events if event.is_current]
        self._require(len({event.id for event in events}) == len(events), "an event is doubled")
        self._require(
            all(new.before == old.revision for old, new in pairwise(moves)), "the pointer skipped a dataset"
        )
        announced = {json.loads(detail)["data"]["id"] for detail in self._store.announced}
        on_the_bus = {event.id for event in events if event.kind.is_of_a_dataset or event.kind == "paused"}
        called = [event.run for event in events if event.attention]
        self._require(len(called) == len(set(called)), "a run called for attention twice")
        self._require(
            {e.run for e in events if e.kind == "held"} <= set(called), "a held run was not told of"
        )
        odd = [(e.number, e.kind, e.id in announced) for e in events if e.id in announced ^ on_the_bus]
        self._require(announced == on_the_bus, f"an event was lost, or wrongly sent: {odd}")

    def _check_manners(self):
        log = self._shop.log
        # Workers can agree on a pace only as well as their clocks agree.
        slack = LATENESS + 0.001 + 2 * MOST_SKEW * ("clock skew" in self._faults.kinds)
        for (first, early), (last, late) in combinations(enumerate(log), 2):
            took = late.start - early.start
            self._require(
                took + slack >= (last - first) / RATE, f"{last - first + 1} requests came in {took:.3f} s"
            )
        # A job that failed again and again with no wait between would request its page at the full rate.
        for path in {request.path for request in log if not request.path.endswith("/robots.txt")}:
            starts = [request.start for request in log if request.path == path]
            is_hammered = any(late - early < 15 for early, late in zip(starts, starts[30:], strict=False))
            self._require(not is_hammered, f"{path} was requested without a backoff")
        for request in log:
            at_once = sum(
                other.start <= request.start < other.end and not other.process.is_dead for other in log
            )
            self._require(at_once <= CONCURRENCY, f"{at_once} requests were in flight")
        if not self._faults.injected.keys() - {
            "message doubled",
            "message late",
            "message lost",
            "double tick",
        }:
            runs = len([run for run in self._view.runs.history(TARGET) if run.state is RunState.FINISHED])
            starts = sum(request.path == "/" for request in log)
            self._require(starts == runs, f"{runs} runs requested the start URL {starts} times")
