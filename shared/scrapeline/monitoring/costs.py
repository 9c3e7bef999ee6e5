"""What work costs on AWS. Usage is counted there, and modelled for a local run or an estimate."""

import math
from collections import Counter
from typing import NamedTuple

from scrapeline.jobs.counts import Count, Counts, Usage
from scrapeline.pipeline.frontier import window
from scrapeline.targets import Target
from scrapeline.targets.prices import Prices
from scrapeline.targets.units import HOUR

SMALL_FETCHER_MB, LARGE_FETCHER_MB = 256, 512
PARSER_MB, SWEEP_MB, PUBLISHER_MB = 1024, 512, 1024
TASK_VCPUS, TASK_GB, TASK_BROWSERS = 2, 8, 4
BATCH_SIZE = 10
"""The most messages that Lambda hands over without a batching window."""
LARGEST_BATCH = 50
"""The most jobs in a batch. One message may name several."""
_BATCH_SECONDS = 10.0
_IN_FLIGHT_IN_A_SMALL_FETCHER = 44_000_000
_HTTPS_REQUEST_BYTES = 800_000
"""What libcurl takes beside the body."""
_MOST_REQUESTS = 192
"""Each takes three open files, as do the idle handles beside them, and Lambda allows 1,024."""
_SLOW_RESPONSE_SECONDS = 4.0
FEWEST_WORKERS = 2
"""The lowest maximum concurrency that Lambda allows for a queue."""

# The model's assumptions.
RESPONSE_SECONDS = 0.5
PARSE_SECONDS, ADMISSION_SECONDS, AUDIT_SECONDS, PUBLISH_SECONDS = 0.05, 0.01, 0.002, 0.003
"""Lambda's time for each page."""
FETCH_SECONDS = 0.09
"""What a page takes of a small fetcher's share of a processor, which bounds its pace over many hosts."""
LOG_LINE_BYTES, _LOG_BYTES_A_PAGE = 450, 120
_ROW_BYTES = 850
_WRITES_PER_BATCH, _READS_PER_BATCH = 7, 8
"""Accesses to the tally and the host's document, by a batch's fetcher and parser together."""
_WRITES_PER_COHORT, _READS_PER_COHORT = 5, 7
_WRITES_TO_PARK, _READS_TO_PARK = 0.2, 0.7
"""For each of a cohort's jobs, which add to its size and are read for their admission."""
_UNITS_PER_HOST = 5
"""Writes, and as many reads, for its robots.txt and its first reservation."""
_READS_FOR_LINKS = 5.0
"""Ten links of a page are looked up, at half a unit each."""
_READS_AT_THE_END = 1.1
"""Four passes over a job's row, and one over its record."""
_READS_A_SECOND = 2
"""Of the target's state, and at most of each host's document. A fetcher that waits in line makes one in all."""


class Cost(NamedTuple):
    parts: dict[str, float]
    """In dollars, by service."""
    is_counted: bool

    @property
    def dollars(self) -> float:
        return sum(self.parts.values())


def cost_of(target: Target, counts: Counts, prices: Prices) -> Cost:
    """The cost of a run so far: from counted usage if there is any, or else from the model."""
    if any(name in counts for name in Usage):
        return Cost(priced(counts, prices), is_counted=True)
    return Cost(priced(with_modelled_usage(target, counts), prices), is_counted=False)


def priced(counts: Counts, prices: Prices) -> dict[str, float]:
    used = Counter(counts)
    rows = used[Count.FETCHES] - used[Count.RETRIES] + used[Count.RECORDS] + used[Count.INVALID]
    task_hour = (
        TASK_VCPUS * prices.fargate_vcpu_hour + TASK_GB * prices.fargate_gb_hour + prices.public_ip_hour
    )
    return {
        "sqs": used[Usage.SQS_REQUESTS] / 1e6 * prices.sqs_million_requests,
        "dynamodb": used[Usage.WRITE_UNITS] / 1e6 * prices.dynamodb_million_writes
        + used[Usage.READ_UNITS] / 1e6 * prices.dynamodb_million_reads,
        "s3": used[Usage.S3_PUTS] / 1e6 * prices.s3_million_puts
        + used[Usage.S3_GETS] / 1e6 * prices.s3_million_gets,
        "storage": used[Count.BYTES] / 1e9 * prices.s3_gb_month
        + rows * _ROW_BYTES / 1e9 * prices.dynamodb_gb_month,
        "lambda": used[Usage.INVOCATIONS] / 1e6 * prices.lambda_million_requests
        + used[Usage.LAMBDA_GB_MS] / 1000 * prices.lambda_gb_second,
        "fargate": used[Usage.TASK_MS] / 1000 / HOUR * task_hour,
        "logs": max(used[Count.FETCHES], used[Count.PARSES]) * _LOG_BYTES_A_PAGE / 1e9 * prices.logs_gb,
    }


def fetches_per_second(target: Target, *, hosts: int = 1, response: float = RESPONSE_SECONDS) -> float:
    """The most that the target's settings allow."""
    by_slots = target.fetch.concurrency / response
    return hosts * min(target.fetch.rate or by_slots, by_slots)


def fetcher_mb(target: Target) -> int:
    """A fetcher is billed for its memory while it waits, so it gets more only if it holds much, or parses."""
    requests = min(target.fetch.concurrency, LARGEST_BATCH)
    is_heavy = (
        requests * (target.fetch.max_size + _HTTPS_REQUEST_BYTES) > _IN_FLIGHT_IN_A_SMALL_FETCHER
        or _fetcher_starts_a_sandbox(target)
        or any(start.sitemap for start in target.start)
        or any(page.has_files for page in target.pages.values())
    )
    return LARGE_FETCHER_MB if is_heavy else SMALL_FETCHER_MB


def fetchers_for(target: Target, hosts: int, pace: float) -> int:
    """How many it takes to keep that pace. Each has room for so many requests, and a processor to match its memory."""
    memory = fetcher_mb(target)
    by_requests = hosts * requests_to_a_host(target) / requests_in_a_fetcher(memory)
    return math.ceil(max(by_requests, pace * FETCH_SECONDS * SMALL_FETCHER_MB / memory))


def requests_in_a_fetcher(memory_mb: int) -> int:
    """The most in flight over all of a target's hosts. They and the idle handles leave a fifth of it for bodies."""
    return min(memory_mb // 4, _MOST_REQUESTS)


def requests_to_a_host(target: Target) -> int:
    """How many of those a host takes up. At a slow rate it never has its whole `concurrency` in flight."""
    by_rate = math.ceil(fetches_per_second(target) * _SLOW_RESPONSE_SECONDS)
    return min(target.fetch.concurrency, jobs_per_fetch_batch(target), by_rate)


def _fetcher_starts_a_sandbox(target: Target) -> bool:
    session = target.session
    rules = (*target.fetch.blocked, *(session.expired if session else ()))
    return (
        any(page.render == "auto" for page in target.pages.values())
        or any(rule.css or rule.regex for rule in rules)
        or bool(session and session.login and session.login.from_form)
    )


def jobs_per_fetch_batch(target: Target) -> int:
    """Enough that a batch's writes serve many jobs, but few enough that it does not occupy the host long."""
    jobs = min(fetches_per_second(target) * _BATCH_SECONDS, LARGEST_BATCH)
    return max(int(jobs // BATCH_SIZE), 1) * BATCH_SIZE


def with_modelled_usage(
    target: Target, counts: Counts, *, pace: float | None = None, hosts: int = 1
) -> Counts:
    """Adds estimated AWS usage to `counts`, assuming full batches. `pace` is in fetches a second, on all hosts."""
    done, pace = Counter(counts), pace or fetches_per_second(target)
    fetches, parses, renders = done[Count.FETCHES], done[Count.PARSES], done[Count.RENDERS]
    jobs, plain = fetches - done[Count.RETRIES], fetches - renders
    parked, per_batch = max(jobs - window(target, hosts), 0), jobs_per_fetch_batch(target)
    fetch_batches = math.ceil(plain / per_batch)
    # A browser's pages are stored one by one, and each stored object is a batch for a parser.
    objects = fetch_batches + renders
    # A fetcher is billed while it waits for a slot on the host.
    seconds, cohorts = plain / pace, parked / per_batch
    fetcher_seconds = min(max(FEWEST_WORKERS, fetchers_for(target, hosts, pace)), fetch_batches) * seconds
    polls = (_READS_A_SECOND + 1) * seconds + min(_READS_A_SECOND * hosts * seconds, plain)
    # A parked job's first claim and capture are written to its cohort.
    row_writes = jobs + 2 * max(fetches - parked, 0) + parses + done[Count.RECORDS] + done[Count.INVALID]
    row_reads = fetches + (1 + _READS_FOR_LINKS) * parses + _READS_AT_THE_END * jobs
    mb_seconds = (
        fetcher_mb(target) * fetcher_seconds
        + PARSER_MB * PARSE_SECONDS * parses
        + SWEEP_MB * (ADMISSION_SECONDS * parked + AUDIT_SECONDS * jobs)
        + PUBLISHER_MB * PUBLISH_SECONDS * jobs
    )
    usage = {
        # A message is sent, received and deleted, on each of two queues.
        Usage.SQS_REQUESTS: 6 * objects,
        Usage.WRITE_UNITS: row_writes
        + _WRITES_PER_BATCH * objects
        + _WRITES_TO_PARK * parked
        + _WRITES_PER_COHORT * cohorts
        + _UNITS_PER_HOST * (hosts - 1),
        Usage.READ_UNITS: row_reads
        + _READS_PER_BATCH * objects
        + _READS_TO_PARK * parked
        + _READS_PER_COHORT * cohorts
        + _UNITS_PER_HOST * (hosts - 1)
        + polls,
        Usage.S3_PUTS: objects + hosts - 1,
        Usage.S3_GETS: objects,
        Usage.INVOCATIONS: fetch_batches + objects,
        Usage.LAMBDA_GB_MS: mb_seconds * 1000 / 1024,
        Usage.TASK_MS: max(done[Count.RENDER_MS] / TASK_BROWSERS, 1000 * renders / pace),
    }
    return {**counts, **{name: round(amount) for name, amount in usage.items()}}
