"""One batch of jobs, claimed together, fetched side by side, and stored as one WARC object."""

import io
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from scrapeline.extract.captures import Capture, warc
from scrapeline.extract.captures.capture import NO_RESPONSE
from scrapeline.extract.urls import hostname_of
from scrapeline.fetch.client import PoliteClient
from scrapeline.fetch.conditional import validators_of
from scrapeline.fetch.errors import FetchFailure, LoginFailed, Postponed
from scrapeline.fetch.pacing import HOSTS, HostPools, HostTicket, Task, WaitLimit
from scrapeline.fetch.task import FetchTask
from scrapeline.jobs import lifecycle
from scrapeline.jobs.ids import new_token, owned_by
from scrapeline.jobs.job import BodyNote, CaptureRef, Change, Job, captures_prefix
from scrapeline.jobs.retry import Decision, decide
from scrapeline.jobs.states import UNANSWERED, Failure, State
from scrapeline.pipeline.deadline import Deadline
from scrapeline.pipeline.frontier import standstill
from scrapeline.pipeline.pipeline import Pipeline
from scrapeline.ports import MissingSecret, StoreError
from scrapeline.runs.ids import stamp_of
from scrapeline.runs.run import Run
from scrapeline.stages.fetch.own_errors import OWN_ERRORS, retry_after_own_error
from scrapeline.stages.fetch.render_needs import NeedsBrowser
from scrapeline.stages.fetch.results import FetchResult, FetchResults
from scrapeline.stages.fetch.shared_bodies import note_body, reference_to
from scrapeline.storage.request_parts import RequestLost, WholeRequests
from scrapeline.targets import Target
from scrapeline.targets.handling import USUAL

LONGEST_BATCH = 300.0
TIME_TO_STORE = 15.0
GRACE_ON_STOP = 2.0
_HOST_IS_BUSY = "host busy"
_TIME_TO_COME_AGAIN = 4.0
_WAIT_FOR_ANOTHER_HOST = 5.0


class FetchBatch:
    def __init__(
        self,
        pipeline: Pipeline,
        target: Target,
        run: Run,
        client: PoliteClient,
        deadline: Deadline,
        *,
        get_page: Callable[[FetchTask], Capture],
        longest: float,
        patience: float,
        pools: HostPools,
    ) -> None:
        """A job that has made no request after `patience` seconds is handed back, to come again for its slot."""
        self._pipeline, self._target, self._run, self._client = pipeline, target, run, client
        self._get_page, self._pools, self._stop = get_page, pools, deadline.stop
        self._ends_at = min(deadline.at, pipeline.clock.now() + longest)
        self._cutoff = self._ends_at - target.fetch.timeout - TIME_TO_STORE
        self._begin_by = pipeline.clock.now() + patience
        self._abandoned = False
        self._give_up_at = float("inf")

    def run(self, jobs: list[Job]) -> Iterator[list[Job]]:
        """Yields the jobs as their outcomes are stored, until none is left."""
        pending = {job.id: job for job in self._claim(jobs)}
        yield [job for job in jobs if job.id not in pending]
        # Someone is waiting for a submission's page, so it does not wait for the others.
        flush_after = 0.0 if self._run.is_submission else self._pipeline.intervals.flush_seconds
        if flush_after > _WAIT_FOR_ANOTHER_HOST and len({job.host for job in jobs}) > 1:
            flush_after = _WAIT_FOR_ANOTHER_HOST
        finished = FetchResults(len(pending), flush_after)
        by_host: dict[str, list[Task]] = {}
        for task in self._tasks(list(pending.values())):
            by_host.setdefault(task.ticket.first_host, []).append(partial(self._fetch, task, finished))
        for host, tasks in by_host.items():
            self._pools.assign(host, tasks)
        try:
            while pending:
                results = self._collect(pending, finished)
                own_error = self._store(results)
                yield [pending.pop(result.job.id) for result in results]
                if own_error:
                    raise own_error
        finally:
            self._abandoned = True
            # Their messages will come again. If even this write fails, their leases will run out.
            with suppress(StoreError):
                now = self._pipeline.clock.now()
                self._pipeline.backend.jobs.swap([lifecycle.hand_back(job, now) for job in pending.values()])

    def _claim(self, jobs: list[Job]) -> list[Job]:
        """Returns the jobs that this worker has won. Of two workers with the same message, one gets the job."""
        pipeline, now = self._pipeline, self._pipeline.clock.now()
        if now >= self._cutoff or self._stop.is_set():
            pipeline.wake(jobs)
            return []
        group = self._target.fetch.proxy.group if self._target.fetch.proxy else None
        lease = self._ends_at + TIME_TO_STORE
        return pipeline.backend.jobs.swap(
            [
                lifecycle.claim(job, now, worker=pipeline.worker, until=lease, proxy_group=group)
                for job in jobs
            ]
        )

    def _tasks(self, jobs: list[Job]) -> list[FetchTask]:
        pipeline, run = self._pipeline, self._run
        state = pipeline.states.get(run.target, max_age=pipeline.intervals.pause_check_seconds)
        # A new run logs in and reads robots.txt again. A submission shares both with its target's latest run.
        opened_at = (state.run.opened_at if state.run else 0.0) if run.is_submission else run.opened_at
        # A spider logs in by its own requests, and would not do so again if a resume emptied its jar.
        keeps_jar = self._target.spider and not (self._target.session and self._target.session.login)
        is_conditional = run.previous and self._target.fetch.conditional
        same_before = {
            job.id: job.earlier.job if job.earlier else owned_by(run.previous, job.id)
            for job in jobs
            if is_conditional
        }
        earlier = pipeline.backend.jobs.get(same_before.values()) if same_before else {}
        return [
            FetchTask(
                job,
                ticket := self._client.take_ticket(job),
                WaitLimit(self._cutoff, partial(self._stop_waiting_if_need_be, job.run, ticket)),
                opened_at,
                0.0 if keeps_jar else state.resumed_at,
                earlier.get(same_before.get(job.id, "")),
            )
            for job in jobs
        ]

    def _stop_waiting_if_need_be(self, run: str, ticket: HostTicket) -> None:
        pipeline, now = self._pipeline, self._pipeline.clock.now()
        if self._abandoned or self._stop.is_set() or now >= self._cutoff:
            raise Postponed("out of time")
        if now >= self._begin_by and ticket.requests <= 1:
            raise Postponed(_HOST_IS_BUSY)
        state = pipeline.states.get(self._target.name, max_age=pipeline.intervals.pause_check_seconds)
        if not pipeline.runs.active(run, state, max_age=pipeline.intervals.pause_check_seconds):
            raise Postponed("its run has ended")
        if why := standstill(self._target, state, self._run, now):
            raise Postponed(why, until=now)

    def _fetch(self, task: FetchTask, finished: FetchResults) -> float:
        job, clock = task.job, self._pipeline.clock
        try:
            result = self._attempt(task)
        except (Postponed, NeedsBrowser, *OWN_ERRORS) as error:
            result = FetchResult(job, clock.now(), error)
        except Exception:
            result = self._crashed(job)
        finished.add(result)
        return task.ticket.host_seconds

    def _crashed(self, job: Job) -> FetchResult:
        """A page that trips a bug of ours costs its own job, and not the run."""
        crash = FetchFailure(Failure.CRASHED, self._client.redact(traceback.format_exc()))
        return FetchResult(job, self._pipeline.clock.now(), crash)

    def _attempt(self, task: FetchTask) -> FetchResult:
        job, clock = task.job, self._pipeline.clock
        try:
            capture = self._get_page(self._with_whole_request(task))
        except FetchFailure as failed:
            seen, failed.capture = failed.capture or _in_place_of_response(job, failed, clock.now()), None
            failed.status = seen.status if seen else None
            if seen is None:
                return FetchResult(job, clock.now(), failed)
            record, screenshot = self._encode(job, seen), warc.encode_screenshot(seen)
            return FetchResult(job, clock.now(), failed, record, screenshot=screenshot)
        except (LoginFailed, MissingSecret) as error:
            self._pipeline.states.pause(self._target.name, str(error))
            raise Postponed("paused", until=clock.now()) from None
        body = note_body(self._pipeline, self._target, job, task.earlier, capture) if task.earlier else None
        if capture.pictures or len(capture.body) >= self._pipeline.intervals.small_page_bytes:
            return self._encoded(job, clock.now(), capture, body)
        return FetchResult(job, clock.now(), body=body, to_encode=capture)

    def _encoded(self, job: Job, at: float, capture: Capture, body: BodyNote | None) -> FetchResult:
        try:
            pictures, about_them = warc.encode_pictures(capture) if capture.pictures else (b"", {})
            shared = reference_to(job, body) if body and body.shared_length else None
            record, validators = self._encode(job, capture, shared, **about_them), validators_of(capture, job)
        except Exception:
            return self._crashed(job)
        return FetchResult(job, at, None, record, validators, capture.not_modified, b"", pictures, body)

    def _with_whole_request(self, task: FetchTask) -> FetchTask:
        """Read only now, so that a batch holds no more large bodies than it has requests in flight."""
        if not task.job.outline:
            return task
        try:
            return replace(task, job=WholeRequests(self._pipeline.backend.blobs).of(task.job))
        except BaseException as error:
            task.ticket.close()
            if isinstance(error, RequestLost):
                raise FetchFailure(Failure.CLIENT_ERROR, str(error)) from None
            raise

    def _encode(
        self, job: Job, capture: Capture, shared: warc.BodyReference | None = None, **more: str
    ) -> bytes:
        evidence = {"Scrapeline-Job": job.id, "Scrapeline-Worker": self._pipeline.worker, **more}
        if job.payload and job.payload.method != "GET":
            evidence["Scrapeline-Requested-Method"] = job.payload.method
        if capture.not_modified:
            evidence["Scrapeline-Not-Modified"] = "true"
        if capture.rendered:
            evidence["Scrapeline-Rendered"] = "true"
        if capture.url != job.url:
            evidence["Scrapeline-Requested-URI"] = job.url
        if permission := self._target.fetch.robots_permission:
            evidence["Scrapeline-Robots-Permission"] = permission
        return warc.encode(capture, evidence, shared)

    def _collect(self, pending: dict[str, Job], finished: FetchResults) -> list[FetchResult]:
        clock = self._pipeline.clock
        while not finished.wait(clock.now(), self._pipeline.intervals.pause_check_seconds):
            self._client.host_queues.release_idle_slots()
            if self._stop.is_set():
                self._give_up_at = min(self._give_up_at, clock.now() + GRACE_ON_STOP)
            if clock.now() >= min(self._give_up_at, self._ends_at - TIME_TO_STORE / 2):
                late, results = Postponed("out of time"), {each.job.id: each for each in finished.take()}
                return [
                    results.get(job.id) or FetchResult(job, clock.now(), late) for job in pending.values()
                ]
        return finished.take()

    def _store(self, results: list[FetchResult]) -> Exception | None:
        """Returns the error of ours, if there was one, that made some of the jobs back off."""
        results = [
            self._encoded(each.job, each.at, each.to_encode, each.body) if each.to_encode else each
            for each in results
        ]
        stamp = stamp_of(results[0].job.run)
        key = f"{captures_prefix(self._target.name)}{stamp}/{new_token()}{new_token()[:4]}.warc.gz"
        content = io.BytesIO()

        def place(record: bytes, followed_by: bytes = b"") -> CaptureRef | None:
            offset = content.tell()
            content.writelines((record, followed_by))
            return CaptureRef(key, offset, len(record)) if record else None

        errors = {each.job.id: each.problem for each in results if isinstance(each.problem, OWN_ERRORS)}
        changes = [
            self._outcome(result, place(result.record, result.pictures), place(result.screenshot))
            for result in results
            if result.job.id not in errors
        ]
        try:
            if content.tell():
                self._pipeline.backend.blobs.put(key, content.getvalue())
        except StoreError as error:
            errors |= {result.job.id: error for result in results if result.record}
        self._pipeline.commit([change for change in changes if change.before.id not in errors])
        if own_error := next(iter(errors.values()), None):
            retry_after_own_error(
                self._pipeline, [result.job for result in results if result.job.id in errors], own_error
            )
        return own_error

    def _outcome(
        self, result: FetchResult, capture: CaptureRef | None, screenshot: CaptureRef | None
    ) -> Change:
        job, now, problem = result.job, result.at, result.problem
        if isinstance(problem, FetchFailure):
            return self._failed(job, now, problem, capture, screenshot)
        if isinstance(problem, NeedsBrowser):
            return lifecycle.reroute(job, now, browser=True)
        if isinstance(problem, Postponed) and problem.until is not None:
            return lifecycle.park(job, now, problem.why, until=problem.until, detour=problem.detour)
        if isinstance(problem, Postponed) and problem.why == _HOST_IS_BUSY:
            host = HOSTS.register(self._pipeline.backend.documents).get(hostname_of(job.url))
            return lifecycle.hand_back(job, now, problem.detour, until=host.next_free - _TIME_TO_COME_AGAIN)
        if capture is None:
            return lifecycle.hand_back(job, now, problem.detour if isinstance(problem, Postponed) else None)
        return lifecycle.fetched(
            job,
            now,
            capture,
            result.validators,
            not_modified=result.not_modified,
            picture_bytes=len(result.pictures),
            body=result.body,
        )

    def _failed(
        self,
        job: Job,
        now: float,
        failed: FetchFailure,
        capture: CaptureRef | None,
        screenshot: CaptureRef | None,
    ) -> Change:
        rule = self._target.retry.rule(failed.failure)
        rule = rule._replace(attempts=(job.handling or USUAL).attempts or rule.attempts)
        # A probe tests whether the host is back, so it must not use up the attempts of a job that has already failed.
        spare_probe = failed.was_probe and failed.host_down and job.attempts > 0
        never_requested = failed.failure in (Failure.ROBOTS, Failure.POLICY) and not failed.status
        attempts = job.attempts + (not (spare_probe or never_requested or failed.failure is Failure.PROXY))
        decision = decide(failed.failure, attempts, rule, self._pipeline.random)
        if spare_probe or (decision.state is State.RETRYING and failed.host_down):
            decision = Decision(State.PARKED, max(decision.delay, failed.not_before - now))
        elif decision.state is State.RETRYING:
            decision = Decision(State.RETRYING, max(decision.delay, failed.not_before - now))
        elif self._goes_to_parser(job, failed):
            decision = Decision(State.FETCHED)
        if failed.status == NO_RESPONSE and decision.state is not State.FETCHED:
            capture = None
        return lifecycle.fetch_failed(
            job,
            now,
            failed.failure,
            failed.detail,
            decision,
            attempts=attempts,
            max_attempts=max(rule.attempts, attempts),
            capture=capture,
            screenshot=screenshot,
        )

    def _goes_to_parser(self, job: Job, failed: FetchFailure) -> bool:
        """A block page or a cut body that came with a 200 does not, since it would pass for the page."""
        page = self._target.pages.get(job.page)
        if failed.status is None or not (page and page.takes_any_response):
            return False
        return failed.status == NO_RESPONSE or (failed.status >= 300 and failed.failure not in UNANSWERED)


def _in_place_of_response(job: Job, failed: FetchFailure, now: float) -> Capture | None:
    """What an errback is given, so that its records have evidence too."""
    if job.handling and job.handling.has_errback and failed.failure in UNANSWERED:
        return Capture(job.url, NO_RESPONSE, (), f"{failed.failure}: {failed.detail}".encode(), now)
    return None
