"""Structured logs and metrics: each job's outcome, and a line for each target's work in an invocation."""

import threading
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import nullcontext

from aws_lambda_powertools import Logger
from aws_lambda_powertools.metrics import EphemeralMetrics, MetricUnit

from scrapeline.functions.metrics import TARGET, EnvironmentMetric, TargetMetric
from scrapeline.jobs.counts import ERRORS, Count, count_move
from scrapeline.jobs.job import Job
from scrapeline.jobs.ledger import DIRECT
from scrapeline.jobs.states import State
from scrapeline.monitoring.log_lines import JOBS_DONE, WARNING, level_of
from scrapeline.operations.text import one_line


class Telemetry:
    def __init__(self, service: str, namespace: str) -> None:
        self.logger = Logger(service=service)
        self._namespace = namespace
        self._work: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        self._values: defaultdict[str | None, defaultdict[str, list[float]]] = _no_values()
        self._lock = threading.Lock()

    def observe(self, jobs: Sequence[Job]) -> None:
        done: dict[tuple[str, str], list[Job]] = {}
        for job in jobs:
            with self._lock:
                count_move(job, self._work[job.target, job.proxy_group or DIRECT])
            if job.state is State.DONE:
                done.setdefault((job.target, job.run), []).append(job)
                continue
            if (level := level_of(job.transitions[-1])) is None:
                continue
            keys = {"target": job.target, "run": job.run, "job_id": job.id, "trace_id": job.trace_id}
            if job.failure:
                keys |= {
                    "failure": job.failure,
                    "detail": one_line(job.detail, 300),
                    "url": one_line(job.url, 300),
                    "page": job.page,
                    "parser_version": job.parser_version,
                }
            (self.logger.warning if level == WARNING else self.logger.info)(f"job_{job.state}", extra=keys)
        for (target, run), of_run in done.items():
            ids = {"job_ids": [job.id for job in of_run], "trace_ids": [job.trace_id for job in of_run]}
            self.logger.info(JOBS_DONE, extra={"target": target, "run": run, **ids})

    def count(self, metric: EnvironmentMetric, *, number: float = 1) -> None:
        self._add(None, metric, [number])

    def gauge(self, metric: TargetMetric, target: str, value: float) -> None:
        self._add(target, metric, [value])

    def flush(self) -> None:
        with self._lock:
            work, self._work = self._work, defaultdict(Counter)
        for (target, proxy_group), counts in work.items():
            if counts := +counts:
                self.logger.info("work", extra={"target": target, "proxy_group": proxy_group, "n": counts})
                self._measure(target, counts)
        with self._lock:
            values, self._values = self._values, _no_values()
        # One set of metrics holds one value for each dimension, so every target needs a set of its own.
        for owner, by_metric in values.items():
            # Powertools prints a line and its end apart, and another thread's line must not come between them.
            with self.logger.registered_handler.lock or nullcontext():
                self._emit(owner, by_metric)

    def _measure(self, target: str, counts: Counter[str]) -> None:
        fetches = counts[Count.FETCHES]
        for metric, ones in (
            (TargetMetric.FETCH_FAILED, sum(counts[error] for error in ERRORS)),
            (TargetMetric.FETCH_RETRIED, counts[Count.RETRIES]),
        ):
            self._add(target, metric, [1] * ones + [0] * (fetches - ones))
        for metric, name in (
            (TargetMetric.PAGES_PARSED, Count.PARSES),
            (TargetMetric.DEAD_LETTERS, Count.DEATHS),
        ):
            if counts[name]:
                self.gauge(metric, target, counts[name])
        self.count(EnvironmentMetric.STEPS, number=fetches + counts[Count.PARSES])
        if waits := counts[Count.WAITS]:
            self.count(
                EnvironmentMetric.SECONDS_IN_QUEUE, number=round(counts[Count.WAIT_MS] / waits / 1000, 1)
            )

    def _add(self, target: str | None, metric: str, values: Sequence[float]) -> None:
        with self._lock:
            self._values[target][metric] += values

    def _emit(self, target: str | None, by_metric: dict[str, list[float]]) -> None:
        metrics = EphemeralMetrics(namespace=self._namespace)
        # As a dimension, the function's name would make up to four metrics of each, and hide them from the alarms.
        metrics.service = ""
        if target:
            metrics.add_dimension(TARGET, target)
        for name, values in by_metric.items():
            for value in values:
                metrics.add_metric(name, MetricUnit.Seconds if "Seconds" in name else MetricUnit.Count, value)
        if metrics.metric_set:
            metrics.flush_metrics()


def _no_values() -> defaultdict[str | None, defaultdict[str, list[float]]]:
    return defaultdict(lambda: defaultdict(list))
